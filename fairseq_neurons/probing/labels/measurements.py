"""A number for each word of a store, such as its length or its surprisal."""

import logging
import math
import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, NoReturn

import numpy as np

from fairseq_neurons.linguistics.patterns import bare
from fairseq_neurons.probing.labels.classes import IGNORED, MAX_CLASSES, LabelCollector, Labels
from fairseq_neurons.probing.labels.corpus import Corpus
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import fingerprint

logger = logging.getLogger(__name__)

MOST_CLASSES_BY_NUMBER = 5  # numbers with more different values are measurements
_MANY_NUMBERS = 20  # among so many, a few other labels are slips, and no classes
_NUMBER = re.compile(r"[-+−]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")
_LIKE_A_NUMBER = re.compile(r"[-+−]?[\d.,]*\d[\d.,;%]*")
_MISSING = frozenset({"nan", "na", "n/a", "<na>", "none", "null", "_", "-"})
_LARGEST = 1e100  # its square must be finite


@dataclass(frozen=True, eq=False, repr=False)
class Measurements(Labels):
    """`Labels` that are numbers. A probe of them is a regression, and is scored by R².

    They have one class, "measured", so `codes` is 0 for a word with a number and -1 for one that is left out.

    Attributes:
        values: The number of each row of the store, or NaN.
    """

    values: np.ndarray = field(kw_only=True)

    @classmethod
    def of(cls, values: np.ndarray, name: str | None, source: str, corpus: Corpus, **settings: Any) -> "Measurements":
        codes = np.where(np.isnan(values), IGNORED, 0).astype(np.int16)
        return cls(name, source, ("measured",), codes, corpus, settings, values=values)

    def __repr__(self) -> str:
        return f"Measurements({self.source}: {np.count_nonzero(self.codes >= 0):,} numbers)"

    @property
    def fingerprint(self) -> str:
        return fingerprint([self.values.astype("<f8").tobytes()])

    def only(self, positive: str) -> Labels:
        """One whole number against the rest."""
        return self.as_classes("--positive").only(positive)

    def without(self, ignored: Iterable[str]) -> "Measurements":
        """Words with these values, such as -100, are left out."""
        values = self.values
        labels = list(map(str, [ignored] if isinstance(ignored, str) else ignored))
        for label in labels:
            number = as_number(label)
            if number is None or not (math.isnan(number) or number in self.values):
                raise InputError(f"--ignore {label}: no word of {self.source} has that value; leave the flag out")
            values = np.where(values == number, np.nan, values)
        codes = np.where(np.isnan(values), IGNORED, self.codes).astype(np.int16)
        return (
            replace(self, values=values, codes=codes, settings=self.settings | {"ignored": labels}) if labels else self
        )

    def as_classes(self, what: str) -> Labels:
        """For `what`, which has no use for numbers. A file's whole numbers may name classes, and no others can."""
        known = self.values[self.codes >= 0]
        if "labels" not in self.settings or np.any(known % 1) or len(np.unique(known)) > MAX_CLASSES:
            self.refuse(what)
        logger.warning(f"{what} is for classes, so each whole number of {self.source} is one, without an order")
        collector = LabelCollector(self.name, self.source, self.corpus, **self.settings)
        collector.add(None if math.isnan(value) else str(int(value)) for value in self.values.tolist())
        return collector.finish()

    def refuse(self, what: str) -> NoReturn:
        cure = "if they stand for classes, add --label-kind classes" if "labels" in self.settings else "use another"
        raise InputError(f"{what} is for classes, and {self.source} gives numbers: {cure}")


def as_number(label: str) -> float | None:
    """NaN for the usual ways of saying that there is none, and None for any other text."""
    if label.casefold() in _MISSING:
        return math.nan
    number = float(label.replace("−", "-")) if _NUMBER.fullmatch(label) else math.inf
    return number if abs(number) < _LARGEST else None


def are_measurements(labels: Collection[str], source: str) -> bool:
    """Of the different labels of a file. Whole numbers could be either, so the user hears how they are taken."""
    numbers = list(map(as_number, labels))
    if None in numbers:
        alike = sum(map(bool, map(_LIKE_A_NUMBER.fullmatch, labels)))
        return alike > _MANY_NUMBERS and alike >= 0.8 * len(labels)
    values = {number for number in numbers if number is not None and not math.isnan(number)}
    measured = len(values) > MOST_CLASSES_BY_NUMBER
    if len(values) > 2 and (not measured or all(value.is_integer() for value in values)):
        taken, other = ("measurements", "classes") if measured else ("classes without an order", "numbers")
        logger.warning(
            f"{source} has {len(values):,} different numbers, which are taken as {taken}: "
            f"if they are not, add --label-kind {other}"
        )
    return measured


def _lengths(corpus: Corpus) -> np.ndarray:
    assert corpus.text is not None
    return np.fromiter((len(bare(word)) for line in corpus.text.lines for word in line.split()), float)


def _frequencies(corpus: Corpus) -> np.ndarray:
    return np.log10(np.bincount(corpus.types)[corpus.types])


MEASURED: dict[str, Callable[[Corpus], np.ndarray]] = {
    "length": _lengths,  # in characters, without punctuation at its ends
    "frequency": _frequencies,  # log₁₀ of the times that its type occurs in this text
}
