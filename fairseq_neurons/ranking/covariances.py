"""The covariances of all neurons of all stores, from one pass. Every ranking and similarity is computed from these."""

import itertools
import logging
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fairseq_neurons.activations.moments import Moments, RunningMoments, anchor_of, firing_rates
from fairseq_neurons.activations.store import Store
from fairseq_neurons.ranking.sparse_products import covariance_of
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.jobs import Parts
from fairseq_neurons.runtime.progress import progress_bar
from fairseq_neurons.runtime.team import team

logger = logging.getLogger(__name__)

MAX_NEURONS = 32_768  # in all stores together: the pass needs 16 bytes for each pair of neurons
# Eigenvalues below this share of the largest are the rounding noise of float32 products, not variance.
NOISE_FLOOR = 1e-7
FEWEST_FIRINGS = 10  # two rarer features correlate perfectly if they happen to fire on one word
_BLOCK = 2048
_ENOUGH_WORDS_A_NEURON = 20  # below this, noise alone has a top canonical correlation above 0.43
_SECONDS_BETWEEN_SAVES = 10
_PRODUCTS_FOR_THREADS = 2e10


def is_large(stores: Sequence[Store]) -> bool:
    """Whether their products are worth more than one thread."""
    return stores[0].words * sum(store.width for store in stores) ** 2 >= _PRODUCTS_FOR_THREADS


def warn_if_few_words(stores: Sequence[Store]) -> None:
    words = stores[0].words
    for store in stores:
        if store.sparse and (rare := _too_rare(store).mean()) > 0.5:
            logger.warning(
                f"{store.path}: {rare:.0%} of its features fire on fewer than {FEWEST_FIRINGS} of its {words:,} words, "
                "and so have no partner: use more text"
            )
    width = max((store.width for store in stores if not store.sparse), default=0)
    if words < _ENOUGH_WORDS_A_NEURON * width:
        logger.warning(
            f"{words:,} words are too few for {width:,} neurons, so noise alone will score high (see the chance "
            f"level): use at least {_ENOUGH_WORDS_A_NEURON * width:,} words"
        )


def _too_rare(store: Store) -> np.ndarray:
    return (firing_rates(store) * store.words).round() < FEWEST_FIRINGS


def check_determined(method: str, dimensions: int, words: int) -> None:
    """With as many dimensions to fit as there are words, any states fit perfectly, and the order is mere rounding."""
    if dimensions >= words - 1:
        raise InputError(
            f"{method} fits {dimensions:,} dimensions to {words:,} words, so that even noise would fit perfectly: "
            "use more text, or another --method"
        )


@dataclass(frozen=True)
class Covariances(ABC):
    words: int
    columns: tuple[slice, ...]  # each model's part of the neurons

    @classmethod
    def over(cls, stores: Sequence[Store], parts: Parts | None = None, *, progress: bool = False) -> "Covariances":
        bounds = [0, *itertools.accumulate(store.width for store in stores)]
        if bounds[-1] > MAX_NEURONS:
            widest = max(stores, key=lambda store: store.width)
            raise InputError(
                f"the stores have {bounds[-1]:,} neurons in all ({widest.path} has {widest.width:,}) and the limit is "
                f"{MAX_NEURONS:,}: rank fewer at once, and check that arrays are words × neurons"
            )
        columns = tuple(itertools.starmap(slice, itertools.pairwise(bounds)))
        if any(store.sparse for store in stores):
            return SparseCovariances.of(stores, columns)
        running = _own_share(stores, parts or Parts(None, None), progress)
        for total in running.totals.values():
            team().add_up(total)
        for store, own in zip(stores, columns, strict=True):
            store.check_finite(running.totals["products"].diagonal()[own])
            if not running.totals["squares"][:, own].any():
                raise _nothing_varies(store)
        return JointCovariances(stores[0].words, columns, running.result().covariance)

    @abstractmethod
    def covariance(self, first: int, second: int) -> np.ndarray: ...

    def variance(self, model: int) -> np.ndarray:
        return self.covariance(model, model).diagonal()

    def inverse_deviation(self, model: int) -> np.ndarray:
        """Zero for a constant neuron, which then correlates with nothing."""
        variance = self.variance(model)
        return np.divide(1, np.sqrt(variance), out=np.zeros_like(variance), where=variance > 0)

    def correlation(self, first: int, second: int) -> np.ndarray:
        return self._scaled(self.covariance(first, second), first, second)

    def _scaled(self, covariance: np.ndarray, first: int, second: int) -> np.ndarray:
        scaled = covariance * self.inverse_deviation(second)
        scaled *= self.inverse_deviation(first)[:, None]
        return np.clip(scaled, -1, 1, out=scaled)


