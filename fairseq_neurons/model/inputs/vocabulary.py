"""What a dictionary says about the text that its model was trained on, and spelling new text that way."""

import copy
import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any, Literal

from fairseq.data import Dictionary
from fairseq.data.encoders.moses_tokenizer import MosesTokenizer
from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons.model.state import state_of
from fairseq_neurons.text.words import CONTINUES, WORD_START

BYTES = "numbers"  # GPT-2's pieces, which have no mark
_COMMON = 2000  # symbols
_ACCENT = re.compile("[\u0300-\u036f]")
_ENDS_IN_A_COMMA = re.compile(r"[^\W\d_],$")


@dataclass(frozen=True)
class Vocabulary:
    dictionary: Dictionary
    mark: str | None  # of its subword pieces: CONTINUES, WORD_START or BYTES
    tokenised: bool  # punctuation stood apart from the words
    escaped: bool  # as Moses does it
    form: Literal["NFC", "NFD"]
    loose_accents: bool  # the text was decomposed before Moses saw it, which takes an accent for punctuation
    respelled: dict[str, str]  # its few symbols that are in neither form, by their spelling in `form`

    @classmethod
    def of(cls, dictionary: Dictionary) -> "Vocabulary":
        symbols = dictionary.symbols[dictionary.nspecial :]
        common = symbols[:_COMMON]
        marked = {
            CONTINUES: sum(symbol.endswith(CONTINUES) for symbol in common) > len(common) / 20,
            WORD_START: sum(WORD_START in symbol for symbol in common) > len(common) / 20,
            BYTES: len(common) > 100 and sum(map(str.isdecimal, common)) > 0.9 * len(common),
        }
        mark = next((mark for mark, found in marked.items() if found), None)
        commas = sum(_ENDS_IN_A_COMMA.search(symbol) is not None for symbol in common)
        tokenised = mark in (None, CONTINUES) and "," in dictionary and "." in dictionary and not commas
        symbols = [symbol for symbol in symbols if not symbol.isascii()]
        decomposed = [symbol for symbol in symbols if not unicodedata.is_normalized("NFC", symbol)]
        composed = [symbol for symbol in symbols if not unicodedata.is_normalized("NFD", symbol)]
        accents = sum(_ACCENT.fullmatch(symbol) is not None for symbol in symbols)
        form: Any = "NFD" if len(decomposed) + accents > len(composed) else "NFC"
        odd = {unicodedata.normalize(form, symbol): symbol for symbol in (composed if form == "NFD" else decomposed)}
        respelled = {spelling: symbol for spelling, symbol in odd.items() if spelling not in dictionary}
        escaped = any(escape in dictionary for escape in ("&quot;", "&apos;", "&apos;s"))
        return cls(dictionary, mark, tokenised, escaped, form, form == "NFD" and not decomposed, respelled)

    def knows(self, piece: str) -> bool:
        """A dictionary that grows gives its new words a count of 0."""
        index = self.dictionary.index(piece)
        grows = type(self.dictionary) is not Dictionary
        return index != self.dictionary.unk() and not (grows and self.dictionary.count[index] == 0)


def vocabulary_of(model: GeneratorHubInterface, *, target: bool = False) -> Vocabulary:
    remembered = state_of(model).remembered
    name = "target vocabulary" if target and model.tgt_dict is not model.src_dict else "source vocabulary"
    if name not in remembered:
        remembered[name] = Vocabulary.of(model.tgt_dict if target else model.src_dict)
    return remembered[name]


def codes_of(model: GeneratorHubInterface, *, target: bool = False) -> Any:
    """What splits that side's words into pieces, if anything. Codes may have others for the target, as `target`."""
    return getattr(model.bpe, "target", model.bpe) if target else model.bpe


def splitter(model: GeneratorHubInterface, *, target: bool = False) -> Callable[[str], str]:
    """From a line to its pieces: in the dictionary's own normal form, and by the rules of that side's language."""
    vocabulary = vocabulary_of(model, target=target)
    tokenizer = _target_tokenizer(model) if target else model.tokenizer
    tokenize = partial(_by_moses, tokenizer) if isinstance(tokenizer, MosesTokenizer) else model.tokenize

    codes = codes_of(model, target=target)

    def split(line: str) -> str:
        tokens = tokenize(unicodedata.normalize("NFD" if vocabulary.loose_accents else "NFC", line))
        tokens = unicodedata.normalize(vocabulary.form, tokens)
        pieces = tokens if codes is None else codes.encode(tokens)
        if vocabulary.respelled:
            return " ".join(vocabulary.respelled.get(piece, piece) for piece in pieces.split())
        return pieces

    return split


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
