"""Reading a checkpoint without running anything in it."""

import ast
import os
import pickle
import re
from pathlib import Path
from typing import Any

from fairseq import checkpoint_utils
from fairseq.models import ARCH_MODEL_REGISTRY, MODEL_REGISTRY

from fairseq_neurons.runtime.errors import InputError

# Saved settings that fairseq hands to eval(), and what they hold in an honest checkpoint.
_EVALUATED = {
    "model": ("decoder_attention", "adaptive_softmax_cutoff", "encoder_layers", "decoder_layers", "self_attention"),
    "task": ("left_pad_source", "left_pad_target"),
}
_PLAIN_VALUE = re.compile(r"(?:True|False|None|[\d\s.,()\[\]+-]|\*(?!\*))*")


def read_checkpoint(path: str, model_overrides: str) -> dict[str, Any]:
    if not Path(path).is_file():
        if os.pathsep in path:
            raise InputError(f"--path {path}: an ensemble has no one set of neurons; give a single checkpoint")
        raise InputError(f"{path}: no such checkpoint; check --path")
    try:
        overrides = dict(ast.literal_eval(model_overrides))
    except (SyntaxError, TypeError, ValueError):
        raise InputError("--model-overrides: give a Python dict, such as \"{'dropout': 0}\"") from None
    try:
        state = checkpoint_utils.load_checkpoint_to_cpu(path, overrides)
        state["model"], state["cfg"].model, state["cfg"].task  # noqa: B018
    except PermissionError:
        raise
    except Exception as error:  # what a damaged pickle raises is anybody's guess
        foreign = re.search(r"GLOBAL (\S+)", str(error)) if isinstance(error, pickle.UnpicklingError) else None
        if foreign:
            raise InputError(
                f"{path} refers to {foreign[1]}, and loading that could run code: "
                "save the checkpoint again with plain data only"
            ) from None
        raise InputError(f"{path}: not a fairseq checkpoint, or a truncated one; check --path") from None
    _check_settings(state["cfg"], path)
    return state


def _check_settings(saved: Any, path: str) -> None:
    name = getattr(saved.model, "_name", None) or getattr(saved.model, "arch", None)
    if name not in ARCH_MODEL_REGISTRY and name not in MODEL_REGISTRY:
        raise InputError(f"{path} has the unknown architecture '{name}': give the --user-dir it was trained with")
    for group, settings in _EVALUATED.items():
        for setting in settings:
            if not _PLAIN_VALUE.fullmatch(str(getattr(saved[group], setting, None))):
                raise InputError(
                    f"{path}: its setting {setting} is code, which fairseq would run; use another checkpoint"
                )
