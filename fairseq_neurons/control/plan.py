"""What a control sweep is asked to do, and whether it can be done."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from fairseq_neurons.control import defaults
from fairseq_neurons.control.properties import Property
from fairseq_neurons.control.protocol import Trial
from fairseq_neurons.model.architectures import in_decoder
from fairseq_neurons.runtime.errors import InputError


class TooFewTrials(InputError):
    pass


@dataclass(frozen=True)
class Plan:
    site: str
    methods: Sequence[str]
    neurons: Sequence[int]
    betas: Sequence[float]
    strengths: Sequence[float]
    budget: float
    trials: int
    updates: int

    def check(self, width: int, seed: int) -> None:
        if in_decoder(self.site):
            raise InputError(f"a controller edits source words, and {self.site} is in the decoder: use another site")
        if not (self.neurons and all(0 < count <= width // 2 for count in self.neurons)):
            raise InputError(f"--neurons: give counts from 1 to {width // 2}, which is half of the site")
        if not (self.betas and self.strengths and all(map(math.isfinite, (*self.betas, *self.strengths)))):
            raise InputError("--betas and --strengths: give finite numbers, such as 1,2,4")
        if not 0 <= self.budget <= 1:
            raise InputError(f"the budget cannot be {self.budget}: give a share of the words, such as 0.15")
        if self.trials < defaults.MIN_TRIALS or self.updates < 1 or seed < 0:
            raise InputError(f"give --trials from {defaults.MIN_TRIALS}, --updates from 1 and --seed from 0")


def two_values(subject: Property, asked: Sequence[str] | None, known: Sequence[str]) -> Sequence[str]:
    if len(known) < 2:
        raise TooFewTrials(f"{subject.name} has under two values in the translations: check its name, or add text")
    spelled = {value.casefold(): value for value in known}
    for value in asked or ():
        if value.strip().casefold() not in spelled:
            raise InputError(f"{subject.name} has no value '{value}': choose two of {', '.join(known[:20])}")
    chosen = list(dict.fromkeys(spelled[value.strip().casefold()] for value in asked)) if asked else known[:2]
    if len(chosen) != 2:
        raise InputError(f"--values takes two different values, such as {known[0]},{known[1]}")
    return chosen


def check_enough(subject: Property, found: list[list[Trial]], values: Sequence[str], names: Sequence[str]) -> None:
    for part, trials, name in zip(("test", "dev", "train"), found, names, strict=True):
        for value in values:
            if (count := sum(trial.mark.value == value for trial in trials)) < defaults.MIN_TRIALS:
                raise TooFewTrials(
                    f"{name} gives {count} {part} trials whose {subject.name} is {value}, and "
                    f"{defaults.MIN_TRIALS} are needed: use more text"
                )
