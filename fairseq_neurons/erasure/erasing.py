"""From a planned erasure to the edits that carry it out."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from fairseq_neurons.activations.states import StateReader
from fairseq_neurons.erasure.plan import Erasure, Plan
from fairseq_neurons.interventions.edits import Erase
from fairseq_neurons.interventions.hook import intervene
from fairseq_neurons.model.architectures import Site, has_decoder_start
from fairseq_neurons.model.encoder_cache import encoding_once
from fairseq_neurons.model.translation import Translator


class Eraser:
    """`sites` are all those that the sweep erases at."""

    def __init__(self, translator: Translator, sites: Mapping[str, Site], plan: Plan) -> None:
        self._model = translator.model
        self._sites = sites
        self._means = _mean_states(translator, list(sites)) if plan.replacement == "mean" else {}
        self._starts = {name: plan.decoder_start and has_decoder_start(dict(sites), name) for name in sites}
        self._encoded: dict[Any, Any] = {}

    @contextmanager
    def erasing(self, erasure: Erasure) -> Iterator[None]:
        edits = [self._edit(erasure, site, items) for site, items in erasure.by_site.items()]
        with encoding_once(self._model, self._encoded, edited=erasure.by_site), intervene(self._model, edits):
            yield

    def _edit(self, erasure: Erasure, site: str, items: list[int]) -> Erase:
        ranking = erasure.placed.ranking
        chosen: Any = items
        if ranking.directions is not None:
            chosen = erasure.selection
        elif ranking.heads:
            chosen = [neuron for head in items for neuron in self._sites[site].neurons_of_head(head)]
        return Erase(chosen, site=site, mean=self._means.get(site), decoder_start=self._starts[site])


def _mean_states(translator: Translator, sites: list[str]) -> dict[str, np.ndarray]:
    """Over the words of the source, or in the decoder of its translation."""
    reader = StateReader(translator.model, sites)
    totals = {site: np.zeros(reader.sites[site].width) for site in sites}
    words = dict.fromkeys(sites, 0)
    for batch in translator.batches:
        targets = translator.decoding.search(batch) if reader.needs_targets else ()
        for site, rows in reader.read(batch, translator.decoding, targets).items():
            states = np.concatenate(rows)
            totals[site] += states.sum(axis=0, dtype=float)
            words[site] += len(states)
    return {site: totals[site] / words[site] for site in sites}
