"""The list of erasures that make up a sweep."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Literal

import numpy as np

from fairseq_neurons.activations.ranking import Ranking, Selection
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import fingerprint

if TYPE_CHECKING:  # --help reads this module, and does without torch
    from fairseq_neurons.model.architectures import Site

DEFAULT_AMOUNTS = ("1%", "5%", "10%", "20%", "40%")
MAX_RANDOM_RANKINGS = 1000
End = Literal["top", "bottom", "random", "pca", "none"]


@dataclass(frozen=True)
class Plan:
    amounts: Sequence[str]
    replacement: str
    decoder_start: bool
    random_rankings: int
    seed: int

    def __post_init__(self) -> None:
        if self.replacement not in ("zero", "mean"):
            raise InputError(f"there is no replacement '{self.replacement}': use zero or mean")
        if not 0 <= self.random_rankings <= MAX_RANDOM_RANKINGS:
            raise InputError(f"{self.random_rankings} random rankings: give a number from 0 to {MAX_RANDOM_RANKINGS:,}")
        if not self.amounts:
            raise InputError("there is no amount to erase: give some, such as 5%,10%,20%")
        if self.seed < 0:
            raise InputError(f"--seed {self.seed}: give a whole number from 0")


@dataclass(frozen=True)
class Placed:
    """A ranking, and the sites at which it is erased. One that spans sites has those of its own."""

    ranking: Ranking
    sites: tuple[str, ...]

    @property
    def pool(self) -> str:
        """What its random baseline is drawn from."""
        return f"{self.ranking.unit} at {','.join(self.sites)}"


@dataclass(frozen=True)
class Erasure:
    placed: Placed
    selection: Selection
    end: End
    amount: str

    def __str__(self) -> str:
        ranking = self.placed.ranking
        side = f"{self.end} " if self.end in ("top", "bottom") else ""
        return ranking.name if self.end == "none" else f"{ranking.name}, {side}{len(self.selection)} {ranking.unit}"

    @property
    def file_name(self) -> str:
        name = self.placed.ranking.name
        return f"{name}.txt" if self.end == "none" else f"{name}.{self.end}-{len(self.selection)}.txt"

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


def place(rankings: Sequence[Ranking], asked: str | Sequence[str] | None) -> list[Placed]:
    """Sites with commas between them are erased together. Those of a list are compared."""
    groups = [asked] if isinstance(asked, str) else list(asked or ())
    wanted = [tuple(dict.fromkeys(site.strip() for site in group.split(","))) for group in groups]
    named = [ranking.origin.site for ranking in rankings if ranking.origin.site and not ranking.sites]
    placed = []
    for ranking in rankings:
        own = ranking.origin.site
        if ranking.sites:
            placed.append(Placed(ranking, tuple(sorted(set(ranking.sites)))))
        elif not wanted:
            placed.append(Placed(ranking, (own or next(iter(named), "encoder"),)))
        else:
            fitting = [sites for sites in wanted if own in (None, *sites)] or wanted[:1]  # which is then refused
            placed += [_at(ranking, sites, renamed=len(fitting) > 1) for sites in fitting]
    for sites in wanted:
        if not any(each.sites == sites and not each.ranking.sites for each in placed):
            raise InputError(f"no ranking is for the site {','.join(sites)}: give one, or leave that site out")
    return placed


def _at(ranking: Ranking, sites: tuple[str, ...], *, renamed: bool) -> Placed:
    if ranking.origin.site in sites:
        ranking = replace(ranking, origin=replace(ranking.origin, site=None)) if len(sites) > 1 else ranking
    return Placed(replace(ranking, name=f"{ranking.name}@{','.join(sites)}") if renamed else ranking, sites)


def plan_erasures(rankings: Sequence[Placed], sites: Mapping[str, "Site"], plan: Plan) -> list[Erasure]:
    """The untouched model, and each ranking from both ends."""
    first = rankings[0].sites[0]
    everything = Placed(_in_order("untouched", "none", np.arange(sites[first].width)), (first,))
    erasures = [Erasure(everything, everything.ranking.top(0), "none", "0")]
    for placed in rankings:
        ranking = placed.ranking
        # Projecting onto all the directions already discards what PCA dropped, so 0 is a point of its own.
        for amount in dict.fromkeys(plan.amounts if ranking.directions is None else ["0", *plan.amounts]):
            erasures.append(Erasure(placed, ranking.top(amount), "top", amount))
            erasures.append(Erasure(placed, ranking.bottom(amount), "bottom", amount))
    return erasures


def plan_baselines(
    rankings: Sequence[Placed], sites: Mapping[str, "Site"], plan: Plan, principal: Callable[[str], np.ndarray]
) -> list[Erasure]:
    """Random orders of what each ranking was chosen from. Directions also get the site's principal components."""
    pools: dict[str, Placed] = {}
    for placed in rankings:
        pools.setdefault(placed.pool, placed)
    erasures = []
    earlier = Counter[bool]()  # pools of directions, and of the rest
    for placed in pools.values():
        of_directions = placed.ranking.directions is not None
        earlier[of_directions] += 1
        suffix = str(earlier[of_directions]) if earlier[of_directions] > 1 else ""
        if placed.ranking.directions is None:
            for shuffled in _shuffles(placed, sites, plan, f"random{suffix}"):
                erasures += [Erasure(shuffled, shuffled.ranking.top(each), "random", each) for each in plan.amounts]
            continue
        width = len(placed.ranking.directions)
        for draw in range(1, plan.random_rankings + 1):
            basis, _ = np.linalg.qr(np.random.default_rng([plan.seed, draw, 2]).normal(size=(width, width)))
            erasures += _as_many_as(placed, f"random-directions{suffix}-{draw}", basis, "random", plan)
        if not any(other.ranking.method == "pca" and other.pool == placed.pool for other in rankings):
            erasures += _as_many_as(placed, f"pca{suffix}", principal(placed.sites[0]), "pca", plan)
    return erasures


def _as_many_as(placed: Placed, name: str, basis: np.ndarray, end: End, plan: Plan) -> list[Erasure]:
    """Erasures of the first directions of `basis`: at each amount, as many as `placed` loses."""
    ranking = Ranking(name=name, method=end, directions=basis, scores=np.zeros(len(basis)))
    counts = {amount: len(placed.ranking.top(amount)) for amount in plan.amounts}
    return [Erasure(Placed(ranking, placed.sites), ranking.top(count), end, amount) for amount, count in counts.items()]


def _shuffles(placed: Placed, sites: Mapping[str, "Site"], plan: Plan, prefix: str) -> Iterator[Placed]:
    heads = placed.ranking.heads
    spanned = placed.sites if placed.ranking.sites else placed.sites[:1]
    counts = [(sites[name].heads or 0) if heads else sites[name].width for name in spanned]
    items = np.concatenate([np.arange(count) for count in counts])
    names = np.repeat(spanned, counts)
    for draw in range(1, plan.random_rankings + 1):
        # The third number keeps these apart from the random ranking that `rank` makes with the same seed.
        order = np.random.default_rng([plan.seed, draw, 1]).permutation(len(items))
        ranking = _in_order(f"{prefix}-{draw}", "random", items[order])
        own_sites = names[order].tolist() if placed.ranking.sites else None
        yield Placed(replace(ranking, heads=heads, sites=own_sites), placed.sites)


def _in_order(name: str, method: str, neurons: np.ndarray) -> Ranking:
    return Ranking(name=name, method=method, neurons=neurons, scores=np.zeros(len(neurons)))
