"""NeuroX's HDF5 files.

Each sentence is a dataset of layers × words × neurons, named by its number. The dataset `sentence_to_index` holds one
JSON string that maps each sentence's text to that name; a repeated text ends in " (Occurrence 2)" and so on.
"""

import json
import logging
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from fairseq_neurons.activations.store import Store, Stores, as_stores, check_same_text, site_path, write_store
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import AnyPath, parse_json
from fairseq_neurons.runtime.folders import claim, saving, writes
from fairseq_neurons.runtime.origin import Origin
from fairseq_neurons.text.reading import Text

logger = logging.getLogger(__name__)

FORMAT = 2  # in 1, a sentence's number was its line
MAX_SENTENCES = 50_000_000
MAX_NUMBERS_A_SENTENCE = 1 << 28
_INDEX = "sentence_to_index"
_OURS = "fairseq_neurons"
_BLANK = "fairseq_neurons_blank_lines"
_REPEAT = re.compile(r" \(Occurrence \d+\)$")
_CURE = "give an HDF5 file of activations that NeuroX wrote"


@writes(file=True)
def export_neurox(stores: Stores, output: AnyPath, *, overwrite: bool = False) -> None:
    """Write stores as the layers of one NeuroX file.

    Args:
        stores: Of one text and one width, in the order of the layers: a list, or the dict of `extract_sites`.
        output: The file. NeuroX opens only names that end in .hdf5.
        overwrite: Replace a different result, or a file of yours, of the same name.
    """
    layers = as_stores(stores)
    output = Path(output)
    if not layers:
        raise InputError("there is nothing to export: give at least one store")
    check_same_text(layers)
    for layer in layers:
        if layer.width != layers[0].width:
            raise InputError(
                f"{layers[0].path} has {layers[0].width} neurons and {layer.path} has {layer.width}, but NeuroX's "
                "layers are of one width: export them to separate files"
            )
    claim(output.name, stores=layers)
    if output.suffix != ".hdf5":
        logger.warning(
            f"NeuroX opens only files whose names end in .hdf5: rename {output} before you give it to NeuroX"
        )
    sentences = layers[0].sentences()
    index: dict[str, str] = {}
    times: Counter[str] = Counter()
    with saving(output) as file, h5py.File(file, "w") as hdf5:
        counts = [len(words) for words in sentences]
        by_sentence = zip(sentences, *(layer.rows_by(counts) for layer in layers), strict=True)
        for words, *rows in by_sentence:
            if words:
                hdf5.create_dataset(str(len(index)), data=np.stack(rows))
                key = text = " ".join(words)
                while key in index:
                    times[text] += 1
                    key = f"{text} (Occurrence {times[text] + 1})"
                index[key] = str(len(index))
        hdf5.create_dataset(_INDEX, data=[json.dumps(index)], dtype=h5py.string_dtype())
        origins = [asdict(layer.origin) for layer in layers]
        hdf5.attrs[_OURS] = json.dumps({"format": FORMAT, "lines": len(sentences), "origins": origins})
        if not all(sentences):
            hdf5.attrs[_BLANK] = json.dumps([line for line, words in enumerate(sentences) if not words])


@writes(file=True)
def import_neurox(path: AnyPath, output: AnyPath, *, overwrite: bool = False) -> list[Store]:
    """Turn each layer of a NeuroX file into a store.

    Args:
        path: The HDF5 file.
        output: The store's file. With several layers, a.store becomes a.layer0.store and so on.
        overwrite: Replace a different result, or a file of yours, of the same name.
    """
    path = Path(path)
    if not path.is_file():
        raise InputError(f"{path}: no such file; {_CURE}")
    try:
        hdf5 = h5py.File(path, "r")
    except OSError:
        raise InputError(f"{path}: not HDF5, or truncated; {_CURE}, or export to a name that ends in .hdf5") from None
    with hdf5, ExitStack() as files:
        sentences = _sentences(hdf5, path)
        first = _dataset(hdf5, next(iter(sentences.values()))[0], path)
        layers, width = _layers_and_width(first, path)
        dtype = np.dtype(np.float16 if first.dtype == np.float16 else np.float32)
        paths = [Path(output)] if layers == 1 else [site_path(Path(output), f"layer{n}") for n in range(layers)]
        claim(*(each.name for each in paths))
        writers = [files.enter_context(write_store(each, width, dtype)) for each in paths]
        origins, count = _origins(hdf5, path, layers)
        places = _lines_of(hdf5, path, list(sentences), count)
        lines = [""] * max(count, max(places.values()) + 1)
        for number, line, states in _read(hdf5, path, sentences, (layers, width)):
            lines[places[number]] = line
            for writer, rows in zip(writers, states, strict=True):
                writer.append(rows)
        text = Text(path.name, tuple(lines))
        for writer, origin in zip(writers, origins, strict=True):
            writer.finish(text.lines, replace(origin, text=text.fingerprint, text_name=origin.text_name or path.name))
    return [Store(each) for each in paths]


