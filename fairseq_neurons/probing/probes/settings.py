"""How a probe is trained and scored."""

import math
from dataclasses import dataclass
from typing import Any

from fairseq_neurons.probing.labels.classes import Labels
from fairseq_neurons.probing.probes.scores import ProbeMetric
from fairseq_neurons.probing.probes.split import By, Split, make_split
from fairseq_neurons.runtime.errors import InputError

DEFAULT_HELD_OUT = 0.25
DEFAULT_PENALTY = 1e-3
ENOUGH_HELD_OUT = 20  # words of a class


@dataclass(frozen=True, kw_only=True)
class ProbeSettings:
    split: By = "sentence"
    held_out: float = DEFAULT_HELD_OUT
    metric: ProbeMetric | None = None
    equal_priors: bool = False
    penalty: float = DEFAULT_PENALTY  # of the linear probe
    seed: int = 1

    def __post_init__(self) -> None:
        if not (math.isfinite(self.penalty) and self.penalty > 0):
            raise InputError(
                f"the penalty cannot be {self.penalty}: give a small positive number, such as {DEFAULT_PENALTY}"
            )

    def split_of(self, labels: Labels) -> Split:
        return make_split(labels, self.split, self.held_out, self.seed)

    def recorded(self, labels: Labels) -> dict[str, Any]:
        """What all methods share, as a result's `settings`."""
        shared = {"split": self.split, "held_out": self.held_out, "equal_priors": self.equal_priors, "seed": self.seed}
        return labels.settings | shared | {"labels_fingerprint": labels.fingerprint}
