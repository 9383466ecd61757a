"""A tagger's or a treebank's tokens, and which of them lie in each of the user's words."""

import functools
import itertools
import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any

INNER_SPACE = "␣"  # stands for the space within a treebank's token, which is one word: 10␣000
_INNER_SPACE = re.compile(rf"(?<=\S){INNER_SPACE}(?=\S)")


def with_spaces(line: str) -> str:
    """As a model or a tagger is to read it."""
    return _INNER_SPACE.sub(" ", line) if INNER_SPACE in line else line


@dataclass(frozen=True, slots=True)
class Token:
    """In the terms of Universal Dependencies. An empty field is unknown or absent."""

    text: str
    lemma: str
    pos: str
    tag: str
    dep: str
    features: Mapping[str, str]
    entity: str = ""
    noun_phrase: str = ""  # begin, inside or outside
    index: int = 0  # in its sentence
    head: int | None = None


Word = Sequence[Token]  # "didn't," has three


@functools.cache
def features_of(analysis: str) -> Mapping[str, str]:
    """From "Number=Sing|Person=3". One object serves all the tokens that share it."""
    return MappingProxyType(dict(pair.split("=", 1) for pair in analysis.split("|") if pair))


def as_rows(words: Sequence[Word]) -> list[Any]:
    """A sentence as plain data."""

    def row(x: Token) -> list[Any]:
        analysis = "|".join(map("=".join, x.features.items()))
        return [[x.text, x.lemma, x.pos, x.tag, x.dep], analysis, x.entity, x.noun_phrase, x.index, x.head]

    return [list(map(row, word)) for word in words]


def from_rows(words: list[Any]) -> list[Word]:
    def token(columns: list[str], analysis: str, entity: str, phrase: str, index: int, head: int | None) -> Token:
        text, lemma, pos, tag, dep = map(sys.intern, columns)
        return Token(text, lemma, pos, tag, dep, features_of(analysis), entity, sys.intern(phrase), index, head)

    return [[token(*row) for row in word] for word in words]


def tokens_by_word(words: Sequence[str], spelled: Sequence[tuple[str, Word]]) -> list[Word] | None:
    """Each word gets the tokens whose characters it shares. None if the two do not spell the same text."""
    parts = [("".join(with_spaces(text).split()), tokens) for text, tokens in spelled]
    words = [with_spaces(word).replace(" ", "") for word in words]
    if "".join(text for text, _ in parts) != "".join(words):
        return None
    word_at = list(itertools.chain.from_iterable([number] * len(word) for number, word in enumerate(words)))
    found: list[list[Token]] = [[] for _ in words]
    start = 0
    for text, tokens in parts:
        for number in dict.fromkeys(word_at[start : start + len(text)]):
            found[number] += tokens
        start += len(text)
    return list(found)
