"""Closing the two ways in which fairseq would run code from a checkpoint: its pickle, and its saved settings."""

import ast
import pickle
import re
import sys
from typing import Any

import torch

from fairseq_neurons.runtime.errors import InputError

_PLAIN_SYNTAX = (
    *(ast.Expression, ast.Constant, ast.List, ast.Tuple, ast.Dict, ast.Load),
    *(ast.BinOp, ast.Add, ast.Sub, ast.Mult, ast.Div, ast.UnaryOp, ast.UAdd, ast.USub),
)


class CodeInPickle(InputError, pickle.UnpicklingError):
    """In place of torch's long refusal, which advises switching the check off."""


class CodeInSetting(InputError):
    def __init__(self, source: str) -> None:
        super().__init__(
            f"the setting {source[:60]!r} is code, which fairseq would run: give a plain value, or another checkpoint"
        )
        self.source = source


def plain_value(source: str) -> Any:
    """`eval` for literals and arithmetic on them, such as `[(512, 3)] * 9`. There are no names, so nothing to call."""
    if not isinstance(source, str):
        raise TypeError(f"a setting to evaluate is a string, not {type(source).__name__}")  # fairseq relies on it
    try:
        tree = ast.parse(source.strip(), mode="eval")
    except SyntaxError:
        raise CodeInSetting(source) from None
    if not all(isinstance(node, _PLAIN_SYNTAX) for node in ast.walk(tree)):
        raise CodeInSetting(source)
    return eval(compile(tree, "<setting>", "eval"), {"__builtins__": {}})


class _WeightsOnlyTorch:
    """`torch` as fairseq's checkpoint module sees it. The rest of the program keeps its own `torch.load`."""

    def __getattr__(self, name: str) -> Any:
        return getattr(torch, name)

    def load(self, file: Any, map_location: Any = None, **options: Any) -> Any:
        if torch.__version__ < "2.6":
            raise InputError(f"torch {torch.__version__} cannot load a checkpoint safely: install torch 2.6 or later")
        options["weights_only"] = True  # given explicitly, it also overrides TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD
        try:
            return torch.serialization.load(file, map_location, **options)
        except pickle.UnpicklingError as error:
            foreign = re.search(r"GLOBAL (\S+)", str(error))
            if foreign is None:
                raise
            raise CodeInPickle(
                f"{getattr(file, 'name', file)} refers to {foreign[1]}, and loading that could run code: "
                "save the checkpoint again with plain data only"
            ) from None


def forbid_code_in_checkpoints() -> None:
    """For the rest of this process. Importing fairseq has loaded all its models, tasks, criteria and optimisers."""
    from fairseq import checkpoint_utils

    checkpoint_utils.torch = _WeightsOnlyTorch()
    for name, module in list(sys.modules.items()):
        if name.startswith("fairseq.") and module is not None:
            vars(module).setdefault("eval", plain_value)  # a module's globals come before the built-ins
