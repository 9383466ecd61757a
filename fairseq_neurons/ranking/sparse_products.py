"""The covariance of two stores of which at least one is sparse, from the values that are not zero."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from fairseq_neurons.activations.store import Store

_ROWS = 1 << 15
_UNITS_AT_ONCE = 512  # a sparse product of all of them could take more memory than the dense one


def covariance_of(stores: tuple[Store, Store], means: tuple[np.ndarray, np.ndarray], *, shifted: bool) -> np.ndarray:
    """If `shifted`, each word of the first store meets a distant word of the second, which leaves only chance."""
    first, second = stores
    total = np.zeros((first.width, second.width))
    for left, right in zip(_blocks(first, means[0]), _blocks(second, means[1]), strict=True):
        if shifted:
            right = right[np.roll(np.arange(right.shape[0]), right.shape[0] // 2)]
        by_unit = left.T.tocsr() if first.sparse else left.T
        for start in range(0, first.width, _UNITS_AT_ONCE):
            product = by_unit[start : start + _UNITS_AT_ONCE] @ right
            total[start : start + _UNITS_AT_ONCE] += product.toarray() if first.sparse and second.sparse else product
    total /= first.words
    if first.sparse and second.sparse:  # else one side is centred, which is enough
        for row, mean in zip(total, means[0], strict=True):
            row -= mean * means[1]
    return total


def _blocks(store: Store, mean: np.ndarray) -> Iterator[Any]:
    if store.sparse:
        return (matrix.astype(np.float64) for matrix in store.matrices(_ROWS))
    return (block - mean for block in store.blocks(_ROWS))
