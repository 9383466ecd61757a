"""From a planned erasure to the edits that carry it out."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from fairseq_neurons.activations.word_states import StateReader
from fairseq_neurons.erasure.plan import Erasure, Plan
from fairseq_neurons.interventions.edits import Erase
from fairseq_neurons.interventions.intervention import intervene
from fairseq_neurons.model.architectures import Site, has_decoder_start
from fairseq_neurons.model.running.encoder_cache import encoding_once
from fairseq_neurons.model.running.translation import Translator
from fairseq_neurons.runtime.jobs import Parts
from fairseq_neurons.runtime.team import team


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


def principal_directions(translator: Translator, parts: Parts, site: str) -> np.ndarray:
    """Neurons × directions, by falling variance. They are kept, so that every run and process has the same bits."""
    key = ["principal directions", site]

    def compute() -> None:
        if parts.find(key) is None:
            parts.save(key, {"directions": np.linalg.eigh(_covariance(translator, site))[1][:, ::-1]})

    team().once(compute)
    return (parts.load(key) or {})["directions"]


def _covariance(translator: Translator, site: str) -> np.ndarray:
    total = products = np.zeros(1)
    words = 0
    for by_site in _word_states(translator, [site]):
        total = total + by_site[site].sum(axis=0)
        products = products + by_site[site].T @ by_site[site]
        words += len(by_site[site])
    mean = total / max(words, 1)
    return products / max(words, 1) - np.outer(mean, mean)


def _mean_states(translator: Translator, sites: list[str]) -> dict[str, np.ndarray]:
    totals = dict.fromkeys(sites, np.zeros(1))
    words = dict.fromkeys(sites, 0)
    for by_site in _word_states(translator, sites):
        for site, states in by_site.items():
            totals[site] = totals[site] + states.sum(axis=0)
            words[site] += len(states)
    return {site: totals[site] / words[site] for site in sites}


def _word_states(translator: Translator, sites: list[str]) -> Iterator[dict[str, np.ndarray]]:
    """Batch by batch: of the words of the source, or in the decoder of its translation."""
    reader = StateReader(translator.model, sites)
    for batch in translator.batches:
        targets = translator.decoding.search(batch) if reader.needs_targets else ()
        read = reader.read(batch, translator.decoding, targets)
        yield {site: np.concatenate(rows).astype(float) for site, rows in read.items()}
