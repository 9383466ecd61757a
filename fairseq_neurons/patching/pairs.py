"""Minimal pairs: two sources that differ a little, with a translation of each."""

import logging
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass

from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import AnyPath, lines_fingerprint, name_of
from fairseq_neurons.text.columns import split_columns
from fairseq_neurons.text.reading import canonical, read_file

logger = logging.getLogger(__name__)

MAX_PAIRS = 10_000
COLUMNS = ("source", "other source", "translation", "other translation")
_LAYOUT = "give a source, another source, a translation of the first and one of the second, with tabs between them"
_HEADING = re.compile(r"[\w '′-]{0,12}(source|src|target|tgt|trg|translation|reference|ref)[\w '′-]{0,12}", re.I)


@dataclass(frozen=True)
class Pair:
    line: int  # of its file or list, from 0
    where: str  # for messages
    source: str
    other_source: str
    translation: str
    other_translation: str

    @property
    def sentences(self) -> tuple[str, str, str, str]:
        return self.source, self.other_source, self.translation, self.other_translation


@dataclass(frozen=True)
class Pairs:
    name: str
    pairs: tuple[Pair, ...]

    @property
    def fingerprint(self) -> str:
        return lines_fingerprint("\t".join(pair.sentences) for pair in self.pairs)


PairsLike = Pairs | AnyPath | Sequence[Sequence[str]]


def as_pairs(pairs: PairsLike) -> Pairs:
    """A file of tab-separated values (a `str` is a path), or a list with four sentences for each pair."""
    if isinstance(pairs, Pairs):
        return pairs
    rows: Sequence[Sequence[str]]
    if isinstance(pairs, str | os.PathLike):
        name = name_of(pairs)
        rows = _read_rows(pairs, name)
    else:
        name = "the pairs"
        rows = pairs
        if any(isinstance(row, str) for row in rows):
            raise InputError("a pair is four sentences: give a list such as [(source, other, translation, other)]")
    found = [_pair(row, line, f"{name}, line {line + 1}") for line, row in enumerate(rows) if "".join(row).strip()]
    if not found:
        raise InputError(f"{name} is empty: {_LAYOUT}")
    if len(found) > MAX_PAIRS:
        raise InputError(f"{name} has {len(found):,} pairs, and the limit is {MAX_PAIRS:,}: use a part of it")
    return Pairs(name, tuple(found))


def _read_rows(path: AnyPath, name: str) -> list[list[str]]:
    rows = split_columns([line.rstrip() for line in read_file(path)], name)
    first = next((line for line, row in enumerate(rows) if row), None)
    if first is not None and len(rows[first]) == len(COLUMNS) and all(map(_HEADING.fullmatch, rows[first])):
        logger.warning(f"{name}, line {first + 1} is taken as a header; the columns are {', '.join(COLUMNS)}")
        rows[first] = []
    return rows


def _pair(row: Sequence[str], line: int, where: str) -> Pair:
    if len(row) != len(COLUMNS):
        raise InputError(f"{where} has {len(row)} column{'s' * (len(row) != 1)}, not 4: {_LAYOUT}")
    sentences = [" ".join(canonical(cell).split()) for cell in row]
    if "" in sentences:
        raise InputError(f"{where}: the {COLUMNS[sentences.index('')]} is blank; {_LAYOUT}")
    pair = Pair(line, where, *sentences)
    if pair.source == pair.other_source:
        raise InputError(f"{where}: the two sources are equal, so there is no difference to trace; change one")
    if pair.translation == pair.other_translation:
        raise InputError(f"{where}: the two translations are equal, so there is no choice to measure; change one")
    return pair
