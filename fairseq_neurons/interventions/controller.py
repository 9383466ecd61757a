"""A controller: edits at one site or several that change a translation, and the rule that says where they apply."""

import base64
import builtins
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from fairseq_neurons.runtime.files import AnyPath, json_text, stem_of, write_json
from fairseq_neurons.runtime.folders import save_text
from fairseq_neurons.runtime.origin import Origin
from fairseq_neurons.runtime.results import Result
from fairseq_neurons.runtime.tables import Table


@dataclass(frozen=True, eq=False)
class NeuronSetting:
    """Bau et al.'s edit: at strength β, the neurons are set to α = μ_to + β(μ_to − μ_from)."""

    neurons: np.ndarray
    means: np.ndarray  # μ_to
    differences: np.ndarray

    def values(self, strength: float) -> np.ndarray:
        return self.means + strength * self.differences


@dataclass(frozen=True, eq=False)
class Reach:
    """What an edited word does to its whole sentence, so that the words which must agree with it can follow.

    At strength s, each state h gains s·gelu(h·down + w·across + distances[d])·up, where w is the state of the word's
    last piece and d says how far h lies from it.
    """

    down: np.ndarray  # neurons × rank
    across: np.ndarray  # neurons × rank
    distances: np.ndarray  # an odd number of rows × rank; the first and last serve for all greater distances
    up: np.ndarray  # rank × neurons


@dataclass(frozen=True, eq=False)
class Focus:
    """What lets a shift in the decoder act only while the edited words are being translated.

    It reads a: the share of each head's cross-attention that falls on those words, in the site's own layer. The
    shift's hidden units become u = gelu(h·down + a·into + threshold), and it gains a·out besides. All of it is then
    scaled by 2·sigmoid([h, u, a]·gate + bias).
    """

    into: np.ndarray  # heads × rank
    out: np.ndarray  # heads × neurons
    gate: np.ndarray  # neurons + rank + heads
    bias: np.ndarray


@dataclass(frozen=True, eq=False)
class Shift:
    """At strength s, each state h of an edited word gains s(gelu(h·down + threshold)·up + direction)."""

    down: np.ndarray  # neurons × rank
    threshold: np.ndarray
    up: np.ndarray  # rank × neurons
    direction: np.ndarray
    reach: Reach | None = None  # only in the encoder
    focus: Focus | None = None  # only in the decoder

    @classmethod
    def of_vector(cls, direction: np.ndarray) -> "Shift":
        """The same for every state: its rank is 0."""
        width = len(direction)
        return cls(np.zeros((width, 0)), np.zeros(0), np.zeros((0, width)), as_saved(direction))

    def arrays(self) -> dict[str, np.ndarray]:
        """Those of a part have its name before theirs."""
        found = {name: array for name, array in vars(self).items() if name not in _PARTS}
        for name in _PARTS:
            if part := getattr(self, name):
                found |= {f"{name}_{own}": array for own, array in vars(part).items()}
        return found

    @classmethod
    def of_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "Shift":
        fields: dict[str, Any] = dict(arrays)
        for name, kind in _PARTS.items():
            if own := {key.removeprefix(f"{name}_"): fields.pop(key) for key in arrays if key.startswith(f"{name}_")}:
                fields[name] = kind(**own)
        return cls(**fields)


_PARTS: dict[str, type] = {"reach": Reach, "focus": Focus}


@dataclass(frozen=True, eq=False)
class WordPicker:
    """A word is picked if h·weights + bias is positive, where h is the state of its last piece."""

    weights: np.ndarray
    bias: np.ndarray
    site: str | None = None  # in the encoder, and before any other that is edited; by default the first of those


SiteEdit = NeuronSetting | Shift
Edits = Mapping[str, SiteEdit]  # by site, from input to output


def as_saved(array: np.ndarray) -> np.ndarray:
    """Rounded as a file holds a shift, so that what is scored is what is saved."""
    largest = np.finfo(np.float16).max
    return array.clip(-largest, largest).astype(np.float16).astype(float)


