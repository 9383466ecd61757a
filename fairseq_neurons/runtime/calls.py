"""What tells one call of a function from another: its arguments, with files and models by their contents."""

import dataclasses
import functools
import os
import re
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

import numpy as np

from fairseq_neurons.runtime.files import STANDARD_INPUT, exists, file_fingerprint, fingerprint, split_choice

Facts = dict[str, Any]  # by the argument's name: a short value as it is, a `#fingerprint`, or a list of an `AtLeast`

_SHORT = 40  # letters
_MOST_PATHS = 1000  # a longer list of strings holds sentences


class AtLeast:
    """An argument that may grow: a result made with more items holds all of one made with fewer, and may replace it."""

    def __init__(self, items: Iterable[object]) -> None:
        self.items = list(items)


@functools.singledispatch
def settings_within(argument: object) -> AbstractContextManager[Mapping[str, object] | None]:
    """An argument that holds many settings, as a model does, registers them here. The call runs inside the context."""
    return nullcontext()


def facts_of(arguments: Mapping[str, object]) -> Facts:
    return {name: _fact(value) for name, value in arguments.items()}


def files_among(arguments: Iterable[object]) -> Iterator[Path]:
    """Those that the arguments name, or were read from."""
    for value in arguments:
        if isinstance(value, list | tuple):
            yield from files_among(value if len(value) <= _MOST_PATHS else ())
        else:
            names = (value, getattr(value, "path", None), getattr(value, "name", None))
            yield from filter(None, map(_file_named, names))


def difference(earlier: Facts, now: Facts) -> str | None:
    """The first that matters, in words. An argument that only one of two releases knows does not."""
    for name, new in now.items():
        old = earlier.get(name, new)
        spoken = name.replace("_", " ")
        if isinstance(old, list) and isinstance(new, list):
            if any(item not in new for item in old):
                return f"with {spoken} that this run leaves out"
        elif old != new:
            shown = not any(isinstance(each, list) or str(each).startswith("#") for each in (old, new))
            return f"with {spoken} {old}, not {new}" if shown else f"with a difference in the {spoken}"
    return None


def _fact(value: object) -> Any:
    if isinstance(value, AtLeast):
        return [_fact(item) for item in value.items]
    value = _by_contents(value)
    if value is None or isinstance(value, int) or (isinstance(value, float) and np.isfinite(value)):
        return value
    if isinstance(value, str) and len(value) <= _SHORT:
        return value
    return "#" + fingerprint(_spelled(value))


def _by_contents(value: object) -> object:
    """An argument that names a file stands for what the file holds now."""
    if isinstance(value, list | tuple) and len(value) <= _MOST_PATHS:
        return [_by_contents(item) for item in value]
    path = getattr(value, "path", value)
    if not isinstance(path, str | os.PathLike):
        return value
    file, choice = split_choice(path)
    if _file_named(file):
        return f"#{file_fingerprint(Path(file))}{choice}"
    if file == STANDARD_INPUT or (exists(file) and Path(file).is_fifo()):
        return f"#{uuid.uuid4().hex}"  # it can be read only once, so there is no telling
    return value


def _file_named(name: object) -> Path | None:
    if not isinstance(name, str | os.PathLike):
        return None
    file, _ = split_choice(name)
    return Path(file) if exists(file) and Path(file).is_file() else None


def _spelled(value: Any) -> Iterator[bytes]:
    """Bytes that are equal for equal values, in any process."""
    if isinstance(value, np.ndarray) and value.dtype != object:
        yield from (f"{value.dtype}{value.shape}".encode(), value.tobytes())
    elif (parts := _parts(value)) is None:
        yield ascii(value).encode() + b","
    else:
        yield b"["
        for part in parts:
            yield from _spelled(part)
        yield b"]"


def _parts(value: Any) -> Iterable[object] | None:
    """None for a value that its `repr` tells."""
    if isinstance(value, str | bytes | int | float | type):
        return None
    if isinstance(value, os.PathLike):
        return [str(_by_contents(value))]
    if dataclasses.is_dataclass(value):
        own = {each.name: getattr(value, each.name) for each in dataclasses.fields(value)}
        return [part for name, part in own.items() if name != "name" or not _file_named(part)]  # a text's file may move
    if isinstance(value, Mapping):
        return list(value.items())
    if isinstance(value, Set):
        return sorted(map(ascii, value))
    if isinstance(value, Sequence | np.ndarray):
        return value
    if isinstance(value, Iterator):
        return [uuid.uuid4().hex]
    if isinstance(value, re.Pattern):
        return [value.pattern, value.flags]
    return _parts_of_code(value)


def _parts_of_code(value: Any) -> Iterable[object] | None:
    if isinstance(value, functools.partial):
        return [value.func, value.args, value.keywords]
    if isinstance(value, CodeType):
        return [value.co_code, value.co_consts, value.co_names]
    if isinstance(value, FunctionType):
        held = [cell.cell_contents for cell in value.__closure__ or ()]
        constants = [each for each in held if isinstance(each, str | int | float | tuple | re.Pattern)]
        return [value.__qualname__, value.__code__, value.__defaults__, constants]
    return None
