"""The points of a sweep, and the curves and bands that they make."""

from dataclasses import dataclass, fields
from typing import Any, Literal

from fairseq_neurons.runtime.intervals import Interval

End = Literal["top", "bottom", "random", "pca", "none"]


@dataclass(frozen=True)
class Score:
    """Its figures are attributes: for each metric, such as `bleu`, also `bleu_low`, `bleu_high` and `bleu_change`.

    `_low` and `_high` bound a 95% interval. The change is from the untouched model, and has such an interval too.
    """

    figures: dict[str, float]

    def __getattr__(self, name: str) -> float:
        if name not in vars(self).get("figures", ()):
            raise AttributeError(f"this score has no {name}")
        return self.figures[name]

    def interval(self, name: str) -> Interval:
        return Interval(self.figures[name], self.figures[f"{name}_low"], self.figures[f"{name}_high"])


@dataclass(frozen=True)
class Point:
    """One erasure and its score."""

    ranking: str
    method: str
    unit: str  # "neurons", "heads" or "directions"
    end: End
    amount: str  # as it was asked for
    count: int
    total: int  # the site's neurons or heads, or the ranked directions
    score: Score
    translations: str | None  # its file, within the output folder, if any metric needed them
    pool: str = ""  # what its baselines are drawn from, and where

    @property
    def percent(self) -> float:
        return 100 * self.count / self.total

    def row(self) -> dict[str, Any]:
        own = {each.name: getattr(self, each.name) for each in fields(self)}
        score = own.pop("score")
        last = {name: own.pop(name) for name in ("translations", "pool")}
        return {**own, "percent": self.percent, **score.figures, **last}


POINT_FIELDS = {*(each.name for each in fields(Point)), "percent"}


@dataclass(frozen=True)
class Band:
    """One metric over the random rankings, at one amount."""

    amount: str
    count: int
    percent: float
    mean: float
    lowest: float
    highest: float


@dataclass(frozen=True)
class Curves:
    """One ranking's points by rising count, with its baselines."""

    title: str
    untouched: Point
    top: list[Point]
    bottom: list[Point]
    principal: list[Point]
    band: list[Band]
