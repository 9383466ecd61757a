"""What a control sweep measures: each method at each strength, in each direction."""

import builtins
from dataclasses import dataclass, field
from typing import Any

from fairseq_neurons.control.defaults import METHODS
from fairseq_neurons.control.judging.outcomes import Rates
from fairseq_neurons.runtime.intervals import Interval

SHOWN = ("clean", "success", "faithful", "collateral")
EDITS = {  # for sentences
    "neurons": "setting the top neurons",
    "mean-difference": "the mean difference",
    "vector": "the learned vector",
    "learned": "the learned edit",
    "random-vector": "a random vector of the same length",
}
_RATES = (*SHOWN, "disagreeing", "lost")
_TITLES = {"rewritten": "source rewritten", "picked": "at the words it picks"}
_SHIFTS = {
    "mean-difference": "mean difference",
    "vector": "learned vector",
    "learned": "learned",
    "random-vector": "random vector",
}


def method_title(method: str, strength: float, neurons: int | None) -> str:
    if method in _SHIFTS:
        return f"{_SHIFTS[method]} × {strength:g}"
    if method in _TITLES:
        return _TITLES[method]
    return method if neurons is None else f"{method} k={neurons} β={strength:g}"


@dataclass(frozen=True)
class Measurement:
    """Of one method at one strength."""

    method: str  # one of `defaults.METHODS`; or untouched, rewritten, random (neurons), random-vector or picked
    neurons: int | None
    strength: float
    alpha: float | None  # the value that the best neuron was set to
    rates: Rates
    bleu: Interval | None = None  # on the test trials only
    chosen: bool = False  # on the dev trials
    sites: list[str] = field(default_factory=list)  # that it edits

    def title(self) -> str:
        return method_title(self.method, self.strength, self.neurons)

    def intervals(self) -> dict[str, Interval | None]:
        return {name: getattr(self.rates, name) for name in _RATES} | {"bleu": self.bleu}


@dataclass(frozen=True)
class Conversion:
    """All that was measured of steering one property from one value to another."""

    property: str
    from_value: str
    to_value: str
    neurons: list[int]  # best first
    test: list[Measurement]
    dev: list[Measurement]
    examples: list[dict[str, Any]]  # a few of the trials
    trials: list[dict[str, Any]] = field(default_factory=list)  # on test, with what each chosen setting made of them
    cautions: list[str] = field(default_factory=list)  # sentences, on what these rates or their controller cannot show

    def title(self) -> str:
        return f"{self.property}: {self.from_value} → {self.to_value}"

    @builtins.property
    def method(self) -> str:
        """That of its controller."""
        return [method for method in METHODS if method in self.chosen()][-1]

    def chosen(self) -> dict[str, Measurement]:
        """By method: the test scores of the settings that were chosen on dev."""
        return {each.method: each for each in self.test if each.chosen}
