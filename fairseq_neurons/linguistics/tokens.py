"""A tagger's or a treebank's tokens, and which of them lie in each of the user's words."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass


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


def tokens_by_word(words: Sequence[str], spelled: Sequence[tuple[str, Word]]) -> list[Word] | None:
    """Each word gets the tokens whose characters it shares. None if the two do not spell the same text."""
    parts = [("".join(text.split()), tokens) for text, tokens in spelled]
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
