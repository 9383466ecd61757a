"""A ranking of neurons, heads or directions, and taking some from either end of it."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from fairseq_neurons.activations import specificity
from fairseq_neurons.activations.ranking_views import ProbeView, cell, head_finding, title
from fairseq_neurons.activations.specificity import Specificity
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.figures import Drawing
from fairseq_neurons.runtime.files import atomic_write, fingerprint, stem_of, write_json
from fairseq_neurons.runtime.origin import Origin
from fairseq_neurons.runtime.results import Floats, Integers, Result
from fairseq_neurons.runtime.tables import Table, fixed

Amount = int | str  # 20, "20" or "10%"
_SHOWN = 10
_OPTIONAL = ("run", "heads", "sites", "neurons", "intervals", "probe", "specific")  # left out where they say nothing


def count_of(amount: Amount, total: int, things: str) -> int:
    """A percentage is rounded to the nearest count, but never down to nothing."""
    match = re.fullmatch(r"(\d{1,9})|(\d{1,9}(?:\.\d{0,9})?|\.\d{1,9})\s*%", str(amount).strip())
    if not match:
        raise InputError(f"'{amount}' is not an amount: give a count such as 20 or a share such as 10%")
    exact = Fraction(match[1]) if match[1] else Fraction(match[2]) * total / 100
    if exact > total:
        raise InputError(f"cannot take {amount} of the {total} {things}: give at most {total} or 100%")
    return max(math.floor(exact + Fraction(1, 2)), int(exact > 0))


@dataclass(frozen=True)
class Partners:
    """For each neuron, the neuron of one other model that it correlates with most strongly."""

    neurons: Integers
    correlations: Floats  # signed


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Ranking(Result):
    """Neurons, heads or directions, best first. Either `neurons` or `directions` is set.

    Attributes:
        name: Its file's stem.
        method: What made it, such as "maxcorr".
        width: Of the site that was ranked.
        words: The length of the text that it was made from.
        chance: What noise of this size would score.
        settings: The options that made it.
        origin: The model, text, site and edits behind it.
        against: The origins of the other stores, by name.
        run: Equal for the rankings that `rank` made from the same stores.
        heads: Whether `neurons` holds the numbers of attention heads.
        sites: The site of each of `neurons`, in a ranking across sites.
        neurons: Their numbers, in ranked order.
        directions: Neurons × directions. Any past the last score have no counterpart in the other model.
        scores: In ranked order.
        intervals: For each score of a ranking of heads, the bounds of its 95% interval over the sentences.
        partners: By the other store's name, each neuron's strongest partner there.
        probe: A probe's scores and baselines.
        specific: For the method "specific": how many units are the condition's own, and how often each fires.
    """

    kind = "ranking"
    noun = "a ranking"
    command = "rank"
    unsaved = frozenset({"name", "directions"})

    name: str
    method: str
    width: int | None = None
    words: int | None = None
    chance: float | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    origin: Origin = field(default_factory=Origin)
    against: dict[str, Origin] = field(default_factory=dict)
    run: str | None = None
    heads: bool = False
    sites: list[str] | None = None
    neurons: Integers | None = None
    directions: Floats | None = None
    scores: Floats
    intervals: Floats | None = None
    partners: dict[str, Partners] = field(default_factory=dict)
    probe: dict[str, Any] | None = None
    specific: Specificity | None = None

    def __post_init__(self) -> None:
        if self.specific and len(self.specific.entropy) != len(self):
            raise ValueError("its field 'specific' does not have a number for each unit; make the file again")

    def __len__(self) -> int:
        return len(self._items)

    def __repr__(self) -> str:
        return f"Ranking({self.name!r}: {len(self)} {self.unit})"

    @property
    def unit(self) -> str:
        return "directions" if self.directions is not None else "heads" if self.heads else "neurons"

    def top(self, amount: Amount) -> "Selection":
        """The best `amount`: a count, or a share such as "10%"."""
        return self._selection(slice(self._count(amount)))

    def bottom(self, amount: Amount) -> "Selection":
        """The worst `amount`: a count, or a share such as "10%"."""
        return self._selection(slice(len(self) - self._count(amount), None))

    def place_of(self, neuron: int) -> int | None:
        """A neuron's place, from 0, or None if it is not listed."""
        return None if self.neurons is None else next(iter(np.flatnonzero(self.neurons == neuron).tolist()), None)

    @property
    def _items(self) -> list[int]:
        if self.directions is not None:
            return list(range(self.directions.shape[1]))
        return np.asarray(self.neurons).tolist()

    def _count(self, amount: Amount) -> int:
        return count_of(amount, len(self), f"{self.unit} of {self.name}")

    def _selection(self, places: slice) -> "Selection":
        return Selection(self._items[places], self, None if self.sites is None else self.sites[places])

    @property
    def heading(self) -> str:
        return title(self.name, self.method, self._spoken_unit)

    def findings(self) -> list[str]:
        if view := self._as_a_probe():
            return [view.finding()]
        if self.heads and self.sites and self.intervals is not None:
            return [head_finding(self.records())]
        if self.specific:
            return specificity.findings(self.specific, self._unit_names)
        if self.chance is None:
            return []
        best = f"{self.heading}: the best scores {fixed(self.scores[0], 2)}"
        noise = f"of noise of the same size would score {fixed(self.chance, 2)}"
        if self.directions is not None:
            return [f"{best}, where the best {noise}."]
        return [f"{best}. The median scores {fixed(self.scores[len(self.scores) // 2], 2)}, where that {noise}."]

    def tables(self) -> list[Table]:
        if view := self._as_a_probe():
            return [view.table()]
        if self.specific:
            return [specificity.table(self.specific, self._unit_names, self.heading, self.settings["min_firing"])]
        best = self.records()[:_SHOWN]
        rows = [list(best[0]), *(list(map(cell, record.values())) for record in best)]
        note = ""
        if self.chance is not None:
            which = "median" if self.directions is None else "best"
            note = f"The {which} of noise of the same size would score {fixed(self.chance, 3)}."
        return [Table(f"{self.heading}: the best {len(best)}", rows, labels=2 if self.sites else 1, note=note)]

    def figures(self) -> list[Drawing]:
        if self.specific:
            caption = f"How often each unit fires in {self.specific.condition}, and on average elsewhere"
            return [Drawing(self.name, caption, partial(specificity.draw, self.specific))]
        if not (self.heads and self.sites) or self.neurons is None:
            return []
        from fairseq_neurons.activations.head_figure import draw_heads

        caption = "How much the loss depends on each head. A line is a 95% interval over the sentences."
        return [Drawing(self.name, caption, partial(draw_heads, self.sites, self.neurons, self.scores, self.intervals))]

    @property
    def _unit_names(self) -> list[str]:
        places = [f" of {site}" for site in self.sites] if self.sites else [""] * len(self)
        return [f"neuron {neuron}{place}" for neuron, place in zip(self._items, places, strict=True)]

    def records(self) -> list[dict[str, Any]]:
        rows = []
        for place, item in enumerate(self._items):
            row: dict[str, Any] = {"place": place}
            if self.sites:
                row["site"] = self.sites[place]
            row[self.unit.removesuffix("s")] = item
            row["score"] = float(self.scores[place]) if place < len(self.scores) else None
            if self.intervals is not None:
                row["low"], row["high"] = self.intervals[place].tolist()
            for other, partners in self.partners.items():
                row[f"partner {other}"] = int(partners.neurons[place])
                row[f"r {other}"] = float(partners.correlations[place])
            if self.specific:
                row["own"] = place < self.specific.own
                row["entropy"] = float(self.specific.entropy[place])
                row |= {f"fires {name}": float(shares[place]) for name, shares in self.specific.firing.items()}
            rows.append(row)
        return rows

    def _as_a_probe(self) -> ProbeView | None:
        unit = self._spoken_unit.removesuffix("s")
        return ProbeView(self.name, self.method, self.settings["split"], self.probe, unit) if self.probe else None

    @property
    def _spoken_unit(self) -> str:
        return "features" if self.unit == "neurons" and self.origin.features else self.unit

    @property
    def stem(self) -> str:
        return self.name

    def files(self) -> list[str]:
        drawn = [name for drawing in self.figures() for name in drawing.files]
        return [self.file_name, *([] if self.directions is None else [f"{self.name}.npy"]), *drawn]

    def write(self, folder: Path) -> None:
        """Directions go to a .npy file beside it."""
        fields = {name: value for name, value in self.to_fields().items() if name not in _OPTIONAL or value}
        if self.directions is not None:
            fields["directions"] = f"{self.name}.npy"
            fields["directions_fingerprint"] = fingerprint([self.directions.tobytes()])
            with atomic_write(folder / fields["directions"]) as file:
                np.save(file, self.directions)
        write_json(folder / self.file_name, fields)

    @classmethod
    def prepared(cls, fields: dict[str, Any], path: Path) -> dict[str, Any]:
        fields = fields | {"name": stem_of(path), "method": str(fields["method"])}
        if np.ndim(fields["scores"]) != 1:
            raise InputError(f"{path}: 'scores' must be a list of numbers, best first")
        if "directions" not in fields:
            _check_neurons(fields, path)
            return fields
        directions = _read_directions(fields, path)
        return fields | {"directions": directions, "width": len(directions), "neurons": None}


