"""Scoring any reader on one split's held-out words, beside the baselines and on the same resamples."""

import logging
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, TypeVar, cast

import numpy as np

from fairseq_neurons.probing.labels.classes import Labels
from fairseq_neurons.probing.labels.measurements import Measurements
from fairseq_neurons.probing.probes import estimates
from fairseq_neurons.probing.probes.baselines import baselines
from fairseq_neurons.probing.probes.estimates import Estimates
from fairseq_neurons.probing.probes.scores import Predictions, chosen_metric
from fairseq_neurons.probing.probes.settings import ENOUGH_HELD_OUT, ProbeSettings
from fairseq_neurons.probing.probes.split import Split, groups_of
from fairseq_neurons.runtime.intervals import Interval

logger = logging.getLogger(__name__)

Guesses = TypeVar("Guesses", Predictions, Estimates)


def held_out_words(labels: Labels, settings: ProbeSettings) -> "HeldOut[Any]":
    """It refuses labels that cannot be split, and settings that do not go with them."""
    if not isinstance(labels, Measurements):
        return _OfClasses(labels, settings.split_of(labels), settings, chosen_metric(settings.metric, labels.positive))
    for_classes = {
        f"--metric {settings.metric}": settings.metric,
        "--equal-priors": settings.equal_priors,
        "--method means": "means" in settings.methods,
    }
    for flag, given in for_classes.items():
        if given:
            labels.refuse(flag)
    return _OfNumbers(labels, settings.split_of(labels), settings, "r2")


@dataclass(frozen=True, eq=False)
class HeldOut(ABC, Generic[Guesses]):
    labels: Labels
    split: Split
    settings: ProbeSettings
    metric: str

    @cached_property
    def baselines(self) -> dict[str, Guesses]:
        return self._baselines()

    @cached_property
    def best_baseline(self) -> Guesses:
        return max(self.baselines.values(), key=self.value)

    def value(self, guesses: Guesses) -> float:
        return self.all_scores(guesses)[self.metric]

    def score(self, guesses: Guesses, among: np.ndarray | slice = slice(None)) -> Interval:
        """`among` picks some of the held-out words."""
        return Interval.of_resamples(self._resampled(guesses, among))

    def lead(self, guesses: Guesses, among: np.ndarray | slice = slice(None)) -> Interval:
        """Over the best baseline."""
        return Interval.of_resamples(self._resampled(guesses, among) - self._resampled(self.best_baseline, among))

    def warn_if_rough(self) -> None:
        counts = self.split.counts(self.split.test)
        if len(counts) <= 2 and counts.min() < ENOUGH_HELD_OUT:
            logger.warning(
                f"{self.labels.source}: only {counts.min()} held-out words are "
                f"'{self.labels.classes[counts.argmin()]}', so the intervals are wide; use more text"
            )

    @abstractmethod
    def all_scores(self, guesses: Guesses) -> dict[str, float]:
        """By every metric that suits the labels."""

    @abstractmethod
    def _baselines(self) -> dict[str, Guesses]: ...

    @abstractmethod
    def _resampled(self, guesses: Guesses, among: np.ndarray | slice) -> np.ndarray: ...

    @cached_property
    def _groups(self) -> np.ndarray:
        return groups_of(self.labels, self.settings.split)[self.split.test >= 0]


class _OfClasses(HeldOut[Predictions]):
    def all_scores(self, guesses: Predictions) -> dict[str, float]:
        return guesses.tally(self.labels.positive).all_scores()

    def _baselines(self) -> dict[str, Predictions]:
        return baselines(self.labels, self.split, equal_priors=self.settings.equal_priors)

    def _resampled(self, guesses: Predictions, among: np.ndarray | slice) -> np.ndarray:
        tally = guesses.among(among).resampled(self._groups[among], self.labels.positive, self.settings.seed)
        return tally.score(self.metric)


class _OfNumbers(HeldOut[Estimates]):
    def all_scores(self, guesses: Estimates) -> dict[str, float]:
        return {"r2": guesses.r2()}

    def _baselines(self) -> dict[str, Estimates]:
        return estimates.baselines(cast(Measurements, self.labels), self.split)

    def _resampled(self, guesses: Estimates, among: np.ndarray | slice) -> np.ndarray:
        return guesses.among(among).resampled(self._groups[among], self.settings.seed)
