"""How neurons are explained."""

from dataclasses import dataclass

from fairseq_neurons.runtime.options import Settings, option

DEFAULT_TOP = 20


@dataclass(frozen=True)
class ExplainSettings(Settings):
    top: str | None = option(None, f"how many to explain (default: {DEFAULT_TOP})", metavar="N|P%")
    min_count: int = option(5, "rarer words do not count in variance explained", least=1)
    seed: int = option(1, "of the held-out sentences and the examples", least=0)
