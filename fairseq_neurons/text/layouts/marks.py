"""Marks around words, such as CoCoA-MT's [F]...[/F] and MT-GenEval's <F>...</F>."""

import re
from collections.abc import Sequence

_CLOSING = re.compile(r"\[/([A-Za-z]\w*)\]|</([A-Za-z]\w*)>")
MARKS_LOOKED_AT = 1000
_MARKED_SHARE = 0.1  # fewer are a page's stray tags


def first_mark(lines: Sequence[str]) -> tuple[int, str] | None:
    """In a text that is marked up: the index of the first line with a closing mark, and that mark."""
    sample = lines[:MARKS_LOOKED_AT]
    marked = [(index, match[0]) for index, match in enumerate(map(_CLOSING.search, sample)) if match]
    marked = [(index, mark) for index, mark in marked if mark.replace("/", "")[:-1] in sample[index]]
    return marked[0] if marked and len(marked) >= _MARKED_SHARE * sum(map(bool, sample)) else None


def without_marks(line: str) -> str:
    """Only a mark that is closed goes, so <unk> and [sic] stay."""
    for square, angle in set(_CLOSING.findall(line)):
        line = re.sub(rf"\[/?{square}(?:[ =][^\[\]]*)?\]" if square else rf"</?{angle}(?: [^<>]*)?>", "", line)
    return line
