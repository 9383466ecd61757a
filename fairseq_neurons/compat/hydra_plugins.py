"""hydra 1.0 finds its plugins with `find_module`, which Python 3.12 removed from its importers."""

import pkgutil
import sys
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any


class _Importer:
    def __init__(self, finder: Any) -> None:
        self._finder = finder

    def find_module(self, name: str) -> Any:
        return self._finder.find_spec(name).loader


def _walk_packages(*args: Any, **kwargs: Any) -> Iterator[tuple[_Importer, str, bool]]:
    for finder, name, is_package in pkgutil.walk_packages(*args, **kwargs):
        yield _Importer(finder), name, is_package


def cure_hydra() -> None:
    """Only hydra's own reference to pkgutil changes."""
    import hydra.core.plugins

    if sys.version_info >= (3, 12) and hydra.__version__.startswith("1.0."):
        vars(hydra.core.plugins)["pkgutil"] = SimpleNamespace(walk_packages=_walk_packages)
