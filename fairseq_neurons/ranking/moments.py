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
        for total in sums.totals.values():
            team().add_up(total)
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
    """Centres each block on its own mean, so that a float32 product is accurate, and adds up in float64.

    What a block adds does not depend on the blocks before it, so processes can share them out.
    """

    def __init__(self, stores: Sequence[Store], columns: Sequence[slice]) -> None:
        self.stores = stores
        self.columns = columns
        width = columns[-1].stop
        words = stores[0].words
        sampled = np.linspace(0, words - 1, min(words, _SAMPLE)).astype(int)
        rows = np.hstack([_rows(store, sampled) for store in stores])
        self.first_row = rows[0]
        self.anchor = np.nan_to_num(rows, posinf=0, neginf=0).mean(axis=0, dtype=float)
        # Around the anchor, which lies near the mean.
        self.totals = {"sum": np.zeros(width), "products": np.zeros((width, width)), "varies": np.zeros(width)}
        self.buffer = np.empty((_BLOCK + 1, width), np.result_type(np.float32, *(store.dtype for store in stores)))

    @np.errstate(over="ignore", invalid="ignore")
    def add(self, start: int) -> None:
        rows = min(_BLOCK, self.stores[0].words - start)
        centred = self.buffer[: rows + 1]
        mean = np.empty_like(self.anchor)
        varies = self.totals["varies"]
        for store, columns in zip(self.stores, self.columns, strict=True):
            block = store.activations[start : start + rows]  # a lasting map's pages would pile up in resident memory
            mean[columns] = block.mean(axis=0, dtype=np.float64)
            if not np.isfinite(mean[columns]).all():
                row, neuron = divmod(int(np.isfinite(block).argmin()), store.width)
                raise InputError(
                    f"{store.path}: neuron {neuron} is {block[row, neuron]} at word {start + row}; "
                    "extract the activations again, in float32"
                )
            np.subtract(block, mean[columns], out=centred[:rows, columns], casting="same_kind")
            suspects = np.flatnonzero(varies[columns] == 0)
            varies[columns][suspects] = (block[:, suspects] != self.first_row[columns][suspects]).any(axis=0)
        centred[rows] = (mean - self.anchor) * np.sqrt(rows)  # so the block's offset rides along as one more row
        self.totals["products"] += centred.T @ centred
        self.totals["sum"] += (mean - self.anchor) * rows

    def covariance(self) -> np.ndarray:
        words = self.stores[0].words
        constant = self.totals["varies"] == 0
        products = self.totals["products"]
        for store, columns in zip(self.stores, self.columns, strict=True):
            if not np.isfinite(products.diagonal()[columns]).all():
                raise InputError(f"{store.path}: its values are too large to square; scale them down")
            if constant[columns].all():
                raise InputError(f"{store.path}: no neuron varies over its {words:,} words; use more text")
        offset = self.totals["sum"] / words
        products /= words
        for row, own in zip(products, offset, strict=True):
            row -= own * offset
        products[constant] = 0
        products[:, constant] = 0
        return products


def _rows(store: Store, places: np.ndarray) -> np.ndarray:
    """Each through a map of its own, whose pages then leave resident memory."""
    return np.array([store.activations[place].copy() for place in places])


def _add_share(sums: _Sums, parts: Parts, progress: bool) -> None:
    starts = team().share(range(0, sums.stores[0].words, _BLOCK))
    key = [team().number, team().size]
    sums.totals = parts.find(key) or sums.totals
    done = int(sums.totals.pop("blocks", 0))
    due = time.monotonic() + _SECONDS_BETWEEN_SAVES
    with progress_bar("reading", len(starts) - done, "blocks", wanted=progress) as bar:
        for number in range(done, len(starts)):
            sums.add(starts[number])
            bar.update()
            if (now := time.monotonic()) >= due:
                parts.save(key, {**sums.totals, "blocks": number + 1})
                due = now + max(_SECONDS_BETWEEN_SAVES, 20 * (time.monotonic() - now))
