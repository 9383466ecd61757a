"""What can be done to a model's states. Plain data: `intervene` applies it."""

import math
import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from fairseq_neurons.activations.exact_states import States
from fairseq_neurons.activations.ranking import Ranking, Selection
from fairseq_neurons.activations.store import Store
from fairseq_neurons.interventions.concept import ConceptEraser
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
    pieces: Sequence[int] | None = (
        None  # in place of words: of all that the model reads; in the encoder, -1 is the last
    )
    lines: Sequence[int] | None = None  # of the text being translated; by default all
    member: int | None = None  # of an ensemble
    label: str | None = field(default=None, repr=False)  # begins any message about this edit

    def __post_init__(self) -> None:
        for name, what in (("words", "word"), ("lines", "line")):
            if getattr(self, name) is not None:
                object.__setattr__(self, name, _indices(getattr(self, name), what))
        if self.pieces is not None:
            object.__setattr__(self, "pieces", tuple(map(operator.index, self.pieces)))
            if self.words is not None:
                raise InputError("an edit is at words or at pieces: give only one of the two")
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
        if self.decoder_start and (self.words is not None or self.pieces is not None):
            raise InputError("the decoder's starting states belong to no word: leave out either words or decoder_start")

    @property
    def ranking(self) -> Ranking | None:
        return self.neurons.ranking if isinstance(self.neurons, Selection) else None


@dataclass(frozen=True, eq=False)
class EraseHeads(Edit):
    """Set the outputs of attention heads to zero. The site is one of heads, such as "decoder.1.cross_heads"."""

    heads: Sequence[int]

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.heads, Selection):
            raise InputError("a ranking knows the sites of its heads: give its top or bottom to Erase")
        object.__setattr__(self, "heads", _indices(self.heads, "head"))


@dataclass(frozen=True, eq=False)
class EraseConcept(Edit):
    """Apply an eraser that `fit_eraser` made, or its file: at every position, unless words or pieces are named."""

    eraser: ConceptEraser

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.eraser, ConceptEraser):
            object.__setattr__(self, "eraser", ConceptEraser.read(self.eraser))


@dataclass(frozen=True, eq=False)
class Apply(Edit):
    """Pass the states through any function, such as a sparse autoencoder.

    It gets a tensor of states × neurons, without padding and in no fixed order, and returns one of the same shape.
    """

    function: Callable[[Any], Any]

    def __post_init__(self) -> None:
        super().__post_init__()
        if not callable(self.function):
            raise InputError(f"Apply takes a function of the states, not a {type(self.function).__name__}")


@dataclass(frozen=True, eq=False)
class SetStates(Edit):
    """Write one sentence's states: an item of `read_states`, or an array with a row for each piece.

    The first brings its site and line, unless they are given. Rows by word move each word's pieces alike, until the
    word would be read as its row. So a sentence's own states change nothing. `words` or `pieces` write only those.
    """

    states: "States | np.ndarray"

    def __post_init__(self) -> None:
        super().__post_init__()
        states = self.states
        if not isinstance(states, States):
            values = states.detach().float().cpu() if hasattr(states, "detach") else states
            states = States(0, self.site or "encoder", [], [], [], np.asarray(values, dtype=np.float32))
        elif self.lines is None:
            object.__setattr__(self, "lines", (states.line,))
        if np.ndim(states.values) != 2 or not np.isfinite(states.values).all():
            raise InputError("states are rows of finite numbers: give pieces × neurons")
        object.__setattr__(self, "site", self.site or states.site)
        object.__setattr__(self, "states", states)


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
        if self.ranking is not None and (self.ranking.unit != "neurons" or self.ranking.sites):
            ranked = "across sites" if self.ranking.unit == "neurons" else self.ranking.unit
            raise InputError(f"{self.ranking.name} ranks {ranked}, which can only be erased: use one of neurons")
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