class Selection(tuple[int, ...]):
    """Numbers of neurons or heads, or places of directions, that remember their ranking, and so their model."""

    ranking: Ranking
    sites: list[str] | None  # of each, if the ranking is across sites

    def __new__(cls, items: Iterable[int], ranking: Ranking, sites: list[str] | None = None) -> "Selection":
        selection = super().__new__(cls, items)
        selection.ranking = ranking
        selection.sites = sites
        return selection

    def __getnewargs__(self) -> tuple[Any, ...]:
        return tuple(self), self.ranking, self.sites

    def by_site(self, otherwise: str) -> dict[str, list[int]]:
        """`otherwise` is the site of a ranking that has only one."""
        found = defaultdict(list)
        for site, item in zip(self.sites or [otherwise] * len(self), self, strict=True):
            found[site].append(item)
        return dict(found) or {(self.ranking.sites or [otherwise])[0]: []}


def _check_neurons(fields: dict[str, Any], path: Path) -> None:
    neurons = fields["neurons"]
    if not neurons or any(type(neuron) is not int or neuron < 0 for neuron in neurons):
        raise InputError(f"{path}: 'neurons' must be a list of whole numbers from 0, best first")
    if fields.get("intervals") is not None and np.shape(fields["intervals"])[1:] != (2,):
        raise InputError(f"{path}: 'intervals' must hold a lower and an upper bound for each score")
    for name in ("scores", "sites", "intervals"):
        if fields.get(name) is not None and len(fields[name]) != len(neurons):
            raise InputError(f"{path} has {len(neurons)} neurons but {len(fields[name])} {name}: give one for each")
    sites = fields.get("sites") or [None] * len(neurons)
    (_, neuron), times = Counter(zip(sites, neurons, strict=True)).most_common(1)[0]
    if times > 1:
        raise InputError(f"{path} lists neuron {neuron} {times} times: list each once")


def _read_directions(fields: dict[str, Any], path: Path) -> np.ndarray:
    beside = path.with_name(Path(fields["directions"]).name)
    cure = "keep the two files together, or run fairseq-neurons-rank again"
    try:
        directions = np.array(np.load(beside, mmap_mode="r", allow_pickle=False))
    except (OSError, ValueError, EOFError):
        raise InputError(f"{beside}, the directions of {path.name}, is missing or damaged: {cure}") from None
    if directions.ndim != 2 or fingerprint([directions.tobytes()]) != fields["directions_fingerprint"]:
        raise InputError(f"{beside} does not hold the directions of {path.name}: {cure}")
    return directions
