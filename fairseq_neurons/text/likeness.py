"""How alike two columns of sentences are, row by row. It needs no model and no language."""

import itertools
import statistics
from collections.abc import Iterable

_ROWS = 200


def likeness(column: Iterable[str], other: Iterable[str]) -> float:
    """The share of their character trigrams that two cells have in common, from 0 to 1, over rows that have both."""
    shares = []
    for cells in itertools.islice(filter(all, zip(column, other, strict=False)), _ROWS):
        ours, theirs = map(_trigrams, cells)
        shares.append(2 * len(ours & theirs) / (len(ours) + len(theirs)))
    return statistics.fmean(shares) if shares else 0.0


def _trigrams(cell: str) -> set[str]:
    padded = f" {cell.casefold()} "
    return {padded[start : start + 3] for start in range(len(cell))}
