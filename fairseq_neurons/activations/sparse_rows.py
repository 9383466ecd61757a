"""Words × units that are mostly zero, kept as a list of the others in the order of the words."""

import bisect
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse


def entry_type(values: np.dtype) -> np.dtype:
    return np.dtype([("word", "<u4"), ("neuron", "<u4"), ("value", values)])


def entries_of(rows: np.ndarray) -> np.ndarray:
    """The values of words × units that are not zero."""
    places = np.flatnonzero(rows != 0)
    entries = np.empty(len(places), entry_type(rows.dtype))
    entries["word"], entries["neuron"] = np.divmod(places, rows.shape[-1] or 1)
    entries["value"] = rows.reshape(-1)[places]
    return entries


@dataclass(frozen=True, eq=False, repr=False)
class SparseRows:
    """Is indexed like an array of words × units, and gives ordinary arrays. Only what is asked for is made."""

    entries: np.ndarray
    shape: tuple[int, int]

    def __repr__(self) -> str:
        return f"SparseRows({self.shape[0]} words × {self.shape[1]} units)"

    def __len__(self) -> int:
        return self.shape[0]

    @property
    def dtype(self) -> np.dtype:
        return self.entries.dtype["value"]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(self[:], dtype)

    def __getitem__(self, index: Any) -> Any:
        rows, columns = index if isinstance(index, tuple) else (index, slice(None))
        if isinstance(rows, slice) and rows.step is None:
            start, stop, _ = rows.indices(len(self))
            return self._columns(self.matrix(start, max(start, stop)), columns)
        words = np.arange(len(self))[rows]
        matrix = self.matrix()[words.reshape(-1)]
        if isinstance(rows, slice):
            return self._columns(matrix, columns)
        return self._columns(matrix, slice(None))[np.arange(words.size).reshape(words.shape), columns]

    def matrix(self, start: int = 0, stop: int | None = None) -> scipy.sparse.csr_matrix:
        """Those rows, for scipy, which has no float16."""
        stop = len(self) if stop is None else min(stop, len(self))
        words = self.entries["word"]
        own = self.entries[bisect.bisect_left(words, start) : bisect.bisect_left(words, stop)]
        values = own["value"].astype(np.result_type(np.float32, self.dtype))
        return scipy.sparse.csr_matrix((values, (own["word"] - start, own["neuron"])), (stop - start, self.shape[1]))

    def _columns(self, matrix: scipy.sparse.csr_matrix, columns: Any) -> np.ndarray:
        units = np.arange(self.shape[1])[columns]
        dense = matrix[:, units.reshape(-1)].toarray().astype(self.dtype, copy=False)
        return dense.reshape(len(dense), *units.shape)
