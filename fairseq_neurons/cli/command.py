"""What our commands share. They import fairseq only after parsing, so --help is quick."""

import argparse
import atexit
import io
import logging
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, redirect_stdout, suppress
from functools import partial
from typing import TYPE_CHECKING, Any, NoReturn

from tqdm import tqdm

from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.failure import error_line
from fairseq_neurons.runtime.overwriting import overwriting
from fairseq_neurons.runtime.team import distributed, one_of_several, team

if TYPE_CHECKING:
    from fairseq.hub_utils import GeneratorHubInterface

_FAIRSEQ_FLAGS = (
    "MODEL is a Hugging Face name or folder, such as google-t5/t5-small -s en -t fr; or DATA --path CKPT, where DATA "
    "is the folder with a fairseq checkpoint's dictionaries. fairseq-generate's flags keep their meaning here: -s, -t, "
    "--tokenizer, --bpe, --beam, --max-tokens, --batch-size, --cpu, --fp16, --user-dir, "
    "--skip-invalid-size-inputs-valid-test and so on. Besides: --lowercase, for a model trained on lower-cased text; "
    "--skip-text-checks, to go on with text that does not seem to fit."
)
_FEATURES = "a trained autoencoder, which adds the site SITE.features"
_OVERWRITE = "replace a different result, or a file of yours, that has the name of one of this run's"


class Parser(argparse.ArgumentParser):
    """A command that has --output gets --overwrite, which `running` puts in force."""

    overwrite = False

    def __init__(self, program: str, description: str | None, **options: Any) -> None:
        super().__init__(program, description=description, allow_abbrev=False, **options)

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        return self._with_overwrite(super().parse_known_args, args, namespace)

    def parse_known_intermixed_args(self, args: Any = None, namespace: Any = None) -> Any:
        return self._with_overwrite(super().parse_known_intermixed_args, args, namespace)

    def _with_overwrite(self, parse: Callable[..., Any], *arguments: Any) -> Any:
        flags = self._option_string_actions
        if "--output" in flags and "--overwrite" not in flags:
            self.add_argument("--overwrite", action="store_true", help=_OVERWRITE)
        parsed, unknown = parse(*arguments)
        self.overwrite = getattr(parsed, "overwrite", False)
        return parsed, unknown

    def error(self, message: str) -> NoReturn:
        self.exit(2, error_line(self.prog, f"{message} (see --help)") + "\n")


class ModelParser(Parser):
    """For a command that runs a model. Whatever it does not know, MODEL included, is for fairseq's parser."""

    def __init__(self, program: str, description: str | None, usage: str) -> None:
        super().__init__(
            program,
            description,
            usage=f"%(prog)s MODEL {usage}".strip() + " [options]",
            epilog=_FAIRSEQ_FLAGS,
        )
        self.add_argument("--path", metavar="CKPT", help="a fairseq checkpoint, whose DATA folder stands as MODEL")
        self.add_argument("--features", action="append", default=[], metavar="[SITE=]DIR", help=_FEATURES)

    def parse(self, argv: Sequence[str] | None) -> argparse.Namespace:
        args, unknown = self.parse_known_args(argv)
        args.for_fairseq = [*unknown, *(f"--features={each}" for each in args.features)]
        return args


def load_model(args: argparse.Namespace) -> "GeneratorHubInterface":
    from fairseq_neurons.model.loading import load_from_arguments

    checkpoint = [] if args.path is None else [f"--path={args.path}"]
    return load_from_arguments([*args.for_fairseq, *checkpoint])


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
    root = logging.getLogger()
    logger = logging.getLogger("fairseq_neurons")
    handler = _Messages(steps_of)
    with ExitStack() as stack:
        stack.callback(atexit.register, _end_quietly)  # last, so that it runs first
        stack.callback(logger.setLevel, logger.level)
        stack.callback(root.removeHandler, handler)
        root.addHandler(handler)
        logger.setLevel(logging.INFO)
        stack.enter_context(overwriting(parser.overwrite))
        try:
            if shared:
                stack.enter_context(distributed())
            elif "TORCHELASTIC_RUN_ID" in os.environ and one_of_several():
                _leave_it_to_the_first_process(parser)
            if not team().leads:
                stack.enter_context(redirect_stdout(io.StringIO()))
            with _Interruption().noted():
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


def _leave_it_to_the_first_process(parser: Parser) -> None:
    """Of a command that cannot share its work among torchrun's processes."""
    if os.environ.get("RANK") != "0":
        parser.exit(0)
    logging.getLogger(__name__).warning("this command runs in one process: torchrun's others do nothing")


class _Interruption:
    """Ctrl-C, or a scheduler's SIGTERM, unwinds the stack, which removes partial files.

    Compiled code, as in matplotlib, may turn the KeyboardInterrupt into another error or swallow it. So it is noted.
    """

    happened = False

    @contextmanager
    def noted(self) -> Iterator[None]:
        if threading.current_thread() is not threading.main_thread():
            yield
            return
        with ExitStack() as undo:
            for number in (signal.SIGINT, signal.SIGTERM):
                if signal.getsignal(number) is not signal.SIG_IGN:  # as for a job in the background of a script
                    undo.callback(signal.signal, number, signal.signal(number, self._interrupt))
            undo.callback(setattr, sys, "unraisablehook", sys.unraisablehook)
            sys.unraisablehook = partial(self._unraisable, sys.unraisablehook)
            try:
                yield
            except Exception:
                if not self.happened:
                    raise
            if self.happened:
                raise KeyboardInterrupt

    def _interrupt(self, *_: object) -> NoReturn:
        self.happened = True
        raise KeyboardInterrupt

    def _unraisable(self, show: Callable[[Any], object], report: Any) -> None:
        if not self.happened:
            show(report)


def _end_quietly() -> None:
    """Unloading torch takes a second, in which Ctrl-C would print a traceback."""
    with suppress(ValueError):  # not the main thread
        signal.signal(signal.SIGINT, signal.SIG_DFL)
