"""Feeding the model a sentence with its translation, to see how likely it finds each piece and where it looks."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import torch
from fairseq.hub_utils import GeneratorHubInterface
from torch import Tensor

from fairseq_neurons.model.inputs.batches import Batch, make_batches
from fairseq_neurons.model.running.decoding import Decoding, Followed, source_starts
from fairseq_neurons.relevance.pairs import Pair
from fairseq_neurons.runtime.errors import InputError

_MOST_ROWS = 32
_MOST_TOKENS = 2000
_MOST_LOGITS = 1 << 24


@dataclass(frozen=True, eq=False)
class Forced:
    """One pair. The vectors have a number for each piece of the translation, and a last one for its end."""

    pair: Pair
    source_start: int  # the position of the first piece in its row of the batch, after any padding and tags
    target_start: int
    log_probability: np.ndarray
    best: np.ndarray  # the log-probability of the token that the model liked best
    attention: np.ndarray | None  # target pieces × source pieces

    @property
    def word_attention(self) -> np.ndarray:
        """Target words × source words: averaged over a target word's pieces, and summed over a source word's."""
        source = self.pair.source.membership
        target = self.pair.target.membership
        if self.attention is None:
            return np.zeros((target.shape[1], source.shape[1]))
        return target.T @ self.attention @ source / target.sum(axis=0).clip(min=1)[:, None]

    @property
    def word_probability(self) -> np.ndarray:
        return np.exp(self.log_probability[:-1] @ self.pair.target.membership)


def rows_at_once(model: GeneratorHubInterface, pairs: Sequence[Pair]) -> int:
    """Few enough that long sentences or a large vocabulary do not fill the memory."""
    source = max(len(pair.source.pieces) for pair in pairs) + 2
    target = max(len(pair.target.pieces) for pair in pairs) + 2
    fitting = min(_MOST_TOKENS // max(source, target), _MOST_LOGITS // (target * len(model.tgt_dict)))
    return max(min(fitting, model.cfg.dataset.batch_size or _MOST_ROWS), 1)


def batched(model: GeneratorHubInterface, pairs: Sequence[Pair]) -> Iterator[tuple[Batch, list[Pair]]]:
    by_line = {pair.line: pair for pair in pairs}
    for batch in make_batches(model, [(pair.line, pair.source) for pair in pairs], rows_at_once(model, pairs)):
        yield batch, [by_line[line] for line in batch.lines]


def log_distributions(followed: Followed) -> Tensor:
    """Rows × steps × vocabulary, for the steps of `followed.tokens`."""
    scores = followed.output[0][:, followed.start - 1 :]
    return followed.member.get_normalized_probs((scores, None), log_probs=True)


@torch.no_grad()
def force(decoding: Decoding, batch: Batch, pairs: Sequence[Pair]) -> list[Forced]:
    followed, weights = _follow(decoding, batch, pairs)
    distributions = log_distributions(followed)
    chosen = distributions.gather(2, followed.tokens[..., None])[..., 0].cpu().double().numpy()
    best = distributions.amax(dim=2).cpu().double().numpy()
    found = []
    for row, (pair, start) in enumerate(zip(pairs, source_starts(followed.member, batch), strict=True)):
        pieces = len(pair.target.pieces)
        steps = slice(pieces + 1)
        if np.isnan(chosen[row, steps]).any():
            raise InputError(
                f"{pair.source.where}: the activations are not finite; check the checkpoint, or drop --fp16"
            )
        attention = None if weights is None else weights[row, :pieces, start : start + len(pair.source.pieces)]
        found.append(Forced(pair, start, followed.start, chosen[row, steps], best[row, steps], attention))
    return found


def _follow(decoding: Decoding, batch: Batch, pairs: Sequence[Pair]) -> tuple[Followed, np.ndarray | None]:
    """With the attention, rows × steps × source positions, if the model has any."""
    targets = [pair.target for pair in pairs]
    with suppress(InputError):  # any cause but a lack of attention comes up again below
        followed, _ = decoding.attended(batch, targets)
        assert followed.attention is not None
        return followed, followed.attention[:, followed.start - 1 :].cpu().double().numpy()
    return decoding.follow(batch, targets), None
