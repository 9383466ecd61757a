"""Which stores belong to which condition, and whether their units are the same ones."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

from fairseq_neurons.activations.store import Store
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import numbered_apart

MAX_CONDITIONS = 200


@dataclass(frozen=True)
class Condition:
    stem: str  # of its ranking's file
    name: str  # without any site
    stores: list[Store]  # one for each site, in the same order in every condition


def conditions_of(stores: Sequence[Store], names: Sequence[str]) -> list[Condition]:
    """Each store is a condition. Those of several sites are grouped by their names: fr.SITE.store is of "fr"."""
    sites = list(dict.fromkeys(store.origin.site for store in stores if store.origin.site))
    if len(sites) > 1:
        conditions = _grouped(stores, names, sites)
    else:
        short = numbered_apart([name.removesuffix(f".{sites[0]}") if sites else name for name in names])
        conditions = [Condition(stem, name, [store]) for stem, name, store in zip(names, short, stores, strict=True)]
    if not 2 <= len(conditions) <= MAX_CONDITIONS:
        raise InputError(
            f"specific compares 2 to {MAX_CONDITIONS} conditions, not {len(conditions)}: give a store of the same "
            "model and site for each language or domain"
        )
    for first, second in itertools.combinations(conditions, 2):
        for pair in zip(first.stores, second.stores, strict=True):
            _check_same_units(*pair)
            _check_differ(*pair)
    return conditions


def _grouped(stores: Sequence[Store], names: Sequence[str], sites: list[str]) -> list[Condition]:
    by_name: dict[str, dict[str | None, Store]] = {}
    for store, name in zip(stores, names, strict=True):
        own = by_name.setdefault(name.removesuffix(f".{store.origin.site}"), {})
        own[store.origin.site] = store
    for name, own in by_name.items():
        if missing := [site for site in sites if site not in own]:
            raise InputError(
                f"the stores are of different sites, and {name} has none of {missing[0]}: give one site, or for every "
                "condition the same sites, named as fairseq-neurons-extract names them"
            )
        for first, second in itertools.pairwise(own.values()):
            if _model_and_reading(first) != _model_and_reading(second):
                raise InputError(
                    f"{first.path} and {second.path} are named as one condition, but differ in their model, languages "
                    "or edits: extract them together"
                )
    return [Condition(name, name, [own[site] for site in sites]) for name, own in by_name.items()]


def _model_and_reading(store: Store) -> tuple[object, ...]:
    origin = store.origin
    return origin.model, origin.edits, origin.settings.get("languages"), origin.settings.get("tags")


def _check_same_units(first: Store, second: Store) -> None:
    pairs = {
        "model": (first.origin.model, second.origin.model),
        "number of neurons": (first.width, second.width),
        "features": (first.origin.settings.get("features"), second.origin.settings.get("features")),
        "--pool": (first.origin.settings.get("pool"), second.origin.settings.get("pool")),
    }
    for name, values in pairs.items():
        if None not in values and values[0] != values[1]:
            raise InputError(
                f"{first.path} and {second.path} differ in their {name}, and specific compares the same units under "
                "several conditions: extract them from one model in the same way"
            )


def _check_differ(first: Store, second: Store) -> None:
    def condition(store: Store) -> tuple[object, ...]:
        return store.origin.text, store.origin.settings.get("source"), *_model_and_reading(store)

    if first.path.samefile(second.path) or (first.origin.text and condition(first) == condition(second)):
        raise InputError(
            f"{first.path} and {second.path} have the same text, languages and edits, so nothing can be specific to "
            "either: give each condition once"
        )
