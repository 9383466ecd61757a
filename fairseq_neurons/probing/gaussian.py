"""One Gaussian a class for each neuron (Bau et al. 2019), for all neurons at once: a pass to fit and one to score."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fairseq_neurons.activations.store import Store
from fairseq_neurons.probing.scores import Tally
from fairseq_neurons.probing.split import Split
from fairseq_neurons.runtime.errors import InputError

_NUMBERS_A_BLOCK = 1 << 21
_NUMBERS_AT_ONCE = 1 << 16  # so that the arithmetic stays in the processor's cache
_SMOOTHING = 1e-9  # of a neuron's variance, added to each class's, as in scikit-learn's GaussianNB


def rows_by_code(store: Store, codes: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Copies of the rows whose code is not negative, in runs that share a code."""
    start, kind = 0, np.result_type(np.float32, store.dtype)
    run = max(_NUMBERS_AT_ONCE // store.width, 16)
    for mapped in store.blocks(max(_NUMBERS_A_BLOCK // store.width, 256)):
        block, own = np.asarray(mapped), codes[start : start + len(mapped)]
        order = np.argsort(own, kind="stable")
        for rows in np.split(order, np.flatnonzero(np.diff(own[order])) + 1):
            for first in range(0, len(rows) if own[rows[0]] >= 0 else 0, run):
                yield int(own[rows[0]]), block[rows[first : first + run]].astype(kind, copy=False)
        start += len(block)


def check_finite(store: Store, values: np.ndarray) -> None:
    """`values` were computed from the store. If they are not finite, say which activation is to blame."""
    if not np.isfinite(values).all():
        for number, block in enumerate(store.blocks(4096)):
            for row, neuron in np.argwhere(~np.isfinite(block))[:1]:
                raise InputError(
                    f"{store.path}: neuron {neuron} is {block[row, neuron]} at word {number * 4096 + row}; "
                    "extract the activations again, in float32"
                )
        raise InputError(f"{store.path}: its values are too large to square; scale them down")


@dataclass(frozen=True, eq=False)
class ClassMoments:
    words: np.ndarray  # of each class
    means: np.ndarray  # classes × neurons
    variances: np.ndarray

    @classmethod
    @np.errstate(over="ignore", invalid="ignore")
    def over(cls, store: Store, codes: np.ndarray, classes: int) -> "ClassMoments":
        """Sums are of the distance from the class's first word, which keeps float32 accurate under any offset."""
        words, (sums, squares) = np.zeros(classes, int), np.zeros((2, classes, store.width))
        firsts = np.zeros((classes, store.width), np.result_type(np.float32, store.dtype))
        for code, rows in rows_by_code(store, codes):
            if not words[code]:
                firsts[code] = rows[0]
            rows -= firsts[code]
            ones = np.ones(len(rows), rows.dtype)
            words[code] += len(rows)
            sums[code] += ones @ rows
            squares[code] += ones @ np.square(rows, out=rows)
        check_finite(store, squares)
        shifts = sums / words.clip(min=1)[:, None]
        return cls(words, firsts + shifts, (squares / words.clip(min=1)[:, None] - shifts**2).clip(min=0))

    @property
    def mean(self) -> np.ndarray:
        return np.average(self.means, axis=0, weights=self.words)

    @property
    def variance(self) -> np.ndarray:
        """Exactly zero for a constant neuron."""
        seen = self.means[self.words > 0]
        between = np.average((self.means - self.mean) ** 2, axis=0, weights=self.words) * (np.ptp(seen, axis=0) > 0)
        return np.average(self.variances, axis=0, weights=self.words) + between


@np.errstate(over="ignore", invalid="ignore")
def classify(
    store: Store, moments: ClassMoments, split: Split, positive: int | None, *, equal_priors: bool = False
) -> tuple[Tally, Tally, Tally]:
    """Each neuron's tally by Bayes' rule: on all the held-out words, and on each half of them."""
    classes, learned, kind = split.classes, np.flatnonzero(moments.words), np.result_type(np.float32, store.dtype)
    varies = moments.variance > 0
    variances = np.where(varies, moments.variances + _SMOOTHING * moments.variance, 1)
    priors = np.zeros(classes) if equal_priors else np.log(moments.words.clip(min=1))
    # Twice the negative log of prior × likelihood is ((x - mean) × scale)² + offset. The lowest wins.
    means, scales = moments.means.astype(kind), (varies / np.sqrt(variances)).astype(kind)
    offsets = (np.log(variances) - 2 * priors[:, None]).astype(kind)

    def cost(rows: np.ndarray, code: int) -> np.ndarray:
        distance = rows - means[code]
        distance *= scales[code]
        np.square(distance, out=distance)
        distance += offsets[code]
        return distance

    right, words = np.zeros((2, classes, store.width), np.int64), np.zeros((2, classes), np.int64)
    for code, rows in rows_by_code(store, np.where(split.test >= 0, split.test * 2 + split.second_half, -1)):
        true, half = divmod(code, 2)
        words[half, true] += len(rows)
        check_finite(store, rows.sum())
        if moments.words[true]:
            own, wins = cost(rows, true), np.ones(rows.shape, bool)
            for other in learned[learned != true]:  # a tie goes to the first class
                wins &= own < cost(rows, other) if other < true else own <= cost(rows, other)
            right[half, true] += wins.sum(axis=0, dtype=np.int32)
    whole = Tally(right.sum(axis=0), words.sum(axis=0), positive)
    return whole, Tally(right[0], words[0], positive), Tally(right[1], words[1], positive)


def score_of_choosing(first: Tally, second: Tally, metric: str) -> float | None:
    """The best of many neurons flatters itself. This chooses on each half, and scores that choice on the other."""
    if not (first.words.any() and second.words.any()):
        return None
    right = first.right[:, second.score(metric).argmax()] + second.right[:, first.score(metric).argmax()]
    return float(Tally(right[:, None], first.words + second.words, first.positive).score(metric)[0])
