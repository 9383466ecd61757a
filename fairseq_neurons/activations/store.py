"""The activation store: one file, words × neurons, in the order of the text.

It is a valid .npy file with more behind the array, which numpy ignores:

    .npy header | array | the text, a line for each line | JSON | JSON's length (8 bytes) | MAGIC

The array of a sparse store lists only the values that are not zero, each with its word and its neuron.
"""

import glob
import itertools
import json
import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, BinaryIO, Literal

import numpy as np
import scipy.sparse
from numpy.lib import format as npy

from fairseq_neurons.activations.sparse_rows import SparseRows, entries_of, entry_type
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import AnyPath, parse_json
from fairseq_neurons.runtime.folders import saving
from fairseq_neurons.runtime.origin import Origin
from fairseq_neurons.runtime.version import __version__

DENSE_FORMAT = 1
SPARSE_FORMAT = 2
MAGIC = b"\nfairseq-neurons store\n"
_ROWS_A_MAP = 4096
_NUMBERS_A_BLOCK = 1 << 19
_FEWEST_ROWS_A_BLOCK = 1024
_ROWS_A_MATRIX = 1 << 17
_ENTRY_TYPES = [entry_type(np.dtype(values)) for values in ("<f2", "<f4")]
_CURE = "make it again with fairseq-neurons-extract"


@dataclass(frozen=True)
class _Layout:
    shape: tuple[int, ...]
    order: Literal["C", "F"]
    dtype: np.dtype
    start: int

    @property
    def end(self) -> int:
        return self.start + math.prod(self.shape) * self.dtype.itemsize

    def map(self, file: BinaryIO) -> np.ndarray:
        return np.memmap(file, self.dtype, "r", self.start, self.shape, self.order)


