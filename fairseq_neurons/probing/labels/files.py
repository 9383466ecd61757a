"""The user's own labels: one a word, or one a sentence."""

import logging
import os
import re
from array import array
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np

from fairseq_neurons.activations.store import Store, as_store
from fairseq_neurons.probing.labels.classes import MAX_CLASSES, LabelCollector, Labels, as_whole_number, check_labels
from fairseq_neurons.probing.labels.corpus import Corpus
from fairseq_neurons.probing.labels.lines import LabelLines, cleaned
from fairseq_neurons.probing.labels.measurements import Measurements, are_measurements, as_number
from fairseq_neurons.probing.labels.treebank import Treebank
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import AnyPath
from fairseq_neurons.text.reading import TextLike

logger = logging.getLogger(__name__)

LabelledLine = tuple[int, list[str]]  # its number, from 0, and its labels
_TRAILING_ZEROS = re.compile(r"^(-?\d*\.\d*[1-9])0+$")  # 1.10 may be the number 1.1, or a class of its own


def load_labels(
    store: Store | AnyPath,
    labels: AnyPath | Sequence[Any],
    *,
    per: Literal["word", "sentence"] = "word",
    kind: Literal["classes", "numbers"] | None = None,
    name: str | None = None,
    text: TextLike | Treebank | None = None,
) -> Labels:
    """Match labels of your own to the words of a store.

    Args:
        store: A `Store`, or its file.
        labels: A file with a line for each sentence, or a list with an item for each: a list of labels, or one label.
        per: Whether there is a label for each "word", or one for each "sentence".
        kind: Whether they are "classes", or "numbers", which give `Measurements`. By default they are numbers if all
            are, with more than five different values. NaN, "NA" or "_" leaves out a word among numbers.
        name: Goes into the names of result files.
        text: Of a plain array, which holds none.
    """
    if per not in ("word", "sentence"):
        raise InputError(f"labels are given per word or per sentence, not per {per}")
    if kind not in (None, "classes", "numbers"):
        raise InputError(f"labels are classes or numbers, not {kind}")
    store = as_store(store)
    given = LabelLines.read(labels) if isinstance(labels, str | os.PathLike) else _listed(labels)
    has_text = text is not None or store.has_text
    corpus = Corpus.of(store, text) if has_text or per == "sentence" else _corpus_from_labels(given, store)
    rows = partial(_by_word if per == "word" else _by_sentence, given, corpus)
    settings = {"labels": Path(given.name).name, "per": per}
    if kind == "numbers" or (kind is None and are_measurements(_different(rows()), given.name)):
        return Measurements.of(_numbers(rows(), given), name, given.name, corpus, **settings)
    collector = LabelCollector(name, given.name, corpus, **settings)
    spellings: dict[str, str] = {}
    for line, found in rows():
        known = len(collector.seen)
        collector.add(found)
        if len(collector.seen) > known:
            _check_spellings(found, spellings, given.where(line))
    return collector.finish().with_whole_numbers_alike()


def _different(rows: Iterable[LabelledLine]) -> set[str]:
    """Enough of them to tell classes from numbers."""
    labels: set[str] = set()
    for _, found in rows:
        labels.update(found)
        if len(labels) > MAX_CLASSES:
            break
    return labels


def _numbers(rows: Iterable[LabelledLine], given: LabelLines) -> np.ndarray:
    values = array("d")
    for line, found in rows:
        for label in found:
            number = as_number(label)
            if number is None:
                raise InputError(
                    f"{given.where(line)}: {label[:30]!r} is not a finite number; write one such as 2.5, or nan to "
                    "leave the word out, or add --label-kind classes"
                )
            values.append(number)
    numbers = np.array(values)
    if missing := np.count_nonzero(np.isnan(numbers)):
        logger.warning(f"{given.name}: {missing:,} of {len(numbers):,} words have no number, and are left out")
    return numbers


def labellings(store: Store, labels: Labels | Sequence[Labels] | AnyPath, *, numbers: bool = False) -> list[Labels]:
    """From a file with one label a word, or from what `label_words` or `load_labels` returns. All fit the store.

    `numbers` says whether the caller takes `Measurements`.
    """
    if isinstance(labels, str | os.PathLike):
        labels = load_labels(store, labels)
    found = list(labels) if isinstance(labels, Iterable) else [labels]
    for each in found:
        if not isinstance(each, Labels):
            raise InputError("give labels as label_words or load_labels returns them, or the path of their file")
        check_labels(store, each)
    if numbers:
        return found
    return [each.as_classes("this analysis") if isinstance(each, Measurements) else each for each in found]


