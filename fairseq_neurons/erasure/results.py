"""The result of an erasure sweep."""

import statistics
from collections import defaultdict
from dataclasses import asdict, astuple, dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Literal

from fairseq_neurons.activations.ranking_views import title
from fairseq_neurons.erasure.points import POINT_FIELDS, Band, Curves, Point
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.figures import Drawing
from fairseq_neurons.runtime.origin import Origin
from fairseq_neurons.runtime.results import Result
from fairseq_neurons.runtime.tables import Table, fixed
from fairseq_neurons.scoring.counts import RowCounts
from fairseq_neurons.scoring.scale import Scale

_AMOUNT_IN_FINDINGS = "10%"
_SITES_NAMED = 3


@dataclass(frozen=True, repr=False)
class Sweep(Result):
    """The model's scores as more and more is erased. `erasure_sweep` makes it.

    Attributes:
        untouched: The point without an edit. A point's figures are in its `score`: `sweep.untouched.score.bleu`.
        points: One for each ranking, end and amount, and for each baseline.
        signatures: sacreBLEU's, by metric.
        settings: The options that made it.
        origin: The model, text, site and edits behind it.
        metrics: Their names and titles.
        sentences: How many lines of the source were `scored`, and by reason how many were `left_out`.
        examples: The same of the contrastive set.
    """

    kind = "erasure"
    noun = "an erasure sweep"
    command = "erase"

    untouched: Point
    points: tuple[Point, ...]
    signatures: dict[str, str]
    settings: dict[str, Any] = field(default_factory=dict)
    origin: Origin = field(default_factory=Origin)
    metrics: tuple[Scale, ...] = (Scale("bleu", "BLEU", 1), Scale("chrf", "chrF", 1))
    sentences: RowCounts = field(default_factory=RowCounts)
    examples: RowCounts = field(default_factory=RowCounts)

    def __repr__(self) -> str:
        return f"Sweep({', '.join(self.rankings)}: {len(self.points)} points)"

    @property
    def rankings(self) -> list[str]:
        return list(dict.fromkeys(point.ranking for point in self.points if point.end == "top"))

    @property
    def titles(self) -> dict[str, str]:
        """Each ranking's name for people, with its site if that differs among them."""
        titles = {}
        for name in self.rankings:
            point = self.curve(name, "top")[0]
            at = f" {_where(point.pool)}" if self._several_sites else ""
            titles[name] = title(name.partition("@")[0], point.method, point.unit) + at
        return titles if len(set(titles.values())) == len(titles) else {name: name for name in titles}

    @property
    def shown_metrics(self) -> list[Scale]:
        """chrF beside BLEU is only in the files."""
        names = [scale.name for scale in self.metrics]
        return [scale for scale in self.metrics if scale.name != "chrf" or "bleu" not in names[: names.index("chrf")]]

    def scale(self, metric: str | None = None) -> Scale:
        """A metric's name, title and digits. By default it is the first metric."""
        for scale in self.metrics:
            if metric in (None, scale.name):
                return scale
        raise InputError(f"this sweep has no {metric}: choose from {', '.join(each.name for each in self.metrics)}")

    def curve(self, ranking: str, end: Literal["top", "bottom"]) -> list[Point]:
        """One end of a ranking, by rising count. Directions start at 0, which already lacks what PCA dropped."""
        points = (point for point in self.points if (point.ranking, point.end) == (ranking, end))
        return sorted(points, key=lambda point: point.count)

    @property
    def random_band(self) -> list[Band]:
        """Of the first metric: for the first ranking of neurons, or if there is none, for the first ranking."""
        pools = [point.pool for point in self.points if point.unit == "neurons"]
        return self.band((pools or [self.points[0].pool])[0])

    def principal(self, pool: str) -> list[Point]:
        """The erasures of the model's own principal components that stand beside these directions."""
        own = [point for point in self.points if point.pool == pool and point.method == "pca" and point.end != "bottom"]
        return sorted(own, key=lambda point: point.count)

    def band(self, pool: str, metric: str | None = None) -> list[Band]:
        by_amount = defaultdict(list)
        for point in self.points:
            if point.end == "random" and point.pool == pool:
                by_amount[point.amount].append(point)
        band = []
        for amount, points in by_amount.items():
            values = [point.score.figures[self.scale(metric).name] for point in points]
            band.append(
                Band(amount, points[0].count, points[0].percent, statistics.mean(values), min(values), max(values))
            )
        return sorted(band, key=lambda each: each.count)

    def table(self, metric: str | None = None) -> list[list[str]]:
        """For people to read: a header, then a row for each ranking and end, with a column for each amount."""
        scale = self.scale(metric)
        amounts = self.settings["amounts"]
        rows = [["ranking", "erased from", *amounts]]
        for ranking in self.rankings:
            for end in ("top", "bottom"):
                values = {point.amount: point.score.figures[scale.name] for point in self.curve(ranking, end)}
                rows.append([ranking, end, *(fixed(values[amount], scale.digits) for amount in amounts)])
        for pool in dict.fromkeys(point.pool for point in self.points):
            at = _like(pool) + (f" {_where(pool)}" if self._several_sites else "")
            if values := {x.amount: x.score.figures[scale.name] for x in self.principal(pool) if x.end == "pca"}:
                rows.append([f"principal components{at}", "top", *(fixed(values[x], scale.digits) for x in amounts)])
            if values := {each.amount: each.mean for each in self.band(pool, metric)}:
                label = [f"random {_unit(pool)}{at}", f"mean of {self.settings['random_rankings']}"]
                rows.append([*label, *(fixed(values[amount], scale.digits) for amount in amounts)])
        return rows

    @property
    def _several_sites(self) -> bool:
        return len({_where(point.pool) for point in self.points}) > 1

    def tables(self) -> list[Table]:
        tables = []
        for scale in self.shown_metrics:
            rows = [[self.titles.get(name, name), *rest] for name, *rest in self.table(scale.name)]
            signature = f" sacreBLEU: {self.signatures[scale.name]}" if scale.name in self.signatures else ""
            note = " ".join([f"Untouched: {self.untouched_text(scale)}.", *self.notes()]) + signature
            tables.append(Table(f"{scale.title[0].upper()}{scale.title[1:]} after erasure", rows, labels=2, note=note))
        return tables

    def notes(self) -> list[str]:
        """What the scores rest on, and how they depart from the paper's erasure."""
        counts = {"sentence": self.sentences.scored, "contrastive example": self.examples.scored}
        scored = " and ".join(f"{count:,} {noun}{'s' * (count != 1)}" for noun, count in counts.items() if count)
        notes = [f"Scored on {scored}."] if scored else []
        if self.settings.get("replacement") == "mean":
            notes.append("Erased values are replaced by their means.")
        if self.settings.get("decoder_start"):
            notes.append("Erasure reaches the decoder's starting states too.")
        return notes + self._cautions()

    def _cautions(self) -> list[str]:
        cautions = [self.sentences.note("lines"), self.examples.note("contrastive examples")]
        for name, listed in self.settings.get("listed", {}).items():
            point = self.curve(name, "top")[0]
            cautions.append(
                f"{name} lists {listed:,} of {point.total:,} {point.unit}, so its bottom is the end of that list."
            )
        if seen := self.settings.get("made_from_the_source"):
            cautions.append(f"The scored text also made {', '.join(seen)}, which flatters the top.")
        return list(filter(None, cautions))

    def untouched_text(self, scale: Scale) -> str:
        value, low, high = (fixed(x, scale.digits) for x in astuple(self.untouched.score.interval(scale.name)))
        return f"{scale.title} {value} ({low} to {high})"

    def findings(self) -> list[str]:
        scale = self.scale()
        amounts = self.settings["amounts"]
        amount = _AMOUNT_IN_FINDINGS if _AMOUNT_IN_FINDINGS in amounts else amounts[-1]
        untouched = fixed(self.untouched.score.figures[scale.name], scale.digits)
        sentences = []
        for ranking, name in self.titles.items():
            top, bottom = (point for point in self.points if (point.ranking, point.amount) == (ranking, amount))
            after = [fixed(point.score.figures[scale.name], scale.digits) for point in (top, bottom)]
            sentence = f"{name}: erasing the top {amount} takes {scale.title} from {untouched} to {after[0]}"
            sentence += f", and the bottom {amount} to {after[1]}"
            for band in self.band(top.pool):
                if band.amount == amount:
                    sentence += f"; as many random {_unit(top.pool)} take it to {fixed(band.mean, scale.digits)}"
            for point in self.principal(top.pool):
                if point.amount == amount and point is not top:
                    value = fixed(point.score.figures[scale.name], scale.digits)
                    sentence += f"; the model's own top principal components take it to {value}"
            sentences.append(f"{sentence}.")
        return sentences + self._cautions()

    def figures(self) -> list[Drawing]:
        return list(map(self.drawing, self.shown_metrics))

    def drawing(self, scale: Scale) -> Drawing:
        caption = f"{scale.title} as more is erased from the top and the bottom of each ranking, with 95% intervals"
        stem = "erasure" if scale == self.scale() else f"erasure.{scale.name}"
        return Drawing(stem, caption, partial(self._draw, scale))

    def _draw(self, scale: Scale) -> Any:
        from fairseq_neurons.erasure.drawing import draw_curves  # matplotlib takes a second to import

        panels = []
        for ranking, name in self.titles.items():
            top = self.curve(ranking, "top")
            baselines = self.principal(top[0].pool), self.band(top[0].pool, scale.name)
            panels.append(Curves(name, self.untouched, top, self.curve(ranking, "bottom"), *baselines))
        return draw_curves(panels, scale, self.settings)

    def records(self) -> list[dict[str, Any]]:
        return [point.row() for point in (self.untouched, *self.points)]

    def files(self) -> list[str]:
        translations = [point.translations for point in (self.untouched, *self.points) if point.translations]
        return [*super().files(), *translations]

    def to_fields(self) -> dict[str, Any]:
        """A point is one flat row."""
        saved = super().to_fields()
        del saved["untouched"], saved["points"]
        untouched, *points = self.records()
        return saved | {"untouched": untouched, "random_band": list(map(asdict, self.random_band)), "points": points}

    @classmethod
    def prepared(cls, fields: dict[str, Any], path: Path) -> dict[str, Any]:
        settings = fields["settings"]
        origin = {name: settings.get(name) for name in ("model", "checkpoint", "site")}  # where format 1 has it
        points = {"untouched": _nested(fields["untouched"]), "points": list(map(_nested, fields["points"]))}
        return {"origin": origin} | fields | points


def _unit(pool: str) -> str:
    """Format 1 has one pool, of neurons, and no name for it."""
    return pool.partition(" ")[0] or "neurons"


def _like(pool: str) -> str:
    """What tells it from the first pool of its site."""
    return pool.rpartition(" at ")[0].removeprefix(_unit(pool))


def _where(pool: str) -> str:
    sites = pool.rpartition(" at ")[2].split(",")
    return f"at {','.join(sites)}" if len(sites) <= _SITES_NAMED else f"at {len(sites)} sites"


def _nested(row: dict[str, Any]) -> dict[str, Any]:
    return row | {"score": {"figures": {name: value for name, value in row.items() if name not in POINT_FIELDS}}}
