"""Scores from the number of words of each class that a classifier got right."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.intervals import resampled_sums

ProbeMetric = Literal["f1", "accuracy", "balanced_accuracy"]
METRIC_TITLES = {"f1": "F1", "accuracy": "accuracy", "balanced_accuracy": "balanced accuracy", "r2": "R²"}
METRICS = get_args(ProbeMetric)
_MAX_BUNDLES = 2000


@dataclass(frozen=True, eq=False)
class ClassTally:
    right: np.ndarray  # classes × classifiers
    words: np.ndarray  # of each class; or classes × classifiers, where each was tried on other words
    positive: int | None

    def __add__(self, other: "ClassTally") -> "ClassTally":
        return ClassTally(self.right + other.right, self.words + other.words, self.positive)

    def score(self, metric: str) -> np.ndarray:
        words = self.words.reshape(len(self.words), -1)
        if metric == "accuracy":
            return self.right.sum(axis=0) / words.sum(axis=0).clip(min=1)
        if metric == "balanced_accuracy":  # over the classes that occur
            recalls = self.right / words.clip(min=1)
            return recalls.sum(axis=0) / np.count_nonzero(words, axis=0).clip(min=1)
        assert self.positive is not None
        hits = self.right[self.positive].astype(float)
        rejections = self.right[1 - self.positive].astype(float)
        misses = words[self.positive] - hits
        alarms = words[1 - self.positive] - rejections
        if metric == "f1":
            return 2 * hits / (2 * hits + misses + alarms).clip(min=1)
        margins = (hits + alarms) * (rejections + misses) * words[0] * words[1]
        return (hits * rejections - alarms * misses) / np.sqrt(margins.clip(min=1))  # Matthews' correlation

    def all_scores(self, classifier: int = 0) -> dict[str, float]:
        metrics = METRICS if self.positive is not None else METRICS[1:]
        return {metric: float(self.score(metric)[classifier]) for metric in metrics}


@dataclass(frozen=True, eq=False)
class Predictions:
    """One classifier's class for each held-out word, beside the true one."""

    guessed: np.ndarray
    true: np.ndarray
    classes: int

    def among(self, words: np.ndarray | slice) -> "Predictions":
        return Predictions(self.guessed[words], self.true[words], self.classes)

    def tally(self, positive: int | None) -> ClassTally:
        right = np.bincount(self.true[self.guessed == self.true], minlength=self.classes)
        return ClassTally(right[:, None], np.bincount(self.true, minlength=self.classes), positive)

    def resampled(self, groups: np.ndarray, positive: int | None, seed: int) -> ClassTally:
        """The words as they are, and then each resample. The words of a group, such as a sentence, go together."""
        bundles = bundles_of(groups)
        counts = np.zeros((bundles.max() + 1, 2, self.classes))
        np.add.at(counts[:, 0], (bundles, self.true), self.guessed == self.true)
        np.add.at(counts[:, 1], (bundles, self.true), 1)
        sums = resampled_sums(counts, seed)
        return ClassTally(sums[:, 0].T, sums[:, 1].T, positive)


def bundles_of(groups: np.ndarray) -> np.ndarray:
    """Groups are resampled in bundles, so that neither time nor memory grows with the text."""
    _, numbers = np.unique(groups, return_inverse=True)
    return numbers % _MAX_BUNDLES


def chosen_metric(metric: str | None, positive: int | None) -> str:
    if metric is None:
        return "accuracy" if positive is None else "f1"
    if metric == "f1" and positive is None:
        raise InputError("F1 is for two classes: name one with --positive, or use another --metric")
    return metric
