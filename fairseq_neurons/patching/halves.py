"""Two halves of the pairs. What one half finds best is scored on the other, since it flatters its own choice."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components


def halves_of(sources: Sequence[Sequence[str]], seed: int) -> np.ndarray:
    """0 or 1 for each pair of sources. Pairs that share one, as a pair and its reverse do, fall into the same half."""
    _, numbered = np.unique(np.array(sources, dtype=object), return_inverse=True)
    first, second = numbered.reshape(-1, 2).T
    links = coo_array((np.ones(len(first)), (first, second)), shape=(numbered.max() + 1,) * 2)
    count, family_of = connected_components(links, directed=False)
    families = family_of[first]
    members = np.bincount(families)
    half_of = np.zeros(count, int)
    sizes = [0, 0]
    for family in np.random.default_rng(seed).permutation(count):
        half_of[family] = sizes.index(min(sizes))
        sizes[half_of[family]] += members[family]
    return half_of[families]


def sums_by_half(values: np.ndarray, halves: np.ndarray) -> np.ndarray:
    """From a row for each pair to one for each half."""
    return np.stack([values[halves == half].sum(axis=0) for half in (0, 1)])


def gains_of_the_best(gains: np.ndarray, differences: np.ndarray, halves: np.ndarray) -> np.ndarray:
    """From pairs × patches: each pair's gain by the patch that restores most in the other half."""
    best = (sums_by_half(gains, halves) / sums_by_half(differences, halves)[:, None]).argmax(axis=1)
    return gains[np.arange(len(gains)), best[1 - halves]]
