"""The one owner of what is going on in a model: its active edits, and the sentences that it is reading.

Both belong to a thread. Two threads may use one model at once, and neither sees the other's edits. Where we have to
change the model itself for a moment, as for its beam size, they take turns by the model's `lock`.
"""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple, Protocol
from weakref import WeakKeyDictionary

import torch
from fairseq.hub_utils import GeneratorHubInterface
from torch import Tensor, nn

from fairseq_neurons.runtime.threads import using_threads
from fairseq_neurons.text.words import Sentence

_WEIGHTS_OF_A_LARGE_MODEL = 10_000_000  # below this, a second thread gains little


class Row(NamedTuple):
    line: int  # of the text, from 0
    sentence: Sentence | None  # None in binarised data


class ActiveEdits(Protocol):
    """Those of one `intervene` block."""

    applied: set[int]  # the places of those that have acted, to which reused work adds its own

    @property
    def descriptions(self) -> list[str]:
        """Equal for two blocks only if they do the same, provided that both are `repeatable`."""

    @property
    def repeatable(self) -> bool:
        """False if one of them is a function, whose effect cannot be told from outside."""

    @property
    def sites(self) -> list[str]: ...

    @property
    def names_lines(self) -> bool: ...

    def again(self) -> dict[str, Callable[[Tensor], Tensor]]:
        """The change at each site, for a second pass over the batch that the model has just read."""


class _Current(threading.local):
    def __init__(self) -> None:
        self.rows: Sequence[Row] | None = None
        self.edits: list[ActiveEdits] = []
        self.job: dict[str, Any] | None = None  # what holds for the length of a `working` block


class ModelState:
    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.current = _Current()  # of the thread that asks
        self.remembered: dict[str, Any] = {}  # facts about the model that are slow to find, or get lost


# Not an attribute of the model, which must stay fit to copy and to pickle.
_STATES: WeakKeyDictionary[nn.Module, ModelState] = WeakKeyDictionary()


def state_of(member: nn.Module) -> ModelState:
    return _STATES.get(member) or _STATES.setdefault(member, ModelState())


def active_edits(model: GeneratorHubInterface) -> list[ActiveEdits]:
    return [block for member in model.models for block in state_of(member).current.edits]


@contextmanager
def reading(members: Iterable[nn.Module], rows: Sequence[Row] | None) -> Iterator[None]:
    """Say where the rows of the batch came from. fairseq hands a model nothing but their tokens."""
    with ExitStack() as undo:
        for member in members:
            current = state_of(member).current
            undo.callback(setattr, current, "rows", current.rows)
            current.rows = rows
        yield


@contextmanager
def working(model: GeneratorHubInterface) -> Iterator[None]:
    """Goes round every job on a model. It chooses the threads, and allows gradients under `inference_mode`."""
    current = state_of(model.models[0]).current
    with ExitStack() as undo:
        if torch.is_inference_mode_enabled():
            undo.enter_context(torch.inference_mode(False))
        if current.job is None:
            weights = sum(weight.numel() for weight in model.parameters())
            undo.enter_context(using_threads(large=weights >= _WEIGHTS_OF_A_LARGE_MODEL))
            undo.callback(setattr, current, "job", None)
            current.job = {}
        yield
