"""The encoders of fairseq's non-autoregressive Transformers.

Their decoders insert, delete and rewrite tokens over several passes, so a word has no one state there.
"""

from fairseq.models import BaseFairseqModel
from fairseq.models.nat import FairseqNATModel
from torch import Tensor

from fairseq_neurons.compat.transformer import FUSED_COPIES
from fairseq_neurons.model.architectures.base import Architecture, Site
from fairseq_neurons.model.architectures.transformer import stack_sites


class NonAutoregressiveSites(Architecture):
    names = ("the non-autoregressive Transformers",)
    residual_stream = True

    @staticmethod
    def fits(model: BaseFairseqModel) -> bool:
        return isinstance(model, FairseqNATModel)

    def sites(self) -> dict[str, Site]:
        encoder = self.model.encoder
        width = encoder.embed_tokens.embedding_dim
        sites = stack_sites("encoder", encoder, width)
        sites["encoder"] = Site.output_of(encoder, width, at=("encoder_out", 0), time_first=True)
        return sites

    def identifying_weights(self) -> dict[str, Tensor]:
        """Without the fused copies, which only fairseq 0.12.2 has."""
        weights = super().identifying_weights()
        return {name: value for name, value in weights.items() if name.rpartition(".")[2] not in FUSED_COPIES}
