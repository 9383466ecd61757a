"""One Gaussian a class for each neuron (Bau et al. 2019): every neuron is a classifier of its own, by Bayes' rule."""

import numpy as np

from fairseq_neurons.activations.moments import Moments
from fairseq_neurons.activations.store import Store
from fairseq_neurons.probing.probes.scores import ClassTally, Predictions

_SMOOTHING = 1e-9  # of a neuron's variance, added to each class's, as in scikit-learn's GaussianNB


class Gaussians:
    """`moments` are those of the training words, by class. `positive` is the class that F1 is of."""

    def __init__(self, moments: Moments, positive: int | None = None, *, equal_priors: bool = False) -> None:
        varies = moments.variance > 0
        variances = np.where(varies, moments.variances + _SMOOTHING * moments.variance, 1)
        log_priors = np.zeros(len(moments.counts)) if equal_priors else np.log(moments.counts.clip(min=1))
        self._positive = positive
        self._learned = np.flatnonzero(moments.counts)
        self._means = moments.means
        self._scales = varies / np.sqrt(variances)
        self._offsets = np.log(variances) - 2 * log_priors[:, None]

    def tally(self, rows: np.ndarray, codes: np.ndarray) -> ClassTally:
        """How many words of each class each neuron gets right. `codes` has the class of each row."""
        rows = rows.astype(np.result_type(np.float32, rows.dtype), copy=False)
        right = np.zeros(self._means.shape, np.int64)
        for true in np.intersect1d(codes, self._learned):
            words = rows[codes == true]
            own = self._costs(words, true)
            wins = np.ones(words.shape, bool)
            for other in self._learned[self._learned != true]:
                beats = np.less if other < true else np.less_equal  # a tie goes to the first class
                wins &= beats(own, self._costs(words, other))
            right[true] = wins.sum(axis=0, dtype=np.int32)
        return ClassTally(right, np.bincount(codes, minlength=len(right)), self._positive)

    def tally_over(self, store: Store, codes: np.ndarray) -> ClassTally:
        """As `tally`, for the words of a store whose code is not negative."""
        total = ClassTally(np.zeros(self._means.shape, np.int64), np.zeros(len(self._means), np.int64), self._positive)
        for rows, own in store.coded_blocks(codes):
            store.check_finite(rows)
            total += self.tally(rows, own)
        return total

    def guesses(self, store: Store, codes: np.ndarray, neuron: int) -> Predictions:
        """As `tally_over`, for one neuron and word by word."""
        values = store.neuron(neuron)[codes >= 0, None]
        store.check_finite(values)
        values = values.astype(np.result_type(np.float32, values.dtype), copy=False)
        costs = np.hstack([self._costs(values, code, slice(neuron, neuron + 1)) for code in self._learned.tolist()])
        return Predictions(self._learned[costs.argmin(axis=1)], codes[codes >= 0], len(self._means))

    @np.errstate(over="ignore", invalid="ignore")
    def _costs(self, rows: np.ndarray, code: int, neurons: slice = slice(None)) -> np.ndarray:
        """Twice the negative log of prior × likelihood: ((x − mean) × scale)² + offset. The lowest class wins."""
        costs = rows - self._means[code, neurons].astype(rows.dtype)
        costs *= self._scales[code, neurons].astype(rows.dtype)
        np.square(costs, out=costs)
        costs += self._offsets[code, neurons].astype(rows.dtype)
        return costs
