"""Means, variances and covariances of states that arrive in blocks, for all words or for each group of them."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import scipy.sparse

from fairseq_neurons.activations.store import Store

_ANCHOR_ROWS = 32
_BLOCK = 4096


@dataclass(frozen=True, eq=False)
class Moments:
    """Variances divide by the number of words. Those of a constant neuron are exactly zero."""

    counts: np.ndarray  # the words in each group
    means: np.ndarray  # groups × neurons
    variances: np.ndarray  # groups × neurons
    _covariance: np.ndarray | None = None

    @classmethod
    def over(
        cls, store: Store, codes: np.ndarray | None = None, groups: int = 1, *, covariance: bool = False
    ) -> "Moments":
        """In one pass. `codes` has each word's group, and a word whose code is negative is left out."""
        running = RunningMoments(store.width, groups, covariance=covariance)
        codes = np.zeros(store.words, np.int8) if codes is None else codes
        if store.sparse:
            for matrix in store.matrices():
                own, codes = np.split(codes, [matrix.shape[0]])
                running.add_sparse(matrix[own >= 0], own[own >= 0])
        else:
            for rows, own in store.coded_blocks(codes):
                running.add(rows, own)
        store.check_finite(running.totals["squares"])
        return running.result()

    @property
    def words(self) -> int:
        return int(self.counts.sum())

    @cached_property
    def mean(self) -> np.ndarray:
        commonest = self.means[self.counts.argmax()]  # measured from it, a constant neuron's mean is exact
        return commonest + self._shares @ (self.means - commonest)

    @cached_property
    def between(self) -> np.ndarray:
        """The part of each neuron's variance that lies between the groups' means."""
        return self._shares @ (self.means - self.mean) ** 2

    @cached_property
    def variance(self) -> np.ndarray:
        return self._shares @ self.variances + self.between

    @property
    def covariance(self) -> np.ndarray:
        """Neurons × neurons, over all the groups."""
        if self._covariance is None:
            raise AttributeError("these moments were gathered without covariance=True")
        return self._covariance

    @property
    def _shares(self) -> np.ndarray:
        return self.counts / max(self.words, 1)


class RunningMoments:
    """`add` blocks of words × neurons, and then take the `result`.

    The sums are of distances from an anchor near the mean, which keeps them accurate under any offset. By default the
    first block supplies it. With one `anchor` for all, the `totals` of several processes or runs can be added up.
    `precision` is that of one block's products: float32 takes half the time, and leaves errors near 10⁻⁷.
    """

    def __init__(
        self,
        width: int,
        groups: int = 1,
        *,
        covariance: bool = False,
        anchor: np.ndarray | None = None,
        precision: np.dtype | type = np.float64,
    ) -> None:
        self._anchor = anchor
        self._precision = precision
        self.totals = {
            "counts": np.zeros(groups, np.int64),
            "sums": np.zeros((groups, width)),
            "squares": np.zeros((groups, width)),
        }
        if covariance:
            self.totals["products"] = np.zeros((width, width))

    @np.errstate(over="ignore", invalid="ignore")
    def add(self, rows: np.ndarray, codes: np.ndarray | None = None) -> None:
        """`codes` has each row's group."""
        if not len(rows):
            return
        if self._anchor is None:
            self._anchor = anchor_of(rows)
        centred = np.subtract(rows, self._anchor, dtype=np.float64)
        if "products" in self.totals:
            factors = centred.astype(self._precision, copy=False)
            self.totals["products"] += factors.T @ factors
        present, places = np.unique(np.zeros(len(rows), int) if codes is None else codes, return_inverse=True)
        membership = scipy.sparse.csc_matrix((np.ones(len(rows)), places, np.arange(len(rows) + 1)))
        self.totals["counts"][present] += np.bincount(places)
        self.totals["sums"][present] += membership @ centred
        self.totals["squares"][present] += membership @ np.square(centred, out=centred)

    def add_sparse(self, matrix: scipy.sparse.csr_matrix, codes: np.ndarray) -> None:
        """In place of `add`, for units that are mostly zero. They have no offset, and so need no anchor."""
        assert self._anchor is None
        rows = matrix.astype(np.float64)
        shape = len(self.totals["counts"]), len(codes)
        membership = scipy.sparse.csc_matrix((np.ones(len(codes)), codes, np.arange(len(codes) + 1)), shape)
        self.totals["counts"] += np.bincount(codes, minlength=shape[0])
        self.totals["sums"] += (membership @ rows).toarray()
        self.totals["squares"] += (membership @ rows.power(2)).toarray()
        if "products" in self.totals:
            self.totals["products"] += (rows.T @ rows).toarray()

    def result(self) -> Moments:
        counts = self.totals["counts"].copy()
        divisors = counts.clip(min=1)[:, None]
        shifts = self.totals["sums"] / divisors
        variances = (self.totals["squares"] / divisors - shifts**2).clip(min=0)
        means = shifts if self._anchor is None else self._anchor + shifts
        return Moments(counts, means, variances, self._covariance() if "products" in self.totals else None)

    def _covariance(self) -> np.ndarray:
        words = max(int(self.totals["counts"].sum()), 1)
        shift = self.totals["sums"].sum(axis=0) / words
        covariance = self.totals["products"] / words
        for row, own in zip(covariance, shift, strict=True):  # an outer product would be one more matrix in memory
            row -= own * shift
        return covariance


def firing_rates(store: Store) -> np.ndarray:
    """For each unit, the share of the words on which it is above zero."""
    blocks: Iterable[Any] = store.matrices() if store.sparse else store.blocks(_BLOCK)
    return np.sum([np.asarray((block > 0).sum(axis=0)).ravel() for block in blocks], axis=0) / store.words


def anchor_of(rows: np.ndarray) -> np.ndarray:
    """Each neuron's median over a few rows. No outlier moves it, and a constant neuron is centred to exact zeros."""
    places = np.linspace(0, len(rows) - 1, min(len(rows), _ANCHOR_ROWS)).astype(int)
    medians = np.sort(rows[places], axis=0)[len(places) // 2]
    return np.nan_to_num(np.asarray(medians, np.float64), posinf=0, neginf=0)
