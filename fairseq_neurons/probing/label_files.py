"""The user's own labels: one a word, or one a sentence."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np

from fairseq_neurons.activations.store import Store, as_store
from fairseq_neurons.probing.corpus import Corpus
from fairseq_neurons.probing.labels import LabelCollector, Labels
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import AnyPath
from fairseq_neurons.text.reading import Text, TextLike, as_text, is_conllu


def load_labels(
    store: Store | AnyPath,
    labels: AnyPath | Sequence[Any],
    *,
    per: Literal["word", "sentence"] = "word",
    name: str | None = None,
    text: TextLike | None = None,
) -> Labels:
    """From a file with a line for each sentence, or a list with an item for each: a list of labels, or one label.

    `text` is for a plain array, which holds none.
    """
    if per not in ("word", "sentence"):
        raise InputError(f"labels are given per word or per sentence, not per {per}")
    store = as_store(store)
    if not isinstance(labels, str | os.PathLike):
        labels = [item if isinstance(item, str) else " ".join(map(str, np.ravel(item))) for item in labels]
    elif is_conllu(labels):
        raise InputError(f"{labels} is CoNLL-U: give it as --conllu, with a --property such as Tense")
    given = as_text(labels, "the labels")
    corpus = Corpus.of(store, text) if text is not None or store.has_text or per == "sentence" else _shape(given, store)
    collector = LabelCollector(name, given.name, corpus, labels=Path(given.name).name, per=per)
    spellings: dict[str, str] = {}
    for line, found in (_by_word if per == "word" else _by_sentence)(given, corpus):
        known = len(collector.seen)
        collector.add(found)
        for label in found if len(collector.seen) > known else ():
            if spellings.setdefault(label.casefold(), label) != label:
                raise InputError(
                    f"{given.where(line)}: {label!r} differs from the label {spellings[label.casefold()]!r} only in "
                    "letter case; spell them alike, or rename one"
                )
    return collector.finish()


def _filled(given: Text) -> list[int]:
    return [number for number, line in enumerate(given.lines) if line]


def _shape(given: Text, store: Store) -> Corpus:
    """Without a text, the lines of the labels say where the sentences end."""
    lines = _filled(given)
    lengths = np.array([given.lines[line].count(" ") + 1 for line in lines], np.int32)
    if lengths.sum() != store.words:
        raise InputError(
            f"{given.name} has {lengths.sum():,} labels by its last line, {lines[-1] + 1:,}, but {store.path} has "
            f"{store.words:,} words: {_cure(given.lines[lines[0]], 'give one label for each row, and nothing else')}"
        )
    return Corpus(lengths, np.array(lines))


def _cure(line: str, otherwise: str) -> str:
    separator = next((mark for mark in ",;|" if mark in line and " " not in line), None)
    return f"put spaces or tabs between labels, not '{separator}'" if separator else otherwise


def _by_word(given: Text, corpus: Corpus) -> Iterator[tuple[int, list[str]]]:
    lines = _filled(given)
    in_a_column = not any(" " in line for line in given.lines)
    if in_a_column and len(lines) == corpus.lengths.sum():
        yield from ((line, [given.lines[line]]) for line in lines)
        return
    for sentence, (line, words) in enumerate(zip(lines, corpus.lengths.tolist(), strict=False)):
        found = given.lines[line].split()
        if len(found) != words:
            cure = "give one for each word, and no title"
            if in_a_column and len(lines) == len(corpus):
                cure = "for one label a sentence, use --sentence-labels"
            raise InputError(
                f"{given.where(line)} has {len(found)} labels, but {_where(corpus, sentence)} has {words} words: "
                + _cure(given.lines[line], cure)
            )
        yield line, found
    _check_sentence_count(given, lines, corpus)


def _by_sentence(given: Text, corpus: Corpus) -> Iterable[tuple[int, list[str]]]:
    assert corpus.text is not None
    lines = _filled(given)
    if len(given.lines) == len(corpus.text.lines):  # line by line, so a blank sentence may have a label too
        lines = corpus.lines.tolist()
        for sentence, line in enumerate(lines):
            if not given.lines[line]:
                raise InputError(f"{given.where(line)} is blank, but not {_where(corpus, sentence)}: give it a label")
    _check_sentence_count(given, lines, corpus)
    return ((line, [given.lines[line]] * words) for line, words in zip(lines, corpus.lengths.tolist(), strict=True))


def _where(corpus: Corpus, sentence: int) -> str:
    assert corpus.text is not None
    return f"line {corpus.lines[sentence] + 1} of {corpus.text.name} ({corpus.sentence(sentence)[:30]!r})"


def _check_sentence_count(given: Text, lines: list[int], corpus: Corpus) -> None:
    if len(lines) != len(corpus):
        assert corpus.text is not None
        raise InputError(
            f"{given.where(lines[min(len(lines) - 1, len(corpus))])}: labels for {len(lines):,} sentences, but "
            f"{corpus.text.name} has {len(corpus):,}; give a line for each, and no title"
        )
