"""Contrastive test sets: for each source, a right translation and one or more wrong ones."""

import json
import logging
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import AnyPath, name_of
from fairseq_neurons.text.columns import split_columns
from fairseq_neurons.text.reading import Text, read_text_file, text_of

logger = logging.getLogger(__name__)

Examples = AnyPath | Sequence[Sequence[str]]
_Example = tuple[str, Sequence[Any]]  # where it stands, and its source, right translation and wrong ones
_HEADERS = ("source", "src", "sentence")


@dataclass(frozen=True)
class _Placed(Text):
    """Lines that do not stand one to a line in their file."""

    places: tuple[str, ...] = ()

    def where(self, index: int) -> str:
        return f"{self.name}, {self.places[index]}"


@dataclass(frozen=True)
class ContrastiveSet:
    """The two texts have a line for each translation. An example's right one comes first."""

    sources: Text
    translations: Text
    starts: list[int]  # each example's first line


def read_contrastive(given: Examples) -> ContrastiveSet:
    """From columns between tabs, from the JSON of LingEval97, ContraPro or MuCoW, or from a list of rows."""
    if isinstance(given, str | os.PathLike):
        name = name_of(given)
        lines = read_text_file(given)
        first = next((line for line in lines if line.strip()), "")
        is_json = first.lstrip().startswith("[") and "\t" not in first.strip()
        examples = _from_json(lines, name) if is_json else _from_columns(lines, name)
    else:
        name = "the contrastive examples"
        examples = ((f"example {number}", row) for number, row in enumerate(given, 1))
    sources = []
    translations: list[str] = []
    places = []
    starts = list[int]()
    for place, row in examples:
        source, *candidates = _checked(row, f"{name}, {place}")
        starts.append(len(translations))
        translations += candidates
        sources += [source] * len(candidates)
        places += [place] * len(candidates)
    both = [_Placed(name, text_of(side, name).lines, tuple(places)) for side in (sources, translations)]
    return ContrastiveSet(both[0], both[1], starts)


def _checked(row: Sequence[Any], where: str) -> list[str]:
    cells = [] if isinstance(row, str) else [cell.strip() if isinstance(cell, str) else "" for cell in row]
    while cells and not cells[-1]:  # a spreadsheet pads its rows to one length
        cells.pop()
    if len(cells) < 3 or not all(cells):
        raise InputError(f"{where}: give a source, its right translation and at least one wrong one, between tabs")
    numbers = [cell for cell in cells if cell.isdecimal()]
    if numbers and not (cells[0].isdecimal() and cells[1].isdecimal()):
        raise InputError(f"{where} has the number {numbers[0]} in place of a sentence: cut that column out")
    if cells[1] in cells[2:]:
        logger.warning(f"{where}: a wrong translation is the same as the right one, so no model can pass it")
    return cells


def _from_columns(lines: list[str], name: str) -> Iterator[_Example]:
    rows = [(f"line {number}", cells) for number, cells in enumerate(split_columns(lines, name), 1) if cells]
    if rows and rows[0][1][0].strip().lower() in _HEADERS:
        header, _ = rows.pop(0)
        logger.warning(f"{name}, {header} is taken as a header; the columns are a source, its translation, wrong ones")
    for number, column in enumerate(zip(*(cells for _, cells in rows), strict=False), 1):
        if number > 1 and len(column) > 2 and len(set(column)) == 1 and column[0].strip():
            raise InputError(
                f"{name}: column {number} is always {column[0][:20]!r}, so it is no translation; cut it out"
            )
    return iter(rows)


def _from_json(lines: list[str], name: str) -> Iterator[_Example]:
    try:
        entries = json.loads("\n".join(lines))
    except json.JSONDecodeError as error:
        raise InputError(f"{name}, line {error.lineno}: not JSON ({error.msg}); copy the file again") from None
    for number, entry in enumerate(entries, 1):
        try:
            source = entry["source"] if "source" in entry else entry["src segment"]
            right = entry["reference"] if "reference" in entry else entry["ref segment"]
            yield f"example {number}", [source, right, *(error["contrastive"] for error in entry["errors"])]
        except (KeyError, TypeError):
            raise InputError(
                f'{name}, example {number}: give its "source", its "reference", and "errors" with a "contrastive" each'
            ) from None
