"""T5, and the gated kind of T5 1.1, FLAN-T5 and MADLAD-400."""

import re
from typing import Any

from fairseq_neurons.model.loading.importing import symbols
from fairseq_neurons.model.loading.importing.conversion import (
    ConvertedModel,
    Weights,
    activation,
    common_settings,
    place_embeddings,
)
from fairseq_neurons.model.loading.importing.record import Imported, Tagging
from fairseq_neurons.model.loading.importing.repository import Repository

TOKENIZERS = ("T5Tokenizer",)

_POSITIONS = 512  # that it was trained on; relative positions set no limit
_SENTINELS = 100
_TARGET_TAG = re.compile(r"<2([a-z]{2,3}(?:[_-]\w+)?)>")  # MADLAD's
_NAMES = {  # applied in turn
    r"\.block\.": ".layers.",
    r"^(\w+)\.final_layer_norm": r"\1.layer_norm",
    r"layer\.0\.layer_norm": "self_attn_layer_norm",
    r"^(decoder.*)layer\.1\.layer_norm": r"\1encoder_attn_layer_norm",
    r"layer\.\d\.layer_norm": "final_layer_norm",
    r"layer\.0\.SelfAttention": "self_attn",
    r"layer\.1\.EncDecAttention": "encoder_attn",
    r"\.([qkv])\.": r".\1_proj.",
    r"\.o\.": ".out_proj.",
    r"layer\.\d\.DenseReluDense\.wi_0": "gate",
    r"layer\.\d\.DenseReluDense\.wi(_1)?": "fc1",
    r"layer\.\d\.DenseReluDense\.wo": "fc2",
    r"relative_attention_bias": "positions",
}


def convert(repository: Repository) -> ConvertedModel:
    config = repository.config
    pieces = _pieces(repository)
    pad = config.get("pad_token_id", 0)
    special = [config.get("decoder_start_token_id", pad), pad, config.get("eos_token_id", 1), pieces.ids["<unk>"]]
    vocabulary = symbols.Symbols.of(pieces.ids, config["vocab_size"], special)
    settings = _settings(repository)
    weights = _weights(repository, settings)
    settings |= place_embeddings(weights, vocabulary, vocabulary)
    tags = {match[1]: match[0] for match in map(_TARGET_TAG.fullmatch, pieces.ids) if match}
    directions = {} if tags else _directions(config)
    record = Imported(
        name=repository.name,
        settings=settings,
        codes=pieces.codes,
        sources=sorted({source for source, _ in directions}),
        targets=sorted({*tags, *(target for _, target in directions)}),
        prompts=tags | {"-".join(direction): prompt for direction, prompt in directions.items()},
        tagging=Tagging(decoder_start="<s>"),
        tags=[*pieces.tags, *tags.values(), *vocabulary.unused],
    )
    return ConvertedModel(record, weights, vocabulary, vocabulary)


def _pieces(repository: Repository) -> symbols.Pieces:
    if repository.has(symbols.TOKENIZER):
        return symbols.from_tokenizer_file(repository)
    sentinels = [f"<extra_id_{number}>" for number in range(repository.tokenizer_config.get("extra_ids", _SENTINELS))]
    pieces = symbols.from_sentencepiece(repository, "spiece.model").with_tags(sentinels[::-1])
    return symbols.with_added_tokens(pieces, repository)


def _directions(config: dict[str, Any]) -> dict[tuple[str, str], str]:
    """With the prompt of each."""
    found = {}
    for task, settings in (config.get("task_specific_params") or {}).items():
        if match := re.fullmatch(r"translation_(\w+)_to_(\w+)", task):
            found[match[1], match[2]] = settings["prefix"].strip()
    return found


def _settings(repository: Repository) -> dict[str, Any]:
    config = repository.config
    units = config.get("feed_forward_proj", "relu")
    function = "gelu_new" if units == "gated-gelu" else units.removeprefix("gated-")
    settings = {
        "arch": "t5",
        "encoder_layers": config["num_layers"],
        "decoder_layers": config.get("num_decoder_layers") or config["num_layers"],
        "head_dim": config["d_kv"],
        "position_buckets": config.get("relative_attention_num_buckets", 32),
        "position_reach": config.get("relative_attention_max_distance", 128),
        "norm_epsilon": config.get("layer_norm_epsilon", 1e-6),
        "gated_ffn": units.startswith("gated-"),
        "activation_fn": activation(repository, config.get("dense_act_fn", function)),
        "scale_output": config.get("scale_decoder_outputs", config.get("tie_word_embeddings") is not False),
    }
    sizes = {"embed_dim": config["d_model"], "ffn_embed_dim": config["d_ff"], "attention_heads": config["num_heads"]}
    settings |= {f"{side}_{name}": size for side in ("encoder", "decoder") for name, size in sizes.items()}
    return settings | common_settings(config["d_model"], config.get("n_positions", _POSITIONS))


def _weights(repository: Repository, settings: dict[str, Any]) -> Weights:
    weights = {_renamed(name): value for name, value in repository.weights().items()}
    weights.pop("decoder.layers.0.encoder_attn.positions.weight", None)  # in the first files, and never used
    for side in ("encoder", "decoder"):
        shared = weights[f"{side}.layers.0.self_attn.positions.weight"]
        for layer in range(settings[f"{side}_layers"]):
            weights[f"{side}.layers.{layer}.self_attn.positions.weight"] = shared
    return weights


def _renamed(name: str) -> str:
    for theirs, ours in _NAMES.items():
        name = re.sub(theirs, ours, name)
    return name
