"""Loading a checkpoint with fairseq's own flags.

Throughout the package a model is what `from_pretrained` returns: fairseq's `GeneratorHubInterface`.
"""

import contextlib
import importlib
import io
import logging
from collections.abc import Sequence
from typing import Any

import torch
from fairseq import checkpoint_utils, tasks
from fairseq.dataclass.utils import convert_namespace_to_omegaconf
from fairseq.hub_utils import GeneratorHubInterface
from fairseq.modules import BeamableMM

from fairseq_neurons.model.loading.arguments import check_subword_codes, parse, parse_what_comes_first
from fairseq_neurons.model.loading.checkpoint import read_checkpoint
from fairseq_neurons.model.loading.task import inherit_settings, settle_languages, task_to_use
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import AnyPath

logger = logging.getLogger(__name__)


def load_model(data: AnyPath, path: AnyPath, **flags: object) -> GeneratorHubInterface:
    """The checkpoint `path` with the dictionaries in `data`, ready to translate.

    Keywords are fairseq-interactive's flags: `load_model("data-bin", "best.pt", tokenizer="moses", cpu=True)`.
    """
    arguments = [str(data), f"--path={path}"]
    for name, value in flags.items():
        flag = "--" + name.replace("_", "-")
        if value is not None and value is not False:
            arguments.append(flag if value is True else f"{flag}={value}")
    return load_from_arguments(arguments)


def load_from_arguments(arguments: Sequence[str]) -> GeneratorHubInterface:
    importlib.import_module("fairseq_neurons.plugin")  # as --user-dir would: the checkpoint may be of our architecture
    first = parse_what_comes_first(arguments)
    state = read_checkpoint(first.path, first.model_overrides)
    trained = state["cfg"]
    args = parse([*arguments, f"--task={first.task or task_to_use(trained.task, first.path)}"])
    inherit_settings(args, arguments, trained.task)
    settle_languages(args, trained.task)
    check_subword_codes(args)
    if trained.get("tokenizer") and not args.tokenizer:
        logger.warning(
            f"{args.path} was trained with --tokenizer {trained.tokenizer._name}: "
            "give that flag too, unless the text is already tokenised"
        )
    cfg = convert_namespace_to_omegaconf(args)
    task = tasks.setup_task(cfg.task)
    try:
        (member,), _ = checkpoint_utils.load_model_ensemble([args.path], task=task, state=state)
    except RuntimeError as error:
        if "size mismatch" not in str(error):
            raise
        raise InputError(
            f"{args.path} does not fit the dictionaries in {args.data}: give the data folder it was trained on"
        ) from None
    model = _with_preprocessing(cfg, task, member.half() if args.fp16 else member).eval()
    for module in model.modules():
        if isinstance(module, BeamableMM):  # right only at --beam, and `translate` has a beam of its own
            module.set_beam_size(None)
    return model.cuda() if torch.cuda.is_available() and not args.cpu else model


def _with_preprocessing(cfg: Any, task: tasks.FairseqTask, member: torch.nn.Module) -> GeneratorHubInterface:
    try:
        with contextlib.redirect_stderr(io.StringIO()):
            return GeneratorHubInterface(cfg, task, [member])
    except ImportError as error:  # it names the package to install
        raise InputError(str(error)) from None
    except (OSError, RuntimeError, ValueError, SystemExit):  # on a bad line, subword-nmt prints and exits
        codes = cfg.bpe and (cfg.bpe.get("bpe_codes") or cfg.bpe.get("sentencepiece_model"))
        if not codes:
            raise
        raise InputError(f"{codes}: not a file that --bpe {cfg.bpe._name} can read; check the flags") from None
