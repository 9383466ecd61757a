"""An edit as one line of JSON, read and written by the rules of its class. See docs/reference/edits.md."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from fairseq_neurons.activations.ranking import Ranking, Selection
from fairseq_neurons.interventions import allowed
from fairseq_neurons.interventions.edits import (
    AddToNeurons,
    AddVector,
    ByNeuron,
    Edit,
    Erase,
    EraseConcept,
    EraseHeads,
    ProjectOut,
    Rule,
    ScaleNeurons,
    SetNeurons,
    Steer,
    rules_of,
)
from fairseq_neurons.runtime.errors import InputError

FORMAT = 1
MAX_NUMBERS = 50_000_000  # neurons, words and lines in all edits, with ranges written out
EXAMPLE = '{"op": "set", "neurons": [12], "value": 3}'

_KINDS = (SetNeurons, AddToNeurons, ScaleNeurons, AddVector, Erase, ProjectOut, EraseHeads, EraseConcept, Steer)
_MEAN = "mean"  # the op of an erasure that has a store
OPS: dict[Any, type[Edit]] = {kind.op: kind for kind in _KINDS} | {_MEAN: Erase}
_CHOICE = ("neurons", "ranking", "top", "bottom")  # the ways to choose neurons

Opener = Callable[[type, str], Any]  # from what a file holds, and its name in a line, to its contents


class LineReader:
    """Of the lines of one file or request."""

    def __init__(self, open_file: Opener) -> None:
        self._open = open_file
        self._numbers = 0

    def read(self, line: str, label: str) -> Edit:
        """`label` begins any message about the edit, now and when it is applied."""
        try:
            fields = _parsed(line)
            kind = _kind_of(fields)
            edit = kind(**self._arguments(kind, fields), label=label)
            self._count(edit)
        except InputError as error:
            raise InputError(f"{label}: {error}") from None
        return edit

    def _arguments(self, kind: type[Edit], fields: dict[str, Any]) -> dict[str, Any]:
        arguments = {}
        if issubclass(kind, ByNeuron):
            neurons = self._neurons(fields)
            arguments = {"values": _by_neuron(neurons, fields), "ranking": getattr(neurons, "ranking", None)}
        elif kind is Erase:
            arguments = {"neurons": self._neurons(fields)}
        for name, rule in rules_of(kind).items():
            if name in arguments:
                continue
            if rule.key in fields:
                arguments[name] = self._value(rule, fields[rule.key])
            elif rule.required or (name == "mean" and fields["op"] == _MEAN):
                raise InputError(f'"{rule.key}" is missing: {fields["op"]} needs it')
        return arguments

    def _value(self, rule: Rule, given: Any) -> Any:
        if given == []:
            raise allowed.refusal(given, rule.key, "a whole number, or a list of at least one")
        if rule.file is not None and (isinstance(given, str) or rule.file is not np.ndarray):
            given = self._file(rule.file, rule.key, given)
        return rule.check(given, rule.key)

    def _file(self, holding: type, key: str, name: Any) -> Any:
        if not isinstance(name, str):
            raise allowed.refusal(name, key, "a file's name")
        return self._open(holding, name)

    def _neurons(self, fields: dict[str, Any]) -> Sequence[int]:
        given = tuple(key for key in _CHOICE if key in fields)
        if given == ("neurons",):
            neurons = self._value(rules_of(Erase)["neurons"], fields["neurons"])
            if len(set(neurons)) < len(neurons):
                raise InputError('"neurons" lists one twice: list each once')
            return neurons
        if given not in (("ranking", "top"), ("ranking", "bottom")):
            raise InputError('give either "neurons", or a "ranking" with one of "top" and "bottom"')
        ranking = self._file(Ranking, "ranking", fields["ranking"])
        return ranking.top(fields["top"]) if "top" in fields else ranking.bottom(fields["bottom"])

    def _count(self, edit: Edit) -> None:
        for value in vars(edit).values():
            if isinstance(value, np.ndarray):
                self._numbers += value.size
            elif isinstance(value, tuple | Selection | Mapping):
                self._numbers += len(value)
        if self._numbers > MAX_NUMBERS:
            raise InputError(f"the edits so far name over {MAX_NUMBERS:,} neurons, words and lines: split the text")


def as_line(edit: Edit, file_of: Callable[[Any], str]) -> str:
    """`file_of` names the file of a store, an eraser or a controller."""
    if edit.op is None or getattr(edit, "ranking", None) is not None:
        raise edit.error("only an edit of plain numbers and files can be written as a line")
    fields: dict[str, Any] = {"op": _MEAN if isinstance(edit, Erase) and edit.mean is not None else edit.op}
    for _, rule, value in _given(edit, file_of):
        if isinstance(value, dict):
            values = list(value.values())
            fields |= {"neurons": list(value), rule.key: values[0] if len(set(values)) == 1 else values}
        else:
            fields[rule.key] = value
    return json.dumps(fields, ensure_ascii=False)


def as_call(edit: Edit, file_of: Callable[[Any], str]) -> str:
    """The Python that makes it."""
    arguments = [repr(value) if rule.required else f"{name}={value!r}" for name, rule, value in _given(edit, file_of)]
    return f"{type(edit).__name__}({', '.join(arguments)})"


def _given(edit: Edit, file_of: Callable[[Any], str]) -> Iterator[tuple[str, Rule, Any]]:
    """The fields that are not at their defaults, as plain data."""
    for name, rule in rules_of(type(edit)).items():
        value = getattr(edit, name)
        if value is None or value is False:
            continue
        if rule.file is np.ndarray:
            value = value.tolist()
        elif rule.file is not None:
            value = file_of(value)
        yield name, rule, list(value) if isinstance(value, tuple) else value


def _parsed(line: str) -> dict[str, Any]:
    def once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        fields = {name.strip().lower(): value for name, value in pairs}
        if len(fields) < len(pairs):
            raise InputError("a field is given twice; give each once, and a second edit on a line of its own")
        return {name: value for name, value in fields.items() if value is not None}

    cure = f"give one JSON object a line, such as {EXAMPLE}"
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
    return fields | {"op": str(fields.get("op", "")).strip().lower()}


def _number(text: str) -> float:
    """A table with gaps writes its whole numbers as 3.0."""
    number = float(text)
    return int(number) if number.is_integer() else number


def _kind_of(fields: dict[str, Any]) -> type[Edit]:
    """Provided that it has all of these fields."""
    if fields.get("format", FORMAT) != FORMAT:
        raise InputError(f"format {fields['format']!r}, and this release reads {FORMAT}: upgrade fairseq-neurons")
    op = fields["op"]
    if op not in OPS:
        problem = f"there is no op '{op[:40]}'" if op else 'the edit has no "op"'
        raise InputError(f"{problem}: choose from {', '.join(OPS)}")
    kind = OPS[op]
    keys = dict.fromkeys(_CHOICE if issubclass(kind, ByNeuron | Erase) else ())
    keys |= dict.fromkeys(rule.key for rule in rules_of(kind).values())
    if op == Erase.op:
        del keys["store"]
    for key in fields:
        if key not in (*keys, "op", "format"):
            raise InputError(f"{op} has no field '{key[:40]}': use {', '.join(keys)}")
    return kind


def _by_neuron(neurons: Sequence[int], fields: dict[str, Any]) -> dict[int, Any]:
    given = fields.get("value")
    if isinstance(given, list) and isinstance(fields.get("neurons"), str):
        raise InputError('a list of values needs its "neurons" as a list too, in the same order')
    if given is None or (isinstance(given, list) and len(given) != len(neurons)):
        raise InputError(f'"value" must be one finite number, or a list of {len(neurons)}: one for each neuron')
    return dict(zip(neurons, given, strict=True)) if isinstance(given, list) else dict.fromkeys(neurons, given)
