"""The options of activation patching."""

from collections.abc import Sequence
from dataclasses import dataclass

from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.options import Settings, option

_UNITS = ("site", "head", "word", "neuron")


@dataclass(frozen=True)
class PatchSettings(Settings):
    sites: Sequence[str] = option(
        ("all",), "the sites to patch: names or patterns", flag="--neuron-site", metavar="SITE,..."
    )
    by: Sequence[str] = option(_UNITS, "what is patched at a time", choices=_UNITS, metavar="UNIT,...")
    ranking_site: str | None = option(
        None, "the site whose neurons get a ranking of their own (default: encoder)", metavar="SITE"
    )
    confirm: int = option(20, "really patch a ranking's best N", least=0)
    seed: int = option(1, "of the intervals, the halves and the random neurons", least=0)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.by:
            raise InputError(f"there is nothing to patch by: choose from {', '.join(_UNITS)}")
        if self.ranking_site is not None and "neuron" not in self.by:
            raise InputError("--ranking-site is for a ranking of neurons: add neuron to --by, or leave it out")