def one_labelling(store: Store, labels: Labels | Sequence[Labels] | AnyPath, *, numbers: bool = False) -> Labels:
    found = labellings(store, labels, numbers=numbers)
    if len(found) != 1:
        raise InputError("give the labels of one property: one item from label_words, or what load_labels returns")
    return found[0]


def _listed(items: Iterable[Any]) -> LabelLines:
    lines = [item if isinstance(item, str) else " ".join(map(str, np.ravel(item))) for item in items]
    given = LabelLines("the labels", [cleaned(line) for line in lines])
    if not given.filled:
        raise InputError("the labels are empty: give an item for each sentence")
    return given


def _check_spellings(labels: list[str], spellings: dict[str, str], where: str) -> None:
    """A slip of the keyboard, or a separator that clings to a label, would make a class of its own."""
    for label in labels:
        core = label.strip('",;') or label
        other = spellings.setdefault(_TRAILING_ZEROS.sub(r"\1", core).casefold(), label)
        if as_whole_number(other) != as_whole_number(label):
            slip = "letter case" if other.casefold() == label.casefold() else "a quotation mark, separator or last zero"
            raise InputError(
                f"{where}: {label!r} differs from the label {other!r} only in {slip}; spell them alike, "
                "with spaces or tabs between labels, or rename one"
            )


def _corpus_from_labels(given: LabelLines, store: Store) -> Corpus:
    """Without a text, the lines of the labels say where the sentences end."""
    lines = given.filled
    if _in_a_column(given, store.words):
        return Corpus(np.ones(len(lines), np.int32), np.array(lines))
    lengths = np.array([len(given.labels_of_words(line)) for line in lines], np.int32)
    if lengths.sum() != store.words:
        cure = _cure(given.lines[lines[0]], "give one label for each row, and nothing else")
        raise InputError(
            f"{given.name} has {lengths.sum():,} labels by its last line, {lines[-1] + 1:,}, but {store.path} has "
            f"{store.words:,} words: {cure}"
        )
    return Corpus(lengths, np.array(lines))


def _in_a_column(given: LabelLines, count: int) -> bool:
    lines = given.filled
    return len(lines) == count and all(len(given.cells(line)) == 1 for line in lines)


def _cure(line: str, otherwise: str) -> str:
    separator = next((mark for mark in ",;|" if mark in line and " " not in line), None)
    return f"put spaces or tabs between labels, not '{separator}'" if separator else otherwise


def _by_word(given: LabelLines, corpus: Corpus) -> Iterator[LabelledLine]:
    lines = given.filled
    if _in_a_column(given, corpus.lengths.sum()):
        given.check_one_column()
        yield from ((line, given.cells(line)) for line in lines)
        return
    for sentence, (line, words) in enumerate(zip(lines, corpus.lengths.tolist(), strict=False)):
        found = given.cells(line) if words == 1 else given.labels_of_words(line)
        if found and found[0].startswith("['") and found[-1].endswith("']"):
            raise InputError(f"{given.where(line)} is a Python list: write only the labels, between spaces or tabs")
        if len(found) != words:
            cure = "give one for each word, and no title"
            if all(len(given.labels_of_words(other)) == 1 for other in lines) and len(lines) == len(corpus):
                cure = "for one label a sentence, use --sentence-labels"
            raise InputError(
                f"{given.where(line)} has {len(found)} labels, but {_where(corpus, sentence)} has {words} words: "
                + _cure(given.lines[line], cure)
            )
        yield line, found
    _check_sentence_count(given, lines, corpus)


def _by_sentence(given: LabelLines, corpus: Corpus) -> Iterator[LabelledLine]:
    assert corpus.text is not None
    given.check_one_column()
    lines = given.filled
    if len(given.lines) == len(corpus.text.lines):  # so a blank sentence may have a label too
        lines = corpus.lines.tolist()
    _check_sentence_count(given, lines, corpus)
    for sentence, line in enumerate(lines):
        label = given.label(line)
        if not label:
            raise InputError(f"{given.where(line)} is blank, but not {_where(corpus, sentence)}: give it a label")
        yield line, [label] * int(corpus.lengths[sentence])


def _where(corpus: Corpus, sentence: int) -> str:
    assert corpus.text is not None
    return f"line {corpus.lines[sentence] + 1} of {corpus.text.name} ({corpus.sentence(sentence)[:30]!r})"


def _check_sentence_count(given: LabelLines, lines: list[int], corpus: Corpus) -> None:
    if len(lines) != len(corpus):
        assert corpus.text is not None
        raise InputError(
            f"{given.where(lines[min(len(lines) - 1, len(corpus))])}: labels for {len(lines):,} sentences, but "
            f"{corpus.text.name} has {len(corpus):,}; give a line for each, and no title"
        )
