"""What all our files have in common: one reader, atomic writes, a format number, and fingerprints."""

import csv
import gzip
import hashlib
import io
import json
import os
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any, BinaryIO

from fairseq_neurons.runtime.errors import InputError

AnyPath = str | os.PathLike[str]
STANDARD_INPUT = "-"
_BYTES_AT_ONCE = 1 << 22
_ARRAYS = (b"\x93NUM", b"\x89HDF")  # how stores and NeuroX's files begin
_SAMPLES = 64
_BYTES_A_SAMPLE = 1 << 18


def name_of(path: AnyPath) -> str:
    """For messages."""
    return "standard input" if str(path) == STANDARD_INPUT else str(path)


def stem_of(path: AnyPath) -> str:
    """Of a.json or a.json.gz."""
    return "stdin" if str(path) == STANDARD_INPUT else Path(Path(path).name.removesuffix(".gz")).stem


def split_choice(path: AnyPath) -> tuple[str, str]:
    """Of test.tsv#3, the file and what is chosen in it. A file that has a # in its own name is that file."""
    whole = os.fspath(path)
    file, mark, choice = whole.rpartition("#")
    return (file, choice) if mark and exists(file) and not exists(whole) else (whole, "")


def exists(file: str) -> bool:
    return file == STANDARD_INPUT or os.path.exists(file)  # noqa: PTH110  (Path raises for a name that is too long)


def read_whole(path: AnyPath, max_bytes: int, cure: str) -> bytes:
    """A file, a .gz file, a pipe or "-". The last two can be read only once. `cure` is for one past the limit."""
    path = Path(path)
    too_large = InputError(f"{name_of(path)} is larger than the limit of {max_bytes >> 20:,} MiB: {cure}")
    if path.is_file() and path.stat().st_size > max_bytes:
        raise too_large
    if "TORCHELASTIC_RUN_ID" in os.environ and (str(path) == STANDARD_INPUT or path.is_fifo()):
        raise InputError(f"{name_of(path)}: torchrun's processes would each get a part of it; save it as a file")
    content = io.BytesIO()
    try:
        with _opened(path) as file:
            while block := file.read(_BYTES_AT_ONCE):
                content.write(block)
                if content.tell() > max_bytes:
                    raise too_large
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError(f"{path}: not a gzip file, or a truncated one; copy it again, or rename it") from None
    return content.getvalue()


def _opened(path: Path) -> AbstractContextManager[Any]:
    if str(path) == STANDARD_INPUT:
        return nullcontext(sys.stdin.buffer)
    return gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")


def check_exists(path: AnyPath, cure: str) -> None:
    if str(path) != STANDARD_INPUT and (Path(path).is_dir() or not Path(path).exists()):
        raise InputError(f"{path}: no such file; {cure}")


@contextmanager
def atomic_write(path: Path, finish: Callable[[Path], None] | None = None) -> Iterator[BinaryIO]:
    """Write beside `path` and rename at the end: it holds the old file or the whole new one, never a part.

    `finish` does the renaming, if it is given. A path that the user chose is for `folders.saving`, not for this.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with partial.open("w+b") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if finish:
            finish(partial)
        else:
            partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomic_write(path) as file:
        file.write(text.encode())


def json_text(fields: dict[str, Any]) -> str:
    """One top-level field a line, so that `head` shows what the file is."""
    lines = [f"  {json.dumps(key)}: {json.dumps(value, allow_nan=False)}" for key, value in fields.items()]
    return "{\n" + ",\n".join(lines) + "\n}\n"


def write_json(path: Path, fields: dict[str, Any]) -> None:
    write_text(path, json_text(fields))


def write_csv(path: Path, rows: Iterable[Iterable[object]]) -> None:
    table = io.StringIO()
    writer = csv.writer(table)
    for row in rows:
        writer.writerow(map(_cell, row))
    write_text(path, table.getvalue())


def _cell(value: object) -> object:
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{value}"  # or a spreadsheet would run it as a formula
    return round(value, 4) if isinstance(value, float) else value


def parse_json(content: bytes, path: Path, *, what: str, newest_format: int, cure: str) -> dict[str, Any]:
    """The fields of a JSON object whose `format` this release can read."""
    try:
        fields = json.loads(content)
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: not {what}, or a damaged one ({error.msg}); {cure}") from None
    except (ValueError, RecursionError):
        raise InputError(f"{path}: not {what} (it is not JSON text); {cure}") from None
    number = fields.get("format") if isinstance(fields, dict) else None
    if not isinstance(number, int | float) or isinstance(number, bool) or not number >= 1 or number % 1:
        raise InputError(f"{path}: not {what} (it has no format number); {cure}")
    if fields["format"] > newest_format:
        raise InputError(
            f"{path} has format {fields['format']}, and this release reads up to {newest_format}: "
            "upgrade fairseq-neurons"
        )
    return fields


def fingerprint(parts: Iterable[bytes]) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part)
    return digest.hexdigest()[:16]


def file_fingerprint(path: Path) -> str:
    """Of all its bytes. An array may be too large to read twice, so of that only the size and 16 MiB, evenly spread."""
    size = path.stat().st_size
    with path.open("rb") as file:
        descriptor = file.fileno()
        if size <= _SAMPLES * _BYTES_A_SAMPLE or os.pread(descriptor, 4, 0) not in _ARRAYS:
            return fingerprint(iter(lambda: file.read(_BYTES_AT_ONCE), b""))
        starts = [(size - _BYTES_A_SAMPLE) * number // (_SAMPLES - 1) for number in range(_SAMPLES)]
        return fingerprint([str(size).encode(), *(os.pread(descriptor, _BYTES_A_SAMPLE, start) for start in starts)])


def lines_fingerprint(lines: Iterable[str]) -> str:
    return fingerprint(f"{line}\n".encode() for line in lines)


def distinct_names(paths: list[Path]) -> list[str]:
    """Each file's stem; where stems clash, with the nearest folder that tells them apart, or else a number."""
    names = [stem_of(path) for path in paths]
    for stem in {name.casefold() for name in names}:  # letter case does not tell files apart everywhere
        clash = [index for index, path in enumerate(paths) if stem_of(path).casefold() == stem]
        upwards = [paths[index].absolute().parts[-2:0:-1] for index in clash]
        for folders in zip(*upwards, strict=False):
            if len(clash) > 1 and len({folder.casefold() for folder in folders}) == len(clash):
                for index, folder in zip(clash, folders, strict=True):
                    names[index] = f"{folder}-{names[index]}"
                break
    return numbered_apart(names)


def numbered_apart(names: list[str]) -> list[str]:
    """`names`, with -2, -3, ... after each repeat."""
    result: list[str] = []
    for name in names:
        taken = {other.casefold() for other in result}
        candidates = (name if number == 1 else f"{name}-{number}" for number in range(1, len(names) + 2))
        result.append(next(candidate for candidate in candidates if candidate.casefold() not in taken))
    return result
