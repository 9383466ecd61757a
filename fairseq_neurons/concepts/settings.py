"""How an eraser is fitted and checked."""

from dataclasses import dataclass

from fairseq_neurons.runtime.options import Settings, option


@dataclass(frozen=True)
class ConceptSettings(Settings):
    shrinkage: bool = option(True, "use the plain covariance of the states")
    check: bool = option(True, "do not train a probe before and after")
    seed: int = option(1, "of that check", least=0)
