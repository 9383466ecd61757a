"""Where a model looks while it follows a translation: head by head, and from target pieces to source pieces."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial

import numpy as np
import torch
from torch import Tensor

from fairseq_neurons.model.architectures import Site, architecture_of
from fairseq_neurons.model.architectures.decoders import returning_attention
from fairseq_neurons.model.identity import only_member
from fairseq_neurons.model.inputs.batches import Batch
from fairseq_neurons.model.running.decoding import Decoding, source_starts
from fairseq_neurons.model.running.forced_pass import Followed
from fairseq_neurons.model.state import state_of
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.text.words import Sentence

OWN = "decoder"  # stands for the one attention that a decoder returns, by which fairseq aligns words


@contextmanager
def head_weights(sites: Mapping[str, Site]) -> Iterator[dict[str, Tensor]]:
    """Run the model once inside this. By site, it then holds rows × heads × positions that look × those looked at."""
    shown: dict[str, Tensor] = {}
    with ExitStack() as taps:
        for name, site in sites.items():
            if site.attention is None:
                raise InputError(f"the site '{name}' does not show its attention weights: choose another")
            taps.enter_context(site.attention(partial(shown.__setitem__, name)))
        yield shown


@torch.no_grad()
def source_attention(
    decoding: Decoding, batch: Batch, targets: Sequence[Sentence], *, every_layer: bool = False
) -> tuple[Followed, dict[str, list[np.ndarray]]]:
    """`decoding.follow`, with a matrix for each row: steps × source pieces. A model without attention has none.

    Step i writes the target's piece i and has read the one before; the last step writes end-of-sentence. The matrices
    are under `OWN`: a Transformer's are its last layer's. With `every_layer` they are under the name of each site of
    cross-attention, if there are any. Heads are averaged.
    """
    member = only_member(decoding.model.models)
    known = architecture_of(member).sites() if every_layer else {}
    sites = {name: site for name, site in known.items() if name.endswith("cross_heads") and site.attention}
    with state_of(member).lock, returning_attention(member), head_weights(sites) as shown:
        followed = decoding.follow(batch, targets)
    averaged = {name: weights.mean(dim=1) for name, weights in shown.items()}
    if not averaged and followed.attention is not None:
        averaged[OWN] = followed.attention
    starts = source_starts(member, batch)

    def by_row(weights: Tensor) -> list[np.ndarray]:
        steps = weights[:, followed.start - 1 :].cpu().double().numpy()
        rows = zip(steps, batch.sentences, targets, starts, strict=True)
        return [row[: len(target.pieces) + 1, at : at + len(source.pieces)] for row, source, target, at in rows]

    return followed, {name: by_row(weights) for name, weights in averaged.items()}


def attention_by_word(weights: np.ndarray, source: Sentence, target: Sentence) -> np.ndarray:
    """From target pieces × source pieces to words: averaged over a target word's pieces, summed over a source's."""
    pieces_a_word = target.membership.sum(axis=0).clip(min=1)
    return target.membership.T @ weights @ source.membership / pieces_a_word[:, None]
