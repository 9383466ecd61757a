"""The result of an erasure sweep, and its JSON and CSV files."""

import statistics
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any, Literal

from fairseq_neurons.erasure.scoring import Score
from fairseq_neurons.runtime.files import write_csv, write_json

FORMAT = 1
End = Literal["top", "bottom", "random", "none"]


@dataclass(frozen=True)
class Point:
    ranking: str
    method: str
    unit: str  # "neurons" or "directions"
    end: End
    amount: str  # as it was asked for
    count: int
    total: int
    score: Score
    translations: str  # its file, within the output folder

    @property
    def percent(self) -> float:
        return 100 * self.count / self.total

    def row(self) -> dict[str, Any]:
        own = asdict(self)
        score, translations = own.pop("score"), own.pop("translations")
        return {**own, "percent": self.percent, **score, "translations": translations}

    @classmethod
    def from_row(cls, row: dict[str, Any]) -> "Point":
        row = row | {"score": Score(**{each.name: float(row[each.name]) for each in fields(Score)})}
        return cls(**{each.name: row[each.name] for each in fields(cls)})


@dataclass(frozen=True)
class Band:
    """BLEU over the random rankings, at one amount."""

    amount: str
    count: int
    percent: float
    mean: float
    lowest: float
    highest: float


@dataclass(frozen=True)
class Sweep:
    untouched: Point
    points: tuple[Point, ...]
    signatures: dict[str, str]  # sacreBLEU's, for "bleu" and "chrf"
    settings: dict[str, Any]

    @property
    def rankings(self) -> list[str]:
        return list(dict.fromkeys(point.ranking for point in self.points if point.end != "random"))

    def curve(self, ranking: str, end: Literal["top", "bottom"]) -> list[Point]:
        """By rising count. A ranking of directions starts at 0, which already lacks what PCA dropped."""
        points = (point for point in self.points if (point.ranking, point.end) == (ranking, end))
        return sorted(points, key=lambda point: point.count)

    @property
    def random_band(self) -> list[Band]:
        by_amount: dict[str, list[Point]] = {}
        for point in self.points:
            if point.end == "random":
                by_amount.setdefault(point.amount, []).append(point)
        band = []
        for amount, points in by_amount.items():
            bleu = [point.score.bleu for point in points]
            band.append(Band(amount, points[0].count, points[0].percent, statistics.mean(bleu), min(bleu), max(bleu)))
        return sorted(band, key=lambda each: each.count)

    def table(self) -> list[list[str]]:
        """BLEU for people to read: a header, then a row for each ranking and end, with a column for each amount."""
        amounts = self.settings["amounts"]
        rows = [["ranking", "erased from", *amounts]]
        for ranking in self.rankings:
            for end in ("top", "bottom"):
                bleu = {point.amount: point.score.bleu for point in self.curve(ranking, end)}
                rows.append([ranking, end, *(f"{bleu[amount]:.1f}" for amount in amounts)])
        if band := {each.amount: each.mean for each in self.random_band}:
            mean_of = f"mean of {self.settings['random_rankings']}"
            rows.append(["random neurons", mean_of, *(f"{band[amount]:.1f}" for amount in amounts)])
        return rows

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "Sweep":
        points = tuple(map(Point.from_row, saved["points"]))
        return cls(Point.from_row(saved["untouched"]), points, saved["signatures"], saved["settings"])

    def save(self, folder: Path) -> None:
        rows = [point.row() for point in (self.untouched, *self.points)]
        head = {"format": FORMAT, "signatures": self.signatures, "settings": self.settings, "untouched": rows[0]}
        band = [asdict(each) for each in self.random_band]
        write_json(folder / "erasure.json", {**head, "random_band": band, "points": rows[1:]})
        write_csv(folder / "erasure.csv", [rows[0], *(row.values() for row in rows)])
