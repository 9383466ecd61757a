"""Reading any mix of result files, folders of them, and stores."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, TypeVar

from numpy.lib.format import MAGIC_PREFIX

from fairseq_neurons.activations.store import Store
from fairseq_neurons.report.kinds import NotAResult, load_result
from fairseq_neurons.report.mixtures import refuse_mixtures
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import STANDARD_INPUT, AnyPath, distinct_names

logger = logging.getLogger(__name__)

MAX_FILES = 5000
_CURE = "give files or folders that the fairseq-neurons commands wrote"
_ENDINGS = (".json", ".jsonl", ".json.gz", ".jsonl.gz")
_Kind = TypeVar("_Kind")


@dataclass(frozen=True)
class ResultFile(Generic[_Kind]):
    name: str  # its stem, with a folder's name where two stems are equal
    path: Path
    result: _Kind


@dataclass(frozen=True)
class Results:
    files: list[ResultFile[Any]] = field(default_factory=list)
    stores: list[Store] = field(default_factory=list)

    def of(self, kind: type[_Kind]) -> list[ResultFile[_Kind]]:
        return [file for file in self.files if isinstance(file.result, kind)]


def read_results(given: Iterable[AnyPath], *, stores_in_folders: bool = False) -> Results:
    """A file that is no result is refused if it was named, and left out with a warning if it only lay in a folder.

    Those that only lay in a folder must also be of one run.
    """
    endings = (*_ENDINGS, ".store") if stores_in_folders else _ENDINGS
    paths = {path.resolve(): (path, named) for path, named in _paths(given, endings)}
    if len(paths) > MAX_FILES:
        raise InputError(f"there are {len(paths):,} files, and a report takes {MAX_FILES:,}: give fewer")
    loaded: dict[Path, Any] = {}
    stores = []
    for path, named in paths.values():
        try:
            if _is_store(path):
                stores.append(Store(path))
            else:
                loaded[path] = load_result(path)
        except NotAResult as error:
            if named:
                raise
            logger.warning(f"{error}; it is left out")
    if not loaded and not stores:
        raise InputError(f"there are no results: {_CURE}")
    refuse_mixtures({path: loaded[path] for path, named in paths.values() if path in loaded and not named})
    names = distinct_names(list(loaded))
    return Results(list(map(ResultFile, names, loaded, loaded.values())), stores)


def _paths(given: Iterable[AnyPath], endings: tuple[str, ...]) -> Iterator[tuple[Path, bool]]:
    """Each file, with whether it was named."""
    for path in map(Path, given):
        if path.is_dir():
            within = (each for each in sorted(path.rglob("*")) if each.name.lower().endswith(endings))
            yield from ((each, False) for each in within if _may_be_a_result(each.relative_to(path)))
        elif path.exists() or str(path) == STANDARD_INPUT:
            yield path, True
        else:
            raise InputError(f"{path}: no such file or folder; {_CURE}")


def _may_be_a_result(path: Path) -> bool:
    """Hidden folders and an old sweep's progress.json hold unfinished work. An eraser comes with an edits file,
    and features with their cfg.json.
    """
    hidden = any(part.startswith(".") for part in path.parts)
    name = path.name.lower()
    return not hidden and name not in ("progress.json", "cfg.json") and not name.endswith(".edits.jsonl")


def _is_store(path: Path) -> bool:
    if not path.is_file():  # a look into a pipe would use it up
        return False
    with path.open("rb") as file:
        return file.read(len(MAGIC_PREFIX)) == MAGIC_PREFIX
