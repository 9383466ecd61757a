"""M2M-100 and NLLB. They are one architecture with two tokenizers, and each side starts with its language's tag."""

import re

from fairseq_neurons.model.loading.importing import symbols
from fairseq_neurons.model.loading.importing.conversion import (
    ConvertedModel,
    activation,
    place_embeddings,
    transformer_settings,
    transformer_weights,
)
from fairseq_neurons.model.loading.importing.record import Imported, Tagging
from fairseq_neurons.model.loading.importing.repository import Repository
from fairseq_neurons.runtime.errors import InputError

TOKENIZERS = ("M2M100Tokenizer", "NllbTokenizer")

_NLLB_TAG = re.compile(r"[a-z]{3}_[A-Z][a-z]{3}")
_LANGUAGES = {  # in the order of their tags, which follow the last piece and are in none of the files
    "m2m100": (
        "af am ar ast az ba be bg bn br bs ca ceb cs cy da de el en es et fa ff fi fr fy ga gd gl gu ha he hi hr ht hu "
        "hy id ig ilo is it ja jv ka kk km kn ko lb lg ln lo lt lv mg mk ml mn mr ms my ne nl no ns oc or pa pl ps pt "
        "ro ru sd si sk sl so sq sr ss su sv sw ta th tl tn tr uk ur uz vi wo xh yi yo zh zu"
    ),
    "wmt21": "en ha is ja cs ru zh de",
}


def convert(repository: Repository) -> ConvertedModel:
    config = repository.config
    pieces, languages, tagging = _m2m(repository) if repository.has("vocab.json") else _nllb(repository)
    vocabulary = symbols.Symbols.of(pieces.ids, config["vocab_size"])
    weights = transformer_weights(repository)
    settings = transformer_settings(config, norm_first=True) | place_embeddings(weights, vocabulary, vocabulary)
    record = Imported(
        name=repository.name,
        settings=settings | {"activation_fn": activation(repository, config["activation_function"])},
        codes=pieces.codes,
        sources=languages,
        targets=languages,
        tagging=tagging,
        tags=[*pieces.tags, *vocabulary.unused],
    )
    return ConvertedModel(record, weights, vocabulary, vocabulary)


def _m2m(repository: Repository) -> tuple[symbols.Pieces, list[str], Tagging]:
    languages = _LANGUAGES[repository.tokenizer_config.get("language_codes", "m2m100")].split()
    codes = symbols.from_sentencepiece(repository, "sentencepiece.bpe.model").codes
    pieces = symbols.Pieces(codes, repository.json("vocab.json"), []).with_tags([f"__{each}__" for each in languages])
    tagging = Tagging(before_source=["__{source}__"], before_target=["__{target}__"])
    return symbols.with_added_tokens(pieces, repository), languages, tagging


def _nllb(repository: Repository) -> tuple[symbols.Pieces, list[str], Tagging]:
    if repository.has(symbols.TOKENIZER):
        pieces = symbols.from_tokenizer_file(repository)
    else:
        pieces = symbols.with_added_tokens(symbols.from_fairseqs_sentencepiece(repository), repository)
    languages = sorted(filter(_NLLB_TAG.fullmatch, pieces.tags))
    if not languages:
        raise InputError(f"{repository.name} does not number its language tags: save {symbols.TOKENIZER} beside it")
    if repository.tokenizer_config.get("legacy_behaviour"):
        return pieces, languages, Tagging(after_source=["{source}"], before_target=["{target}"])
    return pieces, languages, Tagging(before_source=["{source}"], before_target=["{target}"])
