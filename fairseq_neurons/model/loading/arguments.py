"""fairseq-generate's flags, parsed by fairseq, with one-line refusals."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from fairseq import options, utils

from fairseq_neurons.runtime.errors import InputError

# Flags that would have no effect in our commands, or make a resumed run differ from a whole one.
_UNSUPPORTED = ("score_reference", "replace_unk", "constraints", "lm_path", "prefix_size", "results_path")
_RANDOM = ("sampling", "retain_dropout", "sentencepiece_enable_sampling")
_EDIT_FLAGS = ("erase_neurons", "erase_ranking", "set_neurons", "interventions", "controller")
_CODES = {"subword_nmt": "bpe_codes", "fastbpe": "bpe_codes", "sentencepiece": "sentencepiece_model"}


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


def parse(arguments: Sequence[str]) -> Namespace:
    parser = options.get_generation_parser()
    parser.error = _refuse
    args = options.parse_args_and_arch(parser, list(arguments))
    for name in _UNSUPPORTED + _RANDOM + _EDIT_FLAGS:
        if getattr(args, name, None):
            raise InputError(f"{as_flag(name)} works in fairseq-generate but not here: leave it out")
    for name in ("beam", "batch_size", "max_tokens"):
        if getattr(args, name) is not None and getattr(args, name) < 1:
            raise InputError(f"{as_flag(name)} {getattr(args, name)}: give 1 or more")
    return args


def check_subword_codes(args: Namespace) -> None:
    if args.bpe in _CODES:
        flag, path = as_flag(_CODES[args.bpe]), getattr(args, _CODES[args.bpe], None)
        if path in (None, "???"):
            raise InputError(f"--bpe {args.bpe} needs the file that split the training data: add {flag} FILE")
        if "://" not in path and not Path(path).is_file():
            raise InputError(f"{path}: no such file; check {flag}")
