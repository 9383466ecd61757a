"""Which of the user's words each of the model's tokens came from.

A word is a whitespace-separated item of the text. The line is always tokenised whole, exactly as stock fairseq does
it, and the pieces are then traced back to the words by their characters.
"""

import bisect
import codecs
import itertools
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal

import numpy as np

from fairseq_neurons.runtime.errors import InputError

Pool = Literal["last", "first", "mean"]
POOLS = ("last", "first", "mean")

WORD_START = "\u2581"  # sentencepiece
CONTINUES = "@@"  # subword-nmt and fastBPE
_MOSES = {
    **{"&amp;": "&", "&#124;": "|", "&lt;": "<", "&gt;": ">", "&apos;": "'", "&quot;": '"'},
    **{"&#91;": "[", "&#93;": "]", "@-@": "-"},
}
_MOSES_ESCAPE = re.compile("|".join(map(re.escape, _MOSES)))
_BYTE_PIECE = re.compile("<0x[0-9A-F]{2}>")


def unescape(text: str) -> str:
    """Without the Moses tokenizer's escapes."""
    return _MOSES_ESCAPE.sub(lambda match: _MOSES[match[0]], text)


def readable_bytes(pieces: Sequence[bytes]) -> list[str]:
    """Byte-level pieces as sentencepiece would write them. A character cut in pieces goes to the last of them."""
    texts = _decoded(pieces)
    if texts and not texts[0].startswith(WORD_START):
        texts[0] = WORD_START + texts[0]
    return texts


def without_byte_pieces(pieces: Sequence[str]) -> list[str]:
    """With `byte_fallback`, sentencepiece writes ñ as <0xC3> <0xB1>. The character goes to the last of its pieces."""
    texts: list[str] = []
    for are_bytes, group in itertools.groupby(pieces, key=lambda piece: bool(_BYTE_PIECE.fullmatch(piece))):
        run = list(group)
        texts += _decoded([bytes.fromhex(piece[3:5]) for piece in run]) if are_bytes else run
    return texts


def _decoded(pieces: Sequence[bytes]) -> list[str]:
    decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
    texts = (decoder.decode(piece, final=place == len(pieces)) for place, piece in enumerate(pieces, 1))
    return [re.sub(r"\s", WORD_START, text) for text in texts]


def _surfaces(pieces: Sequence[str]) -> list[str]:
    """The characters of the text that each piece stands for.

    Subword codes can cut an escape in pieces (`&@@ quot@@ ;`). Its character then goes to the last of them.
    """
    if any(WORD_START in piece for piece in pieces):
        spelled = [piece.replace(WORD_START, " ") for piece in without_byte_pieces(pieces)]
    else:
        spelled = [piece.removesuffix(CONTINUES) if piece.endswith(CONTINUES) else f"{piece} " for piece in pieces]
    line = "".join(spelled)
    if _MOSES_ESCAPE.search(line):
        line = _MOSES_ESCAPE.sub(lambda match: _MOSES[match[0]].rjust(len(match[0])), line)
        bounds = itertools.accumulate(map(len, spelled), initial=0)
        spelled = [line[start:stop] for start, stop in itertools.pairwise(bounds)]
    return [part.replace(" ", "") for part in spelled]


class Binarised(str):
    """A line of binarised data: its words, which keep the pieces that they were joined from."""

    pieces: Sequence[str]

    def __new__(cls, line: str, pieces: Sequence[str] = ()) -> "Binarised":
        joined = super().__new__(cls, line)
        joined.pieces = pieces
        return joined


def is_binarised(lines: Sequence[str]) -> bool:
    return any(isinstance(line, Binarised) for line in lines)


