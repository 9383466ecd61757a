"""Sets whose rows each hold sources and their translations, such as minimal pairs and contrastive sets."""

import itertools
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import AnyPath
from fairseq_neurons.text.headings import holds, is_number, precedence
from fairseq_neurons.text.left_out import LeftOut
from fairseq_neurons.text.likeness import likeness
from fairseq_neurons.text.reading import Text, canonical, read_table
from fairseq_neurons.text.table import PLAIN, TableRow, TextTable, counted

Examples = AnyPath | Sequence[Sequence[str]]

_CLEARLY_CLOSER = 0.25


@dataclass(frozen=True)
class RowShape:
    """What each row of a kind of set holds: its sources, and then their translations, the right one first."""

    name: str  # of a set that is given as a list: "the pairs"
    wanted: str  # for messages, after "give"
    sources: int
    translations: int
    more_translations: bool = False

    @property
    def columns(self) -> int:
        return self.sources + self.translations


@dataclass(frozen=True)
class ExampleRow:
    number: int  # of its line or entry, from 1
    place: str  # "line 4"
    sources: tuple[str, ...]
    translations: tuple[str, ...]


@dataclass(frozen=True)
class ExampleSet:
    """The usable rows, of which there is at least one."""

    name: str
    rows: tuple[ExampleRow, ...]
    left_out: LeftOut

    def __post_init__(self) -> None:
        if not self.rows:
            raise InputError(f"{self.name} has no row that can be used: {self.left_out}; give other sentences")

    def where(self, row: ExampleRow) -> str:
        return f"{self.name}, {row.place}"

    def text(self, sentences: Callable[[ExampleRow], Sequence[str]]) -> Text:
        """The given `sentences` of each row in turn. Each knows its place in the file."""
        placed = [(sentence, row.place) for row in self.rows for sentence in sentences(row)]
        lines, places = zip(*placed, strict=True)
        return Text(self.name, lines, places=places)

    def without(self, reason_against: Callable[[ExampleRow], str | None]) -> "ExampleSet":
        """Leaves out, and counts, each row that gets a reason, such as "the two translations are equal"."""
        reasons = {row.place: reason for row in self.rows if (reason := reason_against(row))}
        rows = tuple(row for row in self.rows if row.place not in reasons)
        return ExampleSet(self.name, rows, self.left_out.adding(reasons))


def read_examples(given: Examples, shape: RowShape) -> ExampleSet:
    """From a table (a `str` is a path), or from a list of rows."""
    return examples_in(as_table(given, shape), shape)


def as_table(given: Examples, shape: RowShape) -> TextTable:
    if isinstance(given, str | os.PathLike):
        return read_table(given, expected=True)
    rows = []
    for number, row in enumerate(given, 1):
        if isinstance(row, str | dict) or not all(cell is None or isinstance(cell, str) for cell in row):
            raise InputError(f"{shape.name}, row {number} is no list of sentences: give {shape.wanted}")
        rows.append(TableRow(number, tuple((cell or "").strip() for cell in row)))
    return TextTable(shape.name, rows, unit="row")


def examples_in(table: TextTable, shape: RowShape) -> ExampleSet:
    """The columns go by the names in a header, or else by position. A row that lacks a sentence is left out."""
    if not table.filled:
        raise InputError(f"{table.name} is empty: give {shape.wanted}")
    by_name = bool(table.header) and not table.chosen and any(map(holds, table.header))
    if by_name:
        table = _by_name(table, shape)
    for row in table.filled:
        if len(row.cells) < shape.columns or (any(row.cells[shape.columns :]) and not shape.more_translations):
            raise InputError(f"{table.where(row)} has {counted(len(row.cells))}: {_advice(table, shape)}")
    if not table.chosen and not by_name:
        _check_all_are_sentences(table, shape)
        _check_sides(table, shape)
    rows = tuple(_example(table, row, shape) for row in table.rows if any(row.cells) or row.record is not None)
    return ExampleSet(table.name, rows, LeftOut()).without(lambda row: _what_is_missing(row, shape))


def _example(table: TextTable, row: TableRow, shape: RowShape) -> ExampleRow:
    cells = [" ".join(canonical(row.cell(column)).split()) for column in range(max(len(row.cells), shape.columns))]
    first, *others = cells[shape.sources :]
    return ExampleRow(row.number, table.place(row), tuple(cells[: shape.sources]), (first, *filter(None, others)))


