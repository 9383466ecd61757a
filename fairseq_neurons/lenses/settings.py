"""The options of the lenses."""

from collections.abc import Sequence
from dataclasses import dataclass

from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.options import Settings, option

_KINDS = ("logit", "decoder")


@dataclass(frozen=True)
class LensSettings(Settings):
    kinds: Sequence[str] = option(
        _KINDS, "the logit lens on the decoder's layers, or DecoderLens on the encoder's", flag="--lens", choices=_KINDS
    )
    top: int = option(5, "guesses to keep for each step", least=1, most=20)
    seed: int = option(1, "of the intervals", least=0)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.kinds:
            raise InputError(f"there is no lens to look through: choose from {', '.join(_KINDS)}")
