"""How much of each neuron's variance a grouping of the words explains, such as by position or by word."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse

from fairseq_neurons.activations.store import Store
from fairseq_neurons.probing.probes.gaussian import check_finite

MAX_GROUPS = 50_000  # the most frequent; the others count as rare
_BLOCK = 8192


@dataclass(frozen=True, eq=False)
class Explained:
    shares: np.ndarray  # for each neuron: 1 − E[Var(x | group)] / Var(x)
    groups: np.ndarray  # those that counted
    counts: np.ndarray
    means: np.ndarray  # groups × neurons
    coverage: float  # the share of the words that lie in those groups

    @property
    def chance(self) -> float:
        """What noise would reach with this many groups."""
        return max(len(self.groups) - 1, 0) / max(int(self.counts.sum()) - 1, 1)


@np.errstate(over="ignore", invalid="ignore")
def variance_explained(store: Store, groups: np.ndarray, min_count: int) -> Explained:
    """Words of rarer groups are left out altogether: a group of one word would explain all of its variance."""
    counts = np.bincount(groups)
    kept = np.argsort(-counts, kind="stable")[:MAX_GROUPS]
    kept = kept[counts[kept] >= min_count]
    places = np.full(len(counts), -1)
    places[kept] = np.arange(len(kept))
    sums = np.zeros((len(kept), store.width))
    squares = np.zeros(store.width)
    first = None  # sums are of the distance from this row, which keeps them accurate under any offset
    for number, block in enumerate(store.blocks(_BLOCK)):
        own = places[groups[number * _BLOCK : (number + 1) * _BLOCK]]
        rows = np.asarray(block[own >= 0], dtype=float)
        if len(rows):
            first = rows[0].copy() if first is None else first
            rows -= first
            present, within = np.unique(own[own >= 0], return_inverse=True)
            membership = scipy.sparse.csr_matrix((np.ones(len(rows)), (within, np.arange(len(rows)))))
            sums[present] += membership @ rows
            squares += np.einsum("wn,wn->n", rows, rows)
    check_finite(store, squares)
    counts = counts[kept]
    of_the_mean = sums.sum(axis=0) ** 2 / max(counts.sum(), 1)
    between = (sums**2 / counts[:, None]).sum(axis=0) - of_the_mean
    total = squares - of_the_mean
    shares = np.divide(between, total, out=np.zeros_like(total), where=total > 0).clip(0, 1)
    means = sums / counts[:, None] + (0 if first is None else first)
    return Explained(shares, kept, counts, means, float(counts.sum() / len(groups)))
