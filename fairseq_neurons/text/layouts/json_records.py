"""JSON lines, and a JSON list of records. A field inside another is named as in translation.en."""

import json
import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import Any

from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.text.layouts.sampling import first_lines
from fairseq_neurons.text.table import TableRow, TextTable

_COMMENT = ("#", "//")
_OPENING = re.compile(
    r'(?:\[\s*(?:null\s*,\s*)*)?\{\s*"(?:[^"\\]|\\.)*"\s*:|\[\s*\[\s*"|\[\s*"(?:[^"\\]|\\.)*"\s*,\s*"'
)
_STRING = re.compile(r'"(?:[^"\\]|\\.)*"')
_ESCAPE = re.compile(r'\\(?:"|u[0-9a-f]{4})')
_MOST_FIELDS = 1000


def read_json_records(lines: Sequence[str], name: str) -> TextTable | None:
    sample = [line for line in first_lines(lines) if not line.startswith(_COMMENT)]
    strings = all(map(_STRING.fullmatch, sample)) and any(map(_ESCAPE.search, sample))
    if not strings and not _OPENING.match("\n".join(sample[:10])):
        return None
    kept = {number: line for number, line in enumerate(lines, 1) if not line.lstrip().startswith(_COMMENT)}
    if strings or (len(sample) > 1 and _is_whole(sample[0])):
        records = {number: _parsed(line, name, number) if line.strip() else None for number, line in kept.items()}
        return _table(name, records, "JSON lines", "line")
    whole = _parsed("\n".join(kept.get(number, "") for number in range(1, len(lines) + 1)), name, 1)
    return _table(name, dict(enumerate(_entries(whole), 1)), "JSON", "entry")


def _is_whole(line: str) -> bool:
    try:
        json.loads(line)
    except (ValueError, RecursionError):
        return False
    return True


def _parsed(text: str, name: str, first_line: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise InputError(f"{name}, line {line}: damaged JSON ({error.msg}); mend it, or copy it again") from None
    except (ValueError, RecursionError):
        raise InputError(f"{name}, line {first_line}: JSON that holds no text; give a list of records") from None


def _entries(whole: Any) -> list[Any]:
    """An object may wrap the list, hold the records under their ids or a list for each field, or be one record."""
    if isinstance(whole, list):
        return whole
    values = list(whole.values())
    lists = [value for value in values if isinstance(value, list)]
    if len(lists) == 1 and "errors" not in whole and any(isinstance(item, dict) for item in lists[0]):
        return lists[0]
    if len(lists) == len(values) and len(set(map(len, lists))) == 1:
        return [dict(zip(whole, record, strict=True)) for record in zip(*lists, strict=True)]
    if len(values) > 1 and all(isinstance(value, dict) for value in values):
        by_column = all(key.isdecimal() for value in values for key in value)  # as pandas saves a frame
        return [{key: whole[key].get(row) for key in whole} for row in values[0]] if by_column else values
    return [whole]


def _table(name: str, records: dict[int, Any], layout: str, unit: str) -> TextTable:
    flat = [dict(_fields(record)) for record in records.values()]
    header = tuple(dict.fromkeys(field for fields in flat for field in fields))
    if len(header) > _MOST_FIELDS:
        raise InputError(
            f"{name} has {len(header):,} fields, and the limit is {_MOST_FIELDS:,}: give a list of records"
        )
    rows = []
    for (number, record), fields in zip(records.items(), flat, strict=True):
        rows.append(TableRow(number, tuple(fields.get(field, "") for field in header) if fields else (), record))
    return TextTable(name, rows, header, layout, unit)


def _fields(value: Any, path: str = "") -> Iterator[tuple[str, str]]:
    """Records inside a list are left to whoever knows what they mean."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _fields(inner, f"{path}.{key}" if path else key)
    elif isinstance(value, list):
        plain = not any(isinstance(item, dict | list) for item in value)
        yield from _fields({str(number): item for number, item in enumerate(value, 1)} if plain else None, path)
    elif value is not None:
        text = value if isinstance(value, str) else json.dumps(value)
        yield path or "1", unicodedata.normalize("NFC", text.encode(errors="replace").decode()).strip()
