"""The lines of a file of labels, or one column of a table of them."""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import AnyPath
from fairseq_neurons.text.reading import TextFile, canonical
from fairseq_neurons.text.table import TextTable

_INVISIBLE = re.compile("[\u200b\u200e\u200f\u2060]")  # zero-width spaces, and marks of writing direction
_OPENING_QUOTE = re.compile(r'(?:^|\s)"\S')  # a quotation mark that stands alone is a label


@dataclass(frozen=True)
class LabelLines:
    name: str
    lines: Sequence[str]
    places: Sequence[str] = ()  # of lines that were taken from a table
    quoted: bool = False  # whether quotation marks may enclose labels
    table: TextTable | None = None  # that the whole lines could also be read as

    @classmethod
    def read(cls, path: AnyPath) -> "LabelLines":
        file = TextFile.read(path)
        if file.is_conllu and not file.choice.columns:
            raise InputError(f"{file.name} is CoNLL-U: give it as --conllu, with a --property such as Tense")
        table = _table_of(file)
        if table and (table.chosen or (table.header and table.width == 1)):
            lines = [cleaned(" ".join(row.cells)) for row in table.rows]
            given = cls(file.name, lines, [table.place(row) for row in table.rows])
        elif table and table.header:
            raise _choose_a_column(table, "")
        else:
            given = cls(file.name, [cleaned(line) for line in file.lines], quoted=True, table=table)
        if not given.filled:
            raise InputError(f"{file.name} is empty: give a line of labels for each sentence")
        return given

    @cached_property
    def filled(self) -> list[int]:
        return [number for number, line in enumerate(self.lines) if line]

    def where(self, number: int) -> str:
        return f"{self.name}, {self.places[number] if self.places else f'line {number + 1}'}"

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
        if self.table is not None and self.table.width > 1:
            rows = self.table.filled
            for column in range(self.table.width):
                if len({row.cell(column) for row in rows}) == len(rows) > 2:
                    raise _choose_a_column(self.table, f", and column {column + 1} is different in every line")

    def _cells(self, line: str, number: int) -> list[str]:
        if not (self.quoted and _OPENING_QUOTE.search(line)):
            return line.split()
        try:
            cells = next(csv.reader([" ".join(line.split())], delimiter=" ", strict=True))
        except csv.Error:
            raise InputError(
                f"{self.where(number)}: its quotation marks do not enclose whole labels; "
                "leave them out, and put spaces or tabs between labels"
            ) from None
        return [cell.strip() for cell in cells if cell.strip()]


def cleaned(label: str) -> str:
    return canonical(_INVISIBLE.sub("", label)).strip()


def _table_of(file: TextFile) -> TextTable | None:
    """Of "id,label" rows, as pandas saves a column, the labels: ids that count up from 0 or 1 prove the order right."""
    try:
        table = file.table(expected=True)
    except InputError:
        if file.choice.columns:
            raise
        return None  # commas and quotation marks are labels in some sets of tags
    if table is None or table.chosen or table.width != 2:
        return table
    rows = table.rows[1:] if table.rows and table.rows[0].cells == ("", "0") else table.rows  # a column without a name
    ids = [row.cell(0) for row in rows if row.cells]
    if len(ids) < 2 or all(ids != list(map(str, range(first, first + len(ids)))) for first in (0, 1)):
        return table
    for row in rows:
        if row.cells and not row.cell(1):
            raise InputError(f"{table.where(row)} has a number but no label: give it one")
    return replace(table, rows=rows).choose(["2"])


def _choose_a_column(table: TextTable, why: str) -> InputError:
    return InputError(
        f"{table.where(table.filled[0]) if table.filled else table.name} has {table.width} columns{why}: name that of "
        f"the labels, as in {table.name}#{table.heading(_likeliest_labels(table))}, among {table.described()}"
    )


def _likeliest_labels(table: TextTable) -> int:
    """The column with the fewest different values, among those that vary."""
    values = [len(set(table.column(column)) - {""}) for column in range(table.width)]
    return min(range(table.width), key=lambda column: (values[column] < 2, values[column]))
