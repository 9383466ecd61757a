"""An output folder has one owner at a time, and holds one consistent result of each name."""

import logging
import shutil
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

import portalocker

from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import AnyPath
from fairseq_neurons.runtime.team import team

logger = logging.getLogger(__name__)

_SECONDS_BETWEEN_TRIES = 0.2
_STAGING = ".staging"
_HELD: ContextVar[frozenset[Path]] = ContextVar("held", default=frozenset())  # by this thread, which may nest


@contextmanager
def owning(folder: AnyPath | None, *, file: str = "results") -> Iterator[None]:
    """Wait until no other run writes to `folder`, or to this one `file` in it. An unwritable folder fails at once.

    Under torchrun, every process enters, and the leader holds the lock. A folder that stays empty is not left behind.
    """
    if folder is None:
        yield
        return
    with ExitStack() as undo:
        if team().leads:
            undo.enter_context(_locked(Path(folder), file))
        team().wait()
        yield


@contextmanager
def replacing(folder: AnyPath, old_files: Iterable[str] = ()) -> Iterator[Path]:
    """Yields a place to write to. When all is written, `old_files` leave `folder`, and the new files move in.

    Nothing else in `folder` is touched, and nothing at all after an error. One process calls this, not a whole team.
    """
    folder = Path(folder)
    staging = folder / _STAGING
    with _locked(folder, "results"):
        shutil.rmtree(staging, ignore_errors=True)  # that a killed run left
        try:
            staging.mkdir()
            yield staging
            new_files = [path.relative_to(staging) for path in staging.rglob("*") if path.is_file()]
            for name in new_files:
                if (folder / name).is_dir():
                    raise InputError(f"{folder / name} is a folder, and a result needs its name: move it away")
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
            _remove(folder, old_files)
            for name in sorted(new_files, key=lambda name: name.suffix.startswith(".json")):  # the result itself last
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (staging / name).replace(folder / name)
        finally:
            shutil.rmtree(staging, ignore_errors=True)


def _remove(folder: Path, names: Iterable[str]) -> None:
    """The names come from a file, which may name anything."""
    folder = folder.resolve()
    for name in names:
        path = folder / name
        if path.parent.resolve().is_relative_to(folder) and path.is_file():
            path.unlink()
            if path.parent != folder:
                with suppress(OSError):
                    path.parent.rmdir()


@contextmanager
def _locked(folder: Path, file: str) -> Iterator[None]:
    path = folder.resolve() / f".{file}.lock"
    if path in _HELD.get():
        yield
        return
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, and results go to a folder: give another output name")
    made = [each for each in (folder, *folder.parents) if not each.exists()]
    lock = _acquire(folder, path)
    token = _HELD.set(_HELD.get() | {path})
    try:
        yield
    finally:
        _HELD.reset(token)
        lock.release()
        with suppress(OSError):
            for each in made:
                each.rmdir()


def _acquire(folder: Path, path: Path) -> portalocker.TemporaryFileLock:
    lock = portalocker.TemporaryFileLock(path, check_interval=_SECONDS_BETWEEN_TRIES, fail_when_locked=False)
    announced = False
    while True:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            lock.acquire(timeout=_SECONDS_BETWEEN_TRIES)
            return lock
        except portalocker.AlreadyLocked:
            if not announced:
                logger.warning(f"another run is writing to {folder}: waiting for it to end")
                announced = True
        except portalocker.LockException as error:
            logger.warning(f"{folder} cannot be locked ({error}): start no other run into it")
            return lock
        except OSError as error:
            raise InputError(f"{folder}: cannot write there ({error.strerror}); give another output folder") from None
