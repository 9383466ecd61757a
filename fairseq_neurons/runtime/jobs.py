"""The finished parts of a job, kept until the whole is written, so that a killed run carries on where it stopped."""

import json
import logging
import re
import zipfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from fairseq_neurons.runtime.files import atomic_write, fingerprint
from fairseq_neurons.runtime.team import team
from fairseq_neurons.runtime.version import __version__

logger = logging.getLogger(__name__)

_Item = TypeVar("_Item")

FORMAT = 3
_PART = re.compile(r"\.?(?P<job>[0-9a-f]{16})-[0-9a-f]{16}\.npz(\.\d+\.partial)?")
_MARKS = "#marks"
_ARRAY = "#array"


class Parts:
    """A part is named after all that decides it: the job's key and its own. Without a folder, nothing is kept.

    `marks` are sets to which the work adds as it runs, such as the edits that have acted. Each part carries them, so
    they fill in the same way when it is reused, or when another process made it.
    """

    def __init__(self, folder: Path | None, job: object, marks: Sequence[set[int]] = ()) -> None:
        self._folder = folder
        self._job = _digest([FORMAT, __version__, job])
        self._marks = marks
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
                arrays = dict(np.lib.npyio.NpzFile(file))
        except (OSError, ValueError, EOFError, zipfile.BadZipFile):
            return None
        if _MARKS in arrays:
            self._add_marks(unpacked(arrays.pop(_MARKS)))
        return arrays

    def save(self, key: object, arrays: Mapping[str, Any]) -> None:
        if self._folder is not None:
            marks: dict[str, Any] = {_MARKS: packed(list(map(sorted, self._marks)))} if self._marks else {}
            with atomic_write(self._folder / self._name(key)) as file:
                np.savez(file, **arrays, **marks)
            self._saved.add(self._name(key))

    def kept(self, key: object, work: Callable[[], Any]) -> Any:
        """What `work` returns, as JSON gives it back. It may hold numpy arrays, which stay as they are."""
        found = self.find(key)
        if found is None:
            found = _as_arrays(work())
            self.save(key, found)
        return _from_arrays(found)

    def map(
        self,
        work: Callable[[_Item], Any],
        items: Sequence[_Item],
        key: Callable[[_Item], object],
        advance: Callable[[int], object] | None = None,
    ) -> list[Any]:
        """`kept` for each item, in order. torchrun's processes share them out, and each gets all the results.

        `advance` hears how many more items are done, as a progress bar's `update` does.
        """

        def kept(place: int) -> Any:
            result = self.kept(key(items[place]), lambda: work(items[place]))
            if advance:
                advance(min(team().size, len(items) - place))  # the others are about as far
            return result

        results = team().map(kept, range(len(items)))
        self.share_marks()
        return results

    def share_marks(self) -> None:
        if self._marks:
            for marks in team().gather(self._marks):
                self._add_marks(marks)

    def discard(self, *, own: bool) -> None:
        """The parts of other jobs, and perhaps of this one. No other file of the folder is touched."""
        for path in self._folder.glob("*.npz*") if self._folder else ():
            match = _PART.fullmatch(path.name)
            if match and (own or match["job"] != self._job):
                path.unlink()

    def _add_marks(self, found: Sequence[Any]) -> None:
        for marks, more in zip(self._marks, found, strict=False):
            marks.update(more)

    def _name(self, key: object) -> str:
        return f"{self._job}-{_digest(key)}.npz"


@contextmanager
def resumable(
    folder: Path | None, job: object, *, lasting: bool = False, marks: Sequence[set[int]] = ()
) -> Iterator[Parts]:
    """No error deletes a finished part. When the block ends well they go, or if `lasting`, only other jobs' do."""
    parts = Parts(folder, job, marks)

    def tidy() -> None:
        parts.discard(own=not lasting)
        _remove_if_empty(folder)

    try:
        yield parts
        parts.share_marks()
        team().once(tidy)
    finally:
        if team().size == 1:
            _remove_if_empty(folder)  # no part was finished


def _remove_if_empty(folder: Path | None) -> None:
    if folder is not None:
        with suppress(OSError):
            folder.rmdir()


def packed(value: object) -> np.ndarray:
    return np.frombuffer(json.dumps(value).encode(), np.uint8)


def unpacked(array: np.ndarray) -> Any:
    return json.loads(array.tobytes())


def _as_arrays(value: object) -> dict[str, np.ndarray]:
    """JSON, and the bytes of all the arrays in it joined into one: a file is slow with thousands of small ones."""
    joined = bytearray()

    def place_of(array: np.ndarray | np.generic) -> object:
        if isinstance(array, np.generic):
            return array.item()
        if not isinstance(array, np.ndarray):
            raise TypeError(f"a part holds JSON data and numpy arrays, not a {type(array).__name__}")
        place = {_ARRAY: [len(joined), array.dtype.str, array.shape]}
        joined.extend(array.tobytes())
        joined.extend(bytes(-len(joined) % 8))  # so that the next is aligned
        return place

    text = json.dumps(value, default=place_of).encode()
    return {"json": np.frombuffer(text, np.uint8), "bytes": np.frombuffer(joined, np.uint8)}


def _from_arrays(arrays: Mapping[str, np.ndarray]) -> Any:
    def array_at(fields: dict[str, Any]) -> Any:
        if _ARRAY not in fields:
            return fields
        offset, kind, shape = fields[_ARRAY]
        return np.ndarray(shape, kind, arrays["bytes"], offset)

    return json.loads(arrays["json"].tobytes(), object_hook=array_at)


def _digest(key: object) -> str:
    """Of JSON data, which may hold arrays."""
    return fingerprint([json.dumps(key, default=lambda array: fingerprint([np.asarray(array).tobytes()])).encode()])
