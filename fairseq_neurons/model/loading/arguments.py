"""fairseq-generate's flags, parsed by fairseq, with one-line refusals."""

import contextlib
import copy
import dataclasses
import io
import logging
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

from fairseq import options, utils
from fairseq.data import encoders
from fairseq.dataclass import configs
from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons.model.inputs.settings import TextSettings, add_text_flags
from fairseq_neurons.runtime.errors import InputError

logger = logging.getLogger(__name__)

# Flags that would change fairseq-generate's results, and have no effect in our commands.
_UNSUPPORTED = (
    *("score_reference", "replace_unk", "constraints", "lm_path", "prefix_size", "results_path", "truncate_source"),
    *("num_shards", "shard_id", "gen_subset", "checkpoint_suffix", "checkpoint_shard_count"),
    *("tpu", "amp", "quantization_config_path", "model_parallel_size", "pipeline_model_parallel"),
)
_RANDOM = ("sampling", "retain_dropout", "sentencepiece_enable_sampling")  # a resumed run would differ from a whole one
_EDIT_FLAGS = (
    *("erase_neurons", "erase_heads", "erase_ranking", "erase_top", "erase_bottom", "erase_decoder_start"),
    *("set_neurons", "at_words", "interventions", "neuron_site", "neuron_member", "controller", "controller_strength"),
)
# Of fairseq's general flags we use these. The rest are about training, logging and what fairseq-generate prints.
_GENERAL = (
    *(configs.CommonConfig, configs.CommonEvalConfig, configs.DatasetConfig),
    *(configs.DistributedTrainingConfig, configs.CheckpointConfig),
)
_USED = (
    *("path", "user_dir", "model_overrides", "post_process", "dataset_impl"),
    *("cpu", "fp16", "bf16", "memory_efficient_fp16", "memory_efficient_bf16"),
    *("max_tokens", "batch_size", "skip_invalid_size_inputs_valid_test"),
)
_UNUSED = {field.name for group in _GENERAL for field in dataclasses.fields(group)}.difference(_USED)
_UNUSED |= {"nbest", "sacrebleu", "scoring", "print_alignment", "print_step", "criterion", "optimizer", "lr_scheduler"}

_CODES = {
    "subword_nmt": ["bpe_codes"],
    "fastbpe": ["bpe_codes"],
    "sentencepiece": ["sentencepiece_model"],
    "gpt2": ["gpt2_encoder_json", "gpt2_vocab_bpe"],
}
_OF_THE_TARGET = ("bpe_codes", "sentencepiece_model")  # --target-bpe-codes, where that side has its own


def as_flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _refuse(message: str) -> NoReturn:
    raise InputError(f"{message} (see --help)")


def parse_what_comes_first(arguments: Sequence[str]) -> Namespace:
    """Enough to read the checkpoint, whose task decides which other flags there are. Imports the user dir."""
    parser = ArgumentParser(add_help=False, allow_abbrev=False)
    parser.error = _refuse  # type: ignore[method-assign]
    for flag in ("--path", "--task", "--user-dir"):
        parser.add_argument(flag)
    parser.add_argument("--model-overrides", default="{}")
    first, _ = parser.parse_known_args(arguments)
    try:
        utils.import_user_module(first)
    except FileNotFoundError as error:
        raise InputError(f"--user-dir {error}: no such folder") from None
    return first


def without_features(arguments: Sequence[str]) -> tuple[list[str], list[str]]:
    """The other arguments, and the values of --features, which a stock task does not know."""
    parser = ArgumentParser(add_help=False, allow_abbrev=False)
    parser.error = _refuse  # type: ignore[method-assign]
    parser.add_argument("--features", action="append", default=[])
    found, others = parser.parse_known_args(arguments)
    return others, found.features


def parse(arguments: Sequence[str]) -> Namespace:
    parser = options.get_generation_parser()
    parser.error = _refuse
    add_text_flags(parser)
    for name in _OF_THE_TARGET:
        parser.add_argument(as_flag(f"target_{name}"))
    args = options.parse_args_and_arch(parser, list(arguments))
    args.tpu = False  # fairseq takes --bf16 to mean a TPU
    as_given = vars(parser.parse_args(arguments))  # before fairseq derives some from others
    _check_effects([name for name, value in as_given.items() if _is_changed(parser, name, value)])
    for name in ("beam", "batch_size", "max_tokens"):
        if getattr(args, name) is not None and getattr(args, name) < 1:
            raise InputError(f"{as_flag(name)} {getattr(args, name)}: give 1 or more")
    if args.fp16 and args.bf16:
        _refuse("give only one of --fp16 and --bf16")
    return args


def _is_changed(parser: ArgumentParser, name: str, value: object) -> bool:
    default = parser.get_default(name)
    return value != default and str(value) != default  # argparse converts a default that is a string


def _check_effects(changed: Sequence[str]) -> None:
    for name in changed:
        if name in _UNSUPPORTED + _RANDOM + _EDIT_FLAGS:
            cure = "leave it out; torchrun shares a job among processes" if "shard" in name else "leave it out"
            raise InputError(f"{as_flag(name)} works in fairseq-generate but not here: {cure}")
    for name in changed:
        if name in _UNUSED:
            logger.warning(f"{as_flag(name)} has no effect here")


def settle_subword_codes(args: Namespace, folder: Path) -> None:
    for name in _CODES.get(args.bpe, ()):
        flag = as_flag(name)
        path = getattr(args, name, None)
        if path in (None, "???"):
            raise InputError(f"--bpe {args.bpe} needs the file that split the training data: add {flag} FILE")
        if "://" not in path and not Path(path).is_file():
            raise InputError(f"{path}: no such file; check {flag}")
        beside_dictionaries = folder / Path(path).name
        if "://" in path and beside_dictionaries.is_file():  # GPT-2's, which fairseq would download
            setattr(args, name, str(beside_dictionaries))


def subword_files(args: Namespace) -> list[str]:
    return [getattr(args, name) for name in _CODES.get(args.bpe, ())]


def apply_text_flags(model: GeneratorHubInterface, args: Namespace) -> None:
    """Ours, of which fairseq's settings know nothing."""
    model.text_settings = TextSettings(args.lowercase, args.skip_text_checks)
    for name in _OF_THE_TARGET:
        if path := getattr(args, f"target_{name}"):
            codes = _target_codes(model, args, name, path)
            model.bpe.target = codes


def _target_codes(model: GeneratorHubInterface, args: Namespace, name: str, path: str) -> Any:
    flag = as_flag(f"target_{name}")
    if name not in _CODES.get(args.bpe, ()):
        raise InputError(f"{flag} goes with --bpe and {as_flag(name)}, which split the source: give those too")
    if not Path(path).is_file():
        raise InputError(f"{path}: no such file; check {flag}")
    settings = copy.deepcopy(model.cfg.bpe)
    settings[name] = path
    try:
        with contextlib.redirect_stderr(io.StringIO()):
            return encoders.build_bpe(settings)
    except (OSError, RuntimeError, ValueError, SystemExit):  # on a bad line, subword-nmt prints and exits
        raise InputError(f"{path}: not a file that --bpe {args.bpe} can read; check {flag}") from None
