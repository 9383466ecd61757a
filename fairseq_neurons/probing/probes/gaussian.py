"""One Gaussian a class for each neuron (Bau et al. 2019), for all neurons at once: a pass to fit and one to score."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from fairseq_neurons.activations.store import Store
from fairseq_neurons.probing.probes.scores import Guesses, Tally
from fairseq_neurons.probing.probes.split import Split
from fairseq_neurons.runtime.errors import InputError

_NUMBERS_A_BLOCK = 1 << 21
_NUMBERS_AT_ONCE = 1 << 16  # so that the arithmetic stays in the processor's cache
_SMOOTHING = 1e-9  # of a neuron's variance, added to each class's, as in scikit-learn's GaussianNB


def rows_by_code(store: Store, codes: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Copies of the rows whose code is not negative, in runs that share a code."""
    start = 0
    kind = _float_type(store)
    run = max(_NUMBERS_AT_ONCE // store.width, 16)
    for mapped in store.blocks(max(_NUMBERS_A_BLOCK // store.width, 256)):
        block = np.asarray(mapped)
        own = codes[start : start + len(block)]
        order = np.argsort(own, kind="stable")
        for rows in np.split(order, np.flatnonzero(np.diff(own[order])) + 1):
            code = int(own[rows[0]])
            if code >= 0:
                for first in range(0, len(rows), run):
                    yield code, block[rows[first : first + run]].astype(kind, copy=False)
        start += len(block)


def _float_type(store: Store) -> np.dtype:
    return np.result_type(np.float32, store.dtype)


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
        words = np.zeros(classes, int)
        sums = np.zeros((classes, store.width))
        squares = np.zeros((classes, store.width))
        firsts = np.zeros((classes, store.width), _float_type(store))
        for code, rows in rows_by_code(store, codes):
            if not words[code]:
                firsts[code] = rows[0]
            rows -= firsts[code]
            ones = np.ones(len(rows), rows.dtype)
            words[code] += len(rows)
            sums[code] += ones @ rows
            squares[code] += ones @ np.square(rows, out=rows)
        check_finite(store, squares)
        divisors = words.clip(min=1)[:, None]
        shifts = sums / divisors
        variances = (squares / divisors - shifts**2).clip(min=0)
        return cls(words, firsts + shifts, variances)

    @property
    def mean(self) -> np.ndarray:
        return np.average(self.means, axis=0, weights=self.words)

    @property
    def variance(self) -> np.ndarray:
        """Exactly zero for a constant neuron."""
        seen = self.means[self.words > 0]
        between = np.average((self.means - self.mean) ** 2, axis=0, weights=self.words) * (np.ptp(seen, axis=0) > 0)
        return np.average(self.variances, axis=0, weights=self.words) + between


@dataclass(frozen=True)
class HeldOut:
    """Each neuron's tally on the two halves of the held-out words."""

    first: Tally
    second: Tally

    @property
    def whole(self) -> Tally:
        return Tally(self.first.right + self.second.right, self.first.words + self.second.words, self.first.positive)

    def score_of_choosing(self, metric: str) -> float | None:
        """The best of many neurons flatters itself. This chooses on each half, and scores that choice on the other."""
        if not (self.first.words.any() and self.second.words.any()):
            return None
        right = self.first.right[:, self.second.score(metric).argmax()]
        right = right + self.second.right[:, self.first.score(metric).argmax()]
        return float(replace(self.whole, right=right[:, None]).score(metric)[0])


class _Costs:
    """Twice the negative log of prior × likelihood, which is ((x - mean) × scale)² + offset. The lowest class wins."""

    def __init__(self, moments: ClassMoments, kind: np.dtype, equal_priors: bool) -> None:
        varies = moments.variance > 0
        variances = np.where(varies, moments.variances + _SMOOTHING * moments.variance, 1)
        priors = np.zeros(len(moments.words)) if equal_priors else np.log(moments.words.clip(min=1))
        self._means = moments.means.astype(kind)
        self._scales = (varies / np.sqrt(variances)).astype(kind)
        self._offsets = (np.log(variances) - 2 * priors[:, None]).astype(kind)

    def of(self, rows: np.ndarray, code: int, neurons: slice = slice(None)) -> np.ndarray:
        distance = rows[:, neurons] - self._means[code, neurons]
        distance *= self._scales[code, neurons]
        np.square(distance, out=distance)
        distance += self._offsets[code, neurons]
        return distance


@np.errstate(over="ignore", invalid="ignore")
def classify(
    store: Store, moments: ClassMoments, split: Split, positive: int | None, *, equal_priors: bool = False
) -> HeldOut:
    """Each neuron alone, by Bayes' rule."""
    costs = _Costs(moments, _float_type(store), equal_priors)
    learned = np.flatnonzero(moments.words)
    right = np.zeros((2, split.classes, store.width), np.int64)
    words = np.zeros((2, split.classes), np.int64)
    class_and_half = np.where(split.test >= 0, split.test * 2 + split.second_half, -1)
    for code, rows in rows_by_code(store, class_and_half):
        true, half = divmod(code, 2)
        words[half, true] += len(rows)
        check_finite(store, rows.sum())
        if moments.words[true]:
            own = costs.of(rows, true)
            wins = np.ones(rows.shape, bool)
            for other in learned[learned != true]:  # a tie goes to the first class
                wins &= own < costs.of(rows, other) if other < true else own <= costs.of(rows, other)
            right[half, true] += wins.sum(axis=0, dtype=np.int32)
    return HeldOut(Tally(right[0], words[0], positive), Tally(right[1], words[1], positive))


def guess_by_neuron(store: Store, moments: ClassMoments, split: Split, neuron: int, *, equal_priors: bool) -> Guesses:
    """As `classify`, for one neuron and word by word."""
    costs = _Costs(moments, _float_type(store), equal_priors)
    learned = np.flatnonzero(moments.words)
    held_out = split.test >= 0
    guessed = []
    for _, rows in rows_by_code(store, held_out.astype(np.int8) - 1):
        check_finite(store, rows[:, neuron])
        by_class = np.hstack([costs.of(rows, code, slice(neuron, neuron + 1)) for code in learned.tolist()])
        guessed.append(learned[by_class.argmin(axis=1)])
    return Guesses(np.concatenate(guessed), split.test[held_out], split.classes)
