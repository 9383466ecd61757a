"""What can be done to a model's states: the one schema of an edit. Plain data, which `intervene` applies.

Each field is annotated with its `Rule`, and is checked by it wherever the edit came from: Python, a flag, a line of an
edits file or the explorer. `edit_lines` derives the lines from these classes.
"""

import dataclasses
import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

import numpy as np

from fairseq_neurons.activations.exact_states import States
from fairseq_neurons.activations.ranking import Ranking, Selection
from fairseq_neurons.activations.store import Store
from fairseq_neurons.interventions import allowed
from fairseq_neurons.interventions.concept import ConceptEraser
from fairseq_neurons.interventions.controller import Controller
from fairseq_neurons.runtime.errors import InputError

if TYPE_CHECKING:
    from fairseq_neurons.interventions.steering import Steering


@dataclass(frozen=True)
class Rule:
    check: allowed.Check
    key: str = ""  # in a line of an edits file; by default the field's own name
    file: type | None = None  # what the file holds, if a line names one here
    required: bool = False  # the field has no default


def _rules_of(kind: type["Edit"]) -> dict[str, Rule]:
    """By field, the edit's own before those that say where it applies."""
    rules = {}
    for each in sorted(dataclasses.fields(kind), key=lambda each: each.name in Edit.__dataclass_fields__):
        for rule in getattr(each.type, "__metadata__", ()):
            required = each.default is dataclasses.MISSING
            rules[each.name] = dataclasses.replace(rule, key=rule.key or each.name, required=required)
    return rules


rules_of: Callable[[type["Edit"]], dict[str, Rule]] = functools.cache(_rules_of)  # type: ignore[assignment]
_Mean = Annotated[np.ndarray | Store | None, Rule(allowed.mean, "store", Store)]


@dataclass(frozen=True, eq=False, kw_only=True)
class Edit:
    """Every edit takes these keywords, which say where it applies. Words, lines and members count from 0.

    Args:
        site: By default that of its ranking or store, or else "encoder".
        words: With all their pieces. By default it applies at every position, end-of-sentence included.
        pieces: In place of `words`: places among all that the model reads. In the encoder, -1 is the last.
        lines: Places in the list given to `translate`, or lines of the text given to one of our functions.
        member: Of an ensemble.
        label: Begins any message about this edit.
    """

    op: ClassVar[str | None] = None  # its name in an edits file, if it can stand in one

    site: Annotated[str | None, Rule(allowed.of_type(str, "a name such as encoder.0"))] = None
    words: Annotated[Sequence[int] | None, Rule(allowed.indices)] = None
    pieces: Annotated[Sequence[int] | None, Rule(allowed.offsets)] = None
    lines: Annotated[Sequence[int] | None, Rule(allowed.indices, "line")] = None
    member: Annotated[int | None, Rule(allowed.index)] = None
    label: str | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        for name, rule in rules_of(type(self)).items():
            given = getattr(self, name)
            if given is not None or rule.required:
                object.__setattr__(self, name, rule.check(given, name))
        if self.words is not None and self.pieces is not None:
            raise InputError("an edit is at words or at pieces: give only one of the two")

    def error(self, problem: object) -> InputError:
        return InputError(f"{self.label}: {problem}" if self.label else str(problem))


@dataclass(frozen=True, eq=False)
class ByNeuron(Edit):
    """`values` is `{neuron: value}`, or a vector with a value for every neuron of the site."""

    values: Annotated[Mapping[int, float], Rule(allowed.by_neuron, "value")]
    _: KW_ONLY
    ranking: Ranking | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.ranking is not None and (self.ranking.unit != "neurons" or self.ranking.sites):
            ranked = "across sites" if self.ranking.unit == "neurons" else self.ranking.unit
            raise InputError(f"{self.ranking.name} ranks {ranked}, which can only be erased: use one of neurons")


class SetNeurons(ByNeuron):
    """Set neurons to values.

    Args:
        values: `{neuron: value}`, or a vector for all.
        ranking: The one that the neurons came from, if any, so that its model is checked.
    """

    op = "set"


class AddToNeurons(ByNeuron):
    """Add to neurons.

    Args:
        values: `{neuron: amount}`, or a vector for all.
        ranking: The one that the neurons came from, if any, so that its model is checked.
    """

    op = "add"


class ScaleNeurons(ByNeuron):
    """Multiply neurons.

    Args:
        values: `{neuron: factor}`, or a vector for all.
        ranking: The one that the neurons came from, if any, so that its model is checked.
    """

    op = "scale"


