"""Work that a Transformer can be spared without a change to what it computes. Only for speed."""

import copy
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from fairseq.models import BaseFairseqModel
from fairseq.models.transformer import TransformerDecoderBase, TransformerEncoderBase
from fairseq.modules import MultiheadAttention
from fairseq.modules.transformer_layer import TransformerDecoderLayerBase, TransformerEncoderLayerBase
from torch import nn

from fairseq_neurons.model.wrapping import around

_PASSES = ("forward", "forward_scriptable", "extract_features", "extract_features_scriptable")
_SITE = re.compile(r"(encoder|decoder)(?:\.(embeddings|\d+)(?:\.(heads|cross_heads|ffn))?)?")


def unaffected_by(model: BaseFairseqModel, site: str) -> list[nn.Module]:
    """The layers and projections whose outputs stay the same when nothing but `site` is changed."""
    known = _SITE.fullmatch(site)
    if known is None or not _runs_as_stock(model):
        return []
    side, place, part = known.groups()
    layers = list(getattr(model, side).layers)
    finished = {None: len(layers), "embeddings": 0}.get(place)
    if finished is None:
        finished = int(place) + (part is None)
    modules = layers[:finished]
    if part is not None:
        modules += _before(part, layers[finished])
    if side == "decoder":
        modules += model.encoder.layers
        for layer in layers[finished:]:
            modules += [layer.encoder_attn.k_proj, layer.encoder_attn.v_proj]
    return list(dict.fromkeys(modules))


def _before(part: str, layer: Any) -> list[nn.Module]:
    """The projections of a layer that run before it reaches its heads, cross_heads or ffn."""
    attentions = [layer.self_attn]
    if part != "heads" and hasattr(layer, "encoder_attn"):
        attentions.append(layer.encoder_attn)
    projections = [getattr(each, name) for each in attentions for name in ("q_proj", "k_proj", "v_proj", "out_proj")]
    return projections if part == "ffn" else projections[:-1]


@contextmanager
def sharing_the_source(model: BaseFairseqModel, beam: int) -> Iterator[None]:
    """For one search. A sentence's hypotheses share its keys and values, as fairseq lets those of BART do.

    The decoder reads the encoder's output at its first step only, so that is never copied or reordered either.
    """
    with ExitStack() as wrappers:
        if _runs_as_stock(model):
            wrappers.enter_context(around(model.encoder, "reorder_encoder_out", lambda _, encoded, order: encoded))
            for layer in model.decoder.layers:
                reorder = partial(_reorder_by_sentence, layer.encoder_attn, beam)
                wrappers.enter_context(around(layer.encoder_attn, "reorder_incremental_state", reorder))
        yield


def _reorder_by_sentence(attention: MultiheadAttention, beam: int, reorder: object, *args: Any) -> Any:
    told = copy.copy(attention)  # another thread may search at another beam
    told.set_beam_size(beam)
    return type(attention).reorder_incremental_state(told, *args)


def _runs_as_stock(model: BaseFairseqModel) -> bool:
    """A subclass with a pass of its own may hand earlier layers on as well, or read the source in another way."""
    encoder = getattr(model, "encoder", None)
    decoder: Any = getattr(model, "decoder", None)
    return (
        _keeps_passes_of(encoder, TransformerEncoderBase)
        and _keeps_passes_of(decoder, TransformerDecoderBase)
        and not decoder.cross_self_attention
        and all(_is_like(layer, TransformerEncoderLayerBase) for layer in model.encoder.layers)
        and all(_is_like(layer, TransformerDecoderLayerBase) for layer in decoder.layers)
        and all(_keeps_passes_of(layer.encoder_attn, MultiheadAttention) for layer in decoder.layers)
    )


def _is_like(layer: nn.Module, stock: type) -> bool:
    return _keeps_passes_of(layer, stock) or getattr(layer, "runs_as_stock", False)


def _keeps_passes_of(module: object, stock: type) -> bool:
    kind = type(module)
    return issubclass(kind, stock) and all(getattr(kind, name, None) is getattr(stock, name, None) for name in _PASSES)
