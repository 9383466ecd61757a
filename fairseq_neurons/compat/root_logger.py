"""Importing fairseq sets Python's root logger to print everything, as a side effect of its speech tasks."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def keeping_the_root_logger() -> Iterator[None]:
    """Only where this package is what imports fairseq. Its own commands and other programs log as they always have."""
    root = logging.getLogger()
    placeholder = logging.NullHandler()  # `basicConfig` leaves alone a logger that has a handler
    if any(map(_shows_that_we_are_in_use, list(sys.modules))):
        root.addHandler(placeholder)
    try:
        yield
    finally:
        root.removeHandler(placeholder)


def _shows_that_we_are_in_use(module: str) -> bool:
    """The start-up hook loads the package and `compat` into every interpreter."""
    return module.startswith("fairseq_neurons.") and not module.startswith("fairseq_neurons.compat")
