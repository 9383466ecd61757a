"""From a planned erasure to the edits that carry it out."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons.activations.moments import RunningMoments
from fairseq_neurons.activations.word_states import StateReader
from fairseq_neurons.erasure.plan import Erasure
from fairseq_neurons.interventions.edits import Erase
from fairseq_neurons.interventions.intervention import intervene
from fairseq_neurons.model.architectures import Site, has_decoder_start
from fairseq_neurons.model.running.encoder_cache import encoding_once
from fairseq_neurons.scoring.examiner import Examiner


class SweepEdits:
    """`sites` are all those that the sweep erases at. One that has no mean is set to zero."""

    def __init__(
        self,
        model: GeneratorHubInterface,
        sites: Mapping[str, Site],
        means: Mapping[str, np.ndarray],
        *,
        decoder_start: bool,
    ) -> None:
        self._model = model
        self._sites = sites
        self._means = means
        self._starts = {name: decoder_start and has_decoder_start(dict(sites), name) for name in sites}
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


def mean_states(examiner: Examiner, sites: Sequence[str]) -> dict[str, np.ndarray]:
    """Over the words of the source, or in the decoder of its translation."""
    reader = StateReader(examiner.model, sites)
    running = {name: RunningMoments(site.width) for name, site in reader.sites.items()}
    for batch in examiner.batches:
        targets = examiner.decoding.search(batch) if reader.needs_targets else ()
        for name, rows in reader.read(batch, examiner.decoding, targets).items():
            running[name].add(np.concatenate(rows))
    return {name: moments.result().mean for name, moments in running.items()}
