"""What can be done to a model's states. Plain data: `intervene` applies it."""

import math
import operator
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from fairseq_neurons.activations.ranking import Ranking, Selection
from fairseq_neurons.activations.store import Store
from fairseq_neurons.interventions.controller import Controller, load_controller
from fairseq_neurons.runtime.errors import InputError

if TYPE_CHECKING:
    from fairseq_neurons.interventions.steering import Steering


def _indices(items: Iterable[int], what: str) -> tuple[int, ...]:
    indices = tuple(map(operator.index, items))
    if indices and min(indices) < 0:
        raise InputError(f"there is no {what} {min(indices)}: {what}s count from 0")
    return indices


@dataclass(frozen=True, eq=False, kw_only=True)
class Edit:
    """Where an edit applies. Words, lines and members count from 0."""

    site: str | None = None  # by default that of its ranking or store, or else "encoder"
    words: Sequence[int] | None = None  # with all their pieces; by default every position, end-of-sentence included
    lines: Sequence[int] | None = None  # of the text being translated; by default all
    member: int | None = None  # of an ensemble
    label: str | None = field(default=None, repr=False)  # begins any message about this edit

    def __post_init__(self) -> None:
        for name, what in (("words", "word"), ("lines", "line")):
            if getattr(self, name) is not None:
                object.__setattr__(self, name, _indices(getattr(self, name), what))
        if self.member is not None:
            _indices([self.member], "member")

    def error(self, problem: object) -> InputError:
        return InputError(f"{self.label}: {problem}" if self.label else str(problem))


@dataclass(frozen=True, eq=False)
class Erase(Edit):
    """Set neurons to zero.

    Given `ranking.top(...)` or `ranking.bottom(...)` of an SVCCA ranking, it projects the states onto the directions
    that remain. `mean` (a value for every neuron of the site, or a store to take them from) takes the place of zero.
    With `decoder_start`, an LSTM layer's last hidden and cell states, from which the decoder starts, are erased too.
    """

    neurons: Sequence[int]
    _: KW_ONLY
    mean: np.ndarray | Store | None = None
    decoder_start: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.neurons, Selection):
            object.__setattr__(self, "neurons", _indices(self.neurons, "neuron"))
        if self.decoder_start and self.words is not None:
            raise InputError("the decoder's starting states belong to no word: leave out either words or decoder_start")

    @property
    def ranking(self) -> Ranking | None:
        return self.neurons.ranking if isinstance(self.neurons, Selection) else None


@dataclass(frozen=True, eq=False)
class ProjectOut(Edit):
    """Remove the part of each state that lies in the span of `directions`: one vector, or directions × neurons.

    With `mean`, that part becomes the mean's and not zero.
    """

    directions: np.ndarray
    _: KW_ONLY
    mean: np.ndarray | Store | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        directions = np.atleast_2d(np.asarray(self.directions, dtype=float))
        if directions.ndim != 2 or not np.isfinite(directions).all() or not directions.any(axis=1).all():
            raise InputError("a direction is a vector of finite numbers, not all zero: give one, or a list of them")
        object.__setattr__(self, "directions", directions)


@dataclass(frozen=True, eq=False)
class ByNeuron(Edit):
    values: Mapping[int, float]
    _: KW_ONLY
    ranking: Ranking | None = field(default=None, repr=False)  # that the neurons came from: its model is checked

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.ranking is not None and self.ranking.directions is not None:
            raise InputError(f"{self.ranking.name} ranks directions, which can only be erased: use one of neurons")
        values = dict(zip(_indices(self.values, "neuron"), map(float, self.values.values()), strict=True))
        for neuron, value in values.items():
            if not math.isfinite(value):
                raise InputError(f"neuron {neuron} cannot take the value {value}: give a finite number")
        object.__setattr__(self, "values", values)


@dataclass(frozen=True, eq=False)
class Steer(Edit):
    """Apply a controller, at `words` or else at those that its rule picks. `strength` overrides the tuned one."""

    controller: Controller
    _: KW_ONLY
    strength: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.controller, Controller):
            object.__setattr__(self, "controller", load_controller(self.controller))
        if self.strength is not None and not math.isfinite(self.strength):
            raise InputError(f"the strength cannot be {self.strength}: give a finite number")


@dataclass(frozen=True, eq=False)
class Transform(Edit):
    """Steering that is not yet a controller, because it is being learned or tuned."""

    steering: "Steering"


class SetNeurons(ByNeuron):
    """Set neurons to values: `{neuron: value}`."""


class AddToNeurons(ByNeuron):
    """Add to neurons: `{neuron: amount}`."""


class ScaleNeurons(ByNeuron):
    """Multiply neurons: `{neuron: factor}`."""
