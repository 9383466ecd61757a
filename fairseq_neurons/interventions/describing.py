"""Edits in words, for the results that were made under them. Each ends in a fingerprint of all that it does."""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from fairseq_neurons.activations.ranking import Selection
from fairseq_neurons.activations.store import Store
from fairseq_neurons.interventions.edits import Edit, Steer
from fairseq_neurons.interventions.function_fingerprint import function_fingerprint
from fairseq_neurons.runtime.files import fingerprint, lines_fingerprint

_DESCRIBED = 10
_NUMBERS_SHOWN = 6
_WITHOUT_EFFECT = ("label", "ranking", "name", "origin", "settings", "tuning")


def describe(edits: Sequence[tuple[Edit, str]]) -> list[str]:
    """Of edits with their sites. A long list ends in one entry for all the rest."""
    known: dict[int, str] = {}
    described = [f"{_in_words(edit, site)} (#{_digest(edit, known)})" for edit, site in edits]
    rest = described[_DESCRIBED:]
    return described[:_DESCRIBED] + ([f"{len(rest):,} more (#{lines_fingerprint(rest)})"] if rest else [])


def is_plain_data(edit: Edit) -> bool:
    return not any(callable(getattr(edit, each.name)) for each in dataclasses.fields(edit))


def _in_words(edit: Edit, site: str) -> str:
    chosen = getattr(edit, "neurons", None) or getattr(edit, "heads", None) or list(getattr(edit, "values", ()))
    what = f" {_listed(chosen)}" if chosen else ""
    if isinstance(chosen, Selection):
        what = f" {len(chosen)} {chosen.ranking.unit}"
    elif named := getattr(edit, "controller", None) or getattr(edit, "eraser", None):
        what = f" {named.name}"
    elif function := getattr(edit, "function", None):
        what = f" {getattr(function, '__name__', type(function).__name__)}"
    places = {name: getattr(edit, name, None) for name in ("words", "pieces", "lines")}
    where = [f"{name} {_listed(numbers)}" for name, numbers in places.items() if numbers is not None]
    cautions = [f"which {caution}" for caution in edit.controller.cautions] if isinstance(edit, Steer) else []
    sites = [site, *edit.controller.further] if isinstance(edit, Steer) else [site]
    return ", ".join([f"{type(edit).__name__}{what} at {' + '.join(sites)}", *where, *cautions])


def _listed(numbers: Sequence[int]) -> str:
    return ",".join(map(str, numbers[:_NUMBERS_SHOWN])) + ("…" if len(numbers) > _NUMBERS_SHOWN else "")


def _digest(value: Any, known: dict[int, str]) -> str:
    """`known` spares the work where many edits share a large object."""
    if callable(value):
        return function_fingerprint(value)
    if isinstance(value, Store | np.ndarray) or dataclasses.is_dataclass(value):
        if id(value) not in known:
            known[id(value)] = fingerprint(_contents(value, known))
        return known[id(value)]
    if isinstance(value, Selection):
        ranking = value.ranking
        return repr((list(value), _digest(ranking.directions, known), value.sites, ranking.heads))
    if isinstance(value, Mapping):
        return repr(
            {key: _digest(each, known) if dataclasses.is_dataclass(each) else each for key, each in value.items()}
        )
    return repr(value)


def _contents(value: Any, known: dict[int, str]) -> Iterator[bytes]:
    if isinstance(value, Store):
        yield from (block.tobytes() for block in value.blocks(4096))
    elif isinstance(value, np.ndarray):
        yield repr((value.shape, value.dtype)).encode() + value.tobytes()
    else:
        yield type(value).__name__.encode()
        for each in dataclasses.fields(value):
            if each.name not in _WITHOUT_EFFECT:
                yield f"{each.name}={_digest(getattr(value, each.name), known)};".encode()