def _what_is_missing(row: ExampleRow, shape: RowShape) -> str | None:
    if not all(row.sources):
        return "a source is blank"
    return "a translation is missing" if not row.translations[0] or len(row.translations) < shape.translations else None


def _by_name(table: TextTable, shape: RowShape) -> TextTable:
    """Columns whose names say nothing, such as "english", take the places that no other column has."""
    held = list(map(holds, table.header))
    sources, translations, unsaid = (
        [column for column, kind in enumerate(held) if kind == wanted] for wanted in ("source", "translation", None)
    )
    lacking_sources = shape.sources - len(sources)
    lacking_translations = max(shape.translations - len(translations), 0)
    if lacking_sources >= 0 and len(unsaid) == lacking_sources + lacking_translations:
        sources = sorted(sources + unsaid[:lacking_sources])
        translations = sorted(translations + unsaid[lacking_sources:])
    sides = [sorted(side, key=lambda column: precedence(table.header[column])) for side in (sources, translations)]
    ranks = [precedence(table.header[column]) for column in sides[1]]
    surplus = len(translations) - shape.translations
    one_is_right = surplus <= 0 or (shape.more_translations and (ranks[0] < ranks[1] or ranks[0] == 0 == ranks[-1]))
    if len(sources) != shape.sources or surplus < 0 or not one_is_right:
        raise InputError(f"{table.name} has the columns {table.described()}: {_advice(table, shape)}")
    columns = sides[0] + sides[1]
    width = len(table.header)
    if not (shape.more_translations and columns[-1] == width - 1):  # else a row may go on past its header
        table.check_rows(needed=min(max(columns) + 1, shape.columns))
        width = max(len(row.cells) for row in table.rows)
    rows = [replace(row, cells=(*map(row.cell, columns), *row.cells[width:])) for row in table.rows]
    return replace(table, rows=rows, header=())


def _advice(table: TextTable, shape: RowShape, columns: Sequence[int] = ()) -> str:
    """`columns` are those that seem to be meant."""
    if table.width == 1 and table.layout == PLAIN:
        return f"give {shape.wanted}, between tabs, commas or semicolons"
    if table.unit == "row" or table.chosen or table.width < shape.columns:
        return f"give {shape.wanted}"
    example = ",".join(map(table.heading, columns or range(table.width - shape.columns, table.width)))
    return f"give {shape.wanted}, or name such columns in that order, as in {table.name}#{example}"


def _check_all_are_sentences(table: TextTable, shape: RowShape) -> None:
    """Ids and labels would be scored as translations."""
    rows = table.filled
    columns = [[row.cell(column) for row in rows if row.cell(column)] for column in range(table.width)]
    wordy = [2 * sum(" " in cell for cell in cells) > len(cells) for cells in columns]
    for number, cells in enumerate(columns, 1):
        distinct = len(set(cells))
        numbers = bool(cells) and all(map(is_number, cells))
        one_value = number > shape.sources and len(cells) > 2 and distinct == 1
        labels = any(wordy) and len(cells) > 2 and all(cell.isascii() and _is_label(cell) for cell in cells)
        if numbers or one_value or labels:
            raise InputError(
                f"{table.name}: column {number} holds {'numbers' if numbers else 'labels'} such as {cells[0][:20]!r}, "
                f"not sentences; {_advice(table, shape)}"
            )


def _is_label(cell: str) -> bool:
    return " " not in cell and cell[-1].isalnum()


def _check_sides(table: TextTable, shape: RowShape) -> None:
    """The sources of a row differ little, and so do its translations. A column on the wrong side shows by that."""
    columns = [table.column(column) for column in range(shape.columns)]
    sides = range(shape.sources), range(shape.sources, shape.columns)
    for own, other in itertools.permutations(sides):
        for column in own if len(own) > 1 else ():
            alike = [likeness(columns[column], each) for each in columns]
            nearest = max(other, key=alike.__getitem__)
            if alike[nearest] > max(alike[each] for each in own if each != column) + _CLEARLY_CLOSER:
                first, second = sorted([column, nearest])
                meant = [0, second][: shape.sources] + [each for each in range(1, table.width) if each != second]
                raise InputError(
                    f"{table.name}: columns {first + 1} and {second + 1} are nearly the same sentences, so the second "
                    f"is no translation; {_advice(table, shape, meant if first == 0 else ())}"
                )
