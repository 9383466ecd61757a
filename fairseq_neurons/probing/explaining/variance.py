"""How much of each neuron's variance a grouping of the words explains, such as by position or by word."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fairseq_neurons.activations.moments import Moments
from fairseq_neurons.activations.store import Store
from fairseq_neurons.probing.explaining.catalogue import Leader

MAX_GROUPS = 50_000  # the most frequent; the others count as rare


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


def variance_explained(store: Store, groups: np.ndarray, min_count: int, among: np.ndarray | None = None) -> Explained:
    """Words of rarer groups are left out altogether: a group of one word would explain all of its variance.

    With `among`, only the words that it marks count.
    """
    among = np.ones(len(groups), bool) if among is None else among
    counts = np.bincount(groups[among], minlength=groups.max() + 1)
    kept = np.argsort(-counts, kind="stable")[:MAX_GROUPS]
    kept = kept[counts[kept] >= min_count]
    places = np.full(len(counts), -1)
    places[kept] = np.arange(len(kept))
    moments = Moments.over(store, np.where(among, places[groups], -1), max(len(kept), 1))
    shares = np.divide(moments.between, moments.variance, out=np.zeros(store.width), where=moments.variance > 0)
    return Explained(shares, kept, counts[kept], moments.means[: len(kept)], moments.words / len(groups))


def leader_of(
    store: Store, groups: np.ndarray, min_count: int, first_half: np.ndarray, neurons: Sequence[int]
) -> tuple[float, Leader | None]:
    """With its share in the half that chose it. `neurons` name the store's columns. None if a half is too small."""
    choosing = variance_explained(store, groups, min_count, first_half)
    scoring = variance_explained(store, groups, min_count, ~first_half)
    if min(len(choosing.groups), len(scoring.groups)) < 2:
        return 0.0, None
    column = int(choosing.shares.argmax())
    return float(choosing.shares[column]), Leader(neurons[column], float(scoring.shares[column]), scoring.chance)
