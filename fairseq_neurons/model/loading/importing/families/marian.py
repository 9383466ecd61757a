"""Marian, as in OPUS-MT: pieces for each side, and a tag such as >>spa<< where it has several targets."""

import re

import torch
from langcodes.registry_parser import parse_registry

from fairseq_neurons.model.loading.importing import symbols
from fairseq_neurons.model.loading.importing.conversion import (
    ConvertedModel,
    activation,
    place_embeddings,
    transformer_settings,
    transformer_weights,
)
from fairseq_neurons.model.loading.importing.record import NEVER, Imported, Tagging
from fairseq_neurons.model.loading.importing.repository import Repository
from fairseq_neurons.text.languages import language_code

TOKENIZERS = ("MarianTokenizer",)

_TARGET_TAG = re.compile(r">>(\S+)<<")


def convert(repository: Repository) -> ConvertedModel:
    config = repository.config
    tokenizer = repository.tokenizer_config
    source_ids = repository.json("vocab.json")
    target_ids = repository.json("target_vocab.json") if tokenizer.get("separate_vocabs") else source_ids
    start = config["decoder_start_token_id"]
    source = _symbols(source_ids, config["vocab_size"], start if target_ids is source_ids else source_ids["<pad>"])
    target = _symbols(target_ids, config.get("decoder_vocab_size") or config["vocab_size"], start)

    weights = transformer_weights(repository)
    bias = weights.pop("final_logits_bias", torch.zeros(max(target.rows) + 1)).flatten()
    weights["decoder.output_projection.bias"] = target.arranged(bias).index_fill(0, torch.tensor(0), NEVER)
    swish = config["activation_function"] in ("swish", "silu")
    settings = transformer_settings(config) | place_embeddings(weights, source, target)
    settings |= {"arch": "marian", "swish": swish}
    settings["activation_fn"] = "relu" if swish else activation(repository, config["activation_function"])

    tags = {match[1]: match[0] for match in map(_TARGET_TAG.fullmatch, source_ids) if match}
    record = Imported(
        name=repository.name,
        settings=settings,
        codes=symbols.from_sentencepiece(repository, "source.spm").codes,
        target_codes=symbols.from_sentencepiece(repository, "target.spm").codes,
        sources=_languages(tokenizer.get("source_lang")),
        targets=sorted(tags) or _languages(tokenizer.get("target_lang")),
        tagging=Tagging(before_source=[">>{target}<<"] if tags else [], decoder_start="<s>"),
        tags=[*tags.values(), *target.unused],
    )
    return ConvertedModel(record, weights, source, target)


def _symbols(ids: dict[str, int], size: int, start: int) -> symbols.Symbols:
    return symbols.Symbols.of(ids, size, [start, ids["<pad>"], ids["</s>"], ids["<unk>"]])


def _languages(named: str | None) -> list[str]:
    """None for a group, such as "roa" or "ROMANCE", whose members the files do not list."""
    groups = {entry["Subtag"] for entry in parse_registry() if entry.get("Scope") in ("collection", "special")}
    names = named.split("+") if named else []
    return names if all(language_code(name) and name not in groups for name in names) else []
