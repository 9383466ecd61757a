"""Sentences with their line numbers in front, as `nl` and word processors write them."""

import itertools
import re
from collections.abc import Sequence

from fairseq_neurons.text.layouts.sampling import first_lines
from fairseq_neurons.text.table import TableRow, TextTable

_NUMBERED = re.compile(r"[\[(]?(\d{1,9})([\]).:,;|]\s*(?!\d)|[\]).:,;|]?\s+)(\S.*)")
_FEWEST_LINES = 3


def read_numbered(lines: Sequence[str], name: str) -> TextTable | None:
    """None unless every line has a number, and they count up. "1 dog", "2 dogs" and "3 dogs" are sentences."""
    sample = first_lines(lines)
    matches = list(itertools.takewhile(bool, map(_NUMBERED.fullmatch, sample)))
    found = [match for match in matches if match]
    if len(found) < max(len(sample), _FEWEST_LINES):
        return None
    steps = [int(after[1]) - int(before[1]) for before, after in itertools.pairwise(found)]
    quantities = [match for match in found if match[2].isspace() and match[3][0].islower()]
    if 2 * steps.count(1) <= len(steps) or min(steps) < 1 or 2 * len(quantities) > len(found):
        return None
    rows = [TableRow(number, _cells(line.strip())) for number, line in enumerate(lines, 1)]
    return TextTable(name, rows, layout="a list of numbered lines")


def _cells(line: str) -> tuple[str, ...]:
    if match := _NUMBERED.fullmatch(line):
        return match[1], match[3]
    return (line,) if line else ()
