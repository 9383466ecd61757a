"""The options of a sweep."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.options import Settings, option

Replacement = Literal["zero", "mean"]


@dataclass(frozen=True)
class SweepSettings(Settings):
    amounts: Sequence[str] = option(
        ("1%", "5%", "10%", "20%", "40%"), "to erase: counts, or shares of the site", metavar="N|P%,..."
    )
    replacement: Replacement = option("zero", "what an erased neuron holds")
    decoder_start: bool = option(
        False, "also erase in the states from which the decoder starts", flag="--erase-decoder-start"
    )
    random_rankings: int = option(5, "for the random band", least=0, most=1000)
    bleu_tokenizer: str | None = option(None, "sacreBLEU's (default: its own choice for the target language)")
    seed: int = option(1, "of the random band and the bootstrap", least=0)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.amounts:
            raise InputError("there is no amount to erase: give some, such as 5%,10%,20%")
