"""How bad input ends a command: one line on standard error, and exit status 1."""

import sys
from pathlib import Path
from types import TracebackType

from fairseq_neurons.runtime.errors import InputError


def error_line(program: str, problem: object) -> str:
    return f"{program}: error: " + " ".join(str(problem).splitlines())


def shorten_uncaught_input_errors() -> None:
    """For stock commands. Any other exception keeps its traceback."""
    show_traceback = sys.excepthook

    def show(kind: type[BaseException], error: BaseException, traceback: TracebackType | None) -> None:
        if isinstance(error, InputError):
            sys.stderr.write(error_line(Path(sys.argv[0]).name, error) + "\n")
        else:
            show_traceback(kind, error, traceback)

    sys.excepthook = show
