"""FSMT: fairseq's own Transformers, such as those of WMT19, as `transformers` took them over."""

from fairseq_neurons.model.inputs.imported_codes import SavedCodes
from fairseq_neurons.model.loading.importing import symbols
from fairseq_neurons.model.loading.importing.conversion import (
    ConvertedModel,
    activation,
    place_embeddings,
    transformer_settings,
    transformer_weights,
)
from fairseq_neurons.model.loading.importing.record import Imported
from fairseq_neurons.model.loading.importing.repository import Repository
from fairseq_neurons.text.words import CONTINUES

TOKENIZERS = ("FSMTTokenizer",)

_ENDS = "</w>"  # they mark the last piece of a word, and fairseq all the others


def convert(repository: Repository) -> ConvertedModel:
    config = repository.config
    source_language, target_language = config["langs"]
    source = _symbols(repository.json("vocab-src.json"), config["src_vocab_size"])
    target = _symbols(repository.json("vocab-tgt.json"), config["tgt_vocab_size"])
    weights = transformer_weights(repository)
    settings = transformer_settings(config) | place_embeddings(weights, source, target)
    record = Imported(
        name=repository.name,
        settings=settings | {"activation_fn": activation(repository, config["activation_function"])},
        codes=_codes(repository, source_language),
        target_codes=_codes(repository, target_language),
        sources=[source_language],
        targets=[target_language],
        tags=target.unused,
    )
    return ConvertedModel(record, weights, source, target)


def _symbols(ids: dict[str, int], size: int) -> symbols.Symbols:
    def marked(piece: str) -> str:
        return piece.removesuffix(_ENDS) if piece.endswith(_ENDS) else piece + CONTINUES

    return symbols.Symbols.of({marked(piece): row for piece, row in ids.items()}, size)


def _codes(repository: Repository, language: str) -> SavedCodes:
    """In subword-nmt's format: with its version, and without fastBPE's counts."""
    merges = [b" ".join(line.split()[:2]) for line in repository.read("merges.txt").splitlines() if line.strip()]
    content = b"\n".join([b"#version: 0.2", *merges, b""])
    lowercase = repository.tokenizer_config.get("do_lower_case", False)
    return SavedCodes(kind="moses", content=content, language=language, lowercase=lowercase)
