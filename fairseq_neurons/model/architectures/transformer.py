"""fairseq's Transformer, with the layer norm before or after each block, and T5 and Marian, which extend it."""

from fairseq.models import BaseFairseqModel
from fairseq.models.nat import FairseqNATModel
from fairseq.models.transformer import TransformerDecoderBase, TransformerEncoderBase
from fairseq.modules import MultiheadAttention
from torch import Tensor, nn

from fairseq_neurons.compat.transformer import FUSED_COPIES
from fairseq_neurons.model.architectures.base import Architecture, Site
from fairseq_neurons.model.architectures.graph import Graph
from fairseq_neurons.model.architectures.transformer_shortcuts import unaffected_by
from fairseq_neurons.model.architectures.transformer_unrolled import unroll
from fairseq_neurons.model.features.site import host_of


class TransformerSites(Architecture):
    """Subclass it, and extend `sites`, to add a site of your own to every Transformer."""

    names = ("transformer", "t5", "marian")
    residual_stream = True

    @staticmethod
    def fits(model: BaseFairseqModel) -> bool:
        encoder = getattr(model, "encoder", None)
        return isinstance(encoder, TransformerEncoderBase) and not isinstance(model, FairseqNATModel)

    def sites(self) -> dict[str, Site]:
        encoder = self.model.encoder
        decoder = self.model.decoder
        width = encoder.embed_tokens.embedding_dim
        sites = stack_sites("encoder", encoder, width)
        sites["encoder"] = Site.output_of(encoder, width, at=("encoder_out", 0), time_first=True)
        if isinstance(decoder, TransformerDecoderBase):
            sites |= stack_sites("decoder", decoder, decoder.embed_dim)
            features = decoder.embed_dim if decoder.project_out_dim is None else decoder.output_embed_dim
            sites["decoder"] = Site.input_of(decoder, features, method="output_layer")
        return sites

    def unaffected_by(self, site: str) -> list[nn.Module]:
        return unaffected_by(self.model, host_of(site))

    def unrolled(self, graph: Graph, source: Tensor, target: Tensor) -> Tensor:
        return unroll(self.model, graph, source, target)

    def output_layer(self) -> tuple[Tensor, Tensor | None]:
        projection = self.model.decoder.output_projection
        scale = getattr(self.model.decoder, "output_scale", 1)  # T5's
        return projection.weight if scale == 1 else projection.weight * scale, projection.bias

    @property
    def has_offset_logits(self) -> bool:
        return getattr(self.model.decoder, "has_offset_logits", False)

    def identifying_weights(self) -> dict[str, Tensor]:
        """Without the fused copies, which only fairseq 0.12.2 has."""
        weights = super().identifying_weights()
        return {name: value for name, value in weights.items() if name.rpartition(".")[2] not in FUSED_COPIES}


def stack_sites(side: str, stack: nn.Module, width: int) -> dict[str, Site]:
    """Those inside a Transformer's "encoder" or "decoder"."""
    # Not `embed_tokens`, which the encoder and the decoder may share.
    sites = {f"{side}.embeddings": Site.output_of(stack.get_submodule("dropout_module"), width)}
    for number, layer in enumerate(stack.get_submodule("layers").children()):
        for name, attribute in {"heads": "self_attn", "cross_heads": "encoder_attn"}.items():
            attention = getattr(layer, attribute, None)
            if isinstance(attention, MultiheadAttention):
                sites[f"{side}.{number}.{name}"] = Site.heads_of(attention)
        hidden = layer.get_submodule("activation_dropout_module")
        units = len(layer.get_parameter("fc1.weight"))
        sites[f"{side}.{number}.ffn"] = Site.output_of(hidden, units, time_first=True)
        sites[f"{side}.{number}"] = Site.output_of(layer, width, time_first=True)
    return sites
