"""LightConv and DynamicConv (Wu et al. 2019): a Transformer with convolutions in place of self-attention."""

from typing import Any

from fairseq.models import BaseFairseqModel
from fairseq.models.lightconv import LightConvDecoder, LightConvEncoder

from fairseq_neurons.model.architectures.base import Architecture, Site


class LightConvSites(Architecture):
    """The sites of LightConv and DynamicConv. Subclass it, and extend `sites`, to add one of your own."""

    names = ("lightconv",)
    residual_stream = True

    @staticmethod
    def fits(model: BaseFairseqModel) -> bool:
        return isinstance(getattr(model, "encoder", None), LightConvEncoder)

    def sites(self) -> dict[str, Site]:
        encoder = self.model.encoder
        decoder = self.model.decoder
        sites = _stack("encoder", encoder)
        sites["encoder"] = Site.output_of(encoder, encoder.layers[-1].embed_dim, at=["encoder_out"], time_first=True)
        if isinstance(decoder, LightConvDecoder):
            sites |= _stack("decoder", decoder)
            sites["decoder"] = _features(decoder)
        return sites


def _stack(side: str, stack: Any) -> dict[str, Site]:
    width = stack.layers[0].embed_dim
    sites = {f"{side}.embeddings": Site.output_of(stack.dropout_module, width)}
    for number, layer in enumerate(stack.layers):
        name = f"{side}.{number}"
        if getattr(layer, "encoder_attn", None) is not None:
            sites[f"{name}.cross_heads"] = Site.heads_of(layer.encoder_attn)
        sites[f"{name}.ffn"] = Site.output_of(layer.relu_dropout_module, layer.fc1.out_features, time_first=True)
        # The layer's own norm where that comes last, so that the site `decoder` lies after this one.
        last = layer.final_layer_norm if side == "decoder" and not layer.normalize_before else layer
        sites[name] = Site.output_of(last, width, time_first=True)
    return sites


def _features(decoder: LightConvDecoder) -> Site:
    """No submodule takes them, so they are reached at the last one that runs."""
    if decoder.project_out_dim is not None:
        return Site.output_of(decoder.project_out_dim, decoder.project_out_dim.out_features)
    last = decoder.layer_norm if decoder.normalize else decoder.layers[-1]
    return Site.output_of(last, decoder.layers[-1].embed_dim, time_first=True)
