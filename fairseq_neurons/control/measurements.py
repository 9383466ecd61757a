"""What a control sweep measures: each method at each strength, in each direction."""

from dataclasses import dataclass, field
from typing import Any

from fairseq_neurons.control.judging.outcomes import Rates
from fairseq_neurons.runtime.intervals import Interval

SHOWN = ("clean", "success", "faithful", "collateral")
_RATES = (*SHOWN, "disagreeing", "lost")
_TITLES = {"rewritten": "source rewritten", "picked": "at the words it picks"}


@dataclass(frozen=True)
class Measurement:
    """Of one method at one strength."""

    method: str  # untouched, rewritten, neurons, random, learned or picked
    neurons: int | None
    strength: float
    alpha: float | None  # the value that the best neuron was set to
    rates: Rates
    bleu: Interval | None = None  # on the test trials only
    chosen: bool = False  # on the dev trials

    def title(self) -> str:
        if self.method == "learned":
            return f"learned × {self.strength:g}"
        if self.method in _TITLES:
            return _TITLES[self.method]
        return self.method if self.neurons is None else f"{self.method} k={self.neurons} β={self.strength:g}"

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

    def chosen(self) -> dict[str, Measurement]:
        """By method: the test scores of the settings that were chosen on dev."""
        return {each.method: each for each in self.test if each.chosen}
