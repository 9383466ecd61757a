"""Edits in a JSON Lines file: one object a line. docs/edits.md has the schema."""

import functools
import json
from pathlib import Path
from typing import Any

import numpy as np

from fairseq_neurons.activations.ranking_files import load_ranking
from fairseq_neurons.activations.store import Store
from fairseq_neurons.interventions.concept import ConceptEraser
from fairseq_neurons.interventions.controller import load_controller
from fairseq_neurons.interventions.edits import (
    AddToNeurons,
    Edit,
    Erase,
    EraseConcept,
    EraseHeads,
    ProjectOut,
    ScaleNeurons,
    SetNeurons,
    Steer,
)
from fairseq_neurons.interventions.numbers import parse_numbers
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import AnyPath, check_exists, name_of, read_whole
from fairseq_neurons.text.reading import decode_lines

FORMAT = 1
MAX_BYTES = 256 << 20
MAX_NUMBERS = 50_000_000  # neurons, words and lines in all edits, with ranges written out

_PLACE = ("format", "op", "site", "line", "words", "pieces", "member")
_CHOICE = ("neurons", "ranking", "top", "bottom")
_FIELDS = {
    "set": (*_CHOICE, "value"),
    "add": (*_CHOICE, "value"),
    "scale": (*_CHOICE, "value"),
    "erase": (*_CHOICE, "decoder_start"),
    "mean": (*_CHOICE, "store", "decoder_start"),
    "project": ("directions", "store"),
    "erase-heads": ("heads",),
    "concept": ("file",),
    "steer": ("controller", "strength"),
}
_BY_NEURON = {"set": SetNeurons, "add": AddToNeurons, "scale": ScaleNeurons}
_EXAMPLE = '{"op": "set", "neurons": [12], "value": 3}'


def load_edits(path: AnyPath) -> list[Edit]:
    """The edits of an --interventions file, for `intervene`. Files that they name are found from its folder.

    For a pipe, that is the current one.
    """
    path = Path(path)
    check_exists(path, f"give a file with one edit a line, such as {_EXAMPLE}")
    content = read_whole(path, MAX_BYTES, "split the text and its edits")
    parser = _Parser(path.parent if path.is_file() and path.parts[:2] != ("/", "dev") else Path())
    edits = []
    for number, line in enumerate(decode_lines(content, name_of(path), composed=False), 1):
        if line.strip():
            label = f"{name_of(path)}, line {number}"
            try:
                edits.append(parser.edit(_fields(line), label))
            except InputError as error:
                raise InputError(f"{label}: {error}") from None
    if not edits:
        raise InputError(f"{path} is empty: give one edit a line, such as {_EXAMPLE}")
    return edits


def _fields(line: str) -> dict[str, Any]:
    def once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        fields = {name.strip().lower(): value for name, value in pairs}
        if len(fields) < len(pairs):
            raise InputError("a field is given twice; give each once, and a second edit on a line of its own")
        return {name: value for name, value in fields.items() if value is not None}

    cure = f"give one JSON object a line, such as {_EXAMPLE}"
    try:
        fields = json.loads(line.strip(), object_pairs_hook=once_each, parse_float=_number)
    except json.JSONDecodeError as error:
        found = f", at {ascii(error.doc[error.pos : error.pos + 12])}" if error.pos < len(error.doc) else ""
        raise InputError(f"not JSON ({error.msg}{found}); {cure}") from None
    except InputError:
        raise
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        raise InputError(f"not an edit; {cure}")
    return fields


def _number(text: str) -> float:
    """A table with gaps writes its whole numbers as 3.0."""
    number = float(text)
    return int(number) if number.is_integer() else number


