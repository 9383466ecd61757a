"""Holding a checkpoint's weights in memory once.

fairseq holds them twice, in the checkpoint and in a randomly initialised model, beside the optimiser's moments.
"""

import ctypes
import mmap
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any

import torch
from fairseq import checkpoint_utils
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from fairseq_neurons.model.loading.wrong_files import ZIP_START
from fairseq_neurons.model.wrapping import around

_NUMBERS_AT_ONCE = 1 << 22
_PRECISIONS = {"--fp16": torch.float16, "--bf16": torch.bfloat16}
_RANDOM_FILLS = ("normal_", "uniform_", "kaiming_uniform_")


class NoFairseqCheckpoint(Exception):
    """torch has read the file, and it does not hold both weights and settings."""


def precision_among(arguments: Sequence[str]) -> torch.dtype | None:
    """The half precision that the flags ask for."""
    return next((dtype for flag, dtype in _PRECISIONS.items() if flag in arguments), None)


def weights_alone(keep: torch.dtype | None = None) -> AbstractContextManager[None]:
    """In this block fairseq reads a checkpoint without its optimiser.

    Weights of half precision become float32, unless they are already of the type `keep`.
    """

    def load(stock: Callable[..., Any], file: Any, *args: Any, **options: Any) -> dict[str, Any]:
        mapped = file.peek(4).startswith(ZIP_START)  # torch before 1.6 wrote no zip, and that must be read whole
        state = stock(file.name, *args, **options, mmap=True) if mapped else stock(file, *args, **options)
        if not (isinstance(state, dict) and "model" in state and (state.get("cfg") or state.get("args"))):
            raise NoFairseqCheckpoint
        state.pop("last_optimizer_state", None)
        state["extra_state"] = {}
        _take_out(state["model"], mapped, keep)
        return state

    return around(checkpoint_utils.torch, "load", load)


def _take_out(weights: dict[str, Any], mapped: bool, keep: torch.dtype | None) -> None:
    """Nothing may stay mapped: a training run can overwrite the file while we use the model."""
    names_of: dict[tuple[Any, ...], list[str]] = {}  # tied weights have several
    for name, value in weights.items():
        if isinstance(value, Tensor):
            names_of.setdefault((value.data_ptr(), value.shape, value.stride(), value.dtype), []).append(name)
    for names in names_of.values():
        saved = weights[names[0]].detach()
        widened = saved.is_floating_point() and saved.dtype != keep
        dtype = torch.promote_types(saved.dtype, torch.float32) if widened else saved.dtype
        weights.update(dict.fromkeys(names, _copy_of_mapped(saved, dtype) if mapped else saved.to(dtype)))


def _copy_of_mapped(saved: Tensor, dtype: torch.dtype) -> Tensor:
    if not saved.is_contiguous():
        return saved.to(dtype, copy=True)
    copy = torch.empty_like(saved, dtype=dtype)
    for part, place in zip(saved.view(-1).split(_NUMBERS_AT_ONCE), copy.view(-1).split(_NUMBERS_AT_ONCE), strict=True):
        place.copy_(part)
        _release_pages(part)
    return copy


def _release_pages(part: Tensor) -> None:
    """Pages of a mapped file count as ours until we give them back. They would be read again if needed."""
    start = part.data_ptr() + -part.data_ptr() % mmap.PAGESIZE
    pages = (part.data_ptr() + part.nbytes - start) // mmap.PAGESIZE
    if pages > 0 and hasattr(mmap, "MADV_DONTNEED"):
        ctypes.CDLL(None).madvise(ctypes.c_void_p(start), ctypes.c_size_t(pages * mmap.PAGESIZE), mmap.MADV_DONTNEED)


class adopting_weights(TorchFunctionMode):
    """In this block new matrices stay unwritten, so they take no memory, and loading puts the saved ones there.

    fairseq loads strictly, so a matrix that the checkpoint lacks is an error.
    """

    def __init__(self) -> None:
        super().__init__()
        self._adopted: set[int] = set()

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name = getattr(function, "__name__", "")
        kwargs = kwargs or {}
        if name in _RANDOM_FILLS:
            return args[0] if args else kwargs["tensor"]
        if name == "copy_" and self._can_adopt(*args[:2]):
            parameter, saved = args[:2]
            parameter.data = saved
            self._adopted.add(saved.data_ptr())
            return parameter
        return function(*args, **kwargs)

    def _can_adopt(self, parameter: Tensor, saved: Tensor) -> bool:
        if not isinstance(parameter, nn.Parameter) or saved.data_ptr() in self._adopted:
            return False
        precision_fits = saved.dtype in (parameter.dtype, *_PRECISIONS.values())  # half only if it was asked for
        return saved.shape == parameter.shape and precision_fits and saved.is_contiguous()
