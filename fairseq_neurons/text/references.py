"""One reference translation or several, as sacreBLEU takes them: a file each, or the columns of one file."""

import os
from collections.abc import Sequence
from dataclasses import replace

from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import AnyPath
from fairseq_neurons.text.headings import holds, is_number, precedence
from fairseq_neurons.text.layouts.delimited import BETWEEN_TABS
from fairseq_neurons.text.likeness import likeness
from fairseq_neurons.text.reading import Text, TextFile, TextLike, as_parallel, as_text, column_text
from fairseq_neurons.text.table import TextTable

References = TextLike | Sequence[Text | os.PathLike[str] | Sequence[str]]

_UNRELATED = 0.1  # two translators share about half of their trigrams
_A_COPY = 0.9


def read_references(source: Text, given: References) -> tuple[Text, list[Text]]:
    """The source and its references, all of one length.

    A list of strings is the sentences of one reference. Several references are a list of `Path`s, or of such lists.
    """
    single = isinstance(given, Text | str | os.PathLike) or all(isinstance(item, str) for item in given)
    references = []
    for each in [given] if single else given:  # type: ignore[union-attr]
        if isinstance(each, str | os.PathLike):
            references += _in_file(each, source)
        else:
            references.append(as_text(each, "the reference"))  # type: ignore[arg-type]
    pairs = [as_parallel(source, reference) for reference in references]
    count = max(len(left.lines) for left, _ in pairs)
    padded = [replace(right, lines=(right.lines + ("",) * count)[:count]) for _, right in pairs]
    return replace(source, lines=source.lines[:count]), padded


def _in_file(path: AnyPath, source: Text) -> list[Text]:
    file = TextFile.read(path)
    table = file.table()
    if table is None or table.width == 1:
        return [file.text(as_written=True)]
    columns = [column for column in range(table.width) if any(table.column(column))]
    if not table.chosen:
        columns = _reference_columns(table, columns)
        if not columns:
            raise file.refusal(table)
        table.check_rows(needed=columns[-1] + 1)
        _check_are_translations(table, columns, source)
    return [column_text(table, column, f"{table.name} (column {table.heading(column)})") for column in columns]


def _reference_columns(table: TextTable, columns: list[int]) -> list[int]:
    """Those that a header calls so. Without one, all columns between tabs, which is sacreBLEU's own layout."""
    if not table.header:
        return columns if table.layout == BETWEEN_TABS else []
    names = table.header
    all_are_references = all(holds(names[column]) == "translation" for column in columns)
    return columns if all_are_references and max(map(precedence, names)) < 1 else []


def _check_are_translations(table: TextTable, columns: list[int], source: Text) -> None:
    cells = {column: table.column(column) for column in columns}
    wrong = {}
    for column, own in cells.items():
        if all(map(is_number, filter(None, own))):
            wrong[column] = "numbers"
        elif likeness(own, source.lines) > _A_COPY:
            wrong[column] = "the source"
    if not wrong:
        first, *others = columns
        unlike = [column for column in others if likeness(cells[first], cells[column]) < _UNRELATED]
        wrong = {column: f"text unlike column {first + 1}" for column in unlike if len(table.filled) > 2}
    if wrong:
        column, held = next(iter(wrong.items()))
        rest = ",".join(table.heading(each) for each in columns if each not in wrong) or "2"
        raise InputError(
            f"{table.name}: column {column + 1} holds {held}, and every column counts as a reference; "
            f"name those that are, as in {table.name}#{rest}"
        )
