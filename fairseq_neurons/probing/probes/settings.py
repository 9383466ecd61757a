"""How a probe is trained and scored."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from fairseq_neurons.probing.labels.classes import Labels
from fairseq_neurons.probing.probes.scores import ProbeMetric
from fairseq_neurons.probing.probes.split import By, Split, make_split
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.options import Settings, option

ENOUGH_HELD_OUT = 20  # words of a class


@dataclass(frozen=True)
class ProbeSettings(Settings):
    methods: Sequence[Literal["gaussian", "linear", "means"]] = option(
        ("gaussian",), "over layers, linear (the default) or gaussian; for one store", flag="--method"
    )
    split: By = option("sentence", "hold out sentences, word types, or nothing")
    held_out: float = option(0.25, "how much to hold out", metavar="SHARE")
    metric: ProbeMetric | None = option(None, "to rank by (default: f1, or accuracy for several classes)")
    equal_priors: bool = option(False, "treat the classes as equally common")
    penalty: float = option(1e-3, "of the linear probe's elastic net; for numbers, the least that ridge tries")
    seed: int = option(1, "of the split, the resamples and the examples", least=0)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.penalty <= 0:
            raise InputError(f"--penalty cannot be {self.penalty}: give a small positive number, such as 0.001")
        if not 0 < self.held_out < 1:
            raise InputError(f"--held-out cannot be {self.held_out}: give a share between 0 and 1, such as 0.25")

    def split_of(self, labels: Labels) -> Split:
        return make_split(labels, self.split, self.held_out, self.seed)

    def recorded(self, labels: Labels, *without: str) -> dict[str, Any]:
        """A result's `settings`. Its metric, which may depend on the labels, has a field of its own."""
        own = {name: value for name, value in self.saved().items() if name not in ("metric", *without)}
        return labels.settings | own | {"labels_fingerprint": labels.fingerprint}


@dataclass(frozen=True)
class LayerSettings(ProbeSettings):
    methods: Sequence[Literal["linear", "gaussian"]] = option(("linear",), "", flag="--method")
