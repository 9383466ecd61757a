"""Edits in a JSON Lines file, and the files that they name."""

import functools
from pathlib import Path
from typing import Any

import numpy as np

from fairseq_neurons.activations.ranking import Ranking
from fairseq_neurons.activations.ranking_files import load_ranking
from fairseq_neurons.activations.store import Store
from fairseq_neurons.interventions.edit_lines import EXAMPLE, MAX_NUMBERS, LineReader
from fairseq_neurons.interventions.edits import Edit
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import AnyPath, check_exists, name_of, read_whole
from fairseq_neurons.text.reading import decode_lines

MAX_BYTES = 256 << 20


def load_edits(path: AnyPath) -> list[Edit]:
    """Read the edits of an --interventions file, for `intervene`.

    Args:
        path: A file with one edit a line. Files that it names are found from its folder, or for a pipe from the current
            one.
    """
    path = Path(path)
    check_exists(path, f"give a file with one edit a line, such as {EXAMPLE}")
    content = read_whole(path, MAX_BYTES, "split the text and its edits")
    folder = path.parent if path.is_file() and path.parts[:2] != ("/", "dev") else Path()
    reader = LineReader(functools.cache(functools.partial(_open, folder)))
    lines = enumerate(decode_lines(content, name_of(path), composed=False), 1)
    edits = [reader.read(line, f"{name_of(path)}, line {number}") for number, line in lines if line.strip()]
    if not edits:
        raise InputError(f"{path} is empty: give one edit a line, such as {EXAMPLE}")
    return edits


def _open(folder: Path, holding: Any, name: str) -> Any:
    path = folder / name
    if not path.is_file():
        raise InputError(f"{path}: no such file; give its name from the folder of the edits")
    readers: dict[type, Any] = {Ranking: load_ranking, Store: Store, np.ndarray: _array}
    return readers[holding](path) if holding in readers else holding.read(path)


def _array(path: Path) -> np.ndarray:
    try:
        array = np.lib.format.open_memmap(path, mode="r")
    except (ValueError, OSError, EOFError):
        raise InputError(f"{path} is not an array of numbers: give a .npy file of a vector, or of several") from None
    if array.size > MAX_NUMBERS:
        raise InputError(f"{path} holds over {MAX_NUMBERS:,} numbers: give fewer directions")
    return array
