"""The vectors that a model's two halves start from, which is where attribution ends."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from fairseq.models import BaseFairseqModel
from fairseq.models.fconv import FConvEncoder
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


@contextmanager
def true_gradients(model: BaseFairseqModel) -> Iterator[None]:
    """To steady training, fconv divides the gradient into its encoder by twice its number of attention layers."""
    if not isinstance(model.encoder, FConvEncoder):
        yield
        return
    layers = model.encoder.num_attention_layers
    model.encoder.num_attention_layers = 0.5
    try:
        yield
    finally:
        model.encoder.num_attention_layers = layers
