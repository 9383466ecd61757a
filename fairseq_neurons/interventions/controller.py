"""A controller: an edit that gives a word's translation another value, and the rule that picks such words."""

import base64
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import AnyPath, read_json, write_json
from fairseq_neurons.runtime.origin import Origin

FORMAT = 1
MAX_BYTES = 64 << 20
_CURE = "give a to-VALUE.json that fairseq-neurons-control wrote"


@dataclass(frozen=True, eq=False)
class NeuronSetting:
    """Bau et al.'s edit: at strength β, the neurons are set to α = μ_to + β(μ_to − μ_from)."""

    neurons: np.ndarray
    means: np.ndarray  # μ_to
    differences: np.ndarray

    def values(self, strength: float) -> np.ndarray:
        return self.means + strength * self.differences


@dataclass(frozen=True, eq=False)
class Shift:
    """At strength s, a state h becomes h + s(gelu(h·down + threshold)·up + direction)."""

    down: np.ndarray  # neurons × rank
    threshold: np.ndarray
    up: np.ndarray  # rank × neurons
    direction: np.ndarray


@dataclass(frozen=True, eq=False)
class Rule:
    """A word is picked if h·weights + bias is positive, where h is the state of its last piece."""

    weights: np.ndarray
    bias: np.ndarray


_METHODS = {"neurons": NeuronSetting, "learned": Shift}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Controller:
    name: str  # its file's stem
    property: str
    from_value: str
    to_value: str
    edit: NeuronSetting | Shift
    strength: float
    rule: Rule | None  # None edits every word
    width: int
    origin: Origin
    tuning: dict[str, Any] = field(default_factory=dict)  # the budget, and how it did on the dev text

    def __repr__(self) -> str:
        return f"Controller({self.property}: {self.from_value} → {self.to_value})"

    def save(self, path: AnyPath) -> None:
        method = next(name for name, kind in _METHODS.items() if isinstance(self.edit, kind))
        fields = {"format": FORMAT, "property": self.property, "from": self.from_value, "to": self.to_value}
        fields |= {"method": method, "strength": self.strength, "width": self.width, "origin": asdict(self.origin)}
        fields |= {"tuning": self.tuning, "edit": _packed(self.edit), "rule": self.rule and _packed(self.rule)}
        write_json(Path(path), fields)


def _packed(arrays: NeuronSetting | Shift | Rule) -> dict[str, Any]:
    halved = isinstance(arrays, Shift)
    return {
        name: base64.b64encode(array.astype("<f2").tobytes()).decode() if halved else array.tolist()
        for name, array in vars(arrays).items()
    }


def load_controller(path: AnyPath) -> Controller:
    path = Path(path)
    saved = read_json(path, kind="controller", max_bytes=MAX_BYTES, newest_format=FORMAT, cure=_CURE)
    try:
        width = int(saved["width"])
        return Controller(
            name=path.stem,
            property=str(saved["property"]),
            from_value=str(saved["from"]),
            to_value=str(saved["to"]),
            edit=_edit(_METHODS[saved["method"]], saved["edit"], width),
            strength=float(_numbers(saved["strength"], ())),
            rule=saved["rule"] and Rule(_numbers(saved["rule"]["weights"], width), _numbers(saved["rule"]["bias"], ())),
            width=width,
            origin=Origin.from_json(saved["origin"]),
            tuning=dict(saved.get("tuning", {})),
        )
    except KeyError as error:
        raise InputError(f"{path}: not a controller (it has no {error}); {_CURE}") from None
    except (TypeError, ValueError, AttributeError, OverflowError):
        raise InputError(f"{path}: a field of this controller is damaged; {_CURE}") from None


def _edit(kind: type, saved: dict[str, Any], width: int) -> NeuronSetting | Shift:
    if kind is Shift:
        rank = len(_numbers(saved["threshold"], -1))
        shapes: dict[str, Any] = {"down": (width, rank), "threshold": rank, "up": (rank, width), "direction": width}
        return Shift(**{name: _numbers(saved[name], shape) for name, shape in shapes.items()})
    neurons = saved["neurons"]
    if not all(type(neuron) is int and 0 <= neuron < width for neuron in neurons):
        raise ValueError
    return NeuronSetting(np.array(neurons, int), *(_numbers(saved[x], len(neurons)) for x in ("means", "differences")))


def _numbers(saved: Any, shape: int | tuple[int, ...]) -> np.ndarray:
    packed = isinstance(saved, str)
    array = np.frombuffer(base64.b64decode(saved, validate=True), "<f2") if packed else np.array(saved, float)
    if not np.isfinite(array).all():
        raise ValueError
    return array.astype(float).reshape(shape)
