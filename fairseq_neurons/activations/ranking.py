"""A ranking, of neurons or of directions, and taking some from either end of it."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import numpy as np

from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.origin import Origin

Amount = int | str  # 20, "20" or "10%"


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

    neurons: np.ndarray
    correlations: np.ndarray  # signed


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Ranking:
    """Either `neurons` or `directions` is set. Everything is in ranked order, best first."""

    name: str  # its file's stem
    method: str
    scores: np.ndarray
    neurons: np.ndarray | None = None
    directions: np.ndarray | None = None  # neurons × directions; any past the last score have no counterpart
    width: int | None = None  # of the site that was ranked
    words: int | None = None
    chance: float | None = None  # what noise of this size would score
    partners: dict[str, Partners] = field(default_factory=dict)  # by the other store's name
    origin: Origin = field(default_factory=Origin)
    against: dict[str, Origin] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    probe: dict[str, Any] | None = None  # a probe's scores and baselines

    def __len__(self) -> int:
        return len(self._items)

    def __repr__(self) -> str:
        return f"Ranking({self.name!r}: {len(self)} {self.unit})"

    @property
    def unit(self) -> str:
        return "neurons" if self.directions is None else "directions"

    def top(self, amount: Amount) -> "Selection":
        """The best `amount`: a count, or a share such as "10%"."""
        return Selection(self._items[: self._count(amount)], self)

    def bottom(self, amount: Amount) -> "Selection":
        return Selection(self._items[len(self) - self._count(amount) :], self)

    def place_of(self, neuron: int) -> int | None:
        """From 0; None if the neuron is not listed."""
        return None if self.neurons is None else next(iter(np.flatnonzero(self.neurons == neuron).tolist()), None)

    @property
    def _items(self) -> list[int]:
        if self.directions is not None:
            return list(range(self.directions.shape[1]))
        return np.asarray(self.neurons).tolist()

    def _count(self, amount: Amount) -> int:
        return count_of(amount, len(self), f"{self.unit} of {self.name}")


class Selection(tuple[int, ...]):
    """Neuron numbers, or places of directions, that remember their ranking, and so the model they belong to."""

    ranking: Ranking

    def __new__(cls, items: Iterable[int], ranking: Ranking) -> "Selection":
        selection = super().__new__(cls, items)
        selection.ranking = ranking
        return selection

    def __getnewargs__(self) -> tuple[Any, ...]:
        return tuple(self), self.ranking
