"""The text of pieces that are numbers. BART's dictionary lists GPT-2's pieces so, and only its codes can spell them."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from fairseq.data import Dictionary
from fairseq.data.encoders.gpt2_bpe import GPT2BPE

from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.text.words import readable_bytes

Spell = Callable[[Sequence[str]], list[str]]

_CODES = "_neuron_codes"


def spell_with(codes: Any) -> Spell:
    """`codes` is what fairseq builds for --bpe, or an imported model's, which may spell its own pieces."""
    if hasattr(codes, "spell"):
        return codes.spell
    return functools.partial(_spell_gpt2, codes.bpe) if isinstance(codes, GPT2BPE) else list


def _spell_gpt2(encoder: Any, pieces: Sequence[str]) -> list[str]:
    def as_bytes(piece: str) -> bytes:
        if not piece.isdecimal():  # <unk> or <mask>
            return piece.encode()
        return bytes(encoder.byte_decoder[letter] for letter in encoder.decoder[int(piece)])

    return readable_bytes([as_bytes(piece) for piece in pieces])


def note_codes(codes: Any, *dictionaries: Dictionary) -> None:
    """For `spelled`: a model that is running knows its dictionaries, but not its codes."""
    for dictionary in dictionaries:
        setattr(dictionary, _CODES, codes)


def has_numbered_pieces(dictionary: Dictionary) -> bool:
    commonest = dictionary.symbols[dictionary.nspecial :][:200]
    return len(commonest) == 200 and all(map(str.isdecimal, commonest))


def spelled(tokens: Sequence[int], dictionary: Dictionary) -> list[str]:
    spell = spell_with(getattr(dictionary, _CODES, None))
    if spell is list and has_numbered_pieces(dictionary):
        raise InputError("this model's pieces are numbers, so its words cannot be found: add --bpe gpt2")
    return spell([dictionary[token] for token in tokens])
