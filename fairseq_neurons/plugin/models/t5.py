"""T5 (Raffel et al. 2020) on fairseq's Transformer: relative positions, RMS norms, no biases, and perhaps a gate."""

from argparse import ArgumentParser, Namespace
from typing import Any

import torch
from fairseq.models import register_model, register_model_architecture
from fairseq.models.transformer import (
    TransformerDecoderBase,
    TransformerEncoderBase,
    TransformerModel,
    base_architecture,
)
from torch import Tensor, nn

from fairseq_neurons.model.loading.importing.record import NEVER, check_task_is_twin
from fairseq_neurons.plugin.models.t5_layers import RelativePositions, T5DecoderLayer, T5EncoderLayer, t5_norm
from fairseq_neurons.runtime.errors import InputError

_DEFAULTS = {  # those of t5-small
    "encoder_normalize_before": True,
    "decoder_normalize_before": True,
    "no_token_positional_embeddings": True,
    "no_scale_embedding": True,
    "head_dim": 64,
    "position_buckets": 32,
    "position_reach": 128,
    "norm_epsilon": 1e-6,
    "gated_ffn": False,
    "scale_output": False,
}


class T5Encoder(TransformerEncoderBase):
    def __init__(self, cfg: Any, dictionary: Any, embed_tokens: nn.Embedding) -> None:
        super().__init__(cfg, dictionary, embed_tokens)
        _finish_stack(self, RelativePositions(cfg, looks_ahead=True))

    def build_encoder_layer(self, cfg: Any) -> nn.Module:
        return T5EncoderLayer(cfg)


class T5Decoder(TransformerDecoderBase):
    runs_as_stock = True  # its logits are what `output_projection` returns
    has_offset_logits = True

    def __init__(self, cfg: Any, dictionary: Any, embed_tokens: nn.Embedding) -> None:
        super().__init__(cfg, dictionary, embed_tokens)
        _finish_stack(self, RelativePositions(cfg, looks_ahead=False))
        self.output_scale = self.embed_dim**-0.5 if cfg.scale_output else 1.0
        # T5 has no <s>. Its row only holds the vector that the decoder starts from.
        barred = torch.zeros(len(dictionary))
        barred[dictionary.bos()] = NEVER
        del self.output_projection.bias
        self.output_projection.register_buffer("bias", barred, persistent=False)

    def build_decoder_layer(self, cfg: Any, no_encoder_attn: bool = False) -> nn.Module:
        return T5DecoderLayer(cfg)

    def output_layer(self, features: Tensor) -> Tensor:
        return self.output_projection(features * self.output_scale)


def _finish_stack(stack: Any, positions: RelativePositions) -> None:
    stack.layer_norm = t5_norm(stack.cfg)
    for layer in stack.layers:
        layer.self_attn.positions = positions


@register_model("t5")
class T5Model(TransformerModel):
    @classmethod
    def add_args(cls, parser: ArgumentParser) -> None:
        super().add_args(parser)
        parser.add_argument("--head-dim", type=int, help="the width of an attention head")
        parser.add_argument("--position-buckets", type=int, help="how many relative positions are told apart")
        parser.add_argument("--position-reach", type=int, help="the distance from which all count as one")
        parser.add_argument("--norm-epsilon", type=float, help="of the RMS norms")
        parser.add_argument("--gated-ffn", action="store_true", help="gate the feed-forward units, as T5 1.1 does")
        parser.add_argument("--scale-output", action="store_true", help="divide the logits by the root of the width")

    @classmethod
    def build_encoder(cls, cfg: Any, dictionary: Any, embed_tokens: nn.Embedding) -> T5Encoder:
        return T5Encoder(cfg, dictionary, embed_tokens)

    @classmethod
    def build_decoder(cls, cfg: Any, dictionary: Any, embed_tokens: nn.Embedding) -> T5Decoder:
        return T5Decoder(cfg, dictionary, embed_tokens)

    @classmethod
    def build_model(cls, args: Namespace, task: Any) -> "T5Model":
        check_task_is_twin(task)
        model = super().build_model(args, task)
        model.encoder.embed_tokens = model.decoder.embed_tokens  # even where the output layer has weights of its own
        return model

    def prepare_for_inference_(self, cfg: Any) -> None:
        if self.decoder.embed_tokens.weight.dtype == torch.float16:
            raise InputError("T5's states are too large for float16: use --bf16, or leave out --fp16")
        super().prepare_for_inference_(cfg)


@register_model_architecture("t5", "t5")
def t5(args: Namespace) -> None:
    for name, value in _DEFAULTS.items():
        setattr(args, name, getattr(args, name, value))
    base_architecture(args)
