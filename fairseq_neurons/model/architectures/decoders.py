"""What running a decoder takes, for any of fairseq's: also for a model whose sites we do not know."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from fairseq.models import BaseFairseqModel, FairseqDecoder
from fairseq.models.fconv import FConvDecoder
from fairseq.models.lstm import LSTMDecoder
from fairseq.models.nat import FairseqNATModel
from fairseq.models.transformer import TransformerDecoderBase
from torch import Tensor, nn


def can_follow(model: BaseFairseqModel) -> bool:
    """Whether its decoder can be fed a given translation."""
    return not isinstance(model, FairseqNATModel)


def last_step(decoder: Any) -> tuple[object, str] | None:
    """The method that makes the logits, as its owner and name, where the decoder does nothing more with them."""
    forward = type(decoder).forward
    if forward in (TransformerDecoderBase.forward, LSTMDecoder.forward):
        return decoder, "output_layer"
    if forward is FConvDecoder.forward and decoder.fc3 is not None:
        return decoder.fc3, "forward"
    return None


def vocabulary_layer(decoder: Any) -> nn.Linear | None:
    """The module of `last_step` that has a row for each token, where a plain softmax follows it."""
    if last_step(decoder) is None or decoder.adaptive_softmax is not None:
        return None
    if type(decoder).get_normalized_probs is not FairseqDecoder.get_normalized_probs:
        return None
    stock_output = type(decoder).output_layer is TransformerDecoderBase.output_layer
    layer = decoder.output_projection if stock_output or getattr(decoder, "runs_as_stock", False) else None
    return layer if type(layer) is nn.Linear else None


def returned_attention(extras: tuple[Any, ...]) -> Tensor | None:
    """Rows × positions × source positions, from what a decoder returns after its logits."""
    weights = extras[0]
    if isinstance(weights, dict):
        weights = weights["attn"]
    return weights[0] if isinstance(weights, list) else weights


def returning_attention(model: nn.Module) -> AbstractContextManager[None]:
    """A model that was prepared for generation has been told to drop its attention weights."""
    return _setting(model, "need_attn", lambda _: True)


def at_beam(model: nn.Module, beam: int) -> AbstractContextManager[None]:
    """fconv and BART take shortcuts for the beam size that they were last prepared for, and err at any other."""
    return _setting(model, "beam_size", lambda own: beam if (own or 1) > 1 else own)


@contextmanager
def _setting(model: nn.Module, name: str, changed: Callable[[Any], Any]) -> Iterator[None]:
    """Of every module that has it. Other threads see this too, so the caller holds the model's lock."""
    before = {module: vars(module)[name] for module in model.modules() if name in vars(module)}
    try:
        for module, own in before.items():
            setattr(module, name, changed(own))
        yield
    finally:
        for module, own in before.items():
            setattr(module, name, own)
