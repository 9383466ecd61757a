"""Guesses at a number for each held-out word: their R², and what can be guessed without the activations."""

from dataclasses import dataclass

import numpy as np

from fairseq_neurons.probing.labels.measurements import Measurements
from fairseq_neurons.probing.probes.scores import bundles_of
from fairseq_neurons.probing.probes.split import Split
from fairseq_neurons.runtime.intervals import resampled_sums

_ROUNDING = 1e-12  # of a sum of squares


@dataclass(frozen=True, eq=False)
class Estimates:
    guessed: np.ndarray
    true: np.ndarray

    def among(self, words: np.ndarray | slice) -> "Estimates":
        return Estimates(self.guessed[words], self.true[words])

    def r2(self) -> float:
        """1 is perfect, 0 is as good as the mean of these words, and below 0 is worse."""
        return float(_r2(self._statistics().sum(axis=0, keepdims=True))[0])

    def resampled(self, groups: np.ndarray, seed: int) -> np.ndarray:
        """R², and then that of each resample. The words of a group, such as a sentence, go together."""
        bundles = bundles_of(groups)
        sums = np.zeros((bundles.max() + 1, 4))
        np.add.at(sums, bundles, self._statistics())
        return _r2(resampled_sums(sums, seed))

    def _statistics(self) -> np.ndarray:
        centred = self.true - self.true.mean()
        return np.column_stack([np.ones(len(centred)), centred, centred**2, (self.guessed - self.true) ** 2])


def _r2(sums: np.ndarray) -> np.ndarray:
    """It is 0 for a resample whose words all have one value."""
    words, total, squares, error = sums.T
    variation = squares - total**2 / words
    return 1 - np.divide(error, variation, out=np.ones(len(sums)), where=variation > _ROUNDING * squares)


def baselines(labels: Measurements, split: Split) -> dict[str, Estimates]:
    """The training words' mean: of all, of those at the same position, and of those that are the same word."""
    corpus = labels.corpus
    learned = split.train >= 0
    held_out = split.test >= 0

    def usual(kinds: np.ndarray, otherwise: np.ndarray) -> np.ndarray:
        times = np.bincount(kinds[learned], minlength=kinds.max() + 1)[kinds]
        totals = np.bincount(kinds[learned], labels.values[learned], minlength=kinds.max() + 1)[kinds]
        return np.divide(totals, times, out=otherwise.copy(), where=times > 0)

    mean = np.full(len(learned), labels.values[learned].mean())
    guessed = {"mean": mean, "position": usual(corpus.positions(), mean)}
    if corpus.text is not None:
        guessed["word_identity"] = usual(corpus.forms, usual(corpus.types, mean))
    return {name: Estimates(each[held_out], labels.values[held_out]) for name, each in guessed.items()}
