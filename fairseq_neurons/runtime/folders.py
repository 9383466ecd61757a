"""How a function writes its results: under a lock, all or nothing, and by the rule of `overwriting.py`."""

import functools
import inspect
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, BinaryIO, ParamSpec, TypeVar

from fairseq_neurons.runtime.calls import facts_of, files_among, settings_within
from fairseq_neurons.runtime.files import AnyPath, atomic_write
from fairseq_neurons.runtime.locks import locked
from fairseq_neurons.runtime.overwriting import CALL, Call, check_replaceable, move_in, overwriting
from fairseq_neurons.runtime.team import team

_Arguments = ParamSpec("_Arguments")
_Returned = TypeVar("_Returned")

_STAGING = ".fairseq-neurons.staging"


def writes(
    *names: str, file: bool = False
) -> Callable[[Callable[_Arguments, _Returned]], Callable[_Arguments, _Returned]]:
    """For a function with the arguments `output` and `overwrite`, which writes the files `names` to that folder.

    The function holds the folder while it runs, and is refused before it starts if those files may not be replaced.
    All its other arguments but `progress` decide whether they hold the same result. With `file`, `output` is a file.
    Names that only the function can tell, such as that file's, are for `claim`.
    """

    def decorate(function: Callable[_Arguments, _Returned]) -> Callable[_Arguments, _Returned]:
        signature = inspect.signature(function)

        @functools.wraps(function)
        def writing(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Returned:
            arguments = _by_name(signature, args, kwargs)
            output = arguments.pop("output")
            arguments.pop("progress", None)
            with ExitStack() as stack:
                stack.enter_context(overwriting(arguments.pop("overwrite", False)))
                call = None
                if output is not None:
                    folder = Path(output).parent if file else Path(output)
                    stack.enter_context(owning(folder, file=Path(output).name if file else "results"))
                    call = _call(function.__name__, folder, arguments, stack)
                stack.callback(CALL.reset, CALL.set(call))
                claim(*names)
                return function(*args, **kwargs)

        return writing

    return decorate


def claim(*names: str, **deciding: object) -> None:
    """Inside `writes`, before the long work: refuse now if these files of the output folder may not be replaced.

    From here on, `deciding` stands in for the arguments of those names. Give None for one that only chooses which files
    are written, and `calls.AtLeast(items)` for one to which a later run may add. Without an output it does nothing.
    """
    if call := CALL.get():
        call.facts = call.facts | facts_of(deciding)
        call.claimed |= dict.fromkeys(names, call.facts)
        team().once(lambda: check_replaceable(call.folder, names))


def _by_name(signature: inspect.Signature, args: Any, kwargs: Any) -> dict[str, Any]:
    bound = signature.bind(*args, **kwargs)
    bound.apply_defaults()
    arguments: dict[str, Any] = {}
    for name, value in bound.arguments.items():
        arguments |= value if signature.parameters[name].kind is inspect.Parameter.VAR_KEYWORD else {name: value}
    return arguments


def _call(function: str, folder: Path, arguments: dict[str, Any], stack: ExitStack) -> Call:
    deciding: dict[str, object] = {"function": function}
    for name, value in arguments.items():  # in order, so that beam=1 stands in for the model's own beam
        deciding |= stack.enter_context(settings_within(value)) or {name: value}
    return Call(folder, facts_of(deciding), list(files_among(arguments.values())))


@contextmanager
def owning(folder: AnyPath | None, *, file: str = "results") -> Iterator[None]:
    """Wait until no other run writes to `folder`, or to this one `file` in it. An unwritable folder fails at once.

    Under torchrun, every process enters, and the leader holds the lock.
    """
    with ExitStack() as undo:
        if folder is not None:
            team().once(lambda: undo.enter_context(locked(Path(folder), file)))
        yield


@contextmanager
def replacing(folder: AnyPath, old_files: Iterable[str] = ()) -> Iterator[Path]:
    """Yields a place to write to. When all is written, `old_files` leave `folder`, and the new files move in.

    Nothing else in `folder` is touched, and nothing at all after an error. One process calls this, not a whole team.
    """
    folder = Path(folder)
    staging = folder / _STAGING
    with locked(folder, "results"):
        shutil.rmtree(staging, ignore_errors=True)  # that a killed run left
        try:
            staging.mkdir()
            yield staging
            files = [path for path in staging.rglob("*") if path.is_file()]
            files.sort(key=lambda path: (path.suffix.startswith(".json"), path))  # the result itself last
            move_in(folder, {path.relative_to(staging).as_posix(): path for path in files}, old_files)
        finally:
            shutil.rmtree(staging, ignore_errors=True)


@contextmanager
def saving(
    path: AnyPath, *, view: bool = False, overwrite: bool = False, within: AnyPath | None = None
) -> Iterator[BinaryIO]:
    """`replacing` for a single file. A `view` is a figure, a LaTeX table or a page, which results can give again.

    A file in a subfolder of a result's folder is recorded `within` the latter.
    """
    path = Path(path)
    folder = path.parent if within is None else Path(within)

    def finish(written: Path) -> None:
        with overwriting(overwrite):
            move_in(folder, {path.relative_to(folder).as_posix(): written}, view=view)

    with atomic_write(path, None if _STAGING in path.parts else finish) as file:
        yield file


def save_text(path: AnyPath, text: str, *, view: bool = False, overwrite: bool = False) -> None:
    with saving(path, view=view, overwrite=overwrite) as file:
        file.write(text.encode())
