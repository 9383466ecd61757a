"""The sentences and words that a store's rows stand for, in a few bytes a word."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fairseq_neurons.activations.store import Store
from fairseq_neurons.linguistics.patterns import bare
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.text.reading import Text, TextLike, as_text


@dataclass(frozen=True, eq=False)
class Corpus:
    """Blank lines are not sentences. For a plain array without its text, only the lengths are known."""

    lengths: np.ndarray  # words in each sentence
    lines: np.ndarray  # where each stands in its file, from 0
    text: Text | None = None

    @classmethod
    def of(cls, store: Store, text: TextLike | None = None) -> "Corpus":
        words = Text(str(store.path), store.lines()) if text is None else as_text(text)
        counts = np.fromiter((line.count(" ") + bool(line) for line in words.lines), np.int32, len(words.lines))
        if counts.sum() != store.words or (text is not None and store.origin.text not in (None, words.fingerprint)):
            raise InputError(
                f"{words.name} ({counts.sum():,} words) is not the text of {store.path} ({store.words:,} words): "
                "give the text that was extracted"
            )
        return cls(counts[counts > 0], np.flatnonzero(counts), words)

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
            first: dict[str, int] = {}
            numbers = np.fromiter((first.setdefault(self.sentence(n), len(first)) for n in range(len(self))), np.int32)
        return np.repeat(numbers, self.lengths)

    @cached_property
    def types(self) -> tuple[np.ndarray, list[str]]:
        """Each word's type, and the types' spellings. Letter case and punctuation at either end do not count."""
        assert self.text is not None
        numbers: dict[str, int] = {}
        as_written: dict[str, int] = {}

        def add(word: str) -> int:
            return as_written.setdefault(word, numbers.setdefault(bare(word).lower(), len(numbers)))

        words = (word for line in self.text.lines for word in line.split())
        found = (as_written[word] if word in as_written else add(word) for word in words)
        return np.fromiter(found, np.int32, int(self.lengths.sum())), list(numbers)
