"""BART, which reads GPT-2's pieces and has <s> before both of its sentences."""

from typing import Any

from tokenizers import Tokenizer, models, pre_tokenizers

from fairseq_neurons.model.inputs.imported_codes import SavedCodes
from fairseq_neurons.model.loading.importing import symbols
from fairseq_neurons.model.loading.importing.conversion import (
    ConvertedModel,
    Weights,
    activation,
    place_embeddings,
    transformer_settings,
    transformer_weights,
)
from fairseq_neurons.model.loading.importing.record import Imported, Tagging
from fairseq_neurons.model.loading.importing.repository import Repository

TOKENIZERS = ("BartTokenizer", "RobertaTokenizer")


def convert(repository: Repository) -> ConvertedModel:
    pieces = symbols.from_tokenizer_file(repository) if repository.has(symbols.TOKENIZER) else _from_merges(repository)
    vocabulary = symbols.Symbols.of(pieces.ids, repository.config["vocab_size"])
    weights, settings = weights_and_settings(repository, vocabulary, norm_first=False)
    record = Imported(
        name=repository.name,
        settings=settings,
        codes=pieces.codes,
        tagging=Tagging(before_source=["<s>"], before_target=["<s>"]),
        tags=[*pieces.tags, *vocabulary.unused],
    )
    return ConvertedModel(record, weights, vocabulary, vocabulary)


def weights_and_settings(
    repository: Repository, vocabulary: symbols.Symbols, *, norm_first: bool
) -> tuple[Weights, dict[str, Any]]:
    config: dict[str, Any] = {"scale_embedding": False} | repository.config
    weights = transformer_weights(repository, learned_positions=True)
    settings = transformer_settings(config, norm_first=norm_first) | place_embeddings(weights, vocabulary, vocabulary)
    settings |= {"encoder_learned_pos": True, "decoder_learned_pos": True, "layernorm_embedding": True}
    return weights, settings | {"activation_fn": activation(repository, config["activation_function"])}


def _from_merges(repository: Repository) -> symbols.Pieces:
    ids = repository.json("vocab.json")
    lines = repository.read("merges.txt").decode().splitlines()
    merges = (line.split() for line in lines if not line.startswith("#version"))
    tokenizer = Tokenizer(models.BPE(ids, [(first, second) for first, second in merges]))
    spaced = repository.tokenizer_config.get("add_prefix_space", False)
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=spaced)
    codes = SavedCodes(kind="byte tokenizer", content=tokenizer.to_str().encode())
    return symbols.with_added_tokens(symbols.Pieces(codes, ids, ["<mask>"]), repository)
