"""Word alignments read off a model's attention, in each of its layers and at either of two steps."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fairseq_neurons.linguistics.alignment import Links
from fairseq_neurons.model.inputs.batches import make_batches
from fairseq_neurons.model.running.attention import source_attention
from fairseq_neurons.model.running.decoding import Decoding
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.text.words import Sentence


class AttentionReading(NamedTuple):
    """Where and when attention is read."""

    site: str  # a Transformer layer's cross_heads; or "decoder", for the one attention that other models show
    after: bool  # at the step that reads the target word (Chen et al. 2020), and not the one that writes it

    def __str__(self) -> str:
        return f"attention of {self.site}, {'after' if self.after else 'before'} each word"


def attention_links(
    decoding: Decoding, sources: Sequence[Sentence], targets: Sequence[Sentence]
) -> dict[AttentionReading, list[Links]]:
    """Each target word is linked to the source word that gets most weight. One pass gives every reading, if any."""
    found: dict[AttentionReading, dict[int, Links]] = defaultdict(dict)
    for batch in make_batches(decoding.model, enumerate(sources)):
        own_targets = [targets[line] for line in batch.lines]
        _, by_site = source_attention(decoding, batch, own_targets, every_layer=True)
        for row, (line, source, target) in enumerate(zip(batch.lines, batch.sentences, own_targets, strict=True)):
            of_source = source.membership * _spelled(source)[:, None]
            of_target = target.membership * _spelled(target)[:, None]
            for site, weights in by_site.items():
                for after, steps in ((False, weights[row][:-1]), (True, weights[row][1:])):
                    heaviest = (of_target.T @ steps @ of_source).argmax(axis=1)
                    found[AttentionReading(site, after)][line] = [[word] for word in heaviest.tolist()]
    return {reading: [links[line] for line in range(len(sources))] for reading, links in found.items()}


def usual_links(decoding: Decoding, sources: Sequence[Sentence], targets: Sequence[Sentence]) -> list[Links]:
    """For text that may be too short to choose a reading by: the last layer, as each word is written."""
    readings = attention_links(decoding, sources, targets)
    if not readings:
        raise InputError("this model has no attention by which to follow the named words: let the controller pick them")
    return [links for reading, links in readings.items() if not reading.after][-1]


def _spelled(sentence: Sentence) -> np.ndarray:
    """Punctuation draws much attention, and is no part of the word that it is written with."""
    return np.array([1 if any(map(str.isalnum, piece)) else 1e-3 for piece in sentence.surfaces])
