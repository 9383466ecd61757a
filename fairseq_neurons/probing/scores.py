"""Scores from the number of words of each class that a classifier got right, and the baselines beside them."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from fairseq_neurons.probing.split import Split
from fairseq_neurons.runtime.errors import InputError

Metric = Literal["f1", "accuracy", "balanced_accuracy"]
METRICS = ("f1", "accuracy", "balanced_accuracy")


@dataclass(frozen=True, eq=False)
class Tally:
    right: np.ndarray  # classes × classifiers
    words: np.ndarray  # of each class
    positive: int | None

    @classmethod
    def of(cls, predicted: np.ndarray, true: np.ndarray, classes: int, positive: int | None) -> "Tally":
        right = np.bincount(true[(predicted == true) & (true >= 0)], minlength=classes)
        return cls(right[:, None], np.bincount(true[true >= 0], minlength=classes), positive)

    def score(self, metric: str) -> np.ndarray:
        if metric == "accuracy":
            return self.right.sum(axis=0) / max(self.words.sum(), 1)
        if metric == "balanced_accuracy":  # over the classes that occur
            return (self.right / self.words.clip(min=1)[:, None]).sum(axis=0) / max(np.count_nonzero(self.words), 1)
        assert self.positive is not None
        hits, rejections = self.right[self.positive].astype(float), self.right[1 - self.positive].astype(float)
        misses, alarms = self.words[self.positive] - hits, self.words[1 - self.positive] - rejections
        if metric == "f1":
            return 2 * hits / (2 * hits + misses + alarms).clip(min=1)
        margins = (hits + alarms) * (rejections + misses) * self.words[0] * self.words[1]
        return (hits * rejections - alarms * misses) / np.sqrt(margins.clip(min=1))  # Matthews' correlation

    def all_scores(self, classifier: int = 0) -> dict[str, float]:
        metrics = METRICS if self.positive is not None else METRICS[1:]
        return {metric: float(self.score(metric)[classifier]) for metric in metrics}


def chosen_metric(metric: str | None, positive: int | None) -> str:
    if metric is None:
        return "accuracy" if positive is None else "f1"
    if metric not in METRICS:
        raise InputError(f"there is no metric '{metric}': choose from {', '.join(METRICS)}")
    if metric == "f1" and positive is None:
        raise InputError("F1 is for two classes: name one with --positive, or use another --metric")
    return metric


def baselines(split: Split, types: np.ndarray | None, positive: int | None) -> dict[str, dict[str, float]]:
    """What can be scored without the activations. A word gets the class that its type most often had in training."""
    majority = int(split.counts(split.train).argmax())
    guesses = {"majority": np.full(1, majority)}
    if positive is not None:  # the better guess for F1, where the majority scores 0
        guesses["always_positive"] = np.full(1, positive)
    if types is not None:
        learned = split.train >= 0
        pairs, times = np.unique(
            types[learned].astype(np.int64) * split.classes + split.train[learned], return_counts=True
        )
        seen, classes = np.divmod(pairs, split.classes)
        order = np.lexsort((-(times + 0.5 * (classes == majority)), seen))  # a tie goes to the majority
        firsts = order[np.unique(seen[order], return_index=True)[1]]
        usual = np.full(types.max() + 1, majority, np.int16)
        usual[seen[firsts]] = classes[firsts]
        guesses["word_identity"] = usual[types]
    return {name: Tally.of(guess, split.test, split.classes, positive).all_scores() for name, guess in guesses.items()}
