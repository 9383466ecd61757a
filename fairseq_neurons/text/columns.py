"""Sentences side by side, with tabs between them, as an editor or a spreadsheet saves them."""

import csv
import re
from collections.abc import Sequence

from fairseq_neurons.runtime.errors import InputError

_QUOTED = re.compile(r'"(?:[^"]|"")*"')


def split_columns(lines: Sequence[str], name: str) -> list[list[str]]:
    """A row for each line. A blank line has no cells."""
    lines = [line if line.strip() else "" for line in lines]
    if not _quoted_by_a_spreadsheet(lines):
        return [line.split("\t") if line else [] for line in lines]
    reader = csv.reader(lines, delimiter="\t")
    try:
        return list(reader)
    except csv.Error as error:
        raise InputError(f"{name}, line {reader.line_num}: {error}; save it without quotation marks") from None


def _quoted_by_a_spreadsheet(lines: Sequence[str]) -> bool:
    """It quotes every cell, or those that hold a comma or a quotation mark. Other marks belong to the sentences."""
    cells = [cell.rstrip() for cell in "\t".join(lines).split("\t") if cell.strip()]
    marked = [cell for cell in cells if '"' in cell]
    if not marked or not all(map(_QUOTED.fullmatch, marked)):
        return False
    return len(marked) == len(cells) or all('"' in cell[1:-1] or "," in cell for cell in marked)
