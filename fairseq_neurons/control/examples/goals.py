"""A goal is one property, to be steered from one value to another. Each gets a controller."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from fairseq_neurons.control import defaults
from fairseq_neurons.control.examples.properties import Property
from fairseq_neurons.control.examples.trials import Bearers, ThreeWays, Translated, Trial, trials_of, with_value
from fairseq_neurons.control.results import controller_names
from fairseq_neurons.control.texts import TooLittleText
from fairseq_neurons.interventions.controller import Controller, NeuronSetting
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.text.reading import canonical

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Goal:
    subject: Property
    from_value: str
    to_value: str
    trials: ThreeWays[Trial]  # of every value
    given: Controller | None  # to tune and score, in place of a new one
    name: str = ""  # of its controller

    def __str__(self) -> str:
        return f"{self.subject.name}: {self.from_value} to {self.to_value}"


@dataclass(frozen=True)
class GoalRequest:
    """The user's side of the goals."""

    subjects: Sequence[Property]
    values: Sequence[str] | None
    controllers: Sequence[Controller]
    one_way: bool = False

    def check(self, methods: Sequence[str]) -> None:
        """As far as can be told before the text is translated."""
        for subject in self.subjects:
            if subject.values:
                self._two_values(subject, subject.values)
        for controller in self.controllers:
            if controller.property not in [subject.name for subject in self.subjects]:
                raise _unused(controller)
            if "learned" in methods and isinstance(controller.edit, NeuronSetting):
                raise InputError(
                    f"the controller to {controller.to_value} sets neurons, which are ranked anew: leave it out"
                )

    def goals(self, sentences: ThreeWays[Translated], text_names: Sequence[str], bearers: Bearers | None) -> list[Goal]:
        """Each direction that the text has trials for. All are checked before any is fitted."""
        unused = {(each.property, each.from_value, each.to_value): each for each in self.controllers}
        goals = []
        for subject in self.subjects:
            trials = ThreeWays(*(trials_of(part, subject, bearers) for _, part in sentences.items()))
            seen = Counter(trial.mark.value for trial in trials.train)
            first, second = self._two_values(subject, subject.values or [value for value, _ in seen.most_common()])
            for old, new in self._directions(subject, trials, (first, second), text_names):
                goals.append(Goal(subject, old, new, trials, unused.pop((subject.name, old, new), None)))
        if unused:
            raise _unused(next(iter(unused.values())))
        names = controller_names([goal.to_value for goal in goals])
        return [replace(goal, name=name) for goal, name in zip(goals, names, strict=True)]

    def _directions(
        self, subject: Property, trials: ThreeWays[Trial], values: tuple[str, str], text_names: Sequence[str]
    ) -> list[tuple[str, str]]:
        """A direction needs trials only of the value that it starts from. One that is named must have them."""
        wanted = [values] if self.one_way else [values, values[::-1]]
        lacks = {pair: lack for pair in wanted if (lack := _lack_of(pair[0], subject, trials, text_names))}
        if len(lacks) == len(wanted) or (self.values and values in lacks):
            raise TooLittleText(f"{lacks[values]}: use more text, or give --examples of what you want")
        for (old, new), lack in lacks.items():
            logger.warning(f"{old} is not steered to {new}, because {lack}")
        return [pair for pair in wanted if pair not in lacks]

    def _two_values(self, subject: Property, known: Sequence[str]) -> Sequence[str]:
        if len(known) < 2:
            raise TooLittleText(f"{subject.name} has under two values in the translations: check its name, or add text")
        if not self.values:
            return known[:2]
        spelled = {_folded(value): value for value in known}
        for value in self.values:
            if _folded(value) not in spelled:
                raise InputError(f"{subject.name} has no value '{value}': choose two of {', '.join(known[:20])}")
        chosen = list(dict.fromkeys(spelled[_folded(value)] for value in self.values))
        if len(chosen) != 2:
            raise InputError(f"--values takes two different values, such as {known[0]},{known[1]}")
        return chosen


def _folded(value: str) -> str:
    return canonical(value).strip().casefold()


def _unused(controller: Controller) -> InputError:
    return InputError(
        f"{controller.name}.json steers {controller.property} to {controller.to_value}: add that, or leave it out"
    )


def _lack_of(value: str, subject: Property, trials: ThreeWays[Trial], names: Sequence[str]) -> str | None:
    for (part, own), name in zip(trials.items(), names, strict=True):
        count = len(with_value(own, value))
        if count < defaults.MIN_TRIALS:
            return (
                f"the model's translation of {name} gives {count} {part} trials whose {subject.name} is {value}, and "
                f"{defaults.MIN_TRIALS} are needed"
            )
    return None
