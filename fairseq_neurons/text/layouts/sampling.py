"""The first lines of a file, which show its layout."""

import itertools
from collections.abc import Iterable

_LINES = 1000


def first_lines(lines: Iterable[str]) -> list[str]:
    """Those that are not blank, without the space around them."""
    return list(itertools.islice(filter(None, map(str.strip, lines)), _LINES))
