"""fairseq's Transformer, with the layer norm before or after each block."""

from fairseq.models import BaseFairseqModel
from fairseq.models.nat import FairseqNATModel
from fairseq.models.transformer import TransformerDecoderBase, TransformerEncoderBase
from torch import Tensor, nn

from fairseq_neurons.compat.transformer import FUSED_COPIES
from fairseq_neurons.model.architectures.base import Architecture, Site
from fairseq_neurons.model.architectures.graph import Graph
from fairseq_neurons.model.architectures.transformer_unrolled import unroll


class Transformer(Architecture):
    names = ("transformer",)

    @staticmethod
    def fits(model: BaseFairseqModel) -> bool:
        encoder = getattr(model, "encoder", None)
        return isinstance(encoder, TransformerEncoderBase) and not isinstance(model, FairseqNATModel)

    def sites(self) -> dict[str, Site]:
        encoder, decoder = self.model.encoder, self.model.decoder
        width = encoder.embed_tokens.embedding_dim
        sites = _stack("encoder", encoder, width)
        sites["encoder"] = Site.output_of(encoder, width, at=("encoder_out", 0), time_first=True)
        if isinstance(decoder, TransformerDecoderBase):
            sites |= _stack("decoder", decoder, decoder.embed_dim)
            features = decoder.embed_dim if decoder.project_out_dim is None else decoder.output_embed_dim
            sites["decoder"] = Site.input_of(decoder, features, method="output_layer")
        return sites

    def unrolled(self, graph: Graph, source: Tensor, target: Tensor) -> Tensor:
        return unroll(self.model, graph, source, target)

    def output_layer(self) -> tuple[Tensor, Tensor | None]:
        return self.model.decoder.output_projection.weight, self.model.decoder.output_projection.bias

    def identifying_weights(self) -> dict[str, Tensor]:
        """Without the fused copies, which only fairseq 0.12.2 has."""
        weights = super().identifying_weights()
        return {name: value for name, value in weights.items() if name.rpartition(".")[2] not in FUSED_COPIES}


def _stack(side: str, stack: nn.Module, width: int) -> dict[str, Site]:
    # Not `embed_tokens`, which the encoder and the decoder may share.
    sites = {f"{side}.embeddings": Site.output_of(stack.get_submodule("dropout_module"), width)}
    for number, layer in enumerate(stack.get_submodule("layers").children()):
        hidden = layer.get_submodule("activation_dropout_module")
        units = layer.get_parameter("fc1.bias").numel()
        sites[f"{side}.{number}.ffn"] = Site.output_of(hidden, units, time_first=True)
        sites[f"{side}.{number}"] = Site.output_of(layer, width, time_first=True)
    return sites
