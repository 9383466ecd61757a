"""Scores for single neurons (Bau et al. 2019, section 3), and what noise would score."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist

import numpy as np

from fairseq_neurons.activations.ranking import Partners
from fairseq_neurons.ranking.covariances import NOISE_FLOOR, Covariances, SparseCovariances, check_determined


@dataclass(frozen=True)
class Scores:
    order: np.ndarray  # neurons, best first
    scores: np.ndarray  # in that order
    chance: float | None = None


class NeuronScorer:
    """Scores each model's neurons against all the others, and does the work that they share only once."""

    def __init__(self, covariances: Covariances, seed: int) -> None:
        self._seed = seed
        self._by_chance: dict[int, list[np.ndarray]] = {}
        self.covariances = covariances
        self.models = range(len(covariances.columns))

    @cached_property
    def partners(self) -> list[dict[int, Partners]]:
        """By model, then by other model."""
        return [{other: self._partners(model, other) for other in self._others(model)} for model in self.models]

    def maxcorr(self, model: int) -> Scores:
        return self._best_first(model, self._strengths(model).max(axis=0), chance=self._chance(model, np.max, sum))

    def mincorr(self, model: int) -> Scores:
        return self._best_first(model, self._strengths(model).min(axis=0), chance=self._chance(model, np.min, min))

    def linreg(self, model: int) -> Scores:
        """1 − R² of least squares from another model's neurons; the worst over the other models."""
        explained = [
            np.square(self.covariances.correlation(model, other) @ self._whiteners[other]).sum(axis=1)
            for other in self._others(model)
        ]
        error = np.clip(1 - np.min(explained, axis=0), 0, 1)
        predictors = min(self._whiteners[other].shape[1] for other in self._others(model))
        check_determined("linreg", predictors, self.covariances.words)
        chance = 1 - predictors / (self.covariances.words - 1)
        return self._best_first(model, error, key=np.positive, chance=chance)

    def variance(self, model: int) -> Scores:
        return self._best_first(model, self.covariances.variance(model))

    def random(self, model: int) -> Scores:
        scores = np.random.default_rng([self._seed, model]).random(len(self.covariances.variance(model)))
        order = np.argsort(-scores)
        return Scores(order, scores[order])

    def _others(self, model: int) -> list[int]:
        return [other for other in self.models if other != model]

    def _partners(self, model: int, other: int) -> Partners:
        correlation = self.covariances.correlation(model, other)
        best = np.abs(correlation).argmax(axis=1)
        return Partners(best, correlation[np.arange(len(best)), best])

    def _strengths(self, model: int) -> np.ndarray:
        return np.abs([partners.correlations for partners in self.partners[model].values()])

    @cached_property
    def _whiteners(self) -> list[np.ndarray]:
        """For each model, W with WWᵀ the pseudo-inverse of its correlation matrix."""
        whiteners = []
        for model in self.models:
            values, vectors = np.linalg.eigh(self.covariances.correlation(model, model))
            real = values > values[-1] * NOISE_FLOOR
            whiteners.append(vectors[:, real] / np.sqrt(values[real]))
        return whiteners

    def _chance(self, model: int, over_models: Callable[..., np.ndarray], candidates: Callable[..., int]) -> float:
        """Sparse units are far from Gaussian, and coincide more often by chance. So their level is measured."""
        if not isinstance(self.covariances, SparseCovariances):
            widths = [len(self.covariances.variance(other)) for other in self._others(model)]
            return self._chance_correlation(candidates(widths))
        if model not in self._by_chance:
            self._by_chance[model] = [
                self.covariances.strongest_by_chance(model, other) for other in self._others(model)
            ]
        return float(np.median(over_models(self._by_chance[model], axis=0)))

    def _chance_correlation(self, candidates: int) -> float:
        """The median of a noise neuron's strongest correlation with so many others, by Fisher's transformation."""
        if self.covariances.words <= 3:
            return 1.0
        quantile = NormalDist().inv_cdf((1 + 0.5 ** (1 / candidates)) / 2)
        return math.tanh(quantile / math.sqrt(self.covariances.words - 3))

    def _best_first(
        self,
        model: int,
        scores: np.ndarray,
        *,
        key: Callable[[np.ndarray], np.ndarray] = np.negative,
        chance: float | None = None,
    ) -> Scores:
        """Constant neurons go last, and ties to the lower number."""
        order = np.lexsort((key(scores), self.covariances.variance(model) == 0))
        return Scores(order, scores[order], chance)
