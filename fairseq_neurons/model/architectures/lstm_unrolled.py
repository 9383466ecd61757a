"""fairseq's LSTM on one sentence, step by step, for relevance."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from fairseq_neurons.model.architectures.graph import Graph

State = tuple[Tensor, Tensor]  # hidden and cell


def unroll(model: Any, graph: Graph, source: Tensor, target: Tensor) -> Tensor:
    memory, starts = _encode(model.encoder, graph, source)
    return _decode(model.decoder, graph, target, memory, starts)


def _step(graph: Graph, weights: Sequence[Tensor], from_input: Tensor, state: State) -> State:
    """`from_input` is the input times its weights."""
    _, recurrent, input_bias, recurrent_bias = map(graph.weight, weights)
    hidden, cell = state
    summed = graph.total(from_input + hidden @ recurrent.T, input_bias + recurrent_bias)
    admit, keep, candidate, emit = summed.chunk(4, dim=1)
    cell = graph.total(graph.gated(keep, cell) + graph.gated(admit, graph.activation(torch.tanh, candidate)))
    return graph.gated(emit, graph.activation(torch.tanh, cell)), cell


def _direction(graph: Graph, weights: Sequence[Tensor], inputs: Tensor, *, backward: bool) -> tuple[Tensor, State]:
    """One direction of one encoder layer: its hidden states in the order of the words, and its last state."""
    order = -1 if backward else 1
    nothing = inputs.new_zeros(1, weights[1].size(1))
    state = (nothing, nothing)
    steps = []
    for from_input in (inputs @ graph.weight(weights[0]).T).split(1)[::order]:
        state = _step(graph, weights, from_input, state)
        steps.append(state[0])
    return torch.cat(steps[::order]), state


def _encode(encoder: Any, graph: Graph, states: Tensor) -> tuple[Tensor, list[State]]:
    directions = 1 + encoder.bidirectional
    starts = []
    for layer in range(encoder.num_layers):
        weights = encoder.lstm.all_weights[layer * directions : (layer + 1) * directions]
        halves = [_direction(graph, own, states, backward=number == 1) for number, own in enumerate(weights)]
        outputs, ends = zip(*halves, strict=True)
        states = graph.at(f"encoder.{layer}", torch.cat(outputs, dim=1))
        hidden, cell = (graph.at(f"encoder.{layer}.start", torch.cat(part, dim=1)) for part in zip(*ends, strict=True))
        starts.append((hidden, cell))
    starts[-1] = graph.at("encoder.start", hidden), graph.at("encoder.start", cell)
    memory = graph.at("encoder", states)
    for name, half in zip(("forward", "backward"), memory.chunk(directions, dim=1), strict=False):
        graph.at(name, half)
    return memory, starts


def _decode(decoder: Any, graph: Graph, target: Tensor, memory: Tensor, states: list[State]) -> Tensor:
    if decoder.encoder_hidden_proj is not None:
        states = [
            (graph.linear(decoder.encoder_hidden_proj, hidden), graph.linear(decoder.encoder_cell_proj, cell))
            for hidden, cell in states
        ]
    fed = target.new_zeros(1, decoder.hidden_size)
    outputs = []
    for word in target.split(1):
        inputs = torch.cat([word, fed], dim=1)
        for layer, unit in enumerate(decoder.layers):
            weights = unit.weight_ih, unit.weight_hh, unit.bias_ih, unit.bias_hh
            hidden, cell = _step(graph, weights, inputs @ graph.weight(unit.weight_ih).T, states[layer])
            hidden = graph.at(f"decoder.{layer}", hidden)
            inputs = graph.total(hidden + states[layer][0]) if decoder.residuals else hidden
            states[layer] = hidden, cell
        fed = hidden if decoder.attention is None else _attend(decoder.attention, graph, hidden, memory)
        outputs.append(fed)
    features = torch.cat(outputs)
    return graph.linear(decoder.additional_fc, features) if hasattr(decoder, "additional_fc") else features


def _attend(attention: Any, graph: Graph, hidden: Tensor, memory: Tensor) -> Tensor:
    with torch.no_grad():
        weights = (graph.linear(attention.input_proj, hidden) @ memory.T).softmax(dim=1)
    context = graph.at("context", graph.total(weights @ memory))
    return graph.activation(torch.tanh, graph.linear(attention.output_proj, torch.cat([context, hidden], dim=1)))
