"""From a line of text to a model's pieces, and back. What the model wrote reads back as the same tokens."""

import copy
import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import lru_cache, partial

from fairseq.data import data_utils
from fairseq.data.encoders.moses_tokenizer import MosesTokenizer
from fairseq.hub_utils import GeneratorHubInterface
from sacremoses import MosesDetokenizer

from fairseq_neurons.model.inputs.settings import text_settings
from fairseq_neurons.model.inputs.vocabulary import TAG, codes_of, vocabulary_of
from fairseq_neurons.model.state import state_of
from fairseq_neurons.text.reading import canonical
from fairseq_neurons.text.tags import with_spaces
from fairseq_neurons.text.words import CONTINUES, without_byte_pieces

# A letter that Moses leaves in its word and that no codes merge with its neighbours: a rare syllable of Yi.
_STAND_IN = "\ua48c"
_STAND_IN_AS_BYTES = " ".join(f"<0x{byte:02X}>" for byte in _STAND_IN.encode())


def splitter(model: GeneratorHubInterface, *, target: bool = False) -> Callable[[str], str]:
    """From a line to its pieces: in the dictionary's own normal form, and by the rules of that side's language."""
    vocabulary = vocabulary_of(model, target=target)
    tokenizer = _target_tokenizer(model) if target else model.tokenizer
    tokenize = partial(_by_moses, tokenizer) if isinstance(tokenizer, MosesTokenizer) else model.tokenize
    codes = codes_of(model, target=target)
    lowercase = text_settings(model).lowercase

    def split(line: str) -> str:
        tokens = tokenize(unicodedata.normalize("NFD" if vocabulary.loose_accents else "NFC", line))
        tokens = unicodedata.normalize(vocabulary.form, tokens.lower() if lowercase else tokens)
        pieces = tokens if codes is None else codes.encode(tokens)
        if vocabulary.respelled:
            return " ".join(vocabulary.respelled.get(piece, piece) for piece in pieces.split())
        return pieces

    def split_around_symbols(line: str) -> str:
        line = with_spaces(line)
        found = (symbol for symbol in TAG.findall(line) if vocabulary.writes(symbol))
        broken = [symbol for symbol in dict.fromkeys(found) if symbol not in split(symbol).split()]
        return _keeping_whole(broken, line, split) if broken else split(line)

    return split_around_symbols


def _keeping_whole(symbols: Sequence[str], line: str, split: Callable[[str], str]) -> str:
    """One letter takes each symbol's place, so that the text on either side is split as if a word stood there."""
    pattern = re.compile("|".join(map(re.escape, symbols)))
    kept = pattern.findall(line)
    pieces = split(pattern.sub(_STAND_IN, line)).replace(_STAND_IN_AS_BYTES, _STAND_IN)
    around = pieces.replace(_STAND_IN + CONTINUES, _STAND_IN).split(_STAND_IN)
    if len(around) != len(kept) + 1:  # GPT-2's codes, which spell every letter as numbers
        return split(line)
    return " ".join(" ".join(part for pair in zip(around, [*kept, ""], strict=True) for part in pair).split())


def joined(model: GeneratorHubInterface, pieces: Sequence[str], *, target: bool = False) -> str:
    """The plain text of one side's pieces."""
    codes = codes_of(model, target=target)
    words = " ".join(filter(None, without_byte_pieces(pieces)))
    words = data_utils.post_process(words, model.cfg.common_eval.post_process)
    if codes is not None:
        words = codes.decode(words)
    if isinstance(model.tokenizer, MosesTokenizer) and not target:
        return canonical(_detokenizer(model.tokenizer.cfg.source_lang).detokenize(words.split()))
    return canonical(model.detokenize(words))


@lru_cache(maxsize=512)
def _by_moses(tokenizer: MosesTokenizer, line: str) -> str:
    """Moses is slow, and the lines that show whether a text fits its model are split again when it is read."""
    return tokenizer.encode(line)


def _target_tokenizer(model: GeneratorHubInterface) -> MosesTokenizer | None:
    """fairseq's Moses tokenises only the source language, and would split "l'homme" as if it were English."""
    if not isinstance(model.tokenizer, MosesTokenizer):
        return None
    remembered = state_of(model).remembered
    if "target tokenizer" not in remembered:
        settings = copy.deepcopy(model.tokenizer.cfg)
        settings.source_lang = settings.target_lang
        remembered["target tokenizer"] = MosesTokenizer(settings)
    return remembered["target tokenizer"]


@lru_cache(maxsize=8)
def _detokenizer(language: str) -> MosesDetokenizer:
    """fairseq's Moses detokenises only the target language."""
    return MosesDetokenizer(language)
