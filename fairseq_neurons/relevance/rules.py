"""The settings of relevance propagation. The command's help shows them without importing fairseq."""

import math
from dataclasses import dataclass

from fairseq_neurons.runtime.errors import InputError

GATES, BIASES = ("signal", "half"), ("absorb", "conserve")
STATES = ("forward", "backward", "encoder", "context", "decoder")  # besides the output word
MAX_TOKENS = 512  # of a sentence, and of its translation
MAX_SENTENCES = 100_000  # whose matrices are held until the end
SMALL_EPSILON, LARGE_EPSILON = 1e-20, 0.1


def default_epsilon(gates: str, biases: str) -> float:
    """A gate's share is divided by its opening, which is often near zero, so there a small epsilon gives only noise."""
    return LARGE_EPSILON if (gates, biases) == ("half", "absorb") else SMALL_EPSILON


@dataclass(frozen=True)
class Rules:
    gates: str = "signal"  # a gate's product gives all its relevance to the signal, or half to each factor
    biases: str = "absorb"  # a bias keeps its share, or the inputs share that too, as in Ding et al.
    epsilon: float = SMALL_EPSILON

    def __post_init__(self) -> None:
        for kind, rule, known in (("gate", self.gates, GATES), ("bias", self.biases, BIASES)):
            if rule not in known:
                raise InputError(f"there is no {kind} rule '{rule}': choose from {', '.join(known)}")
        if not (math.isfinite(self.epsilon) and self.epsilon >= 1e-30):
            raise InputError(f"epsilon cannot be {self.epsilon}: give a small positive number, such as 0.001")
