"""Python 3.13 removed `typing.io`, from which the parsers of hydra 1.0 and antlr4 4.8 import one name."""

import sys
import typing
from types import ModuleType


def restore_typing_io() -> None:
    if sys.version_info >= (3, 13):
        module = ModuleType("typing.io")
        vars(module).update(IO=typing.IO, TextIO=typing.TextIO, BinaryIO=typing.BinaryIO)
        sys.modules.setdefault(module.__name__, module)
