"""What is measured on one checkpoint's store, beside the final model's store of the same site."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from fairseq_neurons.activations.moments import Moments
from fairseq_neurons.activations.ranking import count_of
from fairseq_neurons.activations.store import Store
from fairseq_neurons.development.results import Reading
from fairseq_neurons.development.settings import DevelopmentSettings
from fairseq_neurons.probing.labels.classes import Labels
from fairseq_neurons.probing.probes.layers import probe_layers
from fairseq_neurons.probing.probes.probe import probe
from fairseq_neurons.probing.probes.scores import METRIC_TITLES
from fairseq_neurons.ranking.rank import rank
from fairseq_neurons.ranking.settings import MEASURES
from fairseq_neurons.ranking.similarity import similarity
from fairseq_neurons.runtime.errors import InputError

_MAXCORR = "MaxCorr"
_STAND_IN = "MaxCorr, with it as the partner"


@dataclass(frozen=True, eq=False)
class SiteReader:
    final: Store
    properties: Sequence[Labels]
    against: Sequence[Store]  # other models, for MaxCorr
    settings: DevelopmentSettings

    def __post_init__(self) -> None:
        if not self._top:
            raise InputError(f"--top {self.settings.top} takes no neuron: give an amount such as 10%")

    def read(self, store: Store, updates: int) -> Iterator[Reading]:
        site = str(self.final.origin.site)
        if store.width != self.final.width:
            raise InputError(
                f"{store.origin.checkpoint} has {store.width} neurons at {site}, and {self.final.origin.checkpoint} "
                f"has {self.final.width}: name the checkpoints of one run"
            )
        reading = partial(Reading, updates, site)
        alike = similarity([store, self.final], methods=self.settings.methods)
        for method, scores in alike.scores.items():
            yield reading("similarity", MEASURES[method], float(scores[0, 1]), baseline=alike.chance.get(method))
        for labels in self.properties:
            curve = probe_layers([store], labels, split=self.settings.split, seed=self.settings.seed)
            score = curve.layers[0].score
            measure = f"{curve.labels} ({METRIC_TITLES[curve.metric]})"
            yield reading(
                "probe", measure, score.value, score.low, score.high, curve.baselines[curve.best_baseline].value
            )
        for measure, overlap in self._overlaps(store).items():
            yield reading("stability", measure, overlap, baseline=self._top / store.width)

    def _overlaps(self, store: Store) -> dict[str, float]:
        """The stand-in is the paper's question: can this checkpoint take the place of the other models?"""
        pairs = {name: (order, self._final_orders[name]) for name, order in self._orders(store).items()}
        if self.against and store.origin.model != self.final.origin.model:
            pairs[_STAND_IN] = _maxcorr(self.final, [store]), self._final_orders[_MAXCORR]
        top = self._top
        return {name: len(np.intersect1d(own[:top], final[:top])) / top for name, (own, final) in pairs.items()}

    def _orders(self, store: Store) -> dict[str, np.ndarray]:
        orders = {"variance": np.argsort(-Moments.over(store).variance, kind="stable")}
        for labels in self.properties:
            (ranking,) = probe(store, labels, split=self.settings.split, seed=self.settings.seed).values()
            orders[f"probe for {labels.title or labels.source}"] = np.asarray(ranking.neurons)
        if self.against:
            orders[_MAXCORR] = _maxcorr(store, self.against)
        return orders

    @cached_property
    def _final_orders(self) -> dict[str, np.ndarray]:
        return self._orders(self.final)

    @property
    def _top(self) -> int:
        return count_of(self.settings.top, self.final.width, f"neurons of {self.final.origin.site}")


def _maxcorr(store: Store, others: Sequence[Store]) -> np.ndarray:
    own, *_ = rank([store, *others], methods="maxcorr").values()
    return np.asarray(own.neurons)
