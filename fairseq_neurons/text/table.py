"""Rows of cells, whichever way their file was laid out, and the choice of columns among them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from fairseq_neurons.runtime.errors import InputError

PLAIN = "plain text"  # the layout of a file that is no table
_COLUMNS_NAMED = 8
_ROWS_LOOKED_AT = 200


@dataclass(frozen=True, slots=True)
class TableRow:
    number: int  # of its line, or of its entry in a JSON list, from 1
    cells: tuple[str, ...]  # none for a blank line
    record: Any = None  # as JSON gave it

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


@dataclass(frozen=True)
class TextTable:
    """Its rows are those below the header. Blank ones stay, so that they line up with another file's lines."""

    name: str
    rows: Sequence[TableRow] = field(repr=False)
    header: tuple[str, ...] = ()
    layout: str = "a table"  # for messages, after "is"
    unit: str = "line"  # what the rows' numbers count
    chosen: bool = False  # the user named these columns, in this order

    @property
    def filled(self) -> list[TableRow]:
        return [row for row in self.rows if any(row.cells)]

    @property
    def width(self) -> int:
        """That of the header, or of most rows."""
        return len(self.header) or usual_width([row.cells for row in self.filled])

    def place(self, row: TableRow) -> str:
        return f"{self.unit} {row.number}"

    def where(self, row: TableRow) -> str:
        return f"{self.name}, {self.place(row)}"

    def column(self, column: int) -> list[str]:
        return [row.cell(column) for row in self.rows]

    def heading(self, column: int) -> str:
        """What names it after a #."""
        name = self.header[column] if column < len(self.header) else ""
        return name if name and self.header.count(name) == 1 and not set(name) & set(" ,#") else str(column + 1)

    def choose(self, columns: Sequence[str]) -> "TextTable":
        """The columns with these names, or these numbers from 1."""
        places = list(map(self._place_of, columns))
        self.check_rows(needed=max(places) + 1)
        rows = [TableRow(row.number, tuple(map(row.cell, places)) if row.cells else ()) for row in self.rows]
        header = tuple(map(self.heading, places)) if self.header else ()
        return replace(self, rows=rows, header=header, chosen=True)

    def check_rows(self, needed: int) -> None:
        """A separator too few or too many moves a row's cells into other columns. Some tables are ragged throughout."""
        width = self.width
        filled = self.filled
        too_wide = [row for row in filled if any(row.cells[width:])]
        too_narrow = [row for row in filled if len(row.cells) < needed]
        odd = too_narrow or (too_wide if 3 * len(too_wide) <= len(filled) else [])
        if odd:
            raise InputError(
                f"{self.where(odd[0])} has {counted(len(odd[0].cells))}, and the table has {width}: "
                "give each row as many, and start a title or a comment with #"
            )

    def described(self) -> str:
        """Its columns, each by its name or its first cell."""
        first = next(iter(self.filled), TableRow(0, ()))
        columns = []
        for column in range(min(self.width, _COLUMNS_NAMED)):
            heading = self.heading(column)
            shown = self.header[column] if self.header else first.cell(column)
            columns.append(f"{heading} {_shortened(shown)!r}" if heading.isdecimal() else heading)
        return ", ".join(columns) + (", ..." if self.width > _COLUMNS_NAMED else "")

    def likeliest_text(self) -> int:
        """The first column that is nearly as wordy as any."""
        rows = self.filled[:_ROWS_LOOKED_AT]
        sizes = [sum(sum(map(str.isalpha, row.cell(column))) for row in rows) for column in range(self.width)]
        return next((column for column, size in enumerate(sizes) if 2 * size >= max(sizes)), 0)

    def _place_of(self, column: str) -> int:
        for spelling in (str, str.casefold):
            places = [place for place, name in enumerate(self.header) if spelling(name) == spelling(column)]
            if len(places) == 1 and not column.isdecimal():
                return places[0]
        if column.isdecimal() and len(column) < 10 and 1 <= int(column) <= self.width:
            return int(column) - 1
        raise InputError(f"{self.name}: no single column is {column!r}; choose among {self.described()}")


def usual_width(rows: Sequence[Sequence[str]]) -> int:
    """The widest among equals, since titles are narrow."""
    counts = Counter(map(len, rows))
    return max(counts, key=lambda width: (counts[width], width), default=1)


def counted(columns: int) -> str:
    return f"{columns} column{'s' * (columns != 1)}"


def _shortened(cell: str) -> str:
    return cell if len(cell) <= 20 else f"{cell[:17]}..."