@dataclass(frozen=True)
class JointCovariances(Covariances):
    joint: np.ndarray  # all neurons × all neurons, with exact zeros for a constant neuron

    def covariance(self, first: int, second: int) -> np.ndarray:
        return self.joint[self.columns[first], self.columns[second]]


@dataclass(frozen=True)
class SparseCovariances(Covariances):
    """With a sparse store, a pass is quick and its result is large. So a pair's is made when needed, and not kept."""

    stores: Sequence[Store]
    moments: Sequence[Moments]
    rare: Sequence[np.ndarray]  # by store: the features that fire too seldom to correlate with anything

    @classmethod
    def of(cls, stores: Sequence[Store], columns: tuple[slice, ...]) -> "SparseCovariances":
        moments = [Moments.over(store) for store in stores]
        for store, own in zip(stores, moments, strict=True):
            if not own.variance.any():
                raise _nothing_varies(store)
        rare = [_too_rare(store) if store.sparse else np.zeros(store.width, bool) for store in stores]
        return cls(stores[0].words, columns, stores, moments, rare)

    def covariance(self, first: int, second: int, *, shifted: bool = False) -> np.ndarray:
        means = self.moments[first].mean, self.moments[second].mean
        return covariance_of((self.stores[first], self.stores[second]), means, shifted=shifted)

    def variance(self, model: int) -> np.ndarray:
        return self.moments[model].variance

    def inverse_deviation(self, model: int) -> np.ndarray:
        return np.where(self.rare[model], 0, super().inverse_deviation(model))

    def strongest_by_chance(self, first: int, second: int) -> np.ndarray:
        """Each unit's strongest correlation once the other store's words are shifted."""
        return np.abs(self._scaled(self.covariance(first, second, shifted=True), first, second)).max(axis=1)


def _nothing_varies(store: Store) -> InputError:
    return InputError(f"{store.path}: no neuron varies over its {store.words:,} words; use more text")


def _own_share(stores: Sequence[Store], parts: Parts, progress: bool) -> RunningMoments:
    """This process's blocks. Their totals are saved now and then, in at most a twentieth of the time."""
    anchor = np.hstack([anchor_of(store.activations) for store in stores])
    precision = np.result_type(np.float32, *(store.dtype for store in stores))
    running = RunningMoments(len(anchor), covariance=True, anchor=anchor, precision=precision)
    starts = team().share(range(0, stores[0].words, _BLOCK))
    key = [team().number, team().size, _BLOCK, anchor]
    done = 0
    if saved := parts.find(key):
        done = int(saved.pop("blocks"))
        running.totals = saved
    due = time.monotonic() + _SECONDS_BETWEEN_SAVES
    with progress_bar("reading", len(starts) - done, "blocks", wanted=progress) as bar:
        for number in range(done, len(starts)):
            rows = slice(starts[number], starts[number] + _BLOCK)
            running.add(np.hstack([store.activations[rows] for store in stores]))
            bar.update()
            if (now := time.monotonic()) >= due:
                parts.save(key, {**running.totals, "blocks": number + 1})
                due = now + max(_SECONDS_BETWEEN_SAVES, 20 * (time.monotonic() - now))
    return running
