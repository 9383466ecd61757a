"""A goal is one property, to be steered from one value to another. Each gets a controller."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from fairseq_neurons.control import defaults
from fairseq_neurons.control.examples.properties import Property
from fairseq_neurons.control.examples.trials import ThreeWays, Translated, Trial, trials_of, with_value
from fairseq_neurons.control.results import controller_names
from fairseq_neurons.control.texts import TooLittleText
from fairseq_neurons.interventions.controller import Controller, NeuronSetting
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.text.reading import canonical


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

    def goals(self, sentences: ThreeWays[Translated], text_names: Sequence[str]) -> list[Goal]:
        """Both ways for each property. All are checked before any is fitted."""
        unused = {(each.property, each.from_value, each.to_value): each for each in self.controllers}
        goals = []
        for subject in self.subjects:
            trials = ThreeWays(*(trials_of(part, subject) for _, part in sentences.items()))
            seen = Counter(trial.mark.value for trial in trials.train)
            first, second = self._two_values(subject, subject.values or [value for value, _ in seen.most_common()])
            _check_enough(subject, trials, (first, second), text_names)
            for old, new in ((first, second), (second, first)):
                goals.append(Goal(subject, old, new, trials, unused.pop((subject.name, old, new), None)))
        if unused:
            raise _unused(next(iter(unused.values())))
        names = controller_names([goal.to_value for goal in goals])
        return [replace(goal, name=name) for goal, name in zip(goals, names, strict=True)]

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


def _check_enough(subject: Property, trials: ThreeWays[Trial], values: Sequence[str], names: Sequence[str]) -> None:
    for (part, own), name in zip(trials.items(), names, strict=True):
        for value in values:
            count = len(with_value(own, value))
            if count < defaults.MIN_TRIALS:
                raise TooLittleText(
                    f"{name} gives {count} {part} trials whose {subject.name} is {value}, and "
                    f"{defaults.MIN_TRIALS} are needed: use more text"
                )
