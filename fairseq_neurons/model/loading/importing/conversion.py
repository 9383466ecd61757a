"""What a family makes of a repository, and the parts of that work which all of them share."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from fairseq_neurons.model.loading.importing.record import Imported
from fairseq_neurons.model.loading.importing.repository import Repository
from fairseq_neurons.model.loading.importing.symbols import Symbols
from fairseq_neurons.runtime.errors import InputError

Weights = dict[str, Tensor]

_ENCODER = "encoder.embed_tokens.weight"
_DECODER = "decoder.embed_tokens.weight"
_OUTPUT = "decoder.output_projection.weight"
_ACTIVATIONS = {"relu": "relu", "gelu": "gelu", "gelu_new": "gelu_accurate", "gelu_pytorch_tanh": "gelu_accurate"}
_SIZES = {"layers": "layers", "attention_heads": "attention_heads", "ffn_dim": "ffn_embed_dim"}


@dataclass(frozen=True)
class ConvertedModel:
    record: Imported
    weights: Weights  # by fairseq's names
    source: Symbols
    target: Symbols


def activation(repository: Repository, name: str) -> str:
    if name not in _ACTIVATIONS:
        raise InputError(f"{repository.name} has the activation '{name}', which fairseq lacks: choose another model")
    return _ACTIVATIONS[name]


def transformer_settings(config: Mapping[str, Any], *, norm_first: bool = False) -> dict[str, Any]:
    """Of the families that `transformers` models on BART, whose layers are fairseq's and have its names."""
    settings = {"arch": "transformer", "no_scale_embedding": not config["scale_embedding"]}
    for side in ("encoder", "decoder"):
        settings |= {f"{side}_{ours}": config[f"{side}_{theirs}"] for theirs, ours in _SIZES.items()}
        settings |= {f"{side}_embed_dim": config["d_model"], f"{side}_normalize_before": norm_first}
    return settings | common_settings(config["d_model"], config["max_position_embeddings"])


def common_settings(width: int, positions: int) -> dict[str, Any]:
    widths = dict.fromkeys(("decoder_input_dim", "decoder_output_dim"), width)
    return widths | dict.fromkeys(("max_source_positions", "max_target_positions"), positions)


def transformer_weights(repository: Repository, *, learned_positions: bool = False) -> Weights:
    """Sinusoids are no weights, though some files hold them. A bias of zeros on the logits is none either."""
    weights = {name.removeprefix("model."): value for name, value in repository.weights().items()}
    if not weights.get("final_logits_bias", torch.zeros(1)).any():
        weights.pop("final_logits_bias", None)
    return {name: value for name, value in weights.items() if learned_positions or "embed_positions" not in name}


def place_embeddings(weights: Weights, source: Symbols, target: Symbols) -> dict[str, bool]:
    """Put the three matrices in fairseq's order and under its names. Returns the settings that say which are tied.

    A file holds tied weights under any one of their names, and its settings do not always say what is tied.
    """
    saved = {name: weights.pop(name, None) for name in (_ENCODER, "shared.weight", _DECODER, "lm_head.weight", _OUTPUT)}

    def first(*names: str) -> Tensor:
        return next(matrix for name in (*names, *saved) if (matrix := saved[name]) is not None)

    encoder = first()
    decoder = first(_DECODER, "shared.weight")
    output = first("lm_head.weight", _OUTPUT, _DECODER, "shared.weight")
    inputs_tied = source == target and torch.equal(encoder, decoder)
    output_tied = torch.equal(decoder, output)
    weights[_DECODER] = target.arranged(decoder)
    weights[_ENCODER] = weights[_DECODER] if inputs_tied else source.arranged(encoder)
    weights[_OUTPUT] = weights[_DECODER] if output_tied else target.arranged(output)
    return {"share_all_embeddings": inputs_tied and output_tied, "share_decoder_input_output_embed": output_tied}
