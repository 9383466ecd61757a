"""Cells between tabs, commas or semicolons, as editors, spreadsheets, pandas and `csv` write them."""

import csv
import logging
import re
from collections.abc import Sequence
from typing import Any

from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.text.headings import is_header, is_known, is_number
from fairseq_neurons.text.layouts.sampling import first_lines
from fairseq_neurons.text.table import TableRow, TextTable, usual_width

logger = logging.getLogger(__name__)

BETWEEN_TABS = "a table between tabs"
_BARS = " ||| "  # as word aligners take parallel text
_LAYOUTS = {"\t": BETWEEN_TABS, ",": "a table between commas", ";": "a table between semicolons"}
_NEARLY_ALL = 0.75
_MOST_TITLE_ROWS = 20
_ROWS_LOOKED_AT = 200

# Prose puts a space after a comma, except in a number, before a closing mark, and in scripts that use no spaces.
_OF_PROSE = re.compile(r"""&#?\w+;|(?<=\d),(?=\d)|[,;]["'”’»)\]]*(?=\s|$)|(?<=[\u0e00-\u0eff\u3040-\u9fff])[,;]""")
_CELL = re.compile(r'("(?:[^"\t]|"")*"|[^"\t\n]*) *[\t\n]')


def read_delimited(lines: Sequence[str], name: str, *, expected: bool, named: Sequence[str]) -> TextTable | None:
    """None unless the lines have a separator, a spreadsheet's quotes or, where a table is `expected`, a header."""
    sample = [line for line in first_lines(lines) if not line.startswith("#")]
    if _share(sample, _BARS) > 0.5 >= _share(sample, "\t"):
        return _table(name, _rows([line.replace(_BARS, "\t") for line in lines], name), "a table between |||", named)
    separator = "\t" if _share(sample, "\t") > 0.5 else _comma_or_semicolon(sample, expected=expected)
    if separator:
        return _table(name, _rows(lines, name, separator), _LAYOUTS[separator], named)
    quoted = _is_quoted(sample, in_one_line=not expected)
    if not quoted and not expected:
        return None
    table = _table(name, _rows([line.replace("\t", " ") for line in lines], name), "a column of a table", named)
    return table if quoted or table.header else None


def _share(lines: Sequence[str], part: str) -> float:
    return sum(part in line for line in lines) / max(len(lines), 1)


def _comma_or_semicolon(sample: Sequence[str], *, expected: bool) -> str | None:
    """The one that stands as it never does in prose, or that divides a header or an `expected` table evenly."""
    fits = {}
    for separator in ",;":
        lines = [line.replace("\r", " ") for line in sample if separator not in line or _has_two_cells(line, separator)]
        try:
            rows = list(csv.reader(lines, delimiter=separator))
        except csv.Error:
            continue
        width = usual_width(rows)
        if width > 1:
            even = sum(len(row) == width for row in rows) / len(rows)
            tight = _share([_OF_PROSE.sub("", line) for line in lines], separator)
            headed = len(rows[0]) == width and all(is_known(cell.strip()) for cell in rows[0])
            if (tight >= _NEARLY_ALL and len(rows) > 1) or (even >= _NEARLY_ALL and (expected or headed)):
                fits[separator] = tight + even
    return max(fits, key=fits.__getitem__, default=None)


def _has_two_cells(line: str, separator: str) -> bool:
    """A spreadsheet pads a title and an empty row with separators."""
    return separator in line.rstrip(separator)


def _is_quoted(lines: Sequence[str], *, in_one_line: bool = False) -> bool:
    """Whether the quotation marks around cells between tabs are a spreadsheet's, and not the sentences' own.

    A spreadsheet quotes all text or whole columns, or else every cell that needs it and no other.
    """
    if in_one_line and (any(line.count('"') % 2 for line in lines) or (len(lines) == 1 and '""' not in lines[0])):
        return False
    rows = _cells_with_their_quotes(lines)
    if not rows:
        return False
    width = usual_width(rows)
    rows = [row for row in rows if width == 1 or any(row[1:])]  # a title or a comment may have been added by hand
    cells = [cell for row in rows for cell in row if cell]
    quoted = [cell[1:-1] for cell in cells if cell.startswith('"')]
    bare = [cell for cell in cells if not cell.startswith('"') and not is_number(cell)]
    if not quoted:
        return False
    if len(rows) > 2 and any(all(cell.startswith('"') for cell in column) for column in zip(*rows, strict=False)):
        return True
    if not bare or any('""' in cell for cell in quoted):
        return True
    needing = {"\n", *(mark for mark in ",;" if not any(mark in cell for cell in bare))}
    return all(not cell or needing & set(cell) for cell in quoted)


