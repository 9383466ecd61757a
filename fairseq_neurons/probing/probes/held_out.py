"""Scoring any classifier on one split's held-out words, beside the baselines and on the same resamples."""

import logging
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from fairseq_neurons.probing.labels.classes import Labels
from fairseq_neurons.probing.probes.baselines import baselines
from fairseq_neurons.probing.probes.scores import Predictions, chosen_metric
from fairseq_neurons.probing.probes.settings import ENOUGH_HELD_OUT, ProbeSettings
from fairseq_neurons.probing.probes.split import Split, groups_of
from fairseq_neurons.runtime.intervals import Interval

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class HeldOut:
    labels: Labels
    split: Split
    settings: ProbeSettings
    metric: str = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "metric", chosen_metric(self.settings.metric, self.labels.positive))

    @cached_property
    def baselines(self) -> dict[str, Predictions]:
        return baselines(self.labels, self.split, equal_priors=self.settings.equal_priors)

    @cached_property
    def best_baseline(self) -> Predictions:
        return max(self.baselines.values(), key=self.value)

    def value(self, guesses: Predictions) -> float:
        return float(guesses.tally(self.labels.positive).score(self.metric)[0])

    def score(self, guesses: Predictions, among: np.ndarray | slice = slice(None)) -> Interval:
        """`among` picks some of the held-out words."""
        return Interval.of_resamples(self._resampled(guesses, among))

    def lead(self, guesses: Predictions, among: np.ndarray | slice = slice(None)) -> Interval:
        """Over the best baseline."""
        return Interval.of_resamples(self._resampled(guesses, among) - self._resampled(self.best_baseline, among))

    def warn_if_rough(self) -> None:
        counts = self.split.counts(self.split.test)
        if len(counts) == 2 and counts.min() < ENOUGH_HELD_OUT:
            logger.warning(
                f"{self.labels.source}: only {counts.min()} held-out words are "
                f"'{self.labels.classes[counts.argmin()]}', so the intervals are wide; use more text"
            )

    def _resampled(self, guesses: Predictions, among: np.ndarray | slice) -> np.ndarray:
        tally = guesses.among(among).resampled(self._groups[among], self.labels.positive, self.settings.seed)
        return tally.score(self.metric)

    @cached_property
    def _groups(self) -> np.ndarray:
        return groups_of(self.labels, self.settings.split)[self.split.test >= 0]