@dataclass(frozen=True)
class Sentence:
    where: str  # for messages
    line: str
    encode: Callable[[str], str]  # the tokenizer, then the subword codes
    generated: Sequence[str] | None = None  # of a translation or binarised data, which `encode` might split otherwise
    spell: Callable[[Sequence[str]], list[str]] = list  # for pieces that are numbers, as GPT-2's are

    @cached_property
    def pieces(self) -> list[str]:
        return self.encode(self.line).split() if self.generated is None else list(self.generated)

    @cached_property
    def readable(self) -> list[str]:
        """The pieces, for people."""
        return self.spell(self.pieces)

    @cached_property
    def surfaces(self) -> list[str]:
        return _surfaces(self.readable)

    @cached_property
    def spans(self) -> list[range]:
        """For each word, the positions of its pieces."""
        words = self.line.split()
        if self.readable == words:
            return list(_one_piece_each(len(words)))
        spelled = "".join(self.surfaces)
        matching = next((each for each in self._spellings(words) if "".join(each) == spelled), None)
        if matching is None:
            raise InputError(
                f"{self.where}: the tokens cannot be traced back to the words; "
                "tokenise the text beforehand and leave out --tokenizer and --bpe"
            )
        piece_starts = [0, *itertools.accumulate(map(len, self.surfaces))][:-1]
        word_ends = itertools.accumulate(map(len, matching))
        bounds = [0, *(bisect.bisect_left(piece_starts, end) for end in word_ends)]
        return list(itertools.starmap(range, itertools.pairwise(bounds)))

    def _spellings(self, words: list[str]) -> Iterator[list[str]]:
        """The words as given, then as they come out where characters are unescaped, normalised or dropped."""
        yield words
        yield [unescape(word) for word in words]
        yield ["".join(_surfaces(self.spell(self.encode(word).split()))) for word in words]

    @property
    def membership(self) -> np.ndarray:
        """Pieces × words: 1 where the piece belongs to the word."""
        matrix = np.zeros((len(self.pieces), len(self.spans)))
        for word, span in enumerate(self.spans):
            matrix[span.start : span.stop, word] = 1
        return matrix

    def pooled(self, pool: Pool) -> list[range]:
        """For each word, the positions whose states stand for it."""
        if len(self.pieces) == len(self.spans) and all(self.spans):
            return self.spans
        cores = map(self._core, range(len(self.spans)))
        return list(cores) if pool == "mean" else [core[:1] if pool == "first" else core[-1:] for core in cores]

    def _core(self, word: int) -> range:
        """The word's pieces, without punctuation that was split off either end."""
        span = self.spans[word]
        if not span:
            raise InputError(
                f"{self.where}: the tokenizer leaves nothing of word {word} "
                f"({ascii(self.line.split()[word][:20])}); remove it from the text"
            )
        lettered = [] if len(span) == 1 else [place for place in span if any(map(str.isalnum, self.surfaces[place]))]
        if not lettered:
            return span
        first = lettered[0]
        last = lettered[-1]
        if not any(self.surfaces[span.start : first]):  # a lone ▁ is the word's own first piece
            first = span.start
        while last + 1 < span.stop and _only_marks(self.surfaces[last + 1]):
            last += 1
        return range(first, last + 1)


@lru_cache(maxsize=256)
def _one_piece_each(words: int) -> tuple[range, ...]:
    return tuple(range(place, place + 1) for place in range(words))


def _only_marks(surface: str) -> bool:
    """Vowel signs and accents, as in Arabic and Hindi: not letters to `isalnum`, but no punctuation either."""
    return bool(surface) and all(unicodedata.category(character).startswith("M") for character in surface)


def joined_spans(pieces: Sequence[str]) -> list[range]:
    """The words of tokens whose text is gone: each is a token with its subword pieces joined."""
    if any(piece.startswith(WORD_START) for piece in pieces):
        starts = [place for place, piece in enumerate(pieces) if place == 0 or piece.startswith(WORD_START)]
    else:
        starts = [place for place in range(len(pieces)) if place == 0 or not pieces[place - 1].endswith(CONTINUES)]
    return list(itertools.starmap(range, itertools.pairwise([*starts, len(pieces)])))
