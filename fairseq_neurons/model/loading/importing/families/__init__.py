"""The families that can be imported. A new one is a file with `TOKENIZERS` and `convert`, and a line here."""

from types import ModuleType

from fairseq_neurons.model.loading.importing.families import bart, fsmt, m2m, marian, mbart, t5
from fairseq_neurons.model.loading.importing.repository import Repository
from fairseq_neurons.runtime.errors import InputError

FAMILIES = {"t5": t5, "marian": marian, "m2m_100": m2m, "mbart": mbart, "bart": bart, "fsmt": fsmt}  # by `model_type`
_CURE = "choose a model of T5, Marian, M2M-100, NLLB, mBART, BART or FSMT"


def family_of(repository: Repository) -> ModuleType:
    config = repository.config
    kind = str(config.get("model_type"))
    if kind not in FAMILIES:
        raise InputError(f"{repository.name} is of the family '{kind}', which cannot be imported: {_CURE}")
    if "auto_map" in config or "auto_map" in repository.tokenizer_config:
        raise InputError(f"{repository.name} needs code of its own, which is never run: {_CURE} that needs none")
    tokenizer = repository.tokenizer_config.get("tokenizer_class") or config.get("tokenizer_class")
    if tokenizer and tokenizer.removesuffix("Fast") not in FAMILIES[kind].TOKENIZERS:
        raise InputError(f"{repository.name} has a {tokenizer}, which cannot be imported: {_CURE} with its usual one")
    return FAMILIES[kind]
