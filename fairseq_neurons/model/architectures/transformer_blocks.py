"""A Transformer's attention blocks in one stock pass, each taken apart into what every position adds to it."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any, Literal

import torch
from fairseq.models import BaseFairseqModel
from fairseq.models.transformer import TransformerDecoderBase, TransformerEncoderBase
from torch import Tensor, nn

from fairseq_neurons.model.wrapping import around

Role = Literal["encoder", "decoder", "cross"]


@dataclass(frozen=True)
class Block:
    """In float32. `total` is `residual` plus the projection of `weights @ values`, the heads side by side."""

    role: Role
    site: str  # of the heads' outputs
    weights: Tensor  # sentences × heads × queries × keys
    values: Tensor  # sentences × heads × keys × the width of a head
    projection: nn.Linear
    residual: Tensor  # sentences × queries × neurons
    total: Tensor  # as the model computed it
    norm: nn.LayerNorm | None  # of the total, if the norms follow the blocks


def has_blocks(model: BaseFairseqModel) -> bool:
    stock = isinstance(model.encoder, TransformerEncoderBase) and isinstance(model.decoder, TransformerDecoderBase)
    return stock and all(layer.encoder_attn is not None for layer in model.decoder.layers)


class Blocks:
    """Iterates over the blocks of the pass that it last watched, from input to output."""

    def __init__(self, model: BaseFairseqModel) -> None:
        self._model = model
        self._calls: dict[nn.Module, tuple[tuple[Any, ...], dict[str, Any]]] = {}

    @contextmanager
    def watching(self) -> Iterator[None]:
        with ExitStack() as wrappers:
            for _, _, layer in self._layers():
                for name, module in layer.named_children():
                    if name.endswith(("_attn", "_layer_norm")):
                        wrappers.enter_context(around(module, "forward", self._recorder(module)))
            yield

    def __iter__(self) -> Iterator[Block]:
        for side, number, layer in self._layers():
            if side == "encoder":
                yield self._block("encoder", f"encoder.{number}.heads", layer, layer.final_layer_norm)
            else:
                yield self._block("decoder", f"decoder.{number}.heads", layer, layer.encoder_attn_layer_norm)
                yield self._block("cross", f"decoder.{number}.cross_heads", layer, layer.final_layer_norm)

    def _layers(self) -> Iterator[tuple[str, int, Any]]:
        for side in ("encoder", "decoder"):
            for number, layer in enumerate(getattr(self._model, side).layers):
                yield side, number, layer

    def _recorder(self, module: nn.Module) -> Callable[..., Any]:
        def record(forward: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
            self._calls[module] = (args, kwargs)
            return forward(*args, **kwargs)

        return record

    def _block(self, role: Role, site: str, layer: Any, next_norm: nn.Module) -> Block:
        attention = layer.encoder_attn if role == "cross" else layer.self_attn
        own_norm = layer.encoder_attn_layer_norm if role == "cross" else layer.self_attn_layer_norm
        _, call = self._calls[attention]
        if layer.normalize_before:
            residual = self._input_of(own_norm)
            total = self._input_of(next_norm)
        else:
            residual = call["query"]
            total = self._input_of(own_norm)
        return Block(
            role=role,
            site=site,
            weights=_weights(attention, call, causal=role == "decoder"),
            values=_by_head(attention, attention.v_proj(call["value"])),
            projection=attention.out_proj,
            residual=residual.transpose(0, 1).float(),
            total=total.transpose(0, 1).float(),
            norm=None if layer.normalize_before else own_norm,
        )

    def _input_of(self, norm: nn.Module) -> Tensor:
        (states,), _ = self._calls[norm]
        return states


def with_positions(attention: Any, scores: Tensor) -> Tensor:
    """T5 adds its relative positions to the scores, which end in heads × queries × keys."""
    positions = getattr(attention, "positions", None)
    return scores if positions is None else scores + positions.scores(*scores.shape[-2:])


def _weights(attention: Any, call: dict[str, Any], *, causal: bool) -> Tensor:
    queries = _by_head(attention, attention.q_proj(call["query"]))
    keys = _by_head(attention, attention.k_proj(call["key"]))
    scores = with_positions(attention, queries @ keys.mT * attention.scaling)
    if causal:
        scores += torch.full_like(scores[0, 0], -torch.inf).triu(1)
    if (padding := call.get("key_padding_mask")) is not None:
        scores.masked_fill_(padding.bool()[:, None, None], -torch.inf)
    return scores.softmax(dim=3)


def _by_head(attention: Any, states: Tensor) -> Tensor:
    """From positions × sentences × neurons to sentences × heads × positions × the width of a head."""
    return states.float().unflatten(2, (attention.num_heads, -1)).permute(1, 2, 0, 3)
