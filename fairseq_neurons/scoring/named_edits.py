"""The edits that are compared: given as objects or as files, each under a name."""

import json
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from fairseq_neurons.interventions.edit_file import MAX_BYTES, load_edits
from fairseq_neurons.interventions.edits import Edit, EraseConcept, Steer
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import AnyPath, distinct_names, numbered_apart, read_whole
from fairseq_neurons.scoring.settings import UNTOUCHED

Edits = Edit | Iterable[Edit] | AnyPath
NamedEdits = Mapping[str, Edits] | Sequence[AnyPath] | AnyPath

MAX_EDITS = 500


def named_edits(given: NamedEdits) -> dict[str, list[Edit]]:
    """Files without names go by their stems."""
    named = {str(name): each for name, each in given.items()} if isinstance(given, Mapping) else _by_stem(given)
    if len(named) > MAX_EDITS:
        raise InputError(f"there are {len(named):,} edits to compare, and the limit is {MAX_EDITS}: give fewer at once")
    for name in named:
        if name.strip().casefold() in ("", UNTOUCHED):
            raise InputError(
                f"an edit cannot be called '{name}', and the {UNTOUCHED} model is always scored: rename it"
            )
    return {name: _as_list(name, each) for name, each in named.items()}


def translation_files(names: Sequence[str]) -> dict[str, str]:
    stems = numbered_apart([re.sub(r"[^\w=+%-]", "_", name)[:80] for name in names])
    return {name: f"translations/{stem}.txt" for name, stem in zip(names, stems, strict=True)}


def _by_stem(given: Sequence[AnyPath] | AnyPath) -> dict[str, Edits]:
    files = list(given) if isinstance(given, Sequence) and not isinstance(given, str) else [given]
    if not all(isinstance(each, str | os.PathLike) for each in files):
        raise InputError('give each edit a name, as in {"first ten": Erase(range(10))}')
    paths = list(map(Path, files))
    return dict(zip(distinct_names(paths), paths, strict=True))


def _as_list(name: str, given: Edits) -> list[Edit]:
    if isinstance(given, str | os.PathLike):
        return _in_file(Path(given))
    edits = list(given) if isinstance(given, Iterable) else [given]
    if not edits or not all(isinstance(edit, Edit) for edit in edits):
        raise InputError(f"'{name}' is no edit: give an Erase, a Steer or the like, a list of them, or their file")
    return edits


def _in_file(path: Path) -> list[Edit]:
    fields = _result_fields(path)
    if fields is None:
        return load_edits(path)
    kind = fields.get("kind") or ("controller" if "rule" in fields else None)  # format 1 has no kind
    if kind == "controller":
        return [Steer(path)]  # type: ignore[arg-type]
    if kind == "concept":
        return [EraseConcept(path)]  # type: ignore[arg-type]
    example = json.dumps({"op": "erase", "ranking": path.name, "top": "10%"})
    cure = f"to erase from a ranking, name it in an edits file: {example}" if "scores" in fields else "give one"
    raise InputError(f"{path} is a result, and no edits file, controller or concept eraser: {cure}")


def _result_fields(path: Path) -> dict[str, object] | None:
    """None for anything but a result. A pipe can be read only once, so it is taken to hold edits."""
    if not path.is_file():
        return None
    try:
        fields = json.loads(read_whole(path, MAX_BYTES, "split the text and its edits"))
    except InputError:
        raise
    except (ValueError, RecursionError):
        return None
    return fields if isinstance(fields, dict) and "format" in fields and "op" not in fields else None
