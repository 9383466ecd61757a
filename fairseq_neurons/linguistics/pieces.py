"""Which of a word's tokens its row in a store stands for.

"l'homme" is one word with two tokens. The model's tokenizer splits it too, and the row holds the state of one piece.
"""

import itertools
import unicodedata
from dataclasses import dataclass
from typing import Literal

from fairseq_neurons.text.tags import Token, Word

Piece = Literal["first", "last", "whole"]


@dataclass(frozen=True, slots=True)
class TaggedWord:
    """A word's tokens, without the punctuation that clings to it."""

    own: list[Token]  # those of the piece that the row stands for, their syntactic head first
    tokens: list[Token]  # all of them, the row's own first

    @classmethod
    def of(cls, word: Word, piece: Piece) -> "TaggedWord":
        tokens = [token for token in word if token.pos != "PUNCT"] or list(word)
        if len(tokens) < 2:
            return cls(tokens, tokens)
        lettered = [token for token in tokens if any(map(str.isalnum, token.text))] or tokens
        runs = _runs(lettered)
        run = {"first": runs[0], "last": runs[-1], "whole": lettered}[piece]
        inside = {token.index for token in run}
        own = sorted(run, key=lambda token: token.head in inside)
        return cls(own, own + [token for token in tokens if token.index not in inside])


def _runs(tokens: list[Token]) -> list[list[Token]]:
    """The tokens, grouped as a tokenizer leaves them. It keeps "verlo" and "del" whole, though each has two."""
    runs = [[tokens[0]]]
    for left, right in itertools.pairwise(tokens):
        if _split_apart(left, right):
            runs.append([])
        runs[-1].append(right)
    return runs


def _split_apart(left: Token, right: Token) -> bool:
    punctuation_between = right.index > left.index + 1
    mark_at_the_join = not (left.text[-1].isalnum() and right.text[:2].isalnum())  # the second letter, for "n't"
    unspaced_script = unicodedata.east_asian_width(right.text[0]) == "W"
    return punctuation_between or mark_at_the_join or unspaced_script
