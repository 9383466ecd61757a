"""Loading a checkpoint with fairseq's own flags.

Throughout the package a model is what `from_pretrained` returns: fairseq's `GeneratorHubInterface`.
"""

import importlib
import logging
import warnings
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import torch
from fairseq.hub_utils import GeneratorHubInterface
from fairseq.modules import BeamableMM

from fairseq_neurons.model.features.attaching import attach_features
from fairseq_neurons.model.loading.arguments import parse, parse_what_comes_first, without_features
from fairseq_neurons.model.loading.checkpoint import build_member, read_checkpoint
from fairseq_neurons.model.loading.hub import make_hub
from fairseq_neurons.model.loading.kinds import PREFIX, check_translates
from fairseq_neurons.model.loading.naming import name_among, needs_twin
from fairseq_neurons.model.loading.setting_up import LoadedWith
from fairseq_neurons.model.loading.task import inherit_settings, task_to_use
from fairseq_neurons.model.loading.weights import precision_among
from fairseq_neurons.model.provenance import reading_settings
from fairseq_neurons.runtime.files import AnyPath


def load_model(data: AnyPath, path: AnyPath | None = None, **flags: object) -> GeneratorHubInterface:
    """Load a Hugging Face model or a fairseq checkpoint.

    Args:
        data: A Hugging Face name or folder. With `path`, it is the folder of the checkpoint's dictionaries.
        path: A fairseq checkpoint.
        **flags: Those of fairseq-interactive, such as `source_lang="en"`, `tokenizer="moses"` and `cpu=True`; and ours,
            such as `lowercase=True` and `skip_text_checks=True`. `features=DIR`, or a list of such folders, adds the
            site SITE.features of each.

    Returns:
        fairseq's own interface to a model, with its `translate`.
    """
    arguments = [str(data)] if path is None else [str(data), f"--path={path}"]
    for name, value in flags.items():
        flag = "--" + name.replace("_", "-")
        if name == "features" and isinstance(value, list | tuple):
            arguments += [f"{flag}={each}" for each in value]
        elif value is not None and value is not False:
            arguments.append(flag if value is True else f"{flag}={value}")
    return load_from_arguments(arguments)


@contextmanager
def _without_fairseqs_progress_notes() -> Iterator[None]:
    """They would show in a program that has imported fairseq itself, which turns all logging on."""
    logger = logging.getLogger("fairseq")
    level = logger.level
    logger.setLevel(level or logging.WARNING)
    try:
        yield
    finally:
        logger.setLevel(level)


@_without_fairseqs_progress_notes()
def load_from_arguments(arguments: Sequence[str]) -> GeneratorHubInterface:
    arguments, features = without_features(arguments)
    first = prepare_for_checkpoints(arguments)
    name = name_among(arguments) if first.path is None else None
    if name is not None:
        from fairseq_neurons.model.loading.importing.cache import checkpoint_named

        first.path = str(checkpoint_named(name))
    state = read_checkpoint(first.path, first.model_overrides, keep=precision_among(arguments))
    trained = state["cfg"]
    check_translates(trained.task, trained.model, first.path)

    task_name = first.task or task_to_use(trained.task, first.path)
    if needs_twin(arguments, state):
        task_name = PREFIX + task_name.removeprefix(PREFIX)
    args = parse([*arguments, f"--path={first.path}", f"--task={task_name}"])
    if name is not None:
        args.data = str(Path(first.path).parent)
    inherit_settings(args, arguments, trained.task)
    saved = {"cfg": trained, "task_state": state.get("task_state")}
    loaded_with = LoadedWith(tuple(arguments), args, saved)
    setup = loaded_with.set_up()

    member = build_member(state, setup.task, setup.args)
    del state
    if args.fp16:
        member.half()
    model = make_hub(loaded_with, setup, member).eval()
    if args.bf16:
        model.bfloat16()
    model.given_name = name
    for module in model.modules():
        if isinstance(module, BeamableMM):  # right only at --beam, and `translate` has a beam of its own
            module.set_beam_size(None)
    if features:
        attach_features(member, features, reading_settings(model))
    return model.cuda() if torch.cuda.is_available() and not args.cpu else model


def prepare_for_checkpoints(arguments: Sequence[str]) -> Namespace:
    """Registers our architectures and those of any --user-dir. It returns the flags that reading a checkpoint needs."""
    importlib.import_module("fairseq_neurons.plugin")
    _ignore_warnings_about_fairseq()
    return parse_what_comes_first(arguments)


def _ignore_warnings_about_fairseq() -> None:
    """torch gives these about fairseq's own code, and the user can do nothing about them."""
    for start in ("Support for mismatched key_padding_mask", "'pin_memory' argument is set"):
        warnings.filterwarnings("ignore", start, module=r"torch\.")
