"""Setting up the task that a checkpoint was trained with, so that its flags need not be given again."""

import logging
import os
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from fairseq.data.data_utils import infer_language_pair
from fairseq.tasks import TASK_REGISTRY
from omegaconf import OmegaConf

from fairseq_neurons.model.loading.arguments import as_flag
from fairseq_neurons.runtime.errors import InputError

logger = logging.getLogger(__name__)

# These read their flags as in fairseq-generate, which takes nothing from the checkpoint.
_PLAIN_TASKS = ("translation", "neuron_translation")
_NOT_INHERITED = ("data", "source_lang", "target_lang", "eval_bleu", "dataset_impl")
_FILES = ("lang_dict", "fixed_dictionary", "source_dict", "target_dict")


def task_to_use(trained: Any, path: str) -> str:
    name = getattr(trained, "_name", None) or getattr(trained, "task", None) or "translation"
    if name not in TASK_REGISTRY:
        logger.warning(
            f"{path} was trained with the unknown task '{name}', so --task translation stands in for it: "
            "give the --user-dir it was trained with"
        )
    return name if name in TASK_REGISTRY and name not in _PLAIN_TASKS else "translation"


def inherit_settings(args: Namespace, arguments: Sequence[str], trained: Any) -> None:
    """Give each of the task's flags that is not among `arguments` the value it had in training."""
    if args.task in _PLAIN_TASKS:
        return
    flags, given = ArgumentParser(add_help=False), {argument.partition("=")[0] for argument in arguments}
    TASK_REGISTRY[args.task].add_args(flags)
    for flag in flags._actions:
        value = getattr(trained, flag.dest, None)
        if value is not None and flag.dest not in _NOT_INHERITED and given.isdisjoint(flag.option_strings):
            setattr(args, flag.dest, OmegaConf.to_container(value) if OmegaConf.is_config(value) else value)
    if given & {"--langs", "--lang-dict"}:  # one replaces the other
        for name in ("langs", "lang_dict"):
            if as_flag(name) not in given:
                setattr(args, name, None)
    for name in _FILES:
        saved = getattr(args, name, None)
        if saved and not Path(saved).is_file():
            moved = _data_folder(args) / Path(saved).name
            if as_flag(name) in given or not moved.is_file():
                raise InputError(f"{saved}: no such file; give the one used in training with {as_flag(name)}")
            setattr(args, name, str(moved))


def settle_languages(args: Namespace, trained: Any) -> None:
    """From -s and -t, or else the checkpoint, or else the names of the files in DATA. Both need a dictionary."""
    if not (hasattr(args, "source_lang") and hasattr(args, "data")):
        raise InputError(f"{args.path}: its task, {args.task}, does not translate text; give a translation model")
    folder, cure = _data_folder(args), "give the folder that fairseq-preprocess wrote as DATA"
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder; {cure}")
    if getattr(args, "lang_pairs", None):
        _choose_direction(args)
    source, target = infer_language_pair(str(folder))
    args.source_lang = args.source_lang or getattr(trained, "source_lang", None) or source
    args.target_lang = args.target_lang or getattr(trained, "target_lang", None) or target
    if not (args.source_lang and args.target_lang):
        raise InputError(f"{args.path} does not name its languages: give them with -s and -t")
    for language, own in ((args.source_lang, "source_dict"), (args.target_lang, "target_dict")):
        dictionary = folder / f"dict.{language}.txt"
        if not (dictionary.is_file() or getattr(args, own, None) or getattr(args, "fixed_dictionary", None)):
            raise InputError(f"{dictionary}: no such file; {cure}")


def _choose_direction(args: Namespace) -> None:
    """A multilingual model's, where -s and -t leave one. Two known languages need not be a trained pair."""
    pairs = args.lang_pairs.split(",") if isinstance(args.lang_pairs, str) else list(args.lang_pairs)
    asked, trained = (args.source_lang, args.target_lang), [pair.split("-") for pair in pairs]
    known = {*(getattr(args, "langs", None) or ()), *(language for pair in trained for language in pair)}
    if getattr(args, "lang_dict", None):
        known |= set(Path(args.lang_dict).read_text(encoding="utf-8").split())
    if not known.issuperset(asked):
        fitting = [pair for pair in trained if all(wish in (None, own) for wish, own in zip(asked, pair, strict=False))]
        if len(fitting) != 1:
            listed = ", ".join(pairs[:8]) + (", ..." if len(pairs) > 8 else "")
            raise InputError(f"{args.path} translates {listed}: choose one direction with -s and -t")
        args.source_lang, args.target_lang = fitting[0]


def _data_folder(args: Namespace) -> Path:
    return Path(args.data.split(os.pathsep)[0])
