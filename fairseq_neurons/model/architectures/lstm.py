"""fairseq's LSTM, with word embeddings or our character CNN in front."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from typing import Any

import torch
from fairseq.models import BaseFairseqModel
from fairseq.models.lstm import LSTMDecoder, LSTMEncoder
from torch import Tensor, nn
from torch.nn.utils.rnn import PackedSequence, pack_padded_sequence, pad_packed_sequence

from fairseq_neurons.model.architectures.base import Architecture, Change, Site
from fairseq_neurons.model.architectures.graph import Graph
from fairseq_neurons.model.architectures.lstm_unrolled import unroll
from fairseq_neurons.model.wrapping import around, inside


class LSTMSites(Architecture):
    """The sites of `lstm` and `lstm_charcnn`. Subclass it, and extend `sites`, to add one of your own."""

    names = ("lstm_charcnn", "lstm")
    moves_padding_right = True

    @staticmethod
    def fits(model: BaseFairseqModel) -> bool:
        return isinstance(getattr(model, "encoder", None), LSTMEncoder)

    def sites(self) -> dict[str, Site]:
        encoder = self.model.encoder
        decoder = self.model.decoder
        width = encoder.output_units
        top = encoder.num_layers - 1
        sites = {"encoder.embeddings": Site.output_of(encoder.dropout_in_module, encoder.lstm.input_size)}
        for layer in range(encoder.num_layers):
            tap = partial(inside, encoder.lstm, _layer_by_layer, layer)
            sites[f"encoder.{layer}"] = Site(width, tap, decoder_start=partial(self._last_states, layer))
        attended = Site.output_of(encoder, width, time_first=True)
        sites["encoder"] = replace(attended, decoder_start=partial(self._last_states, top))
        if isinstance(decoder, LSTMDecoder):
            sites["decoder.embeddings"] = Site.output_of(decoder.dropout_in_module, decoder.embed_tokens.embedding_dim)
            for layer, cell in enumerate(decoder.layers):
                sites[f"decoder.{layer}"] = Site.output_of(cell, decoder.hidden_size)
            narrowed = hasattr(decoder, "additional_fc") and decoder.adaptive_softmax is None
            features = decoder.additional_fc.out_features if narrowed else decoder.hidden_size
            sites["decoder"] = Site.input_of(decoder, features, method="output_layer")
        return sites

    def unrolled(self, graph: Graph, source: Tensor, target: Tensor) -> Tensor:
        return unroll(self.model, graph, source, target)

    def output_layer(self) -> tuple[Tensor, Tensor | None]:
        decoder = self.model.decoder
        if decoder.share_input_output_embed:
            return decoder.embed_tokens.weight, None
        return decoder.fc_out.weight, decoder.fc_out.bias

    def _last_states(self, layer: int, change: Change) -> AbstractContextManager[None]:
        """The last hidden and cell states of one layer, from which the decoder's layer of that number starts."""

        def changed(layers: Tensor) -> Tensor:  # layers × sentences × neurons
            return torch.cat([layers[:layer], change(layers[layer, :, None]).transpose(0, 1), layers[layer + 1 :]])

        def wrapper(forward: Callable[..., Any], *args: Any, **kwargs: Any) -> tuple[Tensor, ...]:
            states, hidden, cell, padding = forward(*args, **kwargs)
            return states, changed(hidden), changed(cell), padding

        return around(self.model.encoder, "forward", wrapper)


def _layer_by_layer(
    lstm: nn.LSTM, visit: Callable[[int, Tensor], Tensor], packed: PackedSequence, start: tuple[Tensor, Tensor]
) -> tuple[PackedSequence, tuple[Tensor, Tensor]]:
    """`nn.LSTM.forward`, whose layers are otherwise one fused call."""
    directions = 1 + lstm.bidirectional
    hidden = []
    cell = []
    start = lstm.permute_hidden(start, packed.sorted_indices)
    for layer in range(lstm.num_layers):
        own = slice(layer * directions, (layer + 1) * directions)
        weights: list[Any] = [weight for direction in lstm.all_weights[own] for weight in direction]
        inputs = nn.functional.dropout(packed.data, lstm.dropout, lstm.training and layer > 0)
        first = [state[own] for state in start]
        outputs, last_hidden, last_cell = torch.lstm(
            inputs, packed.batch_sizes, first, weights, lstm.bias, 1, 0.0, lstm.training, lstm.bidirectional
        )
        hidden.append(last_hidden)
        cell.append(last_cell)
        states, lengths = pad_packed_sequence(packed._replace(data=outputs), batch_first=True)
        in_order = packed.sorted_indices is None
        packed = pack_padded_sequence(visit(layer, states), lengths, batch_first=True, enforce_sorted=in_order)
    return packed, lstm.permute_hidden((torch.cat(hidden), torch.cat(cell)), packed.unsorted_indices)
