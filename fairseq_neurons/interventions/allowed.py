"""What the fields of an edit may hold. A check takes what was given and the field's name, and returns the value."""

import json
import math
import os
import sys
from collections.abc import Callable, Iterable, Mapping
from numbers import Real
from typing import Any

import numpy as np

from fairseq_neurons.activations.ranking import Selection
from fairseq_neurons.activations.store import Store
from fairseq_neurons.interventions.numbers import parse_numbers
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.results import Result

Check = Callable[[Any, str], Any]
_BEYOND = 1 << 40  # any neuron, word or line


class EveryNeuron(dict[int, float]):
    """Values that came as a vector, which must be as long as the site is wide."""


def refusal(given: Any, name: str, wanted: str) -> InputError:
    shown = json.dumps(_plain(given), ensure_ascii=False, default=lambda other: type(other).__name__)
    return InputError(f'"{name}" cannot be {shown[:40]}: give {wanted}')


def of_type(kind: type, wanted: str) -> Check:
    def check(given: Any, name: str) -> Any:
        if not isinstance(_plain(given), kind):
            raise refusal(given, name, wanted)
        return _plain(given)

    return check


def result(kind: type[Result]) -> Check:
    """The result itself, or its file."""

    def check(given: Any, name: str) -> Result:
        if isinstance(given, kind):
            return given
        if not isinstance(given, str | os.PathLike):
            raise refusal(given, name, f"{kind.noun}, or its file")
        return kind.read(given)

    return check


def index(given: Any, name: str) -> int:
    if type(_plain(given)) is not int or given < 0:
        raise refusal(given, name, "a whole number from 0")
    return int(given)


def offsets(given: Any, name: str) -> tuple[int, ...]:
    """Like indices, but they may count from the end."""
    listed = parse_numbers(given, f'"{name}"') if isinstance(given, str) else _plain(given)
    listed = [_plain(each) for each in listed] if isinstance(listed, Iterable) else [listed]
    if isinstance(given, Mapping) or any(type(each) is not int or abs(each) >= _BEYOND for each in listed):
        raise refusal(given, name, 'a whole number, a list of them, or text such as "3,10-20"')
    return tuple(listed)


def indices(given: Any, name: str) -> tuple[int, ...]:
    numbers = offsets(given, name)
    if min(numbers, default=0) < 0:
        raise refusal(min(numbers), name, "whole numbers, which count from 0")
    return numbers


def neurons(given: Any, name: str) -> Selection | tuple[int, ...]:
    return given if isinstance(given, Selection) else indices(given, name)


def heads(given: Any, name: str) -> tuple[int, ...]:
    if isinstance(given, Selection):
        raise InputError("a ranking knows the sites of its heads: give its top or bottom to Erase")
    return indices(given, name)


def finite(given: Any, name: str) -> float:
    number = _plain(given)
    is_number = isinstance(number, Real) and not isinstance(number, bool)
    if not is_number or abs(number) > sys.float_info.max or math.isnan(number):
        raise refusal(given, name, "a finite number")
    return float(number)


def by_neuron(given: Any, name: str) -> dict[int, float]:
    if isinstance(given, EveryNeuron):
        return given
    if hasattr(given, "items"):  # a dict, or a Series of pandas
        return {index(neuron, "neurons"): finite(value, "value") for neuron, value in given.items()}
    vector = floats(given)
    if vector is None or vector.ndim != 1 or isinstance(given, Selection):
        raise refusal(given, name, "{neuron: value}, or a vector with a finite number for every neuron of the site")
    return EveryNeuron(enumerate(vector.tolist()))


def mean(given: Any, name: str) -> np.ndarray | Store:
    found = given if isinstance(given, Store) else floats(given)
    if found is None:
        raise refusal(given, name, "a Store, or a finite value for every neuron")
    return found


def vector(given: Any, name: str) -> np.ndarray:
    found = floats(given)
    if found is None or found.ndim == 0 or found.size != max(found.shape) or not found.size:
        raise InputError(f'"{name}" must be one vector, with a finite number for every neuron of the site')
    return found.ravel()


def directions(given: Any, name: str) -> np.ndarray:
    found = floats(given)
    if found is None or found.ndim not in (1, 2) or not found.size:
        raise InputError(f'"{name}" must be a vector of finite numbers, or a list of such vectors')
    rows = np.atleast_2d(found)
    if not rows.any(axis=1).all():
        raise InputError("a direction is a vector of finite numbers, not all zero: give one, or a list of them")
    return rows


def function(given: Any, _: str) -> Any:
    if not callable(given):
        raise InputError(f"Apply takes a function of the states, not a {type(given).__name__}")
    return given


def _plain(given: Any) -> Any:
    """numpy's and torch's numbers as Python's."""
    return given.tolist() if hasattr(given, "tolist") else given


def floats(given: Any) -> np.ndarray | None:
    """None unless all are finite numbers."""
    try:
        array = np.asarray(given.detach().double().cpu() if hasattr(given, "detach") else given)
    except (ValueError, TypeError, RuntimeError):  # ragged
        return None
    return array.astype(float) if array.dtype.kind in "fiu" and np.isfinite(array).all() else None
