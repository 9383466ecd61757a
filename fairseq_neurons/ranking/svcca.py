"""SVCCA (Raghu et al. 2017) from covariances: PCA of each model, then canonical correlation of a pair."""

import math
from dataclasses import dataclass

import numpy as np

from fairseq_neurons.ranking.covariances import NOISE_FLOOR, Covariances, check_determined
from fairseq_neurons.ranking.settings import ComponentSettings


@dataclass(frozen=True)
class Components:
    whitener: np.ndarray  # neurons × components: gives uncorrelated components of unit variance
    variances: np.ndarray  # that each component had before, descending

    def __len__(self) -> int:
        return len(self.variances)


@dataclass(frozen=True)
class Canonical:
    correlations: np.ndarray  # descending; as many as the smaller side has components
    weights: tuple[np.ndarray, np.ndarray]  # for each side, neurons × its components, best direction first
    chance: float


def principal_components(covariances: Covariances, model: int, settings: ComponentSettings) -> Components:
    """The fewest components that reach the kept variance."""
    covariance = covariances.correlation(model, model) if settings.standardize else covariances.covariance(model, model)
    values, vectors = np.linalg.eigh(covariance)
    values = values[::-1].clip(min=0)
    vectors = vectors[:, ::-1]
    needed = int(np.searchsorted(np.cumsum(values), settings.kept_variance * values.sum())) + 1
    count = min(needed, int(np.count_nonzero(values > values[0] * NOISE_FLOOR)))
    whitener = vectors[:, :count] / np.sqrt(values[:count])
    if settings.standardize:
        whitener *= covariances.inverse_deviation(model)[:, None]
    return Components(whitener, values[:count])


def canonical(cross_covariance: np.ndarray, first: Components, second: Components, words: int) -> Canonical:
    check_determined("svcca", len(first) + len(second), words)
    left, correlations, right = np.linalg.svd(first.whitener.T @ cross_covariance @ second.whitener)
    shared = len(correlations)
    weights = _weights(first, left, shared), _weights(second, right.T, shared)
    chance = _chance(len(first), len(second), words)
    return Canonical(correlations.clip(max=1), weights, chance)


def _weights(components: Components, rotation: np.ndarray, shared: int) -> np.ndarray:
    """The side with more components has directions left over, which correlate with nothing in the other model.

    They come last, the one that carries most variance first. Dropping them would erase them at every amount.
    """
    surplus = rotation[:, shared:]
    _, by_variance = np.linalg.eigh(surplus.T * components.variances @ surplus)
    return components.whitener @ np.hstack([rotation[:, :shared], surplus @ by_variance[:, ::-1]])


def _chance(first: int, second: int, words: int) -> float:
    """The top canonical correlation of pure noise: the upper edge of Wachter's distribution."""
    a = first / words
    b = second / words
    return math.sqrt(a * (1 - b)) + math.sqrt(b * (1 - a))
