"""fairseq's convolutional model (Gehring et al. 2017).

A layer's output is a residual sum that no submodule returns, so the inner sites run the same submodules in a loop of
our own.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from fairseq.models import BaseFairseqModel
from fairseq.models.fconv import FConvDecoder, FConvEncoder
from fairseq.modules import GradMultiply
from torch import Tensor, nn

from fairseq_neurons.model.architectures.base import Architecture, Site
from fairseq_neurons.model.wrapping import inside

Visit = Callable[[int | str, Tensor], Tensor]
_KEEP_VARIANCE = math.sqrt(0.5)  # of a sum of two


class FConvSites(Architecture):
    """The sites of fairseq's convolutional model. Subclass it, and extend `sites`, to add one of your own."""

    names = ("fconv",)

    @staticmethod
    def fits(model: BaseFairseqModel) -> bool:
        return isinstance(getattr(model, "encoder", None), FConvEncoder)

    def sites(self) -> dict[str, Site]:
        encoder = self.model.encoder
        decoder = self.model.decoder
        sites = _stack("encoder", encoder, _encode)
        keys, values = (Site.output_of(encoder, encoder.fc2.out_features, at=("encoder_out", n)) for n in (0, 1))
        sites["encoder"] = replace(keys, twin=values.tap)
        if isinstance(decoder, FConvDecoder):
            sites |= _stack("decoder", decoder, _decode)
            if decoder.fc3 is None:  # the adaptive softmax reads the last layer
                sites["decoder"] = Site.output_of(decoder, decoder.convolutions[-1].out_channels // 2)
            else:
                sites["decoder"] = Site.input_of(decoder.fc3, decoder.fc3.in_features)
        return sites

    @contextmanager
    def unscaled_gradients(self) -> Iterator[None]:
        """The gradient that enters the encoder is divided by twice `num_attention_layers`, which nothing else reads."""
        encoder = self.model.encoder
        layers = encoder.num_attention_layers
        encoder.num_attention_layers = 0.5
        try:
            yield
        finally:
            encoder.num_attention_layers = layers

    def identifying_weights(self) -> dict[str, Tensor]:
        """The other weights are computed from a norm and a direction on loading, and so rounded in several ways."""
        weights = super().identifying_weights()
        return {name: value for name, value in weights.items() if name.endswith(".bias") or ".embed_" in name}


def _stack(side: str, stack: Any, unrolled: Callable[..., Any]) -> dict[str, Site]:
    widths: dict[int | str, int] = {"embeddings": stack.embed_tokens.embedding_dim}
    widths |= {layer: convolution.out_channels // 2 for layer, convolution in enumerate(stack.convolutions)}
    return {f"{side}.{point}": Site(width, partial(inside, stack, unrolled, point)) for point, width in widths.items()}


def _with_residual(stack: Any, layer: int, block: Tensor, earlier: list[Tensor]) -> Tensor:
    distance = stack.residuals[layer]
    projection = stack.projections[layer]
    if not distance:
        return block
    return (block + (earlier[-distance] if projection is None else projection(earlier[-distance]))) * _KEEP_VARIANCE


def _encode(encoder: FConvEncoder, visit: Visit, src_tokens: Tensor, src_lengths: Tensor | None) -> dict[str, Any]:
    padding = src_tokens.eq(encoder.padding_idx)
    embedded = encoder.embed_tokens(src_tokens) + encoder.embed_positions(src_tokens)
    embedded = visit("embeddings", encoder.dropout_module(embedded))
    states = [encoder.fc1(embedded)]
    for layer, convolution in enumerate(encoder.convolutions):
        window = encoder.dropout_module(states[-1].masked_fill(padding[..., None], 0)).transpose(0, 1).contiguous()
        (kernel,) = convolution.kernel_size
        if kernel % 2 == 0:  # an odd kernel pads by itself
            window = nn.functional.pad(window, (0, 0, 0, 0, kernel // 2 - 1, kernel // 2))
        block = nn.functional.glu(convolution(window)).transpose(0, 1)
        states.append(visit(layer, _with_residual(encoder, layer, block, states)))
    keys = encoder.fc2(states[-1]).masked_fill(padding[..., None], 0)
    keys = GradMultiply.apply(keys, 0.5 / encoder.num_attention_layers)
    memories = keys, (keys + embedded) * _KEEP_VARIANCE
    return {"encoder_out": memories, "encoder_padding_mask": padding if padding.any() else None}


def _decode(
    decoder: FConvDecoder,
    visit: Visit,
    prev_output_tokens: Tensor,
    encoder_out: dict[str, Any],
    incremental_state: dict[str, Any] | None = None,
    **unused: Any,
) -> tuple[Tensor, Tensor | None]:
    memories = decoder._split_encoder_out(encoder_out["encoder_out"], incremental_state)
    embedded = decoder._embed_tokens(prev_output_tokens, incremental_state)
    if decoder.embed_positions is not None:
        embedded = embedded + decoder.embed_positions(prev_output_tokens, incremental_state)
    embedded = visit("embeddings", decoder.dropout_module(embedded))
    states = [decoder.fc1(embedded)]
    looks = []
    turned = partial(decoder._transpose_if_training, incremental_state=incremental_state)
    for layer, (convolution, attention) in enumerate(zip(decoder.convolutions, decoder.attention, strict=True)):
        window = turned(decoder.dropout_module(states[-1])).contiguous()
        block = turned(nn.functional.glu(convolution(window, incremental_state)))
        if attention is not None:
            block, look = attention(block, embedded, memories, encoder_out["encoder_padding_mask"])
            looks.append(look / len(decoder.attention))
        states.append(visit(layer, _with_residual(decoder, layer, block, states)))
    output = states[-1] if decoder.fc3 is None else decoder.fc3(decoder.dropout_module(decoder.fc2(states[-1])))
    return output, sum(looks[1:], looks[0]) if looks and decoder.need_attn and not decoder.training else None
