"""Setting up the task that a checkpoint was trained with, so that its flags need not be given again."""

import os
import shutil
import tempfile
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from fairseq import tasks
from fairseq.data.data_utils import infer_language_pair
from fairseq.tasks import TASK_REGISTRY
from omegaconf import OmegaConf

from fairseq_neurons.model.loading.arguments import as_flag
from fairseq_neurons.model.loading.kinds import PREFIX, not_a_translator, task_name
from fairseq_neurons.model.loading.task_files import find_task_files
from fairseq_neurons.runtime.errors import InputError

_MBART = "translation_from_pretrained_bart"
_NOT_INHERITED = ("data", "source_lang", "target_lang", "eval_bleu", "dataset_impl")
_WRONG_FOLDER = "give the folder that fairseq-preprocess wrote as DATA"


def task_to_use(trained: Any, path: str) -> str:
    name = task_name(trained)
    if name not in TASK_REGISTRY:
        raise InputError(
            f"{path} was trained with the unknown task '{name}': give the --user-dir it was trained with, "
            "or a --task that prepares sentences in the same way"
        )
    if name == "multilingual_denoising" and getattr(trained, "add_lang_token", False):
        return _MBART  # the denoising task would leave out the language tags
    return name


def inherit_settings(args: Namespace, arguments: Sequence[str], trained: Any) -> None:
    """Give each of the task's flags that is not among `arguments` the value it had in training."""
    if _stock_task(args) == "translation":  # as in fairseq-generate, which takes nothing from the checkpoint
        return
    given = {argument.partition("=")[0] for argument in arguments}
    flags = ArgumentParser(add_help=False)
    TASK_REGISTRY[args.task].add_args(flags)
    for flag in flags._actions:
        value = getattr(trained, flag.dest, None)
        if value is not None and flag.dest not in _NOT_INHERITED and given.isdisjoint(flag.option_strings):
            setattr(args, flag.dest, OmegaConf.to_container(value) if OmegaConf.is_config(value) else value)
    if given & {"--langs", "--lang-dict"}:  # one replaces the other
        for name in ("langs", "lang_dict"):
            if as_flag(name) not in given:
                setattr(args, name, None)
    if hasattr(args, "sample_break_mode"):
        args.sample_break_mode = "eos"  # or the denoising tasks would join several sentences in one row
    if hasattr(args, "encoder_langtok"):
        _settle_language_tags(args, given, trained)
    find_task_files(args, given, [data_folder(args), Path(args.path).parent])


def _settle_language_tags(args: Namespace, given: set[str], trained: Any) -> None:
    """Training sums up --encoder-langtok and --decoder-langtok in `langtoks`, which would then overrule both."""
    if given.isdisjoint(["--encoder-langtok", "--decoder-langtok"]) or "--langtoks" in given:
        return
    langtoks = dict(getattr(args, "langtoks", None) or {})
    source_tag, target_tag = langtoks.pop("main", (getattr(trained, "encoder_langtok", None), None))
    if "--encoder-langtok" in given and source_tag not in (None, args.encoder_langtok):
        raise InputError(f"{args.path} was trained with --encoder-langtok {source_tag}: leave the flag out")
    args.encoder_langtok = args.encoder_langtok or source_tag
    args.decoder_langtok = args.decoder_langtok or target_tag is not None
    args.langtoks = langtoks


def settle_languages(args: Namespace, trained: Any) -> None:
    """From -s and -t, or else the checkpoint, or else the names of the files in DATA."""
    folder = data_folder(args)
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder; {_WRONG_FOLDER}")
    if not hasattr(args, "source_lang"):  # denoising
        return
    if getattr(args, "lang_pairs", None):
        _choose_direction(args)
    else:
        _check_direction(args, trained)
    source, target = infer_language_pair(str(folder))
    args.source_lang = args.source_lang or getattr(trained, "source_lang", None) or source
    args.target_lang = args.target_lang or getattr(trained, "target_lang", None) or target
    if not (args.source_lang and args.target_lang):
        raise InputError(f"{args.path} does not name its languages: give them with -s and -t")
    if _stock_task(args) == _MBART:
        _check_tags(args)
    if hasattr(args, "lang_dict") and not args.lang_pairs:  # the task insists on it, and reads only -s and -t
        args.lang_pairs = f"{args.source_lang}-{args.target_lang}"


