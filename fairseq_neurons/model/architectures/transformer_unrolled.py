"""fairseq's Transformer on one sentence, for relevance."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor

from fairseq_neurons.model.architectures.graph import Graph
from fairseq_neurons.model.architectures.transformer_blocks import with_positions

Added = tuple[Tensor, Tensor]  # to the residual stream: what depends on the input, and what does not


def unroll(model: Any, graph: Graph, source: Tensor, target: Tensor) -> Tensor:
    memory = graph.at("encoder", _stack(graph, "encoder", model.encoder, source, None))
    features = _stack(graph, "decoder", model.decoder, target, memory)
    narrowing = model.decoder.project_out_dim
    return features if narrowing is None else graph.linear(narrowing, features)


def _stack(graph: Graph, side: str, stack: Any, states: Tensor, memory: Tensor | None) -> Tensor:
    for number, layer in enumerate(stack.layers):
        block = partial(_block, graph, layer.normalize_before)
        itself = partial(_attend, graph, layer.self_attn, f"{side}.{number}.heads", causal=memory is not None)
        states = block(layer.self_attn_layer_norm, itself, states)
        if memory is not None:
            name = "context" if layer is stack.layers[-1] else None
            site = f"{side}.{number}.cross_heads"
            source = partial(_attend, graph, layer.encoder_attn, site, memory=memory, name=name)
            states = block(layer.encoder_attn_layer_norm, source, states)
        states = block(layer.final_layer_norm, partial(_feed_forward, graph, layer, f"{side}.{number}.ffn"), states)
        states = graph.at(f"{side}.{number}", states)
    return states if stack.layer_norm is None else graph.layer_norm(stack.layer_norm, states)


def _block(graph: Graph, norm_first: bool, norm: Any, branch: Callable[[Tensor], Added], states: Tensor) -> Tensor:
    added, constant = branch(graph.layer_norm(norm, states) if norm_first else states)
    total = graph.total(states + added, constant)
    return total if norm_first else graph.layer_norm(norm, total)


def _feed_forward(graph: Graph, layer: Any, site: str, states: Tensor) -> Added:
    units = graph.linear(layer.fc1, states)
    if getattr(layer, "gate", None) is None:
        units = graph.activation(layer.activation_fn, units)
    else:
        units = graph.gated(graph.linear(layer.gate, states), units, layer.activation_fn)
    hidden = graph.at(site, units)
    return _split_off_bias(graph.linear(layer.fc2, hidden), hidden)


def _attend(
    graph: Graph,
    attention: Any,
    site: str,
    states: Tensor,
    *,
    memory: Tensor | None = None,
    causal: bool = False,
    name: str | None = None,
) -> Added:
    def by_head(layer: Any, inputs: Tensor) -> Tensor:
        return graph.linear(layer, inputs).unflatten(1, (attention.num_heads, -1)).transpose(0, 1)

    memory = states if memory is None else memory
    with torch.no_grad():
        scores = by_head(attention.q_proj, states) * attention.scaling @ by_head(attention.k_proj, memory).mT
        scores = with_positions(attention, scores)
        if causal:
            scores += torch.full_like(scores[0], -torch.inf).triu(1)
    mixed = graph.total(scores.softmax(dim=2) @ by_head(attention.v_proj, memory))
    heads = graph.at(site, mixed.transpose(0, 1).flatten(1))
    context = graph.linear(attention.out_proj, heads)
    return _split_off_bias(context if name is None else graph.at(name, context), heads)


def _split_off_bias(added: Tensor, inputs: Tensor) -> Added:
    """Where all its inputs are zero, a linear map only adds its bias, and relevance that went there could not go on."""
    firing = inputs.any(dim=1, keepdim=True)
    return added * firing, added.detach() * ~firing