class _Parser:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._count = 0
        self._ranking = functools.cache(load_ranking)
        self._store = functools.cache(Store)
        self._controller = functools.cache(load_controller)
        self._eraser = functools.cache(ConceptEraser.read)

    def edit(self, fields: dict[str, Any], label: str) -> Edit:
        if fields.get("format", FORMAT) != FORMAT:
            raise InputError(f"format {fields['format']!r}, and this release reads {FORMAT}: upgrade fairseq-neurons")
        op = str(fields.get("op", "")).strip().lower()
        if op not in _FIELDS:
            problem = f"there is no op '{op[:40]}'" if op else 'the edit has no "op"'
            raise InputError(f"{problem}: choose from {', '.join(_FIELDS)}")
        for name in fields:
            if name not in _PLACE + _FIELDS[op]:
                raise InputError(f"{op} has no field '{name[:40]}': use {', '.join(_FIELDS[op] + _PLACE[2:])}")
        place = {
            "site": self._typed(fields, "site", str, "a name such as encoder.0"),
            "words": self._numbers(fields, "words"),
            "pieces": self._numbers(fields, "pieces", lowest=-(1 << 40)),
            "lines": self._numbers(fields, "line"),
            "member": self._typed(fields, "member", int, "a whole number from 0"),
            "label": label,
        }
        if op == "erase-heads":
            if "heads" not in fields:
                raise InputError('"heads" is missing: give their numbers, such as [0, 2]')
            return EraseHeads(self._numbers(fields, "heads") or [], **place)
        if op == "concept":
            return EraseConcept(self._eraser(self._file(fields, "file")), **place)
        if op == "steer":
            if type(fields.get("strength", 1)) not in (int, float):
                raise InputError('"strength" must be a number')
            return Steer(self._controller(self._file(fields, "controller")), strength=fields.get("strength"), **place)
        mean = self._store(self._file(fields, "store")) if op == "mean" or "store" in fields else None
        if op == "project":
            return ProjectOut(self._directions(fields), mean=mean, **place)
        neurons = self._neurons(fields)
        if op in _BY_NEURON:
            values = dict(zip(neurons, self._values(fields, len(neurons)), strict=True))
            return _BY_NEURON[op](values, ranking=getattr(neurons, "ranking", None), **place)
        start = self._typed(fields, "decoder_start", bool, "true or false")
        return Erase(neurons, mean=mean, decoder_start=bool(start), **place)

    @staticmethod
    def _typed(fields: dict[str, Any], name: str, kind: type, wanted: str) -> Any:
        if name in fields and type(fields[name]) is not kind:
            raise InputError(f'"{name}" cannot be {json.dumps(fields[name])[:40]}: give {wanted}')
        return fields.get(name)

    def _numbers(self, fields: dict[str, Any], name: str, lowest: int = 0) -> list[int] | None:
        if name not in fields:
            return None
        given = fields[name]
        numbers = parse_numbers(given, f'"{name}"') if isinstance(given, str) else given
        numbers = numbers if isinstance(numbers, list) else [numbers]
        if not numbers or any(type(number) is not int or not lowest <= number < 1 << 40 for number in numbers):
            raise InputError(
                f'"{name}" cannot be {json.dumps(given)[:40]}: give a whole number from 0, a list of them, or "3,10-20"'
            )
        self._spend(len(numbers))
        return numbers

    def _spend(self, numbers: int) -> None:
        self._count += numbers
        if self._count > MAX_NUMBERS:
            raise InputError(f"the edits so far name over {MAX_NUMBERS:,} neurons, words and lines: split the text")

    def _neurons(self, fields: dict[str, Any]) -> Any:
        given = tuple(name for name in _CHOICE if name in fields)
        if given == ("neurons",):
            neurons = self._numbers(fields, "neurons") or []
            if len(set(neurons)) < len(neurons):
                raise InputError('"neurons" lists one twice: list each once')
            if isinstance(fields["neurons"], str) and isinstance(fields.get("value"), list):
                raise InputError('a list of values needs its "neurons" as a list too, in the same order')
            return neurons
        if given not in (("ranking", "top"), ("ranking", "bottom")):
            raise InputError('give either "neurons", or a "ranking" with one of "top" and "bottom"')
        selection = getattr(self._ranking(self._file(fields, "ranking")), given[1])(fields[given[1]])
        self._spend(len(selection))
        return selection

    @staticmethod
    def _values(fields: dict[str, Any], count: int) -> list[float]:
        given = fields.get("value")
        values: list[Any] = given if isinstance(given, list) else [given] * count
        if len(values) != count or not all(type(value) in (int, float) and abs(value) < 1e300 for value in values):
            raise InputError(f'"value" must be one finite number, or a list of {count}: one for each neuron')
        return values

    def _file(self, fields: dict[str, Any], name: str) -> Path:
        given = self._typed(fields, name, str, "a file's name")
        if given is None:
            command = {"file": "concept", "controller": "control"}.get(name, "extract")
            raise InputError(f'"{name}" is missing: give the file that fairseq-neurons-{command} wrote for this site')
        if not (self._folder / given).is_file():
            raise InputError(f'{self._folder / given}: no such file; give "{name}" from the folder of the edits')
        return self._folder / given

    def _directions(self, fields: dict[str, Any]) -> np.ndarray:
        given = fields.get("directions")
        path = self._file(fields, "directions") if isinstance(given, str) else None
        try:
            directions = np.load(path, mmap_mode="r", allow_pickle=False) if path else np.array(given)
            if directions.dtype.kind not in "fiu" or not directions.size or not directions.ndim:
                raise ValueError
        except (ValueError, OSError, EOFError, AttributeError):
            raise InputError('"directions" must be a vector, a list of vectors, or a .npy file of them') from None
        self._spend(directions.size)
        return directions
