"""Finding the neurons or heads of a site: by a ranking, a property, a word of the corpus, or a word of the sentence."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from fairseq_neurons.explorer.corpus import SiteIndex
from fairseq_neurons.explorer.explored_model import ExploredModel
from fairseq_neurons.explorer.insides import states_on
from fairseq_neurons.explorer.requests import ClickedWord, FactsRequest, SiteRequest, UnitsRequest
from fairseq_neurons.probing.explaining.catalogue import Entry, Match
from fairseq_neurons.report.names import ranking_meaning, ranking_title, scores_at
from fairseq_neurons.runtime.files import numbered_apart
from fairseq_neurons.text.reading import canonical

_NO_CORPUS = "Start the explorer with --corpus TEXT to see the words and the properties that each one responds to."
_WORDS_IN_A_ROW = 4
Entries = dict[int, Entry]  # by unit


@dataclass(frozen=True)
class Order:
    """Units, best first, each with its score if it has one."""

    title: str
    note: str
    scores: dict[int, float | None]
    group: str = ""  # in the menu
    property: str | None = None  # that they are ordered by


def read_corpus(explored: ExploredModel, request: SiteRequest) -> dict[str, Any]:
    """Answers once every unit of the site has its words and properties."""
    index = _index(explored, request)
    return {"units": len(index.entries()) if index else 0}


def find(explored: ExploredModel, request: UnitsRequest) -> dict[str, Any]:
    index = _index(explored, request)
    entries = index.entries(wait=request.wait or bool(request.search)) if index else {}
    orders = _orders(explored, request, index, entries)
    chosen = request.order if request.order in orders else next(iter(orders))
    shown = []
    if request.search.strip():
        shown = _searched(canonical(request.search).strip(), orders, index)
    elif request.word is not None:
        shown = _excited(explored, request, request.word, index)
    count = max(request.count // max(len(shown), 1), 5)
    return {
        "orders": [{"value": name, "label": name, "group": order.group} for name, order in orders.items()],
        "order": None if shown else chosen,
        "groups": [_listed(order, entries, count) for order in shown or [orders[chosen]]],
    }


def facts(explored: ExploredModel, request: FactsRequest) -> dict[str, Any]:
    explored.check_unit(request.site, request.heads, request.unit)
    index = _index(explored, request)
    if index is None:
        return {"entry": None, "note": _NO_CORPUS}
    entries = index.entries(wait=request.wait)
    answer = {"largest": float(index.largest[request.unit])}
    if request.unit in entries:
        return answer | {"entry": asdict(entries[request.unit])}
    note = f"Only the first {len(entries):,} neurons have their words." if entries else "Its words are being found…"
    return answer | {"entry": None, "note": note}


def _index(explored: ExploredModel, request: SiteRequest) -> SiteIndex | None:
    count = explored.unit_count(request.site, request.heads)
    return explored.corpus.of(request.site, count if request.heads else None)


def _orders(
    explored: ExploredModel, request: SiteRequest, index: SiteIndex | None, entries: Entries
) -> dict[str, Order]:
    orders = []
    for ranking in explored.rankings:
        if scores := scores_at(ranking, request.site, heads=request.heads):
            note = f"{ranking_meaning(ranking)} From the file {ranking.name}."
            orders.append(Order(ranking_title(ranking), note, dict(scores), "Your results"))
    orders.sort(key=lambda order: "MaxCorr" not in order.title)
    for ranking in index.rankings if index else ():
        if all(order.title != ranking_title(ranking) for order in orders):
            scores = scores_at(ranking, request.site, heads=ranking.heads)
            orders.append(Order(ranking_title(ranking), ranking_meaning(ranking), dict(scores), "Rankings"))
    numbers = dict.fromkeys(range(explored.unit_count(request.site, request.heads)))
    orders.append(Order("Number", "" if index else _NO_CORPUS, numbers, "Rankings"))
    orders += _by_property(entries)
    return dict(zip(numbered_apart([order.title for order in orders]), orders, strict=True))


def _by_property(entries: Entries) -> Iterator[Order]:
    found: dict[str, dict[int, Match]] = {}
    for unit, entry in entries.items():
        for match in entry.matches:
            found.setdefault(match.property, {})[unit] = match
    note = "How well each one alone tells where this holds, as a correlation on held-out sentences. Chance is 0."
    note += " The order is from the other sentences."
    for name, matches in sorted(found.items()):
        best_first = sorted(matches, key=lambda unit: -(matches[unit].training or 0))
        yield Order(name, note, {unit: matches[unit].correlation for unit in best_first}, "Properties", property=name)


def _searched(query: str, orders: dict[str, Order], index: SiteIndex | None) -> list[Order]:
    found = []
    if query.isdecimal() and int(query) in orders["Number"].scores:
        found.append(Order(f"Number {int(query)}", "", {int(query): None}))
    else:
        found += [order for order in orders.values() if _begins_a_word(query, order.title)]
    if index and (seen := index.on_word(query)):
        means, count = seen
        note = f"Standard deviations from each one's mean, averaged over the word's {count:,} uses in the corpus."
        found.append(Order(f"Most moved by “{query}”", note, _furthest(index.standardised(means))))
    hint = "No number, property, ranking or word of the corpus matches it." if index else _NO_CORPUS
    return found or [Order(f"Nothing for “{query}”", hint, {})]


def _begins_a_word(query: str, title: str) -> bool:
    """So that "she" does not find "shared"; two or three letters must be a whole word."""
    spaced, wanted = (f" {''.join(x if x.isalnum() else ' ' for x in text.lower())} " for text in (title, query))
    wanted = f" {' '.join(wanted.split())}{' ' if len(query) < 4 else ''}"
    return bool(wanted.strip()) and wanted in f" {' '.join(spaced.split())} "


def _excited(explored: ExploredModel, request: SiteRequest, word: ClickedWord, index: SiteIndex | None) -> list[Order]:
    with explored.lock:
        words, states = states_on(explored, request, word.text, word.edits)
    if word.place >= len(words):
        return []
    values = states[word.place]
    note = "Standard deviations from each one's mean over the corpus." if index else "Their values at this word."
    return [
        Order(f"Excited by “{words[word.place]}”", note, _furthest(index.standardised(values) if index else values))
    ]


def _furthest(values: np.ndarray) -> dict[int, float | None]:
    return {int(unit): float(values[unit]) for unit in np.argsort(-np.abs(values), kind="stable")}


def _listed(order: Order, entries: Entries, count: int) -> dict[str, Any]:
    rows = []
    for unit, score in list(order.scores.items())[:count]:
        row: dict[str, Any] = {"unit": unit, "score": score, "property": None, "words": []}
        if entry := entries.get(unit):
            matches = [match for match in entry.matches if order.property in (None, match.property)]
            falls = not matches[0].higher if matches else False
            row["property"] = f"{matches[0].property} {'↓' if falls else '↑'}" if matches else None
            typical = entry.lowest_words if falls else entry.highest_words
            row["words"] = [word for word, *_ in typical[:_WORDS_IN_A_ROW]]
        rows.append(row)
    return {"title": order.title, "note": order.note, "units": rows, "total": len(order.scores)}
