"""The vectors that a model's two halves start from, which is where attribution ends."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from fairseq.models import BaseFairseqModel
from torch import Tensor

from fairseq_neurons.model.wrapping import around

INPUT_SITES = ("encoder.embeddings", "decoder.embeddings")


def has_word_vectors(model: BaseFairseqModel) -> bool:
    return all(hasattr(half, "embed_tokens") for half in (model.encoder, model.decoder))


def has_attention(model: BaseFairseqModel) -> bool:
    """An LSTM can be built without it."""
    return getattr(model.decoder, "attention", True) is not None


@contextmanager
def without_words(model: BaseFairseqModel) -> Iterator[None]:
    """Every token's embedding is zero meanwhile, so the input vectors tell nothing but their positions."""

    def blank(forward: Callable[..., Tensor], *args: Any, **kwargs: Any) -> Tensor:
        return torch.zeros_like(forward(*args, **kwargs))

    with ExitStack() as wrappers:
        for embedding in {model.encoder.embed_tokens, model.decoder.embed_tokens}:
            wrappers.enter_context(around(embedding, "forward", blank))
        yield
