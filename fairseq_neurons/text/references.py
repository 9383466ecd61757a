"""One reference translation or several, as sacreBLEU takes them: a file each, or the columns of one file."""

import logging
import os
from collections.abc import Sequence
from dataclasses import replace

from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import AnyPath, name_of
from fairseq_neurons.text.columns import split_columns
from fairseq_neurons.text.conllu import read_trees
from fairseq_neurons.text.reading import Text, TextLike, as_parallel, as_text, is_conllu, read_text_file, text_of

logger = logging.getLogger(__name__)

References = TextLike | Sequence[Text | os.PathLike[str] | Sequence[str]]


def read_references(source: Text, given: References) -> tuple[Text, list[Text]]:
    """The source and its references, all of one length.

    A list of strings is the sentences of one reference. Several references are a list of `Path`s, or of such lists.
    """
    single = isinstance(given, Text | str | os.PathLike) or all(isinstance(item, str) for item in given)
    references = []
    for each in [given] if single else given:  # type: ignore[union-attr]
        if isinstance(each, str | os.PathLike):
            references += _columns(each, source)
        else:
            references.append(as_text(each, "the reference"))  # type: ignore[arg-type]
    pairs = [as_parallel(source, reference) for reference in references]
    count = max(len(left.lines) for left, _ in pairs)
    padded = [replace(right, lines=(right.lines + ("",) * count)[:count]) for _, right in pairs]
    return replace(source, lines=source.lines[:count]), padded


def _columns(path: AnyPath, source: Text) -> list[Text]:
    name = name_of(path)
    lines = read_text_file(path)
    if is_conllu(path, lines):
        return [text_of([tree.text for tree in read_trees(lines, name)], name)]
    filled = [number for number, line in enumerate(lines) if line.strip()]
    with_tabs = [number for number in filled if "\t" in lines[number].strip()]
    if 2 * len(with_tabs) <= len(filled):
        if with_tabs:
            logger.warning(f"{name}, line {with_tabs[0] + 1} has a tab, but most lines have none: it counts as a space")
        return [text_of(lines, name)]
    rows = split_columns(lines, name)
    count = len(rows[with_tabs[0]])
    for number in filled:
        if len(rows[number]) != count:
            raise InputError(
                f"{name}, line {number + 1} has {len(rows[number])} references between tabs, and line "
                f"{with_tabs[0] + 1} has {count}: give as many on each line"
            )
    columns = []
    for column in range(count):
        cells = [row[column] if len(row) == count else "" for row in rows]
        if any(map(str.strip, cells)):
            columns.append(text_of(cells, f"{name} (column {column + 1})"))
            _check_is_translation(columns[-1], source)
    return columns


def _check_is_translation(column: Text, source: Text) -> None:
    numbers = all(line.isdecimal() for line in column.lines if line)
    if numbers or column.fingerprint == source.fingerprint:
        holds = "numbers" if numbers else "the source"
        raise InputError(f"{column.name} holds {holds}, and every column counts as a reference: cut it out")
