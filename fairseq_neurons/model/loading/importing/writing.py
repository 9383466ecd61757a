"""From a Hugging Face model to a folder as fairseq's trainer would leave it."""

import importlib
from argparse import Namespace
from pathlib import Path
from typing import Any

import torch
from fairseq import options
from fairseq.data import Dictionary
from fairseq.dataclass.utils import convert_namespace_to_omegaconf
from fairseq.models import ARCH_MODEL_REGISTRY
from omegaconf import OmegaConf

from fairseq_neurons.compat.transformer import without_fused_copies
from fairseq_neurons.model.loading.importing.conversion import ConvertedModel
from fairseq_neurons.model.loading.importing.downloading import find_repository
from fairseq_neurons.model.loading.importing.families import family_of
from fairseq_neurons.model.loading.importing.record import IMPORTED, JOINT_DICTIONARY, Imported
from fairseq_neurons.model.loading.importing.symbols import Symbols
from fairseq_neurons.model.loading.weights import adopting_weights
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import AnyPath
from fairseq_neurons.runtime.folders import replacing, writes

CHECKPOINT = "model.pt"
TASK = "neuron_translation"

_FEW_LANGUAGES = 4  # each of which gets its own copy of a joint dictionary
_VERSION = 3.0  # fairseq drops the last norm of a Transformer that has an earlier one
_CODES_FILES = {"sentencepiece": "sentencepiece.model", "moses": "bpecodes"}


@writes(CHECKPOINT)
def import_model(name: AnyPath, output: AnyPath, *, overwrite: bool = False) -> Path:
    """Write a Hugging Face model as a fairseq folder, for fairseq's own commands.

    Args:
        name: Its name, or its folder.
        output: The new folder.
        overwrite: Replace a different result, or a file of yours, of the same name.

    Returns:
        The path of the checkpoint.
    """
    conversion = convert(str(name))
    with replacing(output) as staging:
        write_folder(conversion, staging / CHECKPOINT)
    return Path(output, CHECKPOINT)


def imported_record(checkpoint: Path) -> Imported:
    """Of a checkpoint that was written here. Its weights are not read."""
    return Imported.model_validate(torch.load(checkpoint, weights_only=True, mmap=True)["task_state"][IMPORTED])


def convert(name: str) -> ConvertedModel:
    repository = find_repository(name)
    family = family_of(repository)
    try:
        return family.convert(repository)
    except (KeyError, IndexError, StopIteration) as error:
        raise InputError(
            f"{name}: its settings, pieces and weights do not fit each other ({error!r}); "
            "save the model and its tokenizer again, with save_pretrained"
        ) from None


def write_folder(conversion: ConvertedModel, checkpoint: Path) -> None:
    """The dictionaries and the codes go beside `checkpoint`. Only other tools read the codes from there."""
    importlib.import_module("fairseq_neurons.plugin")
    record = conversion.record
    args = _training_arguments(record)
    weights = _checked_weights(conversion, args)
    for name, symbols in _dictionaries(conversion).items():
        _dictionary(symbols).save(str(checkpoint.with_name(name)))
    for side, codes in {"": record.codes, "target.": record.target_codes}.items():
        if codes is not None:
            checkpoint.with_name(side + _CODES_FILES.get(codes.kind, "tokenizer.json")).write_bytes(codes.content)
    state = {
        "args": None,
        "cfg": OmegaConf.to_container(convert_namespace_to_omegaconf(args), resolve=True, enum_to_str=True),
        "model": weights,
        "task_state": {IMPORTED: record.model_dump()},
        "optimizer_history": [{"criterion_name": "", "optimizer_name": "", "lr_scheduler_state": {}, "num_updates": 0}],
        "extra_state": {"train_iterator": {"epoch": 1, "iterations_in_epoch": 0}},
    }
    with checkpoint.open("wb") as file:  # given a name, torch would report a full disk as its own error
        torch.save(state, file)


def _training_arguments(record: Imported) -> Namespace:
    flags = [".", "--task", TASK, "--arch", record.settings["arch"]]
    args = options.parse_args_and_arch(options.get_training_parser(), flags)
    vars(args).update(record.settings)
    return args


def _checked_weights(conversion: ConvertedModel, args: Namespace) -> dict[str, Any]:
    """With what else fairseq's model saves. It is built here without memory, to compare the names and the shapes."""
    task = Namespace(source_dictionary=_dictionary(conversion.source), target_dictionary=_dictionary(conversion.target))
    with without_fused_copies(), adopting_weights():
        model = ARCH_MODEL_REGISTRY[args.arch].build_model(args, task)
    wanted = {name: value.shape for name, value in model.named_parameters(remove_duplicate=False)}
    found = {name: value.shape for name, value in conversion.weights.items()}
    for name in sorted(wanted.keys() | found.keys()):
        if wanted.get(name) != found.get(name):
            raise InputError(
                f"{conversion.record.name}: its weights do not fit its config.json, first at {name}; "
                "give a whole model for generation, and not an adapter, a classifier or a quantised one"
            )
    return conversion.weights | {f"{side}.version": torch.tensor([_VERSION]) for side in ("encoder", "decoder")}


def _dictionaries(conversion: ConvertedModel) -> dict[str, Symbols]:
    record = conversion.record
    by_language = dict.fromkeys(record.sources or ["source"], conversion.source)
    by_language |= dict.fromkeys(record.targets or ["target"], conversion.target)
    files = {f"dict.{Path(language).name}.txt": symbols for language, symbols in by_language.items()}
    if conversion.source != conversion.target:
        return files
    return {JOINT_DICTIONARY: conversion.source} | (files if len(files) <= _FEW_LANGUAGES else {})


def _dictionary(symbols: Symbols) -> Dictionary:
    dictionary = Dictionary()
    for name in symbols.names:
        dictionary.add_symbol(name)
    return dictionary
