"""The units that are a condition's own: by how often they fire (Tan et al. 2024), and by LAPE (Tang et al. 2024)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import entr

from fairseq_neurons.activations.ranking import Ranking
from fairseq_neurons.activations.specificity import Specificity
from fairseq_neurons.activations.store import Store
from fairseq_neurons.ranking.conditions import Condition
from fairseq_neurons.ranking.settings import RankSettings
from fairseq_neurons.runtime.jobs import Parts
from fairseq_neurons.runtime.origin import Origin
from fairseq_neurons.runtime.progress import progress_bar

_TIMES_AS_OFTEN = 2


@dataclass(frozen=True, eq=False)
class Firing:
    """The share of the words on which each unit is above 0. Both are conditions × units."""

    rates: np.ndarray
    by_chance: np.ndarray  # with all the sentences dealt out at random, to conditions of about the same sizes

    @classmethod
    def over(cls, conditions: Sequence[Condition], seed: int, parts: Parts, progress: bool = False) -> "Firing":
        """In one pass over each store."""
        by_site = list(zip(*(condition.stores for condition in conditions), strict=True))
        places = [(site, number) for site in range(len(by_site)) for number in range(len(conditions))]

        def count(place: tuple[int, int]) -> list[np.ndarray]:
            site, number = place
            sizes = [store.words for store in by_site[site]]
            return _counts(by_site[site][number], sizes, np.random.default_rng([seed, number]))

        with progress_bar("counting", len(places), "stores", wanted=progress) as bar:
            counted = dict(zip(places, parts.map(count, places, lambda place: [seed, place], bar.update), strict=True))
        rates = []
        by_chance = []
        for site in range(len(by_site)):
            fired, words = map(np.array, zip(*(counted[site, each] for each in range(len(conditions))), strict=True))
            rates.append(fired.sum(axis=1) / words.sum(axis=1)[:, None])
            by_chance.append(fired.sum(axis=0) / words.sum(axis=0).clip(min=1)[:, None])
        return cls(np.hstack(rates), np.hstack(by_chance))


def _counts(store: Store, sizes: list[int], random: np.random.Generator) -> list[np.ndarray]:
    """The sentences are dealt into a heap for each of `sizes`. By heap: how often each unit fires, and the words."""
    lengths = [len(line.split()) for line in store.lines()] if store.has_text else np.ones(store.words, int)
    heaps = np.repeat(random.choice(len(sizes), len(lengths), p=np.divide(sizes, sum(sizes))), lengths)
    fired = np.zeros((len(sizes), store.width), np.int64)
    for rows, own in store.coded_blocks(heaps):
        store.check_finite(rows)
        firing = rows > 0
        for heap in np.unique(own):
            fired[heap] += firing[own == heap].sum(axis=0)
    return [fired, np.bincount(heaps, minlength=len(sizes))]


def entropy(rates: np.ndarray) -> np.ndarray:
    """LAPE, of conditions × units. A unit that never fires has the highest."""
    totals = rates.sum(axis=0)
    shares = np.divide(rates, totals, out=np.full(rates.shape, 1 / len(rates)), where=totals > 0)
    return entr(shares).sum(axis=0)


def are_own(rates: np.ndarray, condition: int, min_firing: float) -> np.ndarray:
    """A unit that fires on a handful of words has an entropy of 0 by luck, so it must fire often too."""
    here = rates[condition]
    return (here > 0) & (here >= min_firing) & (here >= _TIMES_AS_OFTEN * _elsewhere(rates, condition))


def _elsewhere(rates: np.ndarray, condition: int) -> np.ndarray:
    return np.delete(rates, condition, axis=0).mean(axis=0)


def rank_specific(
    conditions: Sequence[Condition], firing: Firing, settings: RankSettings, run: str
) -> Iterator[Ranking]:
    """Own units come first. The others score 0, and follow by how much more often they fire here than elsewhere."""
    rates = firing.rates
    lape = entropy(rates)
    assert settings.min_firing is not None
    stores = conditions[0].stores
    neurons = np.concatenate([np.arange(store.width) for store in stores])
    sites = np.repeat([str(store.origin.site) for store in stores], [store.width for store in stores])
    for number, condition in enumerate(conditions):
        own = are_own(rates, number, settings.min_firing)
        merit = 1 - lape / np.log(len(conditions)) if settings.specific_by == "lape" else rates[number]
        scores = np.where(own, merit, 0)
        order = np.lexsort((_elsewhere(rates, number) - rates[number], -scores))
        yield Ranking(
            name=f"{condition.stem}.specific",
            method="specific",
            width=stores[0].width if len(stores) == 1 else None,
            words=condition.stores[0].words,
            settings=settings.deciding("specific"),
            origin=_origin(condition),
            against={other.stem: _origin(other) for other in conditions if other is not condition},
            run=run,
            sites=None if len(stores) == 1 else sites[order].tolist(),
            neurons=neurons[order],
            scores=scores[order],
            specific=Specificity(
                condition=condition.name,
                own=int(own.sum()),
                own_by_chance=int(are_own(firing.by_chance, number, settings.min_firing).sum()),
                firing={each.name: shares[order] for each, shares in zip(conditions, rates, strict=True)},
                entropy=lape[order],
            ),
        )


def _origin(condition: Condition) -> Origin:
    first, *more = condition.stores
    return replace(first.origin, site=None) if more else first.origin
