"""What our commands share. They import fairseq only after parsing, so --help is quick."""

import argparse
import logging
import os
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NoReturn

from tqdm import tqdm

from fairseq_neurons.cli.failure import error_line
from fairseq_neurons.errors import InputError

if TYPE_CHECKING:
    from fairseq.hub_utils import GeneratorHubInterface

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
    from fairseq_neurons.loading import load_from_arguments

    return load_from_arguments([*args.for_fairseq, f"--path={args.path}"])


class _Messages(logging.Handler):
    def __init__(self, steps_of: str) -> None:
        super().__init__()
        self._steps_of = steps_of

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno >= logging.WARNING:
            tqdm.write(f"warning: {record.getMessage()}", file=sys.stderr)
        elif record.name.startswith(self._steps_of):
            tqdm.write(record.getMessage(), file=sys.stderr)


@contextmanager
def running(parser: Parser, *, steps_of: str = "fairseq_neurons") -> Iterator[None]:
    """Show warnings, and the steps that the package `steps_of` logs; end on bad input with one line."""
    # On the root logger, because importing fairseq gives a bare one a handler that prints everything.
    root, logger, handler = logging.getLogger(), logging.getLogger("fairseq_neurons"), _Messages(steps_of)
    level = logger.level
    root.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        with _terminating_like_ctrl_c():
            yield
    except InputError as error:
        parser.exit(1, error_line(parser.prog, error) + "\n")
    except BrokenPipeError:  # as under `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        parser.exit(141)
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        parser.exit(1, error_line(parser.prog, f"{where}{error.strerror or error}; check the path and the disk") + "\n")
    except KeyboardInterrupt:
        parser.exit(130, f"{parser.prog}: interrupted\n")
    finally:
        root.removeHandler(handler)
        logger.setLevel(level)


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
