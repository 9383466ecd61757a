"""The finished parts of a job, kept until the whole is written, so that a killed run carries on where it stopped."""

import json
import logging
import re
import shutil
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from fairseq_neurons.runtime.files import atomic_write, fingerprint
from fairseq_neurons.runtime.team import team

logger = logging.getLogger(__name__)

FORMAT = 2
_PART = re.compile(r"[0-9a-f]{16}-[0-9a-f]{16}\.npz")


class Parts:
    """A part is named after all that decides it: the job's key and its own. Without a folder, nothing is kept."""

    def __init__(self, folder: Path | None, job: object) -> None:
        self._folder = folder
        self._job = _digest([FORMAT, job])
        self._saved: set[str] = set()  # by this run
        self.resumed = False

    def find(self, key: object) -> dict[str, np.ndarray] | None:
        """As `load`, and says so the first time that an earlier run had made it."""
        found = self.load(key)
        if found is not None and not self.resumed and self._name(key) not in self._saved:
            self.resumed = True
            logger.info(f"resuming from the finished parts in {self._folder}")
        return found

    def load(self, key: object) -> dict[str, np.ndarray] | None:
        """None if it is missing or damaged."""
        if self._folder is None:
            return None
        try:
            with (self._folder / self._name(key)).open("rb") as file:
                return dict(np.lib.npyio.NpzFile(file))
        except (OSError, ValueError, EOFError, zipfile.BadZipFile):
            return None

    def save(self, key: object, arrays: Mapping[str, Any]) -> None:
        if self._folder is not None:
            with atomic_write(self._folder / self._name(key)) as file:
                np.savez(file, **arrays)
            self._saved.add(self._name(key))

    def kept(self, key: object, work: Callable[[], Any]) -> Any:
        """What `work` returns, as JSON gives it back."""
        found = self.find(key)
        if found is None:
            found = {"json": packed(work())}
            self.save(key, found)
        return unpacked(found["json"])

    def discard_other_jobs(self) -> None:
        for path in self._folder.glob("*.npz") if self._folder else ():
            if _PART.fullmatch(path.name) and not path.name.startswith(self._job):
                path.unlink()

    def _name(self, key: object) -> str:
        return f"{self._job}-{_digest(key)}.npz"


@contextmanager
def resumable(folder: Path | None, job: object, *, lasting: bool = False) -> Iterator[Parts]:
    """No error deletes a finished part. When the block ends well they go, or if `lasting`, only other jobs' do."""
    parts = Parts(folder, job)
    if folder is None:
        yield parts
        return
    try:
        yield parts
        team().once(parts.discard_other_jobs if lasting else lambda: shutil.rmtree(folder, ignore_errors=True))
    finally:
        if team().size == 1:
            with suppress(OSError):
                folder.rmdir()  # if no part was finished


def packed(value: object) -> np.ndarray:
    return np.frombuffer(json.dumps(value).encode(), np.uint8)


def unpacked(array: np.ndarray) -> Any:
    return json.loads(array.tobytes())


def _digest(key: object) -> str:
    """Of JSON data, which may hold arrays."""
    return fingerprint([json.dumps(key, default=lambda array: fingerprint([np.asarray(array).tobytes()])).encode()])
