"""Reading a number from each neuron alone, by a straight line, and from all of them, by ridge regression."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fairseq_neurons.activations.moments import Moments
from fairseq_neurons.activations.store import Store
from fairseq_neurons.probing.labels.measurements import Measurements
from fairseq_neurons.probing.probes.estimates import Estimates
from fairseq_neurons.probing.probes.linear import LinearFit, StandardisedStore
from fairseq_neurons.probing.probes.settings import ProbeSettings
from fairseq_neurons.probing.probes.split import Split, groups_of

_PENALTY_FACTORS = 10.0 ** np.arange(0, 5, 0.5)
_ONE_IN = 5  # of the training sentences or types chooses the penalty


@dataclass(frozen=True, eq=False)
class Lines:
    """A least-squares line from each neuron to the number. `moments` are those of the training words."""

    store: Store
    moments: Moments
    values: np.ndarray
    split: Split

    def training_scores(self) -> np.ndarray:
        return self._scores(self.split.train)

    def held_out_scores(self) -> dict[str, np.ndarray]:
        return {"r2": self._scores(self.split.test)}

    def guesses(self, neuron: int) -> Estimates:
        held_out = self.split.test >= 0
        centred = self.store.neuron(neuron)[held_out].astype(float) - self.moments.mean[neuron]
        return Estimates(self._mean + self._slopes[neuron] * centred, self.values[held_out])

    def described(self, neuron: int) -> dict[str, Any]:
        return {"means": {}, "slope": float(self._slopes[neuron])}

    @cached_property
    def _mean(self) -> float:
        return float(self.values[self.split.train >= 0].mean())

    @cached_property
    def _slopes(self) -> np.ndarray:
        covariance = sum(values @ rows for rows, values in self._centred(self.split.train)) / self.moments.words
        variance = self.moments.variance
        return np.divide(covariance, variance, out=np.zeros_like(variance), where=variance > 0)

    def _scores(self, codes: np.ndarray) -> np.ndarray:
        errors = np.zeros(self.store.width)
        for rows, values in self._centred(codes):
            errors += np.square(rows * self._slopes - values[:, None]).sum(axis=0)
        self.store.check_finite(errors)
        values = self.values[codes >= 0]
        return 1 - errors / (len(values) * values.var())

    def _centred(self, codes: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        numbers = np.where(codes >= 0, np.arange(len(codes)), -1)
        for rows, words in self.store.coded_blocks(numbers):
            yield rows - self.moments.mean, self.values[words] - self._mean


class RidgeProbe:
    """On standardised neurons. Its penalty is the best of several from `--penalty` up, on some of the training words.

    One penalty would not do for all: with about as many neurons as words, a small one gives an R² far below 0.
    """

    def __init__(
        self, store: Store, moments: Moments, labels: Measurements, split: Split, settings: ProbeSettings
    ) -> None:
        """`split` must be `within_memory`, and `moments` those of its training words."""
        self._rows = StandardisedStore(store, moments)
        self._features = self._rows.gathered(split.train)
        self._values = labels.values
        self._split = split
        self._settings = settings
        self._learned = split.train >= 0
        _, groups = np.unique(groups_of(labels, settings.split)[self._learned], return_inverse=True)
        order = np.random.default_rng(settings.seed).permutation(groups.max() + 1)
        self._choosing = order[groups] % _ONE_IN == 0

    def fit(self) -> LinearFit[Estimates]:
        return self._fit(self._values)

    def fit_control(self, types: np.ndarray) -> LinearFit[Estimates] | None:
        """Each word type gets one random value of those in training. None if all draw the same."""
        random = np.random.default_rng(self._settings.seed)
        drawn = random.choice(self._values[self._learned], types.max() + 1)[types]
        return self._fit(drawn) if np.ptp(drawn[self._learned]) else None

    def _fit(self, values: np.ndarray) -> LinearFit[Estimates]:
        wanted = values[self._learned]
        mean, deviation = wanted.mean(), wanted.std()
        scaled = ((wanted - mean) / deviation).astype(np.float32)
        penalty = self._best_penalty(scaled)
        ridge = _ridge(self._features, scaled, penalty)
        guessed = np.concatenate([ridge.predict(rows) for rows in self._rows.blocks(self._split.test)]).astype(float)
        weights = np.abs(ridge.coef_).astype(float)
        estimates = Estimates(mean + deviation * guessed, values[self._split.test >= 0])
        return LinearFit(weights / max(weights.sum(), 1e-30), estimates, penalty)

    def _best_penalty(self, values: np.ndarray) -> float:
        penalties = self._settings.penalty * _PENALTY_FACTORS
        choosing = self._choosing
        if choosing.all():  # there is one sentence
            return float(penalties[0])
        copies = np.tile(values[~choosing, None], len(penalties))  # so that they share one product of the features
        guessed = _ridge(self._features[~choosing], copies, penalties).predict(self._features[choosing])
        return float(penalties[np.square(guessed - values[choosing, None]).sum(axis=0).argmin()])


def _ridge(features: np.ndarray, values: np.ndarray, penalty: float | np.ndarray) -> Any:
    from sklearn.linear_model import Ridge  # takes a second, which the other probes need not pay

    return Ridge(alpha=penalty * len(features), solver="cholesky").fit(features, values)