_METHODS = {"neurons": NeuronSetting, "learned": Shift}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Controller(Result):
    """An edit for one change of the translation, with a rule that picks the words to edit. `Steer` applies it.

    Attributes:
        name: Its file's stem.
        property: What it changes, such as "tense".
        from_value: Such as "present".
        to_value: Such as "past".
        edit: The change to the states at its first site, which `origin` names.
        further: The changes at any later sites, by site.
        strength: The tuned factor of that change.
        rule: Picks the source words. A sentence in which it picks none is left alone. None edits every word.
        width: Of its first site.
        origin: The model, text, site and edits behind it.
        tuning: The budget, and how it did on the dev text.
    """

    kind = "controller"
    noun = "a controller"
    command = "control"
    format = 3
    unsaved = frozenset({"name", "edit", "further", "rule"})
    max_bytes = 64 << 20

    name: str
    property: str
    from_value: Annotated[str, Field(alias="from")]
    to_value: Annotated[str, Field(alias="to")]
    edit: SiteEdit
    further: dict[str, Shift] = field(default_factory=dict)
    strength: float
    rule: WordPicker | None
    width: int
    origin: Origin
    tuning: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        try:
            self.findings()
        except (TypeError, AttributeError):
            raise ValueError(f"its field 'tuning' is damaged; {self.cure()}") from None

    def __repr__(self) -> str:
        return f"Controller({self.property}: {self.from_value} → {self.to_value})"

    @builtins.property
    def edits(self) -> Edits:
        """By site, from input to output."""
        return {self.origin.site or "encoder": self.edit, **self.further}

    @builtins.property
    def settings(self) -> dict[str, Any]:
        return self.tuning

    @builtins.property
    def cautions(self) -> list[str]:
        """What whoever uses it must know. Each continues "the controller ..."."""
        found = []
        budget = self.tuning.get("budget")
        collateral = self.tuning.get("dev", {}).get("collateral", {}).get("value", 0)
        if budget is not None and collateral > budget:
            found.append(
                f"is over its budget: it changed {collateral:.0%} of the other words, for {budget:.0%} allowed"
            )
        if doubt := self.tuning.get("alignments"):
            found.append(f"was made on unreliable alignments: {doubt}")
        return found

    def findings(self) -> list[str]:
        return [f"The controller {self.name} {caution}." for caution in self.cautions]

    @builtins.property
    def stem(self) -> str:
        return self.name

    def files(self) -> list[str]:
        return [self.file_name]

    def records(self) -> list[dict[str, Any]]:
        method = self.tuning.get("method", self._kind_of_edit)
        steers = {"property": self.property, "from": self.from_value, "to": self.to_value}
        return [{**steers, "method": method, "strength": self.strength, "site": ",".join(self.edits)}]

    @builtins.property
    def _kind_of_edit(self) -> str:
        return next(name for name, kind in _METHODS.items() if isinstance(self.edit, kind))

    def tables(self) -> list[Table]:
        (record,) = self.records()
        rows = [list(record), list(map(str, record.values()))]
        return [Table(f"The controller {self.name}", rows, labels=4, note=" ".join(self.findings()))]

    def to_fields(self) -> dict[str, Any]:
        further = {site: _packed(shift) for site, shift in self.further.items()}
        arrays = {"edit": _packed(self.edit), "further": further, "rule": self.rule and _packed(self.rule)}
        return super().to_fields() | {"method": self._kind_of_edit} | arrays

    def save(self, path: AnyPath, *, overwrite: bool = False) -> None:
        """To this file, not into a folder."""
        save_text(path, json_text(self.to_fields()), overwrite=overwrite)

    def write(self, folder: Path) -> None:
        write_json(folder / self.file_name, self.to_fields())

    @classmethod
    def prepared(cls, fields: dict[str, Any], path: Path) -> dict[str, Any]:
        width = int(fields["width"])
        edit = _edit(_METHODS[fields["method"]], fields["edit"], width)
        strength = float(_numbers(fields["strength"], ()))
        further = {
            site: _shift(saved, len(_numbers(saved["direction"], -1)))
            for site, saved in fields.get("further", {}).items()
        }
        rule = _picker(fields["rule"], width) if fields["rule"] else None
        return fields | {"name": stem_of(path), "edit": edit, "further": further, "strength": strength, "rule": rule}


def _packed(arrays: SiteEdit | WordPicker) -> dict[str, Any]:
    if isinstance(arrays, Shift):
        halves = {name: array.astype("<f2").tobytes() for name, array in arrays.arrays().items()}
        return {name: base64.b64encode(half).decode() for name, half in halves.items()}
    return {name: np.asarray(array).tolist() for name, array in vars(arrays).items()}


def load_controller(path: AnyPath) -> Controller:
    """Read a controller.

    Args:
        path: Its file, such as to-past.json.
    """
    return Controller.read(path)


def _picker(saved: dict[str, Any], width: int) -> WordPicker:
    site = saved.get("site")
    if not isinstance(site, str | None):
        raise TypeError
    return WordPicker(_numbers(saved["weights"], -1 if site else width), _numbers(saved["bias"], ()), site)


def _edit(kind: type, saved: dict[str, Any], width: int) -> SiteEdit:
    if kind is Shift:
        return _shift(saved, width)
    neurons = saved["neurons"]
    if not all(type(neuron) is int and 0 <= neuron < width for neuron in neurons):
        raise ValueError
    return NeuronSetting(np.array(neurons, int), *(_numbers(saved[x], len(neurons)) for x in ("means", "differences")))


def _shift(saved: dict[str, Any], width: int) -> Shift:
    rank = len(_numbers(saved["threshold"], -1))
    shapes: dict[str, Any] = {"down": (width, rank), "threshold": rank, "up": (rank, width), "direction": width}
    if any(name.startswith("reach_") for name in saved):
        shapes |= {"reach_down": (width, rank), "reach_across": (width, rank), "reach_up": (rank, width)}
        shapes["reach_distances"] = (-1, rank)
    if any(name.startswith("focus_") for name in saved):
        heads = len(_numbers(saved["focus_out"], (-1, width)))
        shapes |= {"focus_into": (heads, rank), "focus_out": (heads, width), "focus_gate": width + rank + heads}
        shapes["focus_bias"] = 1
    shift = Shift.of_arrays({name: _numbers(saved[name], shape) for name, shape in shapes.items()})
    if shift.reach and len(shift.reach.distances) % 2 == 0:
        raise ValueError
    return shift


def _numbers(saved: Any, shape: int | tuple[int, ...]) -> np.ndarray:
    packed = isinstance(saved, str)
    array = np.frombuffer(base64.b64decode(saved, validate=True), "<f2") if packed else np.array(saved, float)
    if not np.isfinite(array).all():
        raise ValueError
    return array.astype(float).reshape(shape)