def _check_direction(args: Namespace, trained: Any) -> None:
    """An unknown code may be the user's own name for a language. One on the wrong side is a mistake."""
    source = getattr(trained, "source_lang", None)
    target = getattr(trained, "target_lang", None)
    if not (source and target) or source == target or (args.source_lang != target and args.target_lang != source):
        return
    problem = f"{args.path} was trained for {source}-{target}"
    if _stock_task(args) != _MBART:
        raise InputError(f"{problem}: give -s {source} -t {target}, or leave them out")
    if not args.skip_text_checks:  # it has seen the other directions in pretraining
        raise InputError(f"{problem}: give -s {source} -t {target}, or --skip-text-checks to go on with another")


def _check_tags(args: Namespace) -> None:
    """fairseq would read a language that has no tag as <unk>."""
    if not args.langs:
        raise InputError(f"{args.path} does not list its languages: give those of its pretraining with --langs")
    for language in (args.source_lang, args.target_lang):
        if language not in args.langs.split(","):
            raise InputError(f"{args.path} has no language '{language}': choose -s and -t from {args.langs}")


def _choose_direction(args: Namespace) -> None:
    """A multilingual model's, where -s and -t leave one."""
    pairs = args.lang_pairs.split(",") if isinstance(args.lang_pairs, str) else list(args.lang_pairs)
    if f"{args.source_lang}-{args.target_lang}" in pairs or _is_zero_shot(args, pairs):
        return
    directions = [pair.split("-") for pair in pairs]
    fitting = [
        each for each in directions if args.source_lang in (None, each[0]) and args.target_lang in (None, each[-1])
    ]
    if len(fitting) != 1:
        listed = ", ".join(pairs[:8]) + (", ..." if len(pairs) > 8 else "")
        raise InputError(f"{args.path} translates {listed}: choose one direction with -s and -t")
    args.source_lang, args.target_lang = fitting[0]


def _is_zero_shot(args: Namespace, pairs: Sequence[str]) -> bool:
    """Two known languages need not be a trained pair, unless each pair has weights of its own."""
    if not hasattr(args, "lang_dict"):
        return False
    known = {*(args.langs or ()), *"-".join(pairs).split("-")}
    if args.lang_dict:
        known |= set(Path(args.lang_dict).read_text(encoding="utf-8").split())
    return known.issuperset([args.source_lang, args.target_lang])


def set_up(settings: Any, args: Namespace) -> tasks.FairseqTask:
    """`settings` are the task's part of `args`."""
    folder = data_folder(args)
    if _stock_task(args) == _MBART and (folder / "dict.txt").is_file():
        return _set_up_with_one_dictionary(settings, folder)
    try:
        return tasks.setup_task(settings)
    except FileNotFoundError as error:
        raise InputError(f"{error.filename or error}: no such file; {_WRONG_FOLDER}") from None


def _set_up_with_one_dictionary(settings: Any, folder: Path) -> tasks.FairseqTask:
    """mBART is published with dict.txt alone, and its task reads a copy for each language."""
    data = settings.data
    with tempfile.TemporaryDirectory() as settings.data:
        for language in (settings.source_lang, settings.target_lang):
            shutil.copy(folder / "dict.txt", Path(settings.data, f"dict.{language}.txt"))
        task = tasks.setup_task(settings)
    settings.data = data
    return task


def data_folder(args: Namespace) -> Path:
    if not hasattr(args, "data"):
        raise not_a_translator(f"{args.path}: its task, {args.task},")
    return Path(args.data.split(os.pathsep)[0])


def _stock_task(args: Namespace) -> str:
    return args.task.removeprefix(PREFIX)
