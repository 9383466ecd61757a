"""Ranking files: JSON, with the directions of an SVCCA ranking in a .npy file beside it."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from fairseq_neurons.activations.ranking import Partners, Ranking
from fairseq_neurons.activations.store import Store
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import AnyPath, atomic_write, fingerprint, read_json, write_json
from fairseq_neurons.runtime.origin import Origin

FORMAT = 1
MAX_BYTES = 256 << 20
_CURE = "give a .json file that fairseq-neurons-rank wrote"


def save_ranking(ranking: Ranking, folder: AnyPath) -> Path:
    path = Path(folder, f"{ranking.name}.json")
    fields: dict[str, Any] = {"format": FORMAT, "method": ranking.method}
    fields |= {"width": ranking.width, "words": ranking.words, "chance": ranking.chance}
    fields |= {"settings": ranking.settings, "origin": asdict(ranking.origin)}
    fields["against"] = {name: asdict(origin) for name, origin in ranking.against.items()}
    if ranking.directions is None:
        fields["neurons"] = np.asarray(ranking.neurons).tolist()
    else:
        beside = path.with_suffix(".npy")
        with atomic_write(beside) as file:
            np.save(file, ranking.directions)
        fields["directions"] = beside.name
        fields["directions_fingerprint"] = fingerprint([ranking.directions.tobytes()])
    fields["scores"] = ranking.scores.tolist()
    fields["partners"] = {
        name: {"neurons": partners.neurons.tolist(), "correlations": partners.correlations.tolist()}
        for name, partners in ranking.partners.items()
    }
    write_json(path, fields | ({"probe": ranking.probe} if ranking.probe else {}))
    return path


def load_ranking(path: AnyPath) -> Ranking:
    """Read a ranking file. One of your own needs only `format`, `method`, `neurons` and `scores`."""
    path = Path(path)
    fields = read_json(path, kind="ranking", max_bytes=MAX_BYTES, newest_format=FORMAT, cure=_CURE)
    try:
        return _from_fields(fields, path)
    except InputError:
        raise
    except KeyError as error:
        raise InputError(f"{path}: not a ranking (it has no {error}); {_CURE}") from None
    except (TypeError, ValueError, AttributeError, OverflowError):
        raise InputError(f"{path}: a field of this ranking holds the wrong kind of value; {_CURE}") from None


def rankings_of(store: Store, given: Iterable[Ranking | AnyPath]) -> list[Ranking]:
    """Loaded, and checked to rank the neurons of `store`. They may have been made from another text."""
    rankings = [each if isinstance(each, Ranking) else load_ranking(each) for each in given]
    for ranking in rankings:
        theirs, ours = ranking.origin, store.origin
        pairs = {"model": (theirs.model, ours.model), "site": (theirs.site, ours.site)}
        pairs["number of neurons"] = (ranking.width, store.width)  # type: ignore[assignment]
        differences = [name for name, pair in pairs.items() if None not in pair and pair[0] != pair[1]]
        if ranking.neurons is not None and ranking.neurons.max() >= store.width:
            differences.append("number of neurons")
        if differences:
            raise InputError(
                f"{ranking.name}.json and {store.path} differ in their {differences[0]}: "
                "give a ranking that was made from this model and site"
            )
    return rankings


def _from_fields(fields: dict[str, Any], path: Path) -> Ranking:
    method, scores = str(fields["method"]), np.array(fields["scores"], dtype=float)
    directions = _directions(fields, path) if "directions" in fields else None
    return Ranking(
        name=path.stem,
        method=method,
        scores=scores,
        neurons=_neurons(fields["neurons"], len(scores), path) if directions is None else None,
        directions=directions,
        width=fields.get("width") if directions is None else len(directions),
        words=fields.get("words"),
        chance=fields.get("chance"),
        partners={
            name: Partners(np.array(saved["neurons"], dtype=int), np.array(saved["correlations"], dtype=float))
            for name, saved in fields.get("partners", {}).items()
        },
        origin=Origin.from_json(fields.get("origin", {})),
        against={name: Origin.from_json(saved) for name, saved in fields.get("against", {}).items()},
        settings=fields.get("settings", {}),
        probe=fields.get("probe"),
    )


def _neurons(neurons: list[Any], scores: int, path: Path) -> np.ndarray:
    if not neurons or any(type(neuron) is not int or neuron < 0 for neuron in neurons):
        raise InputError(f"{path}: 'neurons' must be a list of whole numbers from 0, best first")
    neuron, times = Counter(neurons).most_common(1)[0]
    if times > 1:
        raise InputError(f"{path} lists neuron {neuron} {times} times: list each once")
    if len(neurons) != scores:
        raise InputError(f"{path} has {len(neurons)} neurons but {scores} scores: give one score for each")
    return np.array(neurons, dtype=int)


def _directions(fields: dict[str, Any], path: Path) -> np.ndarray:
    beside = path.with_name(Path(fields["directions"]).name)
    cure = "keep the two files together, or run fairseq-neurons-rank again"
    try:
        directions = np.array(np.load(beside, mmap_mode="r", allow_pickle=False))
    except (OSError, ValueError, EOFError):
        raise InputError(f"{beside}, the directions of {path.name}, is missing or damaged: {cure}") from None
    if directions.ndim != 2 or fingerprint([directions.tobytes()]) != fields["directions_fingerprint"]:
        raise InputError(f"{beside} does not hold the directions of {path.name}: {cure}")
    return directions
