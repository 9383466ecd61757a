"""The lines of a file of labels, as editors, spreadsheets and `csv` write them."""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import AnyPath, name_of
from fairseq_neurons.text.reading import canonical, is_conllu, read_file

_INVISIBLE = re.compile("[\u200b\u200e\u200f\u2060]")  # zero-width spaces, and marks of writing direction
_OPENING_QUOTE = re.compile(r'(?:^|\s)"\S')  # a quotation mark that stands alone is a label
_SEPARATORS = "\t,;"


@dataclass(frozen=True)
class LabelLines:
    name: str
    lines: Sequence[str]  # line n of the file
    title_rows: int = 0  # which are left blank

    @classmethod
    def read(cls, path: AnyPath) -> "LabelLines":
        lines = read_file(path)
        name = name_of(path)
        if is_conllu(path, lines):
            raise InputError(f"{name} is CoNLL-U: give it as --conllu, with a --property such as Tense")
        given = cls(name, [cleaned(line) for line in lines])
        if not given.filled:
            raise InputError(f"{name} is empty: give a line of labels for each sentence")
        return given._without_numbers()

    @property
    def filled(self) -> list[int]:
        return [number for number, line in enumerate(self.lines) if line]

    def where(self, number: int) -> str:
        return f"{self.name}, line {number + 1}"

    def cells(self, number: int) -> list[str]:
        """The line's items between spaces or tabs, without their quotes."""
        return self._cells(self.lines[number], number)

    def labels_of_words(self, number: int) -> list[str]:
        """Each label may be in quotes, or the whole line."""
        cells = self.cells(number)
        return self._cells(cells[0], number) if len(cells) == 1 else cells

    def label(self, number: int) -> str:
        """The whole line as one label."""
        return " ".join(self.cells(number))

    def check_one_column(self) -> None:
        """A column in which no value is repeated holds names or sentences, and would make every label differ."""
        for rows in self._tables():
            for place, column in enumerate(zip(*rows, strict=True)):
                if len(set(column)) == len(rows) > 2:
                    raise InputError(
                        f"{self.where(self.filled[0])} has {len(rows[0])} columns, and column {place + 1} is different "
                        "in every line: keep only the column of labels, in the order of the text"
                    )

    def _cells(self, line: str, number: int) -> list[str]:
        if not _OPENING_QUOTE.search(line):
            return line.split()
        try:
            cells = next(csv.reader([" ".join(line.split())], delimiter=" ", strict=True))
        except csv.Error:
            raise InputError(
                f"{self.where(number)}: its quotation marks do not enclose whole labels; "
                "leave them out, and put spaces or tabs between labels"
            ) from None
        return [cell.strip() for cell in cells if cell.strip()]

    def _tables(self) -> list[list[list[str]]]:
        """The rows under each separator that gives all lines the same two or more columns."""
        filled = [line for line in self.lines if line]
        tables = []
        for separator in _SEPARATORS:
            if all(separator in line for line in filled):
                try:
                    rows = list(csv.reader(filled, delimiter=separator, strict=True))
                except csv.Error:
                    continue
                if len(rows) == len(filled) and len(set(map(len, rows))) == 1 and len(rows[0]) > 1:
                    tables.append(rows)
        return tables

    def _without_numbers(self) -> "LabelLines":
        """From "id,label" rows, as pandas saves a column. Ids that count up from 0 or 1 prove the order right."""
        for rows in self._tables():
            ids = [row[0].strip() for row in rows]
            title_rows = int(not ids[0].isdecimal())
            if len(rows[0]) == 2 and _counts_up(ids[title_rows:]):
                lines = [""] * len(self.lines)
                for number, (_, labels) in list(zip(self.filled, rows, strict=True))[title_rows:]:
                    if not labels.strip():
                        raise InputError(f"{self.where(number)} has a number but no label: give it one")
                    lines[number] = labels.strip()
                return replace(self, lines=lines, title_rows=title_rows)
        return self


def cleaned(label: str) -> str:
    return canonical(_INVISIBLE.sub("", label)).strip()


def _counts_up(ids: list[str]) -> bool:
    return len(ids) > 1 and any(ids == list(map(str, range(first, first + len(ids)))) for first in (0, 1))
