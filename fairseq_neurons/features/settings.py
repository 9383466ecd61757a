"""The options of training features."""

from dataclasses import dataclass

from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.options import Settings, option

FEATURES_A_NEURON = 8
FEWEST_STEPS = 1000
MAX_FEATURES = 16_384  # two such sets can still be ranked


@dataclass(frozen=True)
class FeatureSettings(Settings):
    site: str = option("encoder", "whose states are learned", flag="--neuron-site", metavar="SITE")
    count: int | None = option(
        None, f"of features (default: {FEATURES_A_NEURON} for each neuron)", least=2, most=MAX_FEATURES
    )
    active: int = option(32, "the most features that fire on one piece", metavar="K", least=1)
    steps: int | None = option(None, f"of training (default: one pass over the text, or {FEWEST_STEPS:,})", least=1)
    step_size: int = option(1024, "pieces in a step", least=16, most=1 << 14)
    learning_rate: float = option(0.1, "of Adam, for weights of length 1", least=0, most=1)
    seed: int = option(1, "of the held-out sentences, the first weights and the order", least=0, most=2**32)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.learning_rate:
            raise InputError("--learning-rate cannot be 0: give a small positive number")

    def count_for(self, neurons: int) -> int:
        """The number of features at a site of that width."""
        count = self.count or min(FEATURES_A_NEURON * neurons, MAX_FEATURES)
        if self.active >= min(count, neurons):
            raise InputError(
                f"--active {self.active} is not sparse for {count:,} features of {neurons:,} neurons: "
                f"give less than {min(count, neurons):,}"
            )
        return count
