"""Reaching inside fairseq's multi-head attention.

Where it can, it hands its weights to torch's fused function, which calls none of its projections. Anything that taps
one of them therefore asks for fairseq's own path, and only for as long as the tap lasts.
"""

import copy
import weakref
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from fairseq.modules import MultiheadAttention
from torch import Tensor, nn

from fairseq_neurons.model.wrapping import inside

_WEIGHTS = "weights"
_ATTENTION_OF: "weakref.WeakKeyDictionary[nn.Module, weakref.ref[nn.Module]]" = weakref.WeakKeyDictionary()


def note_attentions(model: nn.Module) -> None:
    """Remember to which attention each projection belongs: a torch module does not know its parent."""
    for module in model.modules():
        if isinstance(module, MultiheadAttention) and module not in _ATTENTION_OF:
            for part in module.modules():
                _ATTENTION_OF[part] = weakref.ref(module)


def unfused(module: nn.Module) -> AbstractContextManager[None]:
    """If `module` is part of an attention, it is called for the length of the block."""
    reference = _ATTENTION_OF.get(module)
    attention = reference() if reference else None
    if attention is None:
        return nullcontext()
    return inside(attention, _plain_forward, None, lambda nothing: nothing)


def showing_weights(attention: nn.Module, keep: Callable[[Tensor], object]) -> AbstractContextManager[None]:
    """`keep` gets the weights of each call: sentences × heads × positions that look × positions looked at."""

    def show(weights: Tensor) -> Tensor:
        keep(weights.transpose(0, 1))
        return weights

    return inside(attention, _plain_forward, _WEIGHTS, show)


def _plain_forward(
    attention: MultiheadAttention,
    visit: Callable[[str, Tensor], Tensor],
    *args: Any,
    need_weights: bool = True,
    need_head_weights: bool = False,
    **kwargs: Any,
) -> tuple[Tensor, Tensor | None]:
    plain = copy.copy(attention)  # it shares the weights and the projections; other threads keep the fused path
    plain.skip_embed_dim_check = True
    output, weights = type(attention).forward(plain, *args, need_head_weights=True, **kwargs)
    weights = visit(_WEIGHTS, weights)
    if need_head_weights:
        return output, weights
    return output, weights.mean(dim=0) if need_weights else None
