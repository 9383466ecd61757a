"""Sparing fairseq's beam search its passes over the whole vocabulary, without changing what it finds.

A step keeps the best 2 × beam continuations of a sentence, which are among the best 2 × beam of each hypothesis. So
the generator is shown only those words, after the special symbols, whose scores it adjusts by their numbers.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from fairseq.search import BeamSearch
from fairseq.sequence_generator import SequenceGenerator
from torch import Tensor

from fairseq_neurons.model.wrapping import around

_BLOCK = 64


def shortlisting(generator: Any) -> AbstractContextManager[None]:
    """It does nothing for a small vocabulary, or where a setting looks at any other word's score."""
    if type(generator) is not SequenceGenerator or type(generator.search) is not BeamSearch:
        return nullcontext()
    special = generator.tgt_dict.nspecial
    count = 2 * generator.beam_size
    size = generator.vocab_size
    others = generator.repeat_ngram_blocker, generator.lm_model, getattr(generator, "token_indices_to_suppress", None)
    if any(each is not None for each in others) or generator.eos >= special or size < 4 * count * _BLOCK:
        return nullcontext()
    listed = torch.empty(0)  # rows × the token of each column

    def decode(stock: Callable[..., Any], *args: Any, **kwargs: Any) -> tuple[Tensor, Any]:
        nonlocal listed
        scores, attention = stock(*args, **kwargs)
        first = torch.arange(special, device=scores.device).expand(len(scores), -1)
        listed = torch.cat([first, special + best_columns(scores[:, special:], count)], dim=1)
        return scores.gather(1, listed), attention

    def step(stock: Callable[..., Any], *args: Any, **kwargs: Any) -> tuple[Tensor, Tensor, Tensor]:
        scores, columns, beams = stock(*args, **kwargs)
        return scores, listed.view(len(scores), -1).gather(1, beams * (special + count) + columns), beams

    def generate(stock: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        if kwargs.get("prefix_tokens") is not None:
            return stock(*args, **kwargs)
        with around(generator.model, "forward_decoder", decode), around(generator.search, "step", step):
            generator.vocab_size = special + count
            try:
                return stock(*args, **kwargs)
            finally:
                generator.vocab_size = size

    return around(generator, "generate", generate)


def best_columns(scores: Tensor, count: int) -> Tensor:
    """As `topk`, which is slow on long rows: it only looks at the blocks with the highest maxima, and the remainder."""
    rows, width = scores.shape
    blocks = scores.unfold(1, _BLOCK, _BLOCK).amax(dim=2).topk(count).indices
    columns = torch.arange(width, device=scores.device)
    within = (blocks[..., None] * _BLOCK + columns[:_BLOCK]).flatten(1)
    candidates = torch.cat([within, columns[width - width % _BLOCK :].expand(rows, -1)], dim=1)
    return candidates.gather(1, scores.gather(1, candidates).topk(count).indices)
