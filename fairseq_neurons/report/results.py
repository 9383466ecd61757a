"""Reading any mix of result files and folders."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from fairseq_neurons.activations import ranking_files as storage
from fairseq_neurons.activations.ranking import Ranking
from fairseq_neurons.activations.store import Store
from fairseq_neurons.control import results as control
from fairseq_neurons.erasure import results as sweep
from fairseq_neurons.probing import catalogue
from fairseq_neurons.ranking import similarity
from fairseq_neurons.relevance import results as relevance
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import AnyPath, distinct_names, parse_json

logger = logging.getLogger(__name__)

MAX_FILES = 5000
_CURE = "give files or folders that the fairseq-neurons commands wrote"
# The field that tells each kind from the others, its class, and the newest format that this release reads.
_KINDS: dict[str, tuple[Any, int]] = {
    "entries": (catalogue.Catalogue, catalogue.FORMAT),
    "control": (control.ControlSweep, control.FORMAT),
    "points": (sweep.Sweep, sweep.FORMAT),
    "similarity": (similarity.Similarity, similarity.FORMAT),
}


@dataclass
class Results:
    rankings: list[Ranking] = field(default_factory=list)
    catalogues: list[catalogue.Catalogue] = field(default_factory=list)
    sweeps: dict[str, sweep.Sweep] = field(default_factory=dict)  # by name
    similarities: dict[str, similarity.Similarity] = field(default_factory=dict)
    stores: list[Store] = field(default_factory=list)
    controls: dict[str, control.ControlSweep] = field(default_factory=dict)
    relevances: dict[str, relevance.Relevance] = field(default_factory=dict)


class _NotAResult(InputError):
    """Refused if it was named, and left out with a warning if it only lay in a folder."""


def read_results(given: Iterable[AnyPath]) -> Results:
    found: dict[Path, Any] = {}
    paths = {path.resolve(): (path, named) for path, named in _paths(given)}
    if len(paths) > MAX_FILES:
        raise InputError(f"there are {len(paths):,} files, and a report takes {MAX_FILES:,}: give fewer")
    for path, named in paths.values():
        try:
            found[path] = _read(path)
        except _NotAResult as error:
            if named:
                raise
            logger.warning(f"{error}; it is left out")
    if not found:
        raise InputError(f"there are no results to report: {_CURE}")

    def of_kind(kind: type) -> Iterator[tuple[str, Any]]:
        own = [path for path, result in found.items() if isinstance(result, kind)]
        return zip(distinct_names(own), map(found.get, own), strict=True)

    return Results(
        [replace(ranking, name=name) for name, ranking in of_kind(Ranking)],
        [replace(each, name=name) for name, each in of_kind(catalogue.Catalogue)],
        dict(of_kind(sweep.Sweep)),
        dict(of_kind(similarity.Similarity)),
        [store for _, store in of_kind(Store)],
        dict(of_kind(control.ControlSweep)),
        dict(of_kind(relevance.Relevance)),
    )


def _paths(given: Iterable[AnyPath]) -> Iterator[tuple[Path, bool]]:
    for path in map(Path, given):
        if path.is_dir():  # progress.json only serves to resume a sweep
            files = (each for each in sorted(path.rglob("*.json")) if each.name != "progress.json")
            yield from ((each, False) for each in files if not _is_controller(each))
            yield from ((each, False) for each in sorted(path.rglob(relevance.FILE)))
        elif path.is_file():
            yield path, True
        else:
            raise InputError(f"{path}: no such file or folder; {_CURE}")


def _is_controller(path: Path) -> bool:
    """Its sweep, which lies beside it, is what a report shows."""
    return path.name.startswith("to-") and path.with_name("control.json").is_file()


def _read(path: Path) -> Any:
    if path.suffix.lower() == ".jsonl":
        return relevance.load_relevance(path)
    with path.open("rb") as file:
        if file.read(6) == b"\x93NUMPY":
            return Store(path)
    if path.stat().st_size > storage.MAX_BYTES:
        raise _NotAResult(f"{path} is larger than any result ({storage.MAX_BYTES >> 20} MiB); {_CURE}")
    content = path.read_bytes()
    if b'"format"' not in content:
        raise _NotAResult(f"{path} is not a result (it has no format number); {_CURE}")
    saved = parse_json(content, path, what="a result", newest_format=1 << 30, cure=_CURE)
    if "scores" in saved:
        return storage.load_ranking(path)
    for key, (kind, newest) in _KINDS.items():
        if key in saved:
            parse_json(content, path, what="a result", newest_format=newest, cure=_CURE)
            try:
                return kind.from_json(saved)
            except (KeyError, TypeError, ValueError, AttributeError):
                raise InputError(f"{path}: a field is missing or damaged; make the file again") from None
    raise _NotAResult(f"{path} is not a result that a report can show; {_CURE}")
