"""A row for each neuron of a model's site, with its score in every ranking of that site, and its card."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

import numpy as np

from fairseq_neurons.activations.ranking import Ranking
from fairseq_neurons.probing.explaining.catalogue import Catalogue, Entry
from fairseq_neurons.report.models import ModelNames
from fairseq_neurons.report.names import model_title, ranking_title, store_name
from fairseq_neurons.report.orders import Order, by_property
from fairseq_neurons.runtime.files import numbered_apart
from fairseq_neurons.runtime.origin import Origin

MAX_CELLS = 150_000  # in all tables together; past it, only the best neurons of each ranking get a row


class Cell(NamedTuple):
    place: int
    score: float | None


class Column(NamedTuple):
    title: str
    cells: dict[int, Cell]  # by neuron, best first

    @property
    def best(self) -> str:
        """Which way the scores run when the best comes first."""
        scores = [cell.score for cell in self.cells.values() if cell.score is not None]
        return "ascending" if scores and scores[0] < scores[-1] else "descending"


class NeuronRow(NamedTuple):
    neuron: int
    cells: list[Cell | None]  # one for each column
    entry: Entry | None
    probes: list[str]  # that name it


@dataclass(frozen=True)
class NeuronTable:
    title: str
    unit: str  # neuron, feature or direction
    columns: list[Column]
    rows: list[NeuronRow]
    total: int  # of the neurons that the rankings list
    notes: list[str]
    results: list[Ranking | Catalogue]
    orders: list[Order]  # that a search can ask for
    names: ModelNames

    def for_the_script(self) -> dict[str, Any]:
        cards = {}
        for row in self.rows:
            if row.entry:
                partners = {self.names.of_store(name): partner for name, partner in row.entry.partners.items()}
                cards[row.neuron] = asdict(row.entry) | {"partners": partners}
        orders = [order.heading() | {"rows": list(map(order.row, order.scores))} for order in self.orders]
        return {"cards": cards, "orders": orders}


@dataclass
class _Group:
    """The results about one set of neurons."""

    rankings: list[Ranking] = field(default_factory=list)
    catalogues: list[Catalogue] = field(default_factory=list)


def lists_neurons(ranking: Ranking) -> bool:
    """Of one site, so that it can be a column."""
    return ranking.neurons is not None and not ranking.heads and not ranking.sites


def neuron_tables(rankings: Sequence[Ranking], catalogues: Sequence[Catalogue], names: ModelNames) -> list[NeuronTable]:
    """Those with cards come first."""
    groups: dict[tuple[object, ...], _Group] = defaultdict(_Group)
    pairs = _language_pairs([each.origin for each in (*rankings, *catalogues)])
    for ranking in rankings:
        if lists_neurons(ranking) and ranking.method != "random":
            groups[_key(ranking.origin, ranking.name, pairs)].rankings.append(ranking)
    for catalogue in catalogues:
        key = _key(catalogue.origin, catalogue.ranking, pairs) if catalogue.unit == "neuron" else (id(catalogue),)
        groups[key].catalogues.append(catalogue)
    ordered = sorted(groups.values(), key=lambda group: not group.catalogues)
    return [_table(group, MAX_CELLS // len(groups), names) for group in ordered]


def _language_pairs(origins: Sequence[Origin]) -> dict[str | None, set[str]]:
    """Those in which each model was used, as far as the files say."""
    pairs = defaultdict(set)
    for origin in origins:
        if "languages" in origin.settings:
            pairs[origin.model].add(origin.settings["languages"])
    return pairs


def _key(origin: Origin, name: str, pairs: dict[str | None, set[str]]) -> tuple[object, ...]:
    """Rankings of plain arrays have only their names to go by."""
    if not origin.model:
        return (name.partition(".")[0],)
    pair = origin.settings.get("languages") if len(pairs[origin.model]) > 1 else None
    return (origin.model, origin.site, pair, *origin.edits)


def _table(group: _Group, most_cells: int, names: ModelNames) -> NeuronTable:
    rankings = sorted(group.rankings, key=lambda ranking: (ranking.method != "maxcorr", ranking.probe is not None))
    columns = _columns(rankings, group.catalogues, names)
    entries: dict[int, Entry] = {}
    for catalogue in group.catalogues:
        entries = {entry.neuron: entry for entry in catalogue.entries} | entries
    best_places = dict.fromkeys(entries, -1)  # a neuron with a card always gets a row
    listed: dict[int, None] = {}
    for column in columns:
        for neuron, cell in column.cells.items():
            listed[neuron] = None
            best_places[neuron] = min(cell.place, best_places.get(neuron, cell.place))
    listed |= dict.fromkeys(entries)
    shown = set(sorted(listed, key=best_places.__getitem__)[: max(most_cells // len(columns), 1)])
    probes = [_of_probe(ranking) for ranking in rankings if ranking.probe]
    rows = [_row(neuron, columns, entries.get(neuron), probes) for neuron in listed if neuron in shown]
    notes = list(dict.fromkeys(catalogue.notes() for catalogue in group.catalogues))
    results: list[Ranking | Catalogue] = [*rankings[:1], *group.catalogues, *rankings[1:]]
    site = results[0].origin.site or "encoder"
    unit = group.catalogues[0].unit if group.catalogues else "neuron"
    unit = "feature" if unit == "neuron" and site.endswith(".features") else unit
    title = _title(unit, results[0], names)
    return NeuronTable(title, unit, columns, rows, len(listed), notes, results, [*by_property(entries), *probes], names)


def _title(unit: str, first: Ranking | Catalogue, names: ModelNames) -> str:
    model = names.of(first.origin)
    if isinstance(first, Catalogue) and (unit == "direction" or not model):
        return f"The top {unit}s by {names.spelled(first.ranking)}"
    if isinstance(first, Ranking) and not model:
        return f"The {unit}s of {model_title(store_name(first))}"
    site = first.origin.site
    return f"The {unit}s of {model}" + ("" if site in (None, "encoder") else f", {site}")


def _columns(rankings: list[Ranking], catalogues: list[Catalogue], names: ModelNames) -> list[Column]:
    """A catalogue brings the scores of its ranking, if that is not among the files."""
    columns = []
    titles = numbered_apart([ranking_title(ranking, names.of_store) for ranking in rankings])
    for ranking, title in zip(rankings, titles, strict=True):
        pairs = zip(np.asarray(ranking.neurons).tolist(), ranking.scores.tolist(), strict=True)
        columns.append(Column(title, {neuron: Cell(place, score) for place, (neuron, score) in enumerate(pairs)}))
    for catalogue in catalogues:
        if all(catalogue.ranking != ranking.name for ranking in rankings):
            cells = {entry.neuron: Cell(entry.place, entry.score) for entry in catalogue.entries}
            columns.append(Column(names.spelled(catalogue.ranking), cells))
    return columns


def _of_probe(ranking: Ranking) -> Order:
    """The neurons that it names as its best."""
    assert ranking.probe is not None
    name = ranking_title(ranking).partition(" for ")[2] or ranking.name
    scores = {best["neuron"]: best[ranking.probe["metric"]] for best in ranking.probe["best"]}
    return Order(f"{name} (probe)", "", scores, keywords=tuple(sorted(set(ranking.probe["classes"]) - {"yes", "no"})))


def _row(neuron: int, columns: list[Column], entry: Entry | None, probes: list[Order]) -> NeuronRow:
    naming = list(dict.fromkeys(probe.title for probe in probes if neuron in probe.scores))
    return NeuronRow(neuron, [column.cells.get(neuron) for column in columns], entry, naming)