@dataclass(frozen=True, eq=False)
class AddVector(Edit):
    """Add one vector to each state, as with a steering vector.

    Args:
        vector: A number for every neuron of the site.
        strength: Multiplies the vector.
    """

    op = "add-vector"

    vector: Annotated[np.ndarray, Rule(allowed.vector, file=np.ndarray)]
    _: KW_ONLY
    strength: Annotated[float | None, Rule(allowed.finite)] = None


@dataclass(frozen=True, eq=False)
class Erase(Edit):
    """Set neurons or heads to zero, or project the states onto the directions of a ranking that remain.

    Args:
        neurons: Their numbers, or `ranking.top(...)` or `ranking.bottom(...)`. A ranking of another model is refused.
        mean: Takes the place of zero: a value for every neuron of the site, or a store to take them from.
        decoder_start: Also erase in an LSTM layer's last hidden and cell states, from which the decoder starts.
    """

    op = "erase"

    neurons: Annotated[Sequence[int], Rule(allowed.neurons)]
    _: KW_ONLY
    mean: _Mean = None
    decoder_start: Annotated[bool, Rule(allowed.of_type(bool, "true or false"))] = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.decoder_start and (self.words is not None or self.pieces is not None):
            raise InputError("the decoder's starting states belong to no word: leave out either words or decoder_start")

    @property
    def ranking(self) -> Ranking | None:
        return self.neurons.ranking if isinstance(self.neurons, Selection) else None


@dataclass(frozen=True, eq=False)
class ProjectOut(Edit):
    """Remove the part of each state that lies in the span of some directions.

    Args:
        directions: One vector, or directions × neurons. They need not be orthogonal.
        mean: A vector or a store. That part then becomes the mean's, and not zero.
    """

    op = "project"

    directions: Annotated[np.ndarray, Rule(allowed.directions, file=np.ndarray)]
    _: KW_ONLY
    mean: _Mean = None


@dataclass(frozen=True, eq=False)
class EraseHeads(Edit):
    """Set the outputs of attention heads to zero. The site is one of heads, such as "decoder.1.cross_heads".

    Args:
        heads: Their numbers.
    """

    op = "erase-heads"

    heads: Annotated[Sequence[int], Rule(allowed.heads)]


@dataclass(frozen=True, eq=False)
class EraseConcept(Edit):
    """Apply a concept eraser: at every position, unless words or pieces are named.

    Args:
        eraser: What `fit_eraser` made, or its file.
    """

    op = "concept"

    eraser: Annotated[ConceptEraser, Rule(allowed.result(ConceptEraser), "file", ConceptEraser)]


@dataclass(frozen=True, eq=False)
class Steer(Edit):
    """Apply a controller, at `words` or else at those that its rule picks.

    `words` and `pieces` are always the source's. Any decoder sites are edited throughout the sentences that have them.

    Args:
        controller: A `Controller`, or its file.
        strength: In place of the tuned one.
    """

    op = "steer"

    controller: Annotated[Controller, Rule(allowed.result(Controller), file=Controller)]
    _: KW_ONLY
    strength: Annotated[float | None, Rule(allowed.finite)] = None


@dataclass(frozen=True, eq=False)
class Apply(Edit):
    """Pass the states through any function.

    Args:
        function: It gets a tensor of states × neurons, without padding and in no fixed order, and returns one of the
            same shape.
    """

    function: Annotated[Callable[[Any], Any], Rule(allowed.function)]


@dataclass(frozen=True, eq=False)
class SetStates(Edit):
    """Write one sentence's states. `words` or `pieces` write only those.

    Rows by word move each word's pieces alike, until the word would be read as its row. So a sentence's own states
    change nothing.

    Args:
        states: An item of `read_states`, which brings its site and line unless they are given; or an array with a row
            for each piece.
    """

    states: "States | np.ndarray"

    def __post_init__(self) -> None:
        super().__post_init__()
        states = self.states
        rows = allowed.floats(states.values if isinstance(states, States) else states)
        if rows is None or rows.ndim != 2:
            raise InputError("states are rows of finite numbers: give pieces × neurons")
        if not isinstance(states, States):
            states = States(0, self.site or "encoder", [], [], [], rows.astype(np.float32))
        elif self.lines is None:
            object.__setattr__(self, "lines", (states.line,))
        object.__setattr__(self, "site", self.site or states.site)
        object.__setattr__(self, "states", states)


@dataclass(frozen=True, eq=False)
class Transform(Edit):
    """Steering that is not yet a controller, because it is being learned or tuned."""

    steering: "Steering"
