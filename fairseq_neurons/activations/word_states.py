"""One vector for each word of a batch, at several sites from one pass."""

import itertools
from collections.abc import Sequence

import numpy as np
import torch
from fairseq.hub_utils import GeneratorHubInterface
from torch import Tensor

from fairseq_neurons.model.architectures import architecture_of, in_decoder, site_named
from fairseq_neurons.model.identity import only_member
from fairseq_neurons.model.inputs.batches import Batch
from fairseq_neurons.model.running.decoding import Decoding, run_encoder, source_starts
from fairseq_neurons.model.running.recording import recorded
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.text.words import POOLS, Pool, Sentence


class StateReader:
    """At a decoder site, a token's state is the one in which the decoder has just read it."""

    def __init__(self, model: GeneratorHubInterface, sites: Sequence[str], pool: Pool = "last") -> None:
        if pool not in POOLS:
            raise InputError(f"there is no pooling '{pool}': choose from {', '.join(POOLS)}")
        self._model = model
        self._member = only_member(model.models)
        self._pool = pool
        known = architecture_of(self._member).sites()
        self.sites = {name: site_named(known, name) for name in sites}
        self.needs_targets = any(map(in_decoder, sites))

    @torch.no_grad()
    def read(
        self, batch: Batch, decoding: Decoding | None = None, targets: Sequence[Sentence] = ()
    ) -> dict[str, list[np.ndarray]]:
        """By site, then by row: words × neurons. Decoder sites need `decoding` and a target for each row."""
        poolings = {}
        with recorded(self.sites) as states:
            if self.needs_targets:
                assert decoding is not None
                start = decoding.follow(batch, targets).start
                poolings["decoder"] = _Pooling(targets, [start] * len(targets), self._pool)
            else:
                run_encoder(self._model, batch)
        if not all(map(in_decoder, self.sites)):
            poolings["encoder"] = _Pooling(batch.sentences, source_starts(self._member, batch), self._pool)
        return {name: poolings["decoder" if in_decoder(name) else "encoder"].apply(own) for name, own in states.items()}


class _Pooling:
    def __init__(self, sentences: Sequence[Sentence], starts: Sequence[int], pool: Pool) -> None:
        pooled = [sentence.pooled(pool) for sentence in sentences]
        words = list(itertools.chain.from_iterable(pooled))  # the positions of each word's pooled pieces
        words_by_row = list(map(len, pooled))
        self._pieces = np.array(list(map(len, words)), dtype=int)
        self._sentence_ends = np.cumsum(words_by_row)[:-1]
        self._rows = np.arange(len(pooled)).repeat(words_by_row).repeat(self._pieces)
        self._positions = np.fromiter(itertools.chain.from_iterable(words), int) + np.array(starts)[self._rows]

    def apply(self, states: Tensor) -> list[np.ndarray]:
        words = states.float().cpu().numpy()[self._rows, self._positions]
        if len(words) > len(self._pieces):
            words = np.add.reduceat(words, self._pieces.cumsum() - self._pieces)
            words /= self._pieces[:, None]
        return np.split(words, self._sentence_ends)
