"""An output has one writer at a time."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

import portalocker

from fairseq_neurons.runtime.errors import InputError

logger = logging.getLogger(__name__)

_SECONDS_BETWEEN_TRIES = 0.05
_SECONDS_UNANNOUNCED = 0.5
_HELD: ContextVar[frozenset[Path]] = ContextVar("held", default=frozenset())  # by this thread, which may nest


@contextmanager
def locked(folder: Path, what: str) -> Iterator[None]:
    """Wait until no other run holds `what` in `folder`. A folder that stays empty is not left behind."""
    path = folder.resolve() / f".fairseq-neurons.{what}.lock"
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
            lock.acquire(timeout=_SECONDS_UNANNOUNCED)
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
