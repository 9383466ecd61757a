"""Telling when a folder holds the files of two runs, as a rerun with an earlier release could leave it.

A result names what it was made from, such as the store "model1". Within one folder, a name must mean one thing.
"""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from fairseq_neurons.activations.ranking import Ranking
from fairseq_neurons.control.results import controller_names
from fairseq_neurons.report.names import store_name
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.origin import Origin
from fairseq_neurons.runtime.results import Result

_ASPECTS = ("model", "text", "site", "edits", "pooling", "language pair")
_SETTINGS = {"pooling": "pool", "language pair": "languages"}


class _Claim(NamedTuple):
    noun: str
    name: str
    origin: Origin
    aspects: tuple[str, ...] = _ASPECTS  # of the origin, that the claim is about


def refuse_mixtures(results: Mapping[Path, Result]) -> None:
    seen: dict[tuple[Path, str, str, str], tuple[Path, object]] = {}
    for path, result in results.items():
        for claim in _claims(result):
            for aspect in claim.aspects:
                value = _value(claim.origin, aspect)
                if value is None and aspect == "language pair":  # which earlier releases did not record
                    continue
                other, known = seen.setdefault((path.absolute().parent, claim.noun, claim.name, aspect), (path, value))
                if value != known:
                    raise InputError(
                        f"{path} and {other.name} come from different runs (the {claim.noun} {claim.name} differs in "
                        f"its {aspect}): remove the older one, or name the files that you want"
                    )


def _value(origin: Origin, aspect: str) -> object:
    return origin.settings.get(_SETTINGS[aspect]) if aspect in _SETTINGS else getattr(origin, aspect)


def _claims(result: Any) -> Iterator[_Claim]:
    if isinstance(result, Ranking):
        yield from _of_a_ranking(result)
    elif result.kind == "erasure":  # which may have erased a ranking at more sites than its own
        for name, origin in result.settings.get("rankings", {}).items():
            yield _Claim("ranking", name, Origin.from_json(origin), ("model", "text", "edits"))
    elif result.kind == "controller":
        yield _Claim("controller", result.name, result.origin, ("model",))
    elif result.kind == "control":
        for name in controller_names([direction.to_value for direction in result.directions]):
            yield _Claim("controller", name, result.origin, ("model",))
    elif result.kind == "catalogue":  # which may explain a ranking on another text
        if result.origin.model:
            yield _Claim("ranking", result.ranking, result.origin, ("model",))
    elif result.origin.model:
        yield from _of_companions(result)


def _of_a_ranking(ranking: Ranking) -> Iterator[_Claim]:
    if ranking.against or ranking.probe or ranking.method in ("variance", "random", "pca"):
        for name, origin in {**ranking.against, store_name(ranking): ranking.origin}.items():
            yield _Claim("store", name, origin)
    if ranking.origin.model:
        yield _Claim("ranking", ranking.name, ranking.origin)


def _of_companions(result: Result) -> Iterator[_Claim]:
    """The rankings that a result writes beside itself."""
    for file in result.files():
        if file.endswith(".json") and file != result.file_name:
            yield _Claim("ranking", file.removesuffix(".json"), result.origin, ("model", "text", "edits"))
