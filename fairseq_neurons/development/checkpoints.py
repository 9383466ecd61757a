"""The checkpoints of one training run, in the order of their updates."""

import functools
import logging
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import torch
from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons.development.results import Checkpoint
from fairseq_neurons.model.identity import languages
from fairseq_neurons.model.loading import load_from_arguments
from fairseq_neurons.model.loading.checkpoint import read_checkpoint
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import AnyPath, fingerprint

logger = logging.getLogger(__name__)

MAX_CHECKPOINTS = 1000
_COPIES = ("checkpoint_best.pt", "checkpoint_last.pt")


def checkpoints_of(given: AnyPath | Sequence[AnyPath]) -> dict[Path, Checkpoint]:
    """From files, and folders of them. fairseq saves the same weights under several names, and they count once."""
    paths = list(dict.fromkeys(_files([given] if isinstance(given, str | os.PathLike) else given)))
    if len(paths) > MAX_CHECKPOINTS:
        raise InputError(f"there are {len(paths):,} checkpoints, and the limit is {MAX_CHECKPOINTS:,}: name fewer")
    by_updates: dict[int, tuple[Path, Checkpoint]] = {}
    for path in sorted(paths, key=lambda path: path.name in _COPIES):
        checkpoint = _described(path, path.stat().st_mtime_ns)
        first, known = by_updates.setdefault(checkpoint.updates, (path, checkpoint))
        if known.weights != checkpoint.weights:
            raise InputError(
                f"{first} and {path} are both of update {known.updates:,}, and have different weights: "
                "name the checkpoints of one run, without averaged ones"
            )
    if len(by_updates) < 2:
        raise InputError(
            f"following a run needs checkpoints from two or more updates, and there are {len(by_updates)}: "
            "train with --save-interval-updates, or without --no-epoch-checkpoints"
        )
    return dict(by_updates[updates] for updates in sorted(by_updates))


def _files(given: Sequence[AnyPath]) -> Iterator[Path]:
    for path in map(Path, given):
        found = sorted(path.glob("checkpoint*.pt")) if path.is_dir() else [path]
        if not (found and path.exists()):
            raise InputError(f"{path} is no checkpoint, and no folder with checkpoint*.pt: give fairseq's --save-dir")
        yield from found


@functools.lru_cache(maxsize=MAX_CHECKPOINTS)  # the command asks first, to find the last one
def _described(path: Path, modified: int) -> Checkpoint:
    state = read_checkpoint(str(path))
    history = state.get("optimizer_history") or [{}]
    weights = (value for _, value in sorted(state["model"].items()) if isinstance(value, torch.Tensor))
    contents = fingerprint(value.numpy().tobytes() for value in weights)
    return Checkpoint(path.name, int(history[-1].get("num_updates", 0)), contents)


def load_like(model: GeneratorHubInterface, path: Path) -> GeneratorHubInterface:
    """Another checkpoint, with the dictionaries, the flags and the direction of `model`."""
    loaded_with = model.loaded_with
    arguments = [loaded_with.args.data if each == model.given_name else each for each in loaded_with.arguments]
    direction = [
        f"--{side}-lang={name}" for side, name in zip(("source", "target"), languages(model), strict=True) if name
    ]
    return load_from_arguments([*arguments, *direction, f"--path={path}"])
