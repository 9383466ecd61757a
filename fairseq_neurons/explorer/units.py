"""Finding the neurons or heads of a site: by a ranking, a property, a word of the corpus, or a word of the sentence."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np

from fairseq_neurons.explorer.corpus import SiteIndex
from fairseq_neurons.explorer.explored_model import ExploredModel
from fairseq_neurons.explorer.insides import states_on
from fairseq_neurons.explorer.requests import ClickedWord, FactsRequest, Search, SiteRequest, UnitsRequest
from fairseq_neurons.probing.explaining.catalogue import Entry
from fairseq_neurons.report.names import ranking_meaning, ranking_title, scores_at
from fairseq_neurons.report.orders import Order, by_property
from fairseq_neurons.runtime.files import numbered_apart
from fairseq_neurons.text.reading import canonical

_NO_CORPUS = "Start the explorer with --corpus TEXT to see the words and the properties that each one responds to."
_BY_NUMBER = "Index"
Entries = dict[int, Entry]  # by unit


def read_corpus(explored: ExploredModel, request: SiteRequest) -> dict[str, Any]:
    """Answers once every unit of the site has its words and properties, with all that a search can name."""
    index = _index(explored, request)
    orders = _orders(explored, request, index, index.entries() if index else {})
    return {"orders": [order.heading() for order in orders.values()]}


def find(explored: ExploredModel, request: UnitsRequest) -> dict[str, Any]:
    index = _index(explored, request)
    entries = index.entries(wait=request.wait) if index else {}
    orders = _orders(explored, request, index, entries)
    chosen = request.order if request.order in orders else next(iter(orders))
    shown = []
    if request.search:
        shown = _searched(request.search, orders, index, sparse=explored.is_sparse(request.site))
    elif request.word is not None:
        shown = _excited(explored, request, request.word, index)
    count = max(request.count // max(len(shown), 1), 5)
    return {
        "orders": [order.heading() for order in orders.values()],
        "order": None if shown else chosen,
        "groups": [_listed(order, entries, count) for order in shown or [orders[chosen]]],
        "corpus": index.note if index else "",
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
    note = f"Only the first {len(entries):,} have their words." if entries else "Its words are being found…"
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
    orders.append(Order(_BY_NUMBER, "" if index else _NO_CORPUS, numbers, "Rankings"))
    orders += by_property(entries)
    titles = numbered_apart([order.title for order in orders])
    return {title: replace(order, title=title) for title, order in zip(titles, orders, strict=True)}


def _searched(search: Search, orders: dict[str, Order], index: SiteIndex | None, *, sparse: bool) -> list[Order]:
    found = [orders[title] for title in search.orders if title in orders]
    word = canonical(search.word)
    if search.unit is not None and search.unit in orders[_BY_NUMBER].scores:
        found.append(Order(f"Number {search.unit}", "", {search.unit: None}))
    if index and (seen := index.on_word(word)):
        means, count = seen
        uses = f"averaged over the word's {count:,} uses in the corpus"
        if sparse:
            found.append(Order(f"Firing on “{word}”", f"Their values, {uses}.", _firing(means)))
        else:
            note = f"Standard deviations from each one's mean, {uses}."
            found.append(Order(f"Most moved by “{word}”", note, _furthest(index.standardised(means))))
    hint = "No number, property, ranking or word of the corpus matches it." if index else _NO_CORPUS
    return found or [Order(f"Nothing for “{word}”", hint, {})]


def _excited(explored: ExploredModel, request: SiteRequest, word: ClickedWord, index: SiteIndex | None) -> list[Order]:
    with explored.lock:
        words, states = states_on(explored, request, word.text, word.edits)
    if word.place >= len(words):
        return []
    values = states[word.place]
    if explored.is_sparse(request.site):
        return [Order(f"Firing on “{words[word.place]}”", "Their values here. All others are 0.", _firing(values))]
    note = "Standard deviations from each one's mean over the corpus." if index else "Their values at this word."
    return [
        Order(f"Excited by “{words[word.place]}”", note, _furthest(index.standardised(values) if index else values))
    ]


def _furthest(values: np.ndarray) -> dict[int, float | None]:
    return {int(unit): float(values[unit]) for unit in np.argsort(-np.abs(values), kind="stable")}


def _firing(values: np.ndarray) -> dict[int, float | None]:
    return {unit: value for unit, value in _furthest(values).items() if values[unit] > 0}


def _listed(order: Order, entries: Entries, count: int) -> dict[str, Any]:
    rows = []
    for unit in list(order.scores)[:count]:
        entry = asdict(replace(entries[unit], examples={})) if unit in entries else None
        rows.append(order.row(unit) | {"entry": entry})
    return {"title": order.title, "note": order.note, "units": rows, "total": len(order.scores)}