class Store:
    """A file with one state for each word of a text. Opening it does not read the states.

    Args:
        path: A store, or a plain .npy file of words × neurons.

    Attributes:
        words: The number of rows.
        width: The number of neurons.
        dtype: Of the stored numbers.
        sparse: Whether the file leaves out the zeros, as a store of features does.
        origin: The model, text, site and edits behind it.
    """

    def __init__(self, path: AnyPath) -> None:
        self.path = Path(path)
        self.origin = Origin()
        self._text_bytes: int | None = None
        self._saved_shape: object = None  # of a sparse store
        if self.path.is_fifo() or str(path) == "-" or self.path.suffix == ".gz":
            raise InputError(
                f"{path}: a store is read in parts, so it cannot be a pipe or compressed; give a plain file"
            )
        with self.path.open("rb") as file:
            self._layout = self._read_layout(file)
            if file.seek(0, os.SEEK_END) != self._layout.end:
                self._read_trailer(file)
        self.sparse = self._layout.dtype.names is not None
        self.words, self.width = self._sparse_shape() if self.sparse else self._layout.shape
        self.dtype = self._layout.dtype["value"] if self.sparse else self._layout.dtype

    def __repr__(self) -> str:
        return f"Store({str(self.path)!r}: {self.words} words × {self.width} neurons)"

    @property
    def activations(self) -> np.ndarray:
        """Words × neurons, memory-mapped and read-only. Those of a sparse store become an array when indexed."""
        with self.path.open("rb") as file:
            return self._map(file)

    def _map(self, file: BinaryIO) -> Any:
        mapped = self._layout.map(file)
        return SparseRows(mapped, (self.words, self.width)) if self.sparse else mapped

    def matrices(self, rows: int = _ROWS_A_MATRIX) -> Iterator[scipy.sparse.csr_matrix]:
        """The activations of a sparse store as scipy's matrices, `rows` words at a time."""
        with self.path.open("rb") as file:
            for start in range(0, self.words, rows):
                try:
                    yield self._map(file).matrix(start, start + rows)
                except ValueError:  # a word or a neuron that is out of range
                    raise InputError(f"{self.path} is damaged: copy it again, or {_CURE}") from None

    def sentences(self) -> list[list[str]]:
        """The words of each line of the text. Laid end to end, they are the rows of `activations`."""
        return [line.split() for line in self.lines()]

    @property
    def has_text(self) -> bool:
        return self._text_bytes is not None

    def lines(self) -> tuple[str, ...]:
        if self._text_bytes is None:
            raise InputError(
                f"{self.path} is a plain array and holds no text: use fairseq-neurons-extract, or where the command "
                "has it, --input TEXT"
            )
        with self.path.open("rb") as file:
            file.seek(self._layout.end)
            return tuple(file.read(self._text_bytes).decode().split("\n"))

    def blocks(self, rows: int) -> Iterator[np.ndarray]:
        """The activations, `rows` words at a time."""
        with self.path.open("rb") as file:
            for start in range(0, self.words, rows):
                # A map of its own for each block: the pages of one lasting map would pile up in resident memory.
                yield self._map(file)[start : start + rows]

    def coded_blocks(self, codes: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Copies of the rows whose code is not negative, block by block, each with their codes."""
        size = max(_NUMBERS_A_BLOCK // self.width, _FEWEST_ROWS_A_BLOCK)
        for number, block in enumerate(self.blocks(size)):
            own = codes[number * size : (number + 1) * size]
            wanted = own >= 0
            if wanted.any():
                yield np.asarray(block)[wanted], own[wanted]

    def neuron(self, number: int) -> np.ndarray:
        """Its value at every word."""
        if self.sparse:
            return self.activations[:, number]
        return np.concatenate([np.array(block[:, number]) for block in self.blocks(_ROWS_A_MAP)])

    def check_finite(self, values: np.ndarray) -> None:
        """`values` were computed from the activations. If they are not finite, say which activation is to blame."""
        if np.isfinite(values).all():
            return
        for number, block in enumerate(self.blocks(_ROWS_A_MAP)):
            for row, neuron in np.argwhere(~np.isfinite(block))[:1]:
                raise InputError(
                    f"{self.path}: neuron {neuron} is {block[row, neuron]} at word {number * _ROWS_A_MAP + row}; "
                    "extract the activations again, in float32"
                )
        raise InputError(f"{self.path}: its values are too large to square; scale them down")

    def rows_by(self, counts: Iterable[int]) -> Iterator[np.ndarray]:
        """The activations in runs of these lengths, such as the sentences'."""
        start = mapped_at = 0
        array = self.activations
        for count in counts:
            if start - mapped_at > _ROWS_A_MAP:
                array = self.activations
                mapped_at = start
            yield np.asarray(array[start : start + count])
            start += count

    def _read_layout(self, file: BinaryIO) -> _Layout:
        try:
            read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
            shape, fortran, dtype = read_header(file)
        except Exception:  # numpy's header parser raises many kinds
            raise InputError(f"{self.path}: not a store or a .npy file, or a truncated one; {_CURE}") from None
        is_sparse = len(shape) == 1 and dtype in _ENTRY_TYPES
        if not is_sparse and (len(shape) != 2 or min(shape) < 1 or dtype.kind not in "fiu"):
            raise InputError(f"{self.path} holds {dtype} of shape {shape}: give an array of numbers, words × neurons")
        return _Layout(shape, "F" if fortran else "C", dtype, file.tell())

    def _read_trailer(self, file: BinaryIO) -> None:
        json_end = file.tell() - len(MAGIC) - 8
        damaged = InputError(f"{self.path} is truncated or damaged: copy it again, or {_CURE}")
        file.seek(json_end)
        json_start = json_end - int.from_bytes(file.read(8), "little")
        if file.read() != MAGIC or json_start < self._layout.end:
            raise damaged
        file.seek(json_start)
        content = file.read(json_end - json_start)
        saved = parse_json(content, self.path, what="a store", newest_format=SPARSE_FORMAT, cure=_CURE)
        self._text_bytes = json_start - self._layout.end
        if saved.get("text_bytes") != self._text_bytes or not isinstance(saved.get("origin"), dict):
            raise damaged
        self.origin = Origin.from_json(saved["origin"])
        self._saved_shape = saved.get("shape")

    def _sparse_shape(self) -> tuple[int, ...]:
        match self._saved_shape:
            case [int() as words, int() as width] if words > 0 and width > 0:
                return words, width
        raise InputError(f"{self.path} is truncated or damaged: copy it again, or {_CURE}")


Stores = Sequence[Store | AnyPath] | Mapping[str, Store]


def as_store(store: Store | AnyPath) -> Store:
    if isinstance(store, Store):
        return store
    if not isinstance(store, str | os.PathLike):
        raise InputError(
            f"one store is needed here, not a {type(store).__name__}: give a Store or its path (probe_layers takes "
            "several, and numpy.save makes a store of an array)"
        )
    return Store(store)


def as_stores(stores: Stores) -> list[Store]:
    """From a list, from the dict that `extract_sites` returns, or from a single one."""
    if isinstance(stores, str | os.PathLike | Store | np.ndarray):
        return [as_store(stores)]
    return [as_store(each) for each in (stores.values() if isinstance(stores, Mapping) else stores)]


def check_same_text(stores: Sequence[Store]) -> None:
    for pair in itertools.combinations(stores, 2):
        if len({store.words for store in pair}) > 1 or len({store.origin.text for store in pair} - {None}) > 1:
            sizes = " and ".join(f"{one.words:,} words of {one.origin.text_name or 'unknown text'}" for one in pair)
            sides = {"target" in store.origin.settings for store in pair}
            cure = "extract every model on the same text" + (", with the same --target" if sides == {True} else "")
            if len(sides) > 1:
                cure = "compare encoder sites with encoder sites, and decoder sites with decoder sites"
            raise InputError(f"{pair[0].path} and {pair[1].path} come from different texts ({sizes}): {cure}")


class StoreWriter:
    """Appends rows; `finish` adds the text and makes the file a store."""

    def __init__(self, file: BinaryIO, width: int, dtype: np.dtype) -> None:
        self._file = file
        self._width = width
        self._dtype = dtype
        self._words = 0
        self._write_header()

    def _write_header(self) -> None:
        # numpy leaves room in the header for the first dimension to grow, so it can be written again in place.
        npy.write_array_header_1_0(self._file, {"fortran_order": False, **self._array()})

    def _array(self) -> dict[str, Any]:
        return {"descr": self._dtype.str, "shape": (self._words, self._width)}

    def _format(self) -> dict[str, Any]:
        return {"format": DENSE_FORMAT}

    def append(self, rows: np.ndarray) -> None:
        self._file.write(np.ascontiguousarray(rows, self._dtype).data)
        self._words += len(rows)

    def finish(self, lines: tuple[str, ...], origin: Origin) -> None:
        text = "\n".join(lines).encode()
        fields = {**self._format(), "version": __version__, "origin": asdict(origin), "text_bytes": len(text)}
        saved = json.dumps(fields).encode()
        self._file.writelines([text, saved, len(saved).to_bytes(8, "little"), MAGIC])
        self._file.seek(0)
        self._write_header()


class SparseStoreWriter(StoreWriter):
    """Leaves out the zeros."""

    _entries = 0

    def _array(self) -> dict[str, Any]:
        return {"descr": entry_type(self._dtype).descr, "shape": (self._entries,)}

    def _format(self) -> dict[str, Any]:
        return {"format": SPARSE_FORMAT, "shape": [self._words, self._width]}

    def append(self, rows: np.ndarray) -> None:
        self.append_entries(entries_of(rows), len(rows))

    def append_entries(self, entries: np.ndarray, words: int) -> None:
        """As `entries_of` gives them, for so many words."""
        moved = entries.astype(entry_type(self._dtype))
        moved["word"] += self._words
        self._file.write(moved.tobytes())
        self._entries += len(entries)
        self._words += words


def site_path(output: Path, site: str) -> Path:
    """Where one of several sites goes: a.store becomes a.encoder.0.store."""
    if output.is_dir():
        raise InputError(f"{output} is a folder: give a name for the stores in it, such as {output / 'model.store'}")
    stem, suffix = (output.stem, output.suffix) if output.suffix in (".store", ".npy") else (output.name, ".store")
    return output.with_name(f"{stem}.{site}{suffix}")


@contextmanager
def write_store(path: Path, width: int, dtype: np.dtype, *, sparse: bool = False) -> Iterator[StoreWriter]:
    """Under the rule for overwriting."""
    if path.is_dir():
        raise InputError(f"{path} is a folder, and a store is one file: give a name such as {path / 'model.store'}")
    for left_by_a_killed_run in path.parent.glob(f".{glob.escape(path.name)}.[0-9]*.partial"):
        left_by_a_killed_run.unlink(missing_ok=True)
    with saving(path) as file:
        yield (SparseStoreWriter if sparse else StoreWriter)(file, width, dtype)
