"""Which words of a translation an edit changed."""

import difflib
from collections.abc import Sequence


def changed_words(words: Sequence[str], others: Sequence[str]) -> tuple[list[bool], list[bool]]:
    """For each word of either sentence, whether it lies outside what the two have in common."""
    changed = [True] * len(words)
    others_changed = [True] * len(others)
    for start, other_start, size in difflib.SequenceMatcher(None, words, others, autojunk=False).get_matching_blocks():
        changed[start : start + size] = [False] * size
        others_changed[other_start : other_start + size] = [False] * size
    return changed, others_changed


def marked(line: str, other: str) -> list[tuple[str, bool]]:
    """Each word of `line`, with whether it differs from `other`."""
    words = line.split()
    return list(zip(words, changed_words(words, other.split())[0], strict=True))
