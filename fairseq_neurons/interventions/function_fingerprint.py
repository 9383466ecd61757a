"""A fingerprint of a user's function: of its code, and of every value that the code can reach."""

import hashlib
import pickle
import sysconfig
import uuid
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

import torch

_LIBRARIES = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))


def function_fingerprint(function: object) -> str:
    """New every time if the function holds what cannot be looked into, such as an open file."""
    digest = hashlib.blake2b(digest_size=8)
    try:
        _ByValue(SimpleNamespace(write=digest.update), protocol=4).dump(function)
    except Exception:  # pickling runs the user's own `__getstate__`
        return uuid.uuid4().hex[:16]
    return digest.hexdigest()


class _ByValue(pickle.Pickler):
    """Pickle would store a function by its name, and a tensor with its address. What this writes is never loaded."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, torch.Tensor):
            dense = value.detach().cpu()
            return _as({"tensor": (dense.float() if dense.dtype == torch.bfloat16 else dense).contiguous().numpy()})
        if isinstance(value, ModuleType):
            return _as({"module": value.__name__})
        if isinstance(value, CodeType):
            return _as({"code": value.co_code, "constants": value.co_consts, "names": value.co_names})
        if isinstance(value, FunctionType) and not _is_a_librarys(value):
            return _as(_parts_of(value))
        if isinstance(value, type) and (methods := _own_methods(value)):
            return _as({"bases": value.__bases__, **methods})
        return NotImplemented


def _as(parts: dict[str, Any]) -> Any:
    """The items follow the dict itself, so they may lead back to it, as those of a recursive function do."""
    return dict, (), None, None, iter(parts.items())


def _is_a_librarys(function: FunctionType) -> bool:
    """Such a function is known by its name, unless it was made on the spot."""
    return function.__code__.co_filename.startswith((*_LIBRARIES, "<frozen")) and "<" not in function.__qualname__


def _own_methods(kind: type) -> dict[str, FunctionType]:
    functions = {name: each for name, each in vars(kind).items() if isinstance(each, FunctionType)}
    return {name: each for name, each in functions.items() if not _is_a_librarys(each) and name != "__repr__"}


def _parts_of(function: FunctionType) -> dict[str, Any]:
    names = list(_names(function.__code__))
    used = _among(function.__globals__, names)
    modules = [each for each in used.values() if isinstance(each, ModuleType)]
    own_modules = [each for each in modules if not str(vars(each).get("__file__")).startswith(_LIBRARIES)]
    return {
        "code": function.__code__,
        "defaults": (function.__defaults__, function.__kwdefaults__),
        "closure": [cell.cell_contents for cell in function.__closure__ or ()],
        "globals": used,
        "attributes": [_among(vars(module), names) for module in own_modules],
    }


def _among(namespace: dict[str, Any], names: list[str]) -> dict[str, Any]:
    return {name: namespace[name] for name in names if name in namespace}


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)
