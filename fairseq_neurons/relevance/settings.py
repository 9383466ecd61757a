"""What a user may ask of a method of attribution. The command's help shows it without importing torch."""

import math
from dataclasses import dataclass

from fairseq_neurons.runtime.errors import InputError

GATES = ("signal", "half")
BIASES = ("absorb", "conserve")
STATES = ("forward", "backward", "encoder", "context", "decoder")  # besides the output word

MAX_TOKENS = 512  # of a sentence, and of its translation
MAX_SENTENCES = 100_000  # whose matrices are held until the end
MAX_STEPS = 1000

SMALL_EPSILON = 1e-20
LARGE_EPSILON = 0.1


@dataclass(frozen=True)
class Propagation:
    """How layer-wise relevance is handed back."""

    gates: str = "signal"  # a gate's product gives all its relevance to the signal, or half to each factor
    biases: str = "absorb"  # a bias keeps its share, or the inputs share that too, as in Ding et al.
    epsilon: float = SMALL_EPSILON

    def __post_init__(self) -> None:
        if self.gates not in GATES:
            raise InputError(f"there is no gate rule '{self.gates}': choose from {', '.join(GATES)}")
        if self.biases not in BIASES:
            raise InputError(f"there is no bias rule '{self.biases}': choose from {', '.join(BIASES)}")
        if not (math.isfinite(self.epsilon) and self.epsilon >= 1e-30):
            raise InputError(f"epsilon cannot be {self.epsilon}: give a small positive number, such as 0.001")

    @classmethod
    def of(cls, gates: str | None, biases: str | None, epsilon: float | None) -> "Propagation":
        """None stands for the default."""
        gates = cls.gates if gates is None else gates
        biases = cls.biases if biases is None else biases
        if epsilon is None:
            # A gate's share is divided by its opening, which is often near zero: a small epsilon gives only noise.
            epsilon = LARGE_EPSILON if (gates, biases) == ("half", "absorb") else SMALL_EPSILON
        return cls(gates, biases, epsilon)


@dataclass(frozen=True)
class Insides:
    """What to explain, and to rank, besides the output words."""

    states: tuple[str, ...] = ()  # of STATES, or "all"
    site: str = "encoder"  # of the neuron, and of the ranking
    neuron: int | None = None
    output_words: tuple[int, ...] | None = None  # that count for the ranking; None is all


@dataclass(frozen=True)
class Options:
    """Each method reads the part that concerns it."""

    propagation: Propagation = Propagation()
    insides: Insides = Insides()
    steps: int = 32  # of integrated gradients

    def __post_init__(self) -> None:
        if not (isinstance(self.steps, int) and 1 <= self.steps <= MAX_STEPS):
            raise InputError(f"steps cannot be {self.steps}: give a whole number from 1 to {MAX_STEPS:,}")
