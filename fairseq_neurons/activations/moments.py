"""Means and covariances of all neurons of all models, from one pass. Every ranking is computed from these."""

import itertools
import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fairseq_neurons.activations.store import Store
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.jobs import Parts
from fairseq_neurons.runtime.progress import progress_bar
from fairseq_neurons.runtime.team import team

MAX_NEURONS = 32_768  # in all stores together: the pass needs 12 bytes for each pair of neurons
_BLOCK = 4096
_SAMPLE = 32
_SECONDS_BETWEEN_SAVES = 10
_PRODUCTS_FOR_THREADS = 2e10


def is_large(stores: Sequence[Store]) -> bool:
    """Whether their products are worth more than one thread."""
    return stores[0].words * sum(store.width for store in stores) ** 2 >= _PRODUCTS_FOR_THREADS


@dataclass(frozen=True)
class Moments:
    words: int
    columns: tuple[slice, ...]  # each model's part of the neurons
    joint: np.ndarray  # all neurons × all neurons: covariances, with exact zeros for a constant neuron

    @classmethod
    def over(cls, stores: Sequence[Store], parts: Parts | None = None, *, progress: bool = False) -> "Moments":
        bounds = [0, *itertools.accumulate(store.width for store in stores)]
        if bounds[-1] > MAX_NEURONS:
            widest = max(stores, key=lambda store: store.width)
            raise InputError(
                f"the stores have {bounds[-1]:,} neurons in all ({widest.path} has {widest.width:,}) and the limit is "
                f"{MAX_NEURONS:,}: rank fewer at once, and check that arrays are words × neurons"
            )
        columns = tuple(itertools.starmap(slice, itertools.pairwise(bounds)))
        sums = _Sums(stores, columns)
        _add_share(sums, parts or Parts(None, None), progress)
        team().add_up(sums.products)
        return cls(stores[0].words, columns, sums.covariance())

    def covariance(self, first: int, second: int) -> np.ndarray:
        return self.joint[self.columns[first], self.columns[second]]

    def variance(self, model: int) -> np.ndarray:
        return self.covariance(model, model).diagonal()

    def inverse_deviation(self, model: int) -> np.ndarray:
        """Zero for a constant neuron, which then correlates with nothing."""
        variance = self.variance(model)
        return np.divide(1, np.sqrt(variance), out=np.zeros_like(variance), where=variance > 0)

    def correlation(self, first: int, second: int) -> np.ndarray:
        scaled = self.covariance(first, second) * self.inverse_deviation(second)
        scaled *= self.inverse_deviation(first)[:, None]
        return np.clip(scaled, -1, 1, out=scaled)


class _Sums:
    """Multiplies each block in float32, and adds up in float64.

    That is accurate because the values are first centred on an anchor near their mean. What a block adds does not
    depend on the blocks before it, so processes can share them out.
    """

    def __init__(self, stores: Sequence[Store], columns: Sequence[slice]) -> None:
        self.stores = stores
        self.columns = columns
        width = columns[-1].stop
        precision = np.result_type(np.float32, *(store.dtype for store in stores))
        self.anchor = np.hstack([_sampled_medians(store) for store in stores]).astype(precision)
        # A last column of ones, whose products are the plain sums.
        self.buffer = np.ones((_BLOCK, width + 1), precision)
        self.products = np.zeros((width + 1, width + 1))

    @np.errstate(over="ignore", invalid="ignore")
    def add(self, start: int) -> None:
        rows = min(_BLOCK, self.stores[0].words - start)
        centred = self.buffer[:rows]
        for store, columns in zip(self.stores, self.columns, strict=True):
            block = store.activations[start : start + rows]  # a lasting map's pages would pile up in resident memory
            np.subtract(block, self.anchor[columns], out=centred[:, columns])
        products = centred.T @ centred
        for store, columns in zip(self.stores, self.columns, strict=True):
            if not np.isfinite(products.diagonal()[columns]).all():
                raise _not_finite(store, start, rows)
        self.products += products

    def covariance(self) -> np.ndarray:
        words = self.stores[0].words
        self.products /= words
        offset = self.products[-1, :-1]
        covariance = self.products[:-1, :-1]
        for row, own in zip(covariance, offset, strict=True):
            row -= own * offset
        for store, columns in zip(self.stores, self.columns, strict=True):
            if not np.isfinite(covariance.diagonal()[columns]).all():
                raise _too_large(store)
            if not covariance.diagonal()[columns].any():
                raise InputError(f"{store.path}: no neuron varies over its {words:,} words; use more text")
        return covariance


def _sampled_medians(store: Store) -> np.ndarray:
    """No outlier moves them. Each is one of the neuron's own values, so a constant neuron is centred to exact zeros."""
    places = np.linspace(0, store.words - 1, min(store.words, _SAMPLE)).astype(int)
    rows = [store.activations[place].copy() for place in places]  # each through a map whose pages then leave memory
    return np.nan_to_num(np.sort(rows, axis=0)[len(rows) // 2], posinf=0, neginf=0)


def _not_finite(store: Store, start: int, rows: int) -> InputError:
    """Why the squares of a block are not finite."""
    block = store.activations[start : start + rows]
    if np.isfinite(block).all():
        return _too_large(store)
    row, neuron = divmod(int(np.isfinite(block).argmin()), store.width)
    return InputError(
        f"{store.path}: neuron {neuron} is {block[row, neuron]} at word {start + row}; "
        "extract the activations again, in float32"
    )


def _too_large(store: Store) -> InputError:
    return InputError(f"{store.path}: its values are too large to square; scale them down")


def _add_share(sums: _Sums, parts: Parts, progress: bool) -> None:
    starts = team().share(range(0, sums.stores[0].words, _BLOCK))
    key = [team().number, team().size, sums.anchor]
    done = 0
    if saved := parts.find(key):
        sums.products = saved["products"]
        done = int(saved["blocks"])
    due = time.monotonic() + _SECONDS_BETWEEN_SAVES
    with progress_bar("reading", len(starts) - done, "blocks", wanted=progress) as bar:
        for number in range(done, len(starts)):
            sums.add(starts[number])
            bar.update()
            if (now := time.monotonic()) >= due:
                parts.save(key, {"products": sums.products, "blocks": number + 1})
                due = now + max(_SECONDS_BETWEEN_SAVES, 20 * (time.monotonic() - now))