def _cells_with_their_quotes(lines: Sequence[str]) -> list[list[str]] | None:
    """None if there is no quotation mark, or one that neither encloses a cell nor is doubled within one."""
    text = "".join(f"{line.rstrip()}\n" for line in lines if line.strip())
    if '"' not in text:
        return None
    rows: list[list[str]] = [[]]
    position = 0
    while position < len(text):
        cell = _CELL.match(text, position)
        if cell is None:
            return None
        rows[-1].append(cell[1].strip())
        position = cell.end()
        if cell[0].endswith("\n"):
            rows.append([])
    return rows[:-1]


def _rows(lines: Sequence[str], name: str, separator: str = "\t") -> list[TableRow]:
    lines = [line.rstrip("\r").replace("\r", " ") for line in lines]
    quoting: Any = csv.QUOTE_MINIMAL if separator != "\t" or _is_quoted(lines) else csv.QUOTE_NONE
    if separator != "\t":
        lines = [line.rstrip() for line in lines]
    reader = csv.reader((f"{line}\n" for line in lines), delimiter=separator, quoting=quoting, strict=separator != "\t")
    found = []
    number = 1
    try:
        for cells in reader:
            found.append((number, cells if "".join(cells).strip() else []))
            number = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{name}, line {number}: {error}; save it again, with tabs between its columns") from None
    if separator != "\t":
        _check_nothing_was_cut(found, name, separator)
    return [TableRow(number, tuple(cell.strip() for cell in cells)) for number, cells in found]


def _check_nothing_was_cut(rows: Sequence[tuple[int, list[str]]], name: str, separator: str) -> None:
    """A sentence whose own comma was left unquoted falls into two cells, and the second starts with a space."""
    wide = [(number, cells) for number, cells in rows if len(cells) > 1 and not cells[0].startswith("#")]
    narrowest = min((len(cells) for _, cells in wide), default=0)
    for number, cells in wide:
        if len(cells) > narrowest and any(cell.startswith(" ") and cell.strip() for cell in cells[1:]):
            raise InputError(
                f"{name}, line {number} has {len(cells)} columns, and others have {narrowest}: put quotation marks "
                f"around a sentence that holds '{separator}', or put tabs between the columns"
            )


def _table(name: str, rows: list[TableRow], layout: str, named: Sequence[str]) -> TextTable:
    """Without its comments, and without any title and header."""
    width = usual_width([row.cells for row in rows if row.cells])
    if width > 1:
        rows = [row for row in rows if not _is_comment(row, width)]
    filled = [place for place, row in enumerate(rows) if row.cells][: _MOST_TITLE_ROWS + _ROWS_LOOKED_AT]
    names = {column.casefold() for column in named if not column.isdecimal()}
    for count, place in enumerate(filled[:_MOST_TITLE_ROWS], 1):
        cells = rows[place].cells
        below = [rows[other].cells for other in filled[count:]]
        if names and names <= {cell.casefold() for cell in cells}:
            return TextTable(name, rows[place + 1 :], cells, layout)
        if width > 1 and not any(cells[1:]):  # a title, if a header follows
            continue
        if is_header(cells, below):
            logger.info(f"{name}, line {rows[place].number} is its header: {', '.join(filter(None, cells))}")
            return TextTable(name, rows[place + 1 :], cells, layout)
        if len(cells) >= width:
            break
    return TextTable(name, rows, layout=layout)


def _is_comment(row: TableRow, width: int) -> bool:
    """Excel takes its separator from a line such as sep=;."""
    return row.cell(0).startswith(("#", "sep=")) and sum(map(bool, row.cells)) < width
