"""Word alignments read off a model's attention, in each of its layers and at either of two steps."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from fairseq_neurons.linguistics.alignment import Links
from fairseq_neurons.model.architectures import architecture_of
from fairseq_neurons.model.identity import only_member
from fairseq_neurons.model.inputs.batches import Batch, make_batches
from fairseq_neurons.model.running.decoding import Decoding, source_starts
from fairseq_neurons.text.words import Sentence


class Reading(NamedTuple):
    """Where and when attention is read."""

    site: str  # a Transformer layer's cross_heads; or "decoder", for the one attention that other models show
    after: bool  # at the step that reads the target word (Chen et al. 2020), and not the one that writes it

    def __str__(self) -> str:
        return f"attention of {self.site}, {'after' if self.after else 'before'} each word"


def attention_links(
    decoding: Decoding, sources: Sequence[Sentence], targets: Sequence[Sentence]
) -> dict[Reading, list[Links]]:
    """Each target word is linked to the source word that gets most weight. One pass gives every reading."""
    found: dict[Reading, dict[int, Links]] = defaultdict(dict)
    for batch in make_batches(decoding.model, enumerate(sources)):
        own_targets = [targets[line] for line in batch.lines]
        firsts = source_starts(only_member(decoding.model.models), batch)
        start, by_site = _weights(decoding, batch, own_targets)
        for row, (line, source, target) in enumerate(zip(batch.lines, batch.sentences, own_targets, strict=True)):
            columns = slice(firsts[row], firsts[row] + len(source.pieces))
            of_source = source.membership * _spelled(source)[:, None]
            of_target = target.membership * _spelled(target)[:, None]
            for site, weights in by_site.items():
                for after in (False, True):
                    step = start - 1 + after
                    by_word = of_target.T @ weights[row, step : step + len(target.pieces), columns] @ of_source
                    found[Reading(site, after)][line] = [[word] for word in by_word.argmax(axis=1).tolist()]
    return {reading: [links[line] for line in range(len(sources))] for reading, links in found.items()}


def usual_links(decoding: Decoding, sources: Sequence[Sentence], targets: Sequence[Sentence]) -> list[Links]:
    """For text that may be too short to choose a reading by: the last layer, as each word is written."""
    readings = attention_links(decoding, sources, targets)
    return [links for reading, links in readings.items() if not reading.after][-1]


def _spelled(sentence: Sentence) -> np.ndarray:
    """Punctuation draws much attention, and is no part of the word that it is written with."""
    return np.array([1 if any(map(str.isalnum, piece)) else 1e-3 for piece in sentence.surfaces])


@torch.no_grad()
def _weights(decoding: Decoding, batch: Batch, targets: Sequence[Sentence]) -> tuple[int, dict[str, np.ndarray]]:
    """The position of the targets' first pieces; and by site, rows × target positions × source positions."""
    sites = architecture_of(only_member(decoding.model.models)).sites()
    shown: dict[str, Tensor] = {}
    with ExitStack() as taps:
        for name, site in sites.items():
            if name.endswith("cross_heads") and site.attention:
                taps.enter_context(site.attention(partial(shown.__setitem__, name)))
        followed = decoding.follow_attending(batch, targets)
    assert followed.attention is not None
    averaged = {name: weights.mean(dim=1) for name, weights in shown.items()} or {"decoder": followed.attention}
    return followed.start, {name: weights.float().cpu().numpy() for name, weights in averaged.items()}
