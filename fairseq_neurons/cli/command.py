"""What our commands share. They import fairseq only after parsing, so --help is quick."""

import argparse
import ctypes
import io
import logging
import os
import platform
import signal
import sys
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, redirect_stdout
from typing import TYPE_CHECKING, Any, NoReturn

from tqdm import tqdm

from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.failure import error_line
from fairseq_neurons.runtime.team import distributed, team

if TYPE_CHECKING:
    from fairseq.hub_utils import GeneratorHubInterface

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4
_FAIRSEQ_FLAGS = (
    "DATA is the folder with the model's dictionaries. fairseq-generate's flags keep their meaning here: -s, -t, "
    "--tokenizer, --bpe, --beam, --max-tokens, --batch-size, --cpu, --fp16, --user-dir, "
    "--skip-invalid-size-inputs-valid-test and so on."
)


class Parser(argparse.ArgumentParser):
    def __init__(self, program: str, description: str | None, **options: Any) -> None:
        super().__init__(program, description=description, allow_abbrev=False, **options)

    def error(self, message: str) -> NoReturn:
        self.exit(2, error_line(self.prog, f"{message} (see --help)") + "\n")


class ModelParser(Parser):
    """For a command that runs a model. Whatever it does not know, DATA included, is for fairseq's parser."""

    def __init__(self, program: str, description: str | None, usage: str) -> None:
        super().__init__(
            program,
            description,
            usage=f"%(prog)s DATA --path CKPT {usage}".strip() + " [options]",
            epilog=_FAIRSEQ_FLAGS,
        )
        self.add_argument("--path", required=True, metavar="CKPT", help="the checkpoint")

    def parse(self, argv: Sequence[str] | None) -> argparse.Namespace:
        args, unknown = self.parse_known_args(argv)
        args.for_fairseq = unknown
        return args


def load_model(args: argparse.Namespace) -> "GeneratorHubInterface":
    from fairseq_neurons.model.loading import load_from_arguments

    warnings.filterwarnings("ignore", "Support for mismatched key_padding_mask")  # torch's, about fairseq's own code
    return load_from_arguments([*args.for_fairseq, f"--path={args.path}"])


def keep_freed_memory() -> None:
    """For a sweep. glibc would hand each step's scores back to the system, and have new pages zeroed for the next."""
    if platform.libc_ver()[0] == "glibc":
        for setting, value in {_M_MMAP_MAX: 0, _M_TRIM_THRESHOLD: 1 << 30}.items():
            ctypes.CDLL(None).mallopt(setting, value)


class _Messages(logging.Handler):
    def __init__(self, steps_of: str) -> None:
        super().__init__()
        self._steps_of = steps_of

    def emit(self, record: logging.LogRecord) -> None:
        warns = record.levelno >= logging.WARNING
        if (warns or record.name.startswith(self._steps_of)) and team().first_to_say(record.getMessage()):
            tqdm.write(("warning: " if warns else "") + record.getMessage(), file=sys.stderr)


@contextmanager
def running(parser: Parser, *, steps_of: str = "fairseq_neurons", shared: bool = False) -> Iterator[None]:
    """Show warnings, and the steps that the package `steps_of` logs; end on bad input with one line.

    A `shared` job is split among torchrun's processes, which print as one.
    """

    def stop(status: int, line: str) -> NoReturn:
        parser.exit(status, f"{line}\n" if team().first_to_say(line) else None)

    if isinstance(sys.stdout, io.TextIOWrapper):  # an ASCII locale has no "→", nor most of the user's letters
        sys.stdout.reconfigure(errors="backslashreplace")
    # On the root logger, because importing fairseq gives a bare one a handler that prints everything.
    root, logger, handler = logging.getLogger(), logging.getLogger("fairseq_neurons"), _Messages(steps_of)
    with ExitStack() as stack:
        stack.callback(logger.setLevel, logger.level)
        stack.callback(root.removeHandler, handler)
        root.addHandler(handler)
        logger.setLevel(logging.INFO)
        try:
            stack.enter_context(_terminating_like_ctrl_c())
            if shared:
                stack.enter_context(distributed())
            if not team().leads:
                stack.enter_context(redirect_stdout(io.StringIO()))
            yield
        except InputError as error:
            stop(1, error_line(parser.prog, error))
        except BrokenPipeError:  # as under `| head`
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            parser.exit(141)
        except OSError as error:
            where = f"{error.filename}: " if error.filename else ""
            stop(1, error_line(parser.prog, f"{where}{error.strerror or error}; check the path and the disk"))
        except KeyboardInterrupt:
            stop(130, f"{parser.prog}: interrupted")


@contextmanager
def _terminating_like_ctrl_c() -> Iterator[None]:
    """A scheduler's SIGTERM then unwinds the stack too, which removes partial files."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)
