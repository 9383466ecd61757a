"""Attribution patching's second half: really patching the neurons with the best estimates, and ranking all."""

from dataclasses import replace
from typing import Any

import numpy as np

from fairseq_neurons.activations.ranking import Ranking
from fairseq_neurons.patching.effects import Effect, NeuronEffect
from fairseq_neurons.patching.results import ACROSS_SITES, ranking_name
from fairseq_neurons.patching.shares import shares
from fairseq_neurons.runtime.origin import Origin

_RANDOM_SETS = 5

NeuronSet = tuple[str, list[int]]  # a site, and neurons of it that are patched together


class NeuronCandidates:
    """By the estimates of some pairs. The neurons of all sites are numbered through, as *units*."""

    def __init__(self, estimates: dict[str, np.ndarray], ranking_site: str, count: int, seed: int) -> None:
        self._ranking_site = ranking_site
        self._count = count
        self._seed = seed
        self._estimates = np.concatenate(list(estimates.values()))
        self._site_of = np.repeat(list(estimates), list(map(len, estimates.values())))
        self._neuron_of = np.concatenate([np.arange(len(estimate)) for estimate in estimates.values()])
        self._of_all_sites = np.argsort(-self._estimates, kind="stable")
        self._of_one_site = self._of_all_sites[self._site_of[self._of_all_sites] == ranking_site]
        self._singles = np.union1d(self._of_all_sites[:count], self._of_one_site[:count])

    def sets(self, choosing: "NeuronCandidates") -> list[NeuronSet]:
        """What to patch: each candidate alone; the best neuron and the best set of `choosing`; and random sets."""
        if not self._count:
            return []
        singles = [self._alone(unit) for unit in (*self._singles, choosing._of_all_sites[0])]
        best = self._neuron_of[choosing._of_one_site[: self._count]]
        random = np.random.default_rng(self._seed)
        drawn = [random.choice(len(self._of_one_site), len(best), replace=False) for _ in range(_RANDOM_SETS)]
        return singles + [(self._ranking_site, neurons.tolist()) for neurons in (best, *drawn)]

    def confirmed(self, gains: np.ndarray, differences: np.ndarray, origin: Origin) -> dict[str, Any]:
        """The fields of a `Patching` that are about neurons. `gains` is pairs × `sets`."""
        fields: dict[str, Any] = {"neurons": []}
        scores = self._estimates.copy()
        if self._count:
            columns = np.column_stack([gains[:, :-_RANDOM_SETS], gains[:, -_RANDOM_SETS:].mean(axis=1)])
            *alone, best, together, random = shares(columns, differences, self._seed).values()
            scores[self._singles] = [share["effect"] for share in alone]
            neurons = map(self._neuron_effect, self._singles, alone)
            fields["neurons"] = sorted(neurons, key=lambda neuron: -neuron.effect)
            fields["best_neuron"] = Effect(site=ACROSS_SITES, **best)
            fields["together"] = Effect(site=self._ranking_site, **together)
            fields["random"] = Effect(site=self._ranking_site, **random)
        return fields | self._rankings(scores, origin)

    def _alone(self, unit: int) -> NeuronSet:
        return str(self._site_of[unit]), [int(self._neuron_of[unit])]

    def _neuron_effect(self, unit: int, share: dict[str, Any]) -> NeuronEffect:
        site = str(self._site_of[unit])
        return NeuronEffect(
            site=site, neuron=int(self._neuron_of[unit]), estimate=float(self._estimates[unit]), **share
        )

    def _rankings(self, scores: np.ndarray, origin: Origin) -> dict[str, Ranking]:
        """The confirmed neurons come first, by their real effects, and then the rest by their estimates."""

        def ranking(name: str, units: np.ndarray, *, across_sites: bool, **fields: Any) -> Ranking:
            best, rest = np.split(units, [self._count])
            units = np.concatenate([best[np.argsort(-scores[best], kind="stable")], rest])
            if across_sites:
                fields["sites"] = self._site_of[units].tolist()
            return Ranking(
                name=ranking_name(name),
                method="patching",
                neurons=self._neuron_of[units],
                scores=np.concatenate([scores[units[: len(best)]], self._estimates[rest]]),
                settings={"confirmed": len(best)},
                **fields,
            )

        site = self._ranking_site
        one_site = {"width": len(self._of_one_site), "origin": replace(origin, site=site)}
        return {
            "ranking": ranking(site, self._of_one_site, across_sites=False, **one_site),
            "ranking_across_sites": ranking(ACROSS_SITES, self._of_all_sites, across_sites=True, origin=origin),
        }
