"""The orders in which a search lists neurons. The explorer and the report both get theirs from here."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from fairseq_neurons.probing.explaining.catalogue import Entry, Match

PROPERTIES = "Properties"
_NOTE = (
    "How well each one alone tells where this holds, as a correlation on held-out sentences. Chance is 0. "
    "The order is from the other sentences."
)
# Of a property with two classes, a catalogue names only one.
_TWO_CLASSES = {"tense": {"past", "present"}, "number": {"plural", "singular"}, "gender": {"feminine", "masculine"}}


@dataclass(frozen=True)
class Order:
    """Units, best first, each with its score if it has one."""

    title: str
    note: str
    scores: Mapping[int, float | None]
    group: str = ""  # in a menu
    higher: Mapping[int, bool] = field(default_factory=dict)  # of a property: whether a unit rises where it holds
    keywords: tuple[str, ...] = ()  # by which a search finds it, besides its title
    mirrors: str | None = None  # the title of an order of the same units, for the opposite class

    def heading(self) -> dict[str, Any]:
        """What `search.js` chooses by."""
        return {"title": self.title, "group": self.group, "keywords": self.keywords, "mirrors": self.mirrors}

    def row(self, unit: int) -> dict[str, Any]:
        match = {"property": self.title, "higher": self.higher[unit]} if unit in self.higher else None
        return {"unit": unit, "score": self.scores[unit], "match": match}


def by_property(entries: Mapping[int, Entry]) -> Iterator[Order]:
    """`entries` are by unit."""
    found: dict[str, dict[int, Match]] = {}
    for unit, entry in entries.items():
        for match in entry.matches:
            found.setdefault(match.property, {})[unit] = match
    for name, matches in sorted(found.items()):
        best_first = sorted(matches, key=lambda unit: -(matches[unit].training or matches[unit].correlation))
        scores = {unit: matches[unit].correlation for unit in best_first}
        order = Order(name, _NOTE, scores, PROPERTIES, {unit: match.higher for unit, match in matches.items()})
        yield order
        if opposite := _opposite(name, list(found)):
            higher = {unit: not rises for unit, rises in order.higher.items()}
            yield replace(order, title=opposite, higher=higher, mirrors=name)


def _opposite(name: str, names: list[str]) -> str | None:
    """A neuron that rises on "tense: past" falls on "tense: present", provided that there is no third class."""
    kind, _, value = name.partition(": ")
    classes = _TWO_CLASSES.get(kind, set())
    if value not in classes or sum(other.startswith(f"{kind}: ") for other in names) > 1:
        return None
    (other,) = classes - {value}
    return f"{kind}: {other}"
