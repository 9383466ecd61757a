"""A model that is given by its name, or was imported: it says itself what fairseq's flags would have to."""

from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

from fairseq import options

from fairseq_neurons.model.loading.importing.record import SOURCE_PREFIX, Imported
from fairseq_neurons.model.loading.kinds import PREFIX
from fairseq_neurons.model.loading.task import data_folder
from fairseq_neurons.runtime.errors import InputError


def name_among(arguments: Sequence[str]) -> str:
    """The one argument that belongs to no flag. Only fairseq's parser knows which flags take a value."""

    def refuse(message: str) -> NoReturn:
        raise InputError(f"{message}; give a model's name or folder, or DATA --path CKPT (see --help)")

    parser = options.get_generation_parser()
    parser.error = refuse
    args, _ = options.parse_args_and_arch(parser, [*arguments, f"--task={PREFIX}translation"], parse_known=True)
    return args.data


def needs_twin(arguments: Sequence[str], state: dict[str, Any]) -> bool:
    """Only the twin of a task puts a frame around a sentence."""
    remembered = state.get("task_state") or {}
    given = any(argument.partition("=")[0] == "--source-prefix" for argument in arguments)
    return given or SOURCE_PREFIX in remembered or Imported.of(remembered) is not None


def settle_direction(args: Namespace, state: dict[str, Any]) -> None:
    """Of an imported model, -s and -t may be left out where there is no choice, and be any code of the language."""
    imported = Imported.of(state.get("task_state"))
    if imported is None:
        return
    if args.task != f"{PREFIX}translation":
        raise InputError(f"{imported.name} was imported, and has its own task: leave out --task")
    imported.check_reads_raw_text(args.tokenizer, args.bpe)
    trained = state["cfg"].task
    given = args.source_lang or trained.source_lang, args.target_lang or trained.target_lang
    own_prefix = args.source_prefix is not None or SOURCE_PREFIX in state["task_state"]
    own = imported.direction(*given, own_prefix=own_prefix)
    args.source_lang, args.target_lang = (
        name if Path(data_folder(args), f"dict.{name}.txt").is_file() else own_name
        for name, own_name in zip(given, own, strict=True)
    )
