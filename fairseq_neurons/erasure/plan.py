"""The list of erasures that make up a sweep."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fairseq_neurons.activations.ranking import Ranking, Selection
from fairseq_neurons.erasure.placing import Placed
from fairseq_neurons.erasure.points import End
from fairseq_neurons.erasure.settings import SweepSettings
from fairseq_neurons.model.architectures import Site
from fairseq_neurons.runtime.files import fingerprint


@dataclass(frozen=True)
class Erasure:
    placed: Placed
    selection: Selection
    end: End
    amount: str
    total: int  # of which the selection is a share

    def __str__(self) -> str:
        ranking = self.placed.ranking
        side = f"{self.end} " if self.end in ("top", "bottom") else ""
        return ranking.name if self.end == "none" else f"{ranking.name}, {side}{len(self.selection)} {ranking.unit}"

    @property
    def translations_file(self) -> str:
        """Within the output folder."""
        erased = "" if self.end == "none" else f".{self.end}-{len(self.selection)}"
        return f"translations/{self.placed.ranking.name}{erased}.txt"

    @property
    def by_site(self) -> dict[str, list[int]]:
        if self.end == "none":
            return {}
        if self.placed.ranking.sites:
            return self.selection.by_site("")
        return {site: list(self.selection) for site in self.placed.sites}

    @cached_property
    def key(self) -> str:
        """Equal for erasures of the same thing, whatever their rankings are called."""
        ranking = self.placed.ranking
        erased = sorted((site, sorted(items)) for site, items in self.by_site.items())
        directions = b"" if ranking.directions is None else ranking.directions.tobytes()
        return fingerprint([f"{ranking.unit} {erased}".encode(), directions])


def plan_erasures(rankings: Sequence[Placed], sites: Mapping[str, Site], settings: SweepSettings) -> list[Erasure]:
    """The untouched model, and each ranking from both ends."""
    first = rankings[0].sites[0]
    everything = _in_order("untouched", "none", np.arange(sites[first].width))
    erasures = [Erasure(Placed(everything, (first,)), everything.top(0), "none", "0", len(everything))]
    for placed in rankings:
        ranking = placed.ranking
        total = placed.total(sites)
        # Projecting onto all the directions already discards what PCA dropped, so 0 is a point of its own.
        for amount in dict.fromkeys(settings.amounts if ranking.directions is None else ["0", *settings.amounts]):
            count = placed.count(amount, sites)
            erasures.append(Erasure(placed, ranking.top(count), "top", amount, total))
            erasures.append(Erasure(placed, ranking.bottom(count), "bottom", amount, total))
    return erasures


def plan_baselines(rankings: Sequence[Placed], sites: Mapping[str, Site], settings: SweepSettings) -> list[Erasure]:
    """Random orders of what each ranking was chosen from. SVCCA's directions also get their principal components.

    At each amount, a baseline loses as many as the ranking does.
    """
    pools: dict[str, list[Placed]] = {}
    for placed in rankings:
        pools.setdefault(placed.pool, []).append(placed)
    erasures = []
    earlier = Counter[bool]()  # pools of directions, and of the rest
    for pool in pools.values():
        placed = pool[0]
        of_directions = placed.ranking.directions is not None
        earlier[of_directions] += 1
        suffix = str(earlier[of_directions]) if earlier[of_directions] > 1 else ""
        baselines = (
            _other_directions(pool, settings, suffix) if of_directions else _shuffles(placed, sites, settings, suffix)
        )
        for ranking in baselines:
            beside = replace(placed, ranking=ranking)
            end: End = "pca" if ranking.method == "pca" else "random"
            for amount in settings.amounts:
                erasures.append(
                    Erasure(beside, ranking.top(placed.count(amount, sites)), end, amount, placed.total(sites))
                )
    return erasures


def principal_directions(whitening: np.ndarray) -> np.ndarray:
    """Neurons × directions, by falling variance on the very states that `whitening` was fitted on.

    SVCCA's directions W have unit variance and no correlation there. So a unit vector Wa / |Wa| has the variance
    |a|² / |Wa|², and the principal components are W's left singular vectors, the smallest singular value first.
    """
    components = np.linalg.svd(whitening, full_matrices=False)[0][:, ::-1]
    signs = np.sign(components[np.abs(components).argmax(axis=0), range(components.shape[1])])
    return (components * signs).round(8)  # so that every process has the same bits


def _other_directions(pool: Sequence[Placed], settings: SweepSettings, suffix: str) -> Iterator[Ranking]:
    by_method = {placed.ranking.method: np.asarray(placed.ranking.directions) for placed in reversed(pool)}
    width = len(next(iter(by_method.values())))
    for draw in range(1, settings.random_rankings + 1):
        basis, _ = np.linalg.qr(np.random.default_rng([settings.seed, draw, 2]).normal(size=(width, width)))
        yield _of_directions(f"random-directions{suffix}-{draw}", "random", basis)
    if "svcca" in by_method and "pca" not in by_method:
        yield _of_directions(f"pca{suffix}", "pca", principal_directions(by_method["svcca"]))


def _shuffles(placed: Placed, sites: Mapping[str, Site], settings: SweepSettings, suffix: str) -> Iterator[Ranking]:
    sizes = placed.sizes(sites)
    items = np.concatenate([np.arange(size) for size in sizes.values()])
    names = np.repeat(list(sizes), list(sizes.values()))
    for draw in range(1, settings.random_rankings + 1):
        # The third number keeps these apart from the random ranking that `rank` makes with the same seed.
        order = np.random.default_rng([settings.seed, draw, 1]).permutation(len(items))
        ranking = _in_order(f"random{suffix}-{draw}", "random", items[order])
        yield replace(
            ranking, heads=placed.ranking.heads, sites=names[order].tolist() if placed.ranking.sites else None
        )


def _in_order(name: str, method: str, neurons: np.ndarray) -> Ranking:
    return Ranking(name=name, method=method, neurons=neurons, scores=np.zeros(len(neurons)))


def _of_directions(name: str, method: str, directions: np.ndarray) -> Ranking:
    return Ranking(name=name, method=method, directions=directions, scores=np.zeros(directions.shape[1]))
