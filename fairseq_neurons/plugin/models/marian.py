"""Marian's Transformer, as in OPUS-MT. It differs from fairseq's in its positions, swish, and a bias on the logits."""

from argparse import ArgumentParser, Namespace
from typing import Any

import torch
from fairseq.models import register_model, register_model_architecture
from fairseq.models.transformer import TransformerModel, base_architecture
from torch import Tensor, nn

from fairseq_neurons.model.loading.importing.record import check_task_is_twin


class Sinusoids(nn.Module):
    """fairseq's own have other frequencies, and start counting at 2."""

    table: Tensor

    def __init__(self, positions: int, width: int, padding: int) -> None:
        super().__init__()
        self.max_positions = positions
        self._padding = padding
        frequencies = 10_000 ** -(torch.arange(0, width, 2, dtype=torch.float64) / width)
        angles = torch.arange(positions)[:, None] * frequencies
        self.register_buffer("table", torch.cat([angles.sin(), angles.cos()], dim=1).float(), persistent=False)

    def forward(self, tokens: Tensor, incremental_state: Any = None) -> Tensor:
        places = (tokens.ne(self._padding).cumsum(dim=1) - 1).clamp(min=0)
        return self.table[places if incremental_state is None else places[:, -1:]]


@register_model("marian")
class MarianModel(TransformerModel):
    @classmethod
    def add_args(cls, parser: ArgumentParser) -> None:
        super().add_args(parser)
        parser.add_argument("--swish", action="store_true", help="in place of --activation-fn")

    @classmethod
    def build_model(cls, args: Namespace, task: Any) -> "MarianModel":
        check_task_is_twin(task)
        model = super().build_model(args, task)
        for stack in (model.encoder, model.decoder):
            stack.embed_positions = Sinusoids(stack.max_positions(), args.encoder_embed_dim, stack.padding_idx)
            for layer in stack.layers if args.swish else ():
                layer.activation_fn = nn.functional.silu
        output = model.decoder.output_projection
        output.bias = nn.Parameter(torch.zeros(output.out_features))
        return model


@register_model_architecture("marian", "marian")
def marian(args: Namespace) -> None:
    args.no_token_positional_embeddings = True  # of fairseq's kind
    args.swish = getattr(args, "swish", False)
    base_architecture(args)
