"""Reading a checkpoint without running anything in it, and building its model."""

import ast
import os
import re
from argparse import Namespace
from pathlib import Path
from typing import Any

import fairseq
import torch
from fairseq import checkpoint_utils
from fairseq.models import ARCH_MODEL_REGISTRY, MODEL_REGISTRY, BaseFairseqModel
from fairseq.tasks import FairseqTask

from fairseq_neurons.compat.no_code import CodeInSetting
from fairseq_neurons.compat.saved_settings import RejectedSetting
from fairseq_neurons.compat.transformer import without_fused_copies
from fairseq_neurons.model.loading.weights import NoFairseqCheckpoint, adopting_weights, weights_alone
from fairseq_neurons.model.loading.wrong_files import hugging_face_advice, what_is_wrong
from fairseq_neurons.runtime.errors import InputError


def read_checkpoint(path: str, model_overrides: str = "{}", keep: torch.dtype | None = None) -> dict[str, Any]:
    """Its weights are at least float32, but for those that were saved in the half precision `keep`."""
    if not Path(path).is_file():
        if advice := hugging_face_advice(Path(path)):
            raise InputError(f"{path} {advice}")
        if os.pathsep in path:
            raise InputError(f"--path {path}: an ensemble has no one set of neurons; give a single checkpoint")
        raise InputError(f"{path}: no such checkpoint; check --path")
    try:
        overrides = dict(ast.literal_eval(model_overrides))
    except (SyntaxError, TypeError, ValueError):
        raise InputError("--model-overrides: give a Python dict, such as \"{'dropout': 0}\"") from None
    try:
        with weights_alone(keep):
            state = checkpoint_utils.load_checkpoint_to_cpu(path, overrides)
        state["model"], state["cfg"].model, state["cfg"].task  # noqa: B018
    except (MemoryError, PermissionError):
        raise
    except Exception as error:  # what a damaged pickle raises is anybody's guess
        raise _refusal(path, error) from None
    name = architecture_name(state["cfg"].model)
    if name not in ARCH_MODEL_REGISTRY and name not in MODEL_REGISTRY:
        raise InputError(f"{path} has the unknown architecture '{name}': give the --user-dir it was trained with")
    return state


def _refusal(path: str, error: Exception) -> InputError:
    if problem := what_is_wrong(Path(path), error):
        return InputError(f"{path} {problem}")
    if isinstance(error, RejectedSetting):
        return InputError(f"{path}: {error}")
    if isinstance(error, InputError):
        return error
    if isinstance(error, NoFairseqCheckpoint):
        return InputError(f"{path} is not a fairseq checkpoint: torch saved it, but not with a model and its settings")
    return InputError(f"{path} is not a fairseq checkpoint, or is damaged: check --path")


def architecture_name(saved_model: Any) -> str | None:
    return getattr(saved_model, "_name", None) or getattr(saved_model, "arch", None)


def build_member(state: dict[str, Any], task: FairseqTask, args: Namespace) -> BaseFairseqModel:
    """The model takes the tensors of `state` as its own."""
    state["args"] = None  # or fairseq would convert them to `cfg` a second time, which is slow
    try:
        with without_fused_copies(), adopting_weights():
            (member,), _ = checkpoint_utils.load_model_ensemble([args.path], task=task, state=state)
    except CodeInSetting as error:
        name = _setting_holding(error.source, state["cfg"].model)
        raise InputError(
            f"{args.path}: its setting {name} is code, which fairseq would run; use another checkpoint"
        ) from None
    except (KeyError, RuntimeError) as error:
        if args.model_overrides != "{}":
            raise InputError(
                f"--model-overrides {args.model_overrides} do not fit the weights in {args.path}"
            ) from None
        misfits = re.findall(r"size mismatch for (\S+):", str(error))
        if misfits:
            raise _misfit(misfits, args) from None
        if missing := re.search(r'Missing key\(s\) in state_dict: "(.+?)"', str(error)):
            raise InputError(
                f"{args.path} lacks {missing[1]}, which fairseq {fairseq.__version__} expects of its architecture: "
                "load it under the fairseq that saved it, or under 0.12.2"
            ) from None
        raise
    return member


def _misfit(weights: list[str], args: Namespace) -> InputError:
    if any(re.search("embed_tokens|fc_out", name) for name in weights):  # a character model has only the latter
        return InputError(
            f"{args.path} does not fit the dictionaries in {args.data}: give the data folder it was trained on"
        )
    return InputError(
        f"{args.path}: {weights[0]} has another shape than its settings give; correct them with --model-overrides"
    )


def _setting_holding(value: str, saved_model: Any) -> str:
    settings = vars(saved_model) if isinstance(saved_model, Namespace) else saved_model
    return next((name for name in settings if getattr(saved_model, name, None) == value), repr(value[:60]))
