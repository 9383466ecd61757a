"""A row for each neuron of a model's site, with its score in every ranking of that site."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fairseq_neurons.activations.ranking import Ranking
from fairseq_neurons.probing.catalogue import Catalogue, Entry
from fairseq_neurons.runtime.origin import Origin

MAX_CELLS = 150_000  # in all tables together; past it, only the best neurons of each ranking get a row


class Row(NamedTuple):
    neuron: int
    cells: list[tuple[int, float] | None]  # for each ranking, the place and the score
    card: str | None  # the anchor of its card
    entry: Entry | None


@dataclass(frozen=True)
class NeuronTable:
    title: str
    columns: list[str]
    rows: list[Row]
    total: int  # neurons that the rankings list


def card_anchor(catalogue: int, entry: Entry) -> str:
    return f"card-{catalogue}-{entry.place}"


def neuron_tables(rankings: Sequence[Ranking], catalogues: Sequence[Catalogue]) -> list[NeuronTable]:
    groups: dict[tuple[object, ...], list[Ranking]] = defaultdict(list)
    for ranking in rankings:
        if ranking.neurons is not None and ranking.method != "random":
            groups[_key(ranking.origin, ranking.name)].append(ranking)
    cards: dict[tuple[object, ...], dict[int, tuple[str, Entry]]] = defaultdict(dict)
    for number, catalogue in enumerate(catalogues):
        for entry in catalogue.entries if catalogue.unit == "neuron" else ():
            own = cards[_key(catalogue.origin, catalogue.ranking)]
            own.setdefault(entry.neuron, (card_anchor(number, entry), entry))
    tables = [_table(own, cards[key], MAX_CELLS // len(groups)) for key, own in groups.items()]
    return sorted(tables, key=lambda table: not any(row.card for row in table.rows))


def _key(origin: Origin, name: str) -> tuple[object, ...]:
    """Rankings of plain arrays have only their names to go by."""
    return (origin.model, origin.site) if origin.model else (name.partition(".")[0],)


def _table(rankings: list[Ranking], cards: dict[int, tuple[str, Entry]], cells: int) -> NeuronTable:
    rankings = sorted(rankings, key=lambda ranking: (ranking.method != "maxcorr", ranking.probe is not None))
    places = [{neuron: place for place, neuron in enumerate(np.asarray(one.neurons).tolist())} for one in rankings]
    listed = list(dict.fromkeys(neuron for own in places for neuron in own))
    best = sorted(listed, key=lambda neuron: (neuron not in cards, min(own.get(neuron, len(listed)) for own in places)))
    shown = set(best[: max(cells // len(rankings), 1)])
    rows = []
    for neuron in filter(shown.__contains__, listed):
        found = (own.get(neuron) for own in places)
        scores = [None if at is None else (at, float(one.scores[at])) for one, at in zip(rankings, found, strict=True)]
        rows.append(Row(neuron, scores, *cards.get(neuron, (None, None))))
    first = rankings[0]
    stem = first.name.rpartition(f".{first.method}")[0] or first.name
    site = first.origin.site if first.origin.site and first.origin.site not in stem else None
    columns = [ranking.name.removeprefix(f"{stem}.").replace(".", " ") for ranking in rankings]
    return NeuronTable(", ".join(filter(None, (stem, site))), columns, rows, len(listed))
