"""The sentences and words that a store's rows stand for, in a few bytes a word."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fairseq_neurons.activations.store import Store
from fairseq_neurons.linguistics.patterns import bare
from fairseq_neurons.linguistics.pieces import Piece
from fairseq_neurons.probing.labels.treebank import Treebank, as_text_or_treebank
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.text.reading import Text, TextLike, canonical


@dataclass(frozen=True, eq=False)
class Corpus:
    """Blank lines are not sentences. For a plain array without its text, only the lengths are known."""

    lengths: np.ndarray  # words in each sentence
    lines: np.ndarray  # where each stands in its file, from 0
    text: Text | None = None
    piece: Piece = "last"  # of each word, that its row stands for

    @classmethod
    def of(cls, store: Store, text: TextLike | Treebank | None = None) -> "Corpus":
        words = own_text(store) if text is None else _fitting(store, as_text_or_treebank(text))
        counts = _word_counts(words)
        if counts.sum() != store.words:
            raise InputError(f"{store.path} is damaged: its text and its rows differ in number; extract it again")
        return cls(counts[counts > 0], np.flatnonzero(counts), words, _piece_of(store))

    def __len__(self) -> int:
        return len(self.lengths)

    def sentence(self, number: int) -> str:
        assert self.text is not None
        return self.text.lines[self.lines[number]]

    def rows(self, number: int) -> slice:
        return slice(int(self.starts[number]), int(self.starts[number] + self.lengths[number]))

    @cached_property
    def starts(self) -> np.ndarray:
        return np.cumsum(self.lengths, dtype=np.int64) - self.lengths

    def sentence_of(self, rows: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.starts, rows, side="right") - 1

    def positions(self) -> np.ndarray:
        return np.arange(self.lengths.sum(), dtype=np.int32) - np.repeat(self.starts.astype(np.int32), self.lengths)

    def distinct_sentences(self) -> np.ndarray:
        """For each word, a number that only its sentence and the repeats of it have."""
        numbers = np.arange(len(self), dtype=np.int32)
        if self.text is not None:
            numbers, _ = _numbered(map(self.sentence, range(len(self))))
        return np.repeat(numbers, self.lengths)

    @property
    def forms(self) -> np.ndarray:
        """Each word as it is written, as a number."""
        return self._written[0]

    @property
    def types(self) -> np.ndarray:
        """Each word's type, as a number. Letter case and punctuation at either end do not count."""
        return self._vocabulary[0]

    @property
    def spellings(self) -> list[str]:
        """Of the types."""
        return self._vocabulary[1]

    @cached_property
    def _written(self) -> tuple[np.ndarray, list[str]]:
        assert self.text is not None
        return _numbered(word for line in self.text.lines for word in line.split())

    @cached_property
    def _vocabulary(self) -> tuple[np.ndarray, list[str]]:
        forms, written = self._written
        type_of_form, spellings = _numbered(bare(word).lower() for word in written)
        return type_of_form[forms], spellings


def _numbered(words: Iterable[str]) -> tuple[np.ndarray, list[str]]:
    """Each word's number, and the word that each number stands for."""
    numbers: dict[str, int] = {}
    return np.fromiter((numbers.setdefault(word, len(numbers)) for word in words), np.int32), list(numbers)


def own_text(store: Store) -> Text:
    """In composed Unicode, which the text of an older store may not be."""
    return Text(str(store.path), tuple(map(canonical, store.lines())))


def is_text_of(store: Store, text: Text) -> bool:
    if _word_counts(text).sum() != store.words:
        return False
    if store.origin.text in (None, text.fingerprint):
        return True
    return store.has_text and own_text(store).fingerprint == text.fingerprint


def _fitting(store: Store, given: Text | Treebank) -> Text:
    readings = [given] if isinstance(given, Text) else list(given.readings())
    for text in readings:
        if is_text_of(store, text):
            return text
    raise InputError(
        f"{given.name} ({_word_counts(readings[0]).sum():,} words) is not the text of {store.path} "
        f"({store.words:,} words): give the text that was extracted"
    )


def _word_counts(text: Text) -> np.ndarray:
    return np.fromiter((line.count(" ") + bool(line) for line in text.lines), np.int32, len(text.lines))


def _piece_of(store: Store) -> Piece:
    settings = store.origin.settings
    without_flags = all(settings.get(step, "unknown") is None for step in ("tokenizer", "bpe"))
    never_split = without_flags and "codes" not in settings  # an imported model brings its own
    if never_split or settings.get("pool") == "mean":
        return "whole"
    return "first" if settings.get("pool") == "first" else "last"
