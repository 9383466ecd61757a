"""Standing in for one object's method for the length of a `with` block.

Beam search calls `encoder.forward` and `decoder.forward` directly, so torch's hooks would never fire on them.
"""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any


class _Method:
    """Takes the method's place while anything is attached to it. Attachments may leave in any order."""

    def __init__(self, owner: object, name: str) -> None:
        self.original = getattr(owner, name)
        self.was_own = name in vars(owner)
        self.wrappers: dict[object, Callable[..., Any]] = {}
        self.points: dict[object, tuple[Hashable, Callable[[Any], Any]]] = {}
        self.unrolled: Callable[..., Any] = self.original

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        call = partial(self.unrolled, self._visit) if self.points else self.original
        for wrapper in self.wrappers.values():
            call = partial(wrapper, call)
        return call(*args, **kwargs)

    def _visit(self, point: Hashable, value: Any) -> Any:
        for wanted, change in self.points.values():
            if wanted == point:
                value = change(value)
        return value


def is_patched(owner: object) -> bool:
    return any(isinstance(value, _Method) for value in vars(owner).values())


@contextmanager
def _attached(owner: object, name: str) -> Iterator[tuple[_Method, object]]:
    attributes, key = vars(owner), object()
    if not isinstance(attributes.get(name), _Method):
        attributes[name] = _Method(owner, name)
    method = attributes[name]
    try:
        yield method, key
    finally:
        method.wrappers.pop(key, None)
        method.points.pop(key, None)
        if not (method.wrappers or method.points):
            del attributes[name]
            if method.was_own:
                attributes[name] = method.original


@contextmanager
def around(owner: object, name: str, wrapper: Callable[..., Any], *, innermost: bool = False) -> Iterator[None]:
    """Calls go to `wrapper(method, *args, **kwargs)`.

    It sees what earlier wrappers return, or if `innermost`, what they pass on.
    """
    with _attached(owner, name) as (method, key):
        method.wrappers = {key: wrapper} | method.wrappers if innermost else method.wrappers | {key: wrapper}
        yield


@contextmanager
def inside(module: object, unrolled: Callable[..., Any], point: Hashable, change: Callable[..., Any]) -> Iterator[None]:
    """Change a value that no submodule takes or returns.

    `unrolled(module, visit, *args, **kwargs)` does the work of `module.forward`, and passes each such value through
    `visit(point, value)`.
    """
    with _attached(module, "forward") as (method, key):
        method.unrolled = partial(unrolled, module)
        method.points[key] = point, change
        yield
