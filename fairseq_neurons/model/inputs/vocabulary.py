"""What a dictionary says about the text that its model was trained on."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Any, Literal

from fairseq.data import Dictionary
from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons.model.state import state_of
from fairseq_neurons.text.words import CONTINUES, WORD_START

BYTES = "numbers"  # GPT-2's pieces, which have no mark
# The shapes of symbols that stand for no text: <unk>, <2es> and <MINED_DATA>; __de__; [de_DE]; >>spa<<; hin_Deva.
TAG = re.compile(r"<[\w:/-]+>|__[\w:-]+?__|\[[a-z]{2,3}_[A-Z]\w+\]|>>\w+<<|[a-z]{3}_[A-Z][a-z]{3}")
_COMMON = 2000  # symbols
_ACCENT = re.compile("[\u0300-\u036f]")
_ENDS_IN_A_COMMA = re.compile(r"[^\W\d_],$")


@dataclass(frozen=True)
class Vocabulary:
    dictionary: Dictionary
    mark: str | None  # of its subword pieces: CONTINUES, WORD_START or BYTES
    tokenised: bool  # punctuation stood apart from the words
    lower_cased: bool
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
        if mark == WORD_START:
            tokenised = all(_count(dictionary, WORD_START + sign) > 10 * _count(dictionary, sign) + 10 for sign in ",.")
        symbols = [symbol for symbol in symbols if not symbol.isascii()]
        decomposed = [symbol for symbol in symbols if not unicodedata.is_normalized("NFC", symbol)]
        composed = [symbol for symbol in symbols if not unicodedata.is_normalized("NFD", symbol)]
        accents = sum(_ACCENT.fullmatch(symbol) is not None for symbol in symbols)
        form: Any = "NFD" if len(decomposed) + accents > len(composed) else "NFC"
        odd = {unicodedata.normalize(form, symbol): symbol for symbol in (composed if form == "NFD" else decomposed)}
        respelled = {spelling: symbol for spelling, symbol in odd.items() if spelling not in dictionary}
        return cls(
            dictionary, mark, tokenised, _is_lower_cased(common), form, form == "NFD" and not decomposed, respelled
        )

    @property
    def grows(self) -> bool:
        """Whether it takes in new words, as that of a model which reads characters does. Their count is 0."""
        return type(self.dictionary) is not Dictionary

    def knows(self, piece: str) -> bool:
        index = self.dictionary.index(piece)
        return index != self.dictionary.unk() and not (self.grows and self.dictionary.count[index] == 0)

    def writes(self, symbol: str) -> bool:
        """Whether it can stand in a translation. Padding and the ends of a sentence cannot."""
        index = self.dictionary.indices.get(symbol, -1)
        return index == self.dictionary.unk() or index >= self.dictionary.nspecial


def _is_lower_cased(symbols: list[str]) -> bool:
    """A whole alphabet of small letters, and no capitals but in tags and the odd placeholder."""
    words = (symbol for symbol in symbols if not TAG.fullmatch(symbol) and not symbol.startswith("madeupword"))
    cased = [word for word in words if word.lower() != word.upper()]
    small_letters = set(filter(str.islower, "".join(cased)))
    return len(small_letters) >= 20 and sum(symbol != symbol.lower() for symbol in cased) <= len(cased) / 200


def _count(dictionary: Dictionary, symbol: str) -> int:
    return dictionary.count[dictionary.indices[symbol]] if symbol in dictionary else 0


def vocabulary_of(model: GeneratorHubInterface, *, target: bool = False) -> Vocabulary:
    remembered = state_of(model).remembered
    name = "target vocabulary" if target and model.tgt_dict is not model.src_dict else "source vocabulary"
    if name not in remembered:
        remembered[name] = Vocabulary.of(model.tgt_dict if target else model.src_dict)
    return remembered[name]


def codes_of(model: GeneratorHubInterface, *, target: bool = False) -> Any:
    """What splits that side's words into pieces, if anything. Codes may have others for the target, as `target`."""
    return getattr(model.bpe, "target", model.bpe) if target else model.bpe
