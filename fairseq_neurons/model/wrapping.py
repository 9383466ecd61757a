"""Standing in for one object's method, in one thread, for the length of a `with` block.

Beam search calls `encoder.forward` and `decoder.forward` directly, so torch's hooks would never fire on them.
"""

import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any

_ATTACHING = threading.Lock()


@dataclass
class _Attachments:
    """One thread's. They may leave in any order."""

    wrappers: dict[object, Callable[..., Any]] = field(default_factory=dict)  # the innermost first
    points: dict[object, tuple[Hashable, Callable[[Any], Any]]] = field(default_factory=dict)
    unrolled: Any = None

    def visit(self, point: Hashable, value: Any) -> Any:
        for wanted, change in self.points.values():
            if wanted == point:
                value = change(value)
        return value


class _Method:
    """Takes the method's place while any thread has something attached to it. Other threads get the original."""

    def __init__(self, owner: object, name: str) -> None:
        self.original = getattr(owner, name)
        self.was_own = name in vars(owner)
        self.by_thread: dict[int, _Attachments] = {}

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        own = self.by_thread.get(threading.get_ident())
        if own is None:
            return self.original(*args, **kwargs)
        call = partial(own.unrolled, own.visit) if own.points else self.original
        for wrapper in own.wrappers.values():
            call = partial(wrapper, call)
        return call(*args, **kwargs)


@contextmanager
def _attached(owner: object, name: str) -> Iterator[tuple[_Attachments, object]]:
    attributes = vars(owner)
    thread = threading.get_ident()
    key = object()
    with _ATTACHING:
        if not isinstance(attributes.get(name), _Method):
            attributes[name] = _Method(owner, name)
        method = attributes[name]
        own = method.by_thread.setdefault(thread, _Attachments())
    try:
        yield own, key
    finally:
        with _ATTACHING:
            own.wrappers.pop(key, None)
            own.points.pop(key, None)
            if not (own.wrappers or own.points):
                del method.by_thread[thread]
            if not method.by_thread and method.was_own:
                attributes[name] = method.original
            elif not method.by_thread:
                del attributes[name]


@contextmanager
def around(owner: object, name: str, wrapper: Callable[..., Any], *, innermost: bool = False) -> Iterator[None]:
    """Calls go to `wrapper(method, *args, **kwargs)`.

    It sees what earlier wrappers return, or if `innermost`, what they pass on.
    """
    with _attached(owner, name) as (own, key):
        own.wrappers = {key: wrapper} | own.wrappers if innermost else own.wrappers | {key: wrapper}
        yield


@contextmanager
def inside(module: object, unrolled: Callable[..., Any], point: Hashable, change: Callable[..., Any]) -> Iterator[None]:
    """Change a value that no submodule takes or returns.

    `unrolled(module, visit, *args, **kwargs)` does the work of `module.forward`, and passes each such value through
    `visit(point, value)`.
    """
    with _attached(module, "forward") as (own, key):
        own.unrolled = partial(unrolled, module)
        own.points[key] = point, change
        yield