def _lines_of(hdf5: h5py.File, path: Path, numbers: list[int], count: int) -> dict[int, int]:
    """Each sentence's line: its number, unless we wrote the file from a text with blank lines."""
    if _BLANK not in hdf5.attrs:
        return {number: number for number in numbers}
    try:
        blank = set(json.loads(str(hdf5.attrs[_BLANK])))
        return dict(zip(numbers, (line for line in range(count) if line not in blank), strict=True))
    except (ValueError, TypeError):
        raise InputError(f"{path}: its list of blank lines does not fit its sentences; export it again") from None


def _read(
    hdf5: h5py.File, path: Path, sentences: dict[int, tuple[str, str]], shape: tuple[int, int]
) -> Iterator[tuple[int, str, np.ndarray]]:
    for number, (name, key) in sentences.items():
        dataset = _dataset(hdf5, name, path)
        where = f"{path}, sentence {name}"
        if _layers_and_width(dataset, path) != shape:
            raise InputError(f"{where} has the shape {dataset.shape}, unlike the first: extract the file again")
        rows = dataset.shape[-2]
        words = key.split()
        if len(words) != rows:  # a sentence that really ends like a repeat has rows for those words
            words = _REPEAT.sub("", key).split()
        if len(words) != rows:
            raise InputError(f"{where} has {len(words)} words but {rows} rows: extract it with one row for each word")
        try:
            yield number, " ".join(words), dataset[()].reshape(shape[0], rows, shape[1])
        except OSError:
            raise InputError(f"{where} is damaged: copy the file again") from None


def _dataset(hdf5: h5py.File, name: str, path: Path) -> Any:
    """Only data that lies in this file: a link could name any other."""
    dataset = hdf5[name] if isinstance(hdf5.get(name, getlink=True), h5py.HardLink) else None
    if not isinstance(dataset, h5py.Dataset) or dataset.is_virtual or dataset.external:
        raise InputError(f"{path} holds no dataset '{name}': {_CURE}")
    return dataset


def _layers_and_width(dataset: Any, path: Path) -> tuple[int, int]:
    shape = list(dataset.shape or ())
    if len(shape) not in (2, 3) or dataset.dtype.kind != "f" or not (shape[-1] and (len(shape) == 2 or shape[0])):
        raise InputError(f"{path}, sentence {dataset.name[1:]}: not layers × words × neurons; {_CURE}")
    if dataset.size > MAX_NUMBERS_A_SENTENCE or (len(shape) == 3 and shape[0] > 512):
        raise InputError(f"{path}, sentence {dataset.name[1:]} has the shape {shape}, past the limit: use fewer layers")
    return shape[0] if len(shape) == 3 else 1, shape[-1]


def _sentences(hdf5: h5py.File, path: Path) -> dict[int, tuple[str, str]]:
    """The name and the text of each sentence, by rising number."""
    dataset = _dataset(hdf5, _INDEX, path)
    try:
        index = json.loads(np.ravel(dataset[()])[0])
        sentences = {int(name): (str(name), text) for text, name in index.items()}
        if len(sentences) < len(index) or not 0 <= min(sentences) <= max(sentences) < MAX_SENTENCES:
            raise ValueError
    except (ValueError, TypeError, AttributeError, IndexError, OSError):
        raise InputError(f"{path}: its {_INDEX} does not give each sentence a number of its own; {_CURE}") from None
    unlisted = {name for name in hdf5 if name.isdecimal()} - {name for name, _ in sentences.values()}
    if unlisted:
        raise InputError(
            f"{path}: {_INDEX} has no text for sentence {min(unlisted, key=int)}, as happens when two are alike; "
            'list the second as "TEXT (Occurrence 2)"'
        )
    return dict(sorted(sentences.items()))


def _origins(hdf5: h5py.File, path: Path, layers: int) -> tuple[list[Origin], int]:
    """What made each layer, and the number of lines, if the file is one of ours."""
    if _OURS in hdf5.attrs:
        content = str(hdf5.attrs[_OURS]).encode()
        saved = parse_json(content, path, what="an exported store", newest_format=FORMAT, cure=_CURE)
        if len(saved.get("origins", ())) == layers:
            return [Origin.from_json(origin) for origin in saved["origins"]], min(saved["lines"], MAX_SENTENCES)
    return [Origin()] * layers, 0
