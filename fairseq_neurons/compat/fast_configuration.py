"""omegaconf 2.0 copies a whole configuration whenever it copies one setting, which omegaconf 2.1 stopped doing.

That is most of the time that fairseq takes to turn flags into a configuration. The cure acts only while it does so.
"""

import copy
import functools
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

import omegaconf

_COMPOSING = ContextVar("composing fairseq's configuration", default=False)


def speed_up_configuration() -> None:
    from fairseq.dataclass import utils  # not at the top: importing fairseq imports this module

    if not omegaconf.__version__.startswith("2.0."):
        return
    compose = utils.compose

    @functools.wraps(compose)
    def compose_quickly(*args: Any, **kwargs: Any) -> Any:
        token = _COMPOSING.set(True)
        try:
            return compose(*args, **kwargs)
        finally:
            _COMPOSING.reset(token)

    utils.compose = compose_quickly
    kinds = ["DictConfig", "ListConfig", "AnyNode", "BooleanNode", "EnumNode", "FloatNode", "IntegerNode", "StringNode"]
    for kind in (getattr(omegaconf, name) for name in kinds):
        kind.__deepcopy__ = _sharing_the_parent(kind.__deepcopy__)


def _sharing_the_parent(stock: Callable[..., Any]) -> Callable[..., Any]:
    def deepcopy(node: Any, memo: dict[int, Any]) -> Any:
        return _copy_of(node, vars(node)["_parent"]) if _COMPOSING.get() else stock(node, memo)

    return deepcopy


def _copy_of(node: Any, parent: Any) -> Any:
    twin = object.__new__(type(node))
    own = vars(twin)
    own.update(vars(node), _parent=parent, _metadata=_copy_of_metadata(vars(node)["_metadata"]))
    content = own.get("_content")
    if isinstance(content, dict):
        own["_content"] = {key: _copy_of(child, twin) for key, child in content.items()}
    elif isinstance(content, list):
        own["_content"] = [_copy_of(child, twin) for child in content]
    return twin


def _copy_of_metadata(metadata: Any) -> Any:
    twin = object.__new__(type(metadata))
    cache = metadata.resolver_cache
    vars(twin).update(vars(metadata), flags=dict(metadata.flags))
    twin.resolver_cache = copy.deepcopy(cache) if cache else cache.copy()
    return twin
