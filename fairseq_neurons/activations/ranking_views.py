"""A ranking's title, and a probe's ranking in words and as a table."""

import statistics
from dataclasses import dataclass
from typing import Any

from fairseq_neurons.runtime.intervals import Interval
from fairseq_neurons.runtime.tables import Table, fixed

_TITLES = {
    "maxcorr": "MaxCorr {unit}",
    "mincorr": "MinCorr {unit}",
    "linreg": "LinReg {unit}",
    "svcca": "SVCCA directions shared with {rest}",
    "pca": "Principal components",
    "variance": "{Unit} by variance",
    "random": "Random {unit}",
    "specific": "{Unit} specific to {store}",
    "relevance": "{Unit} by relevance",
    "probe": "{Unit} for {rest}",
    "probe-linear": "{Unit} for {rest}, by weight",
    "probe-means": "{Unit} for {rest}, by means",
}
_METRICS = {"f1": "F1", "accuracy": "accuracy", "balanced_accuracy": "balanced accuracy", "r2": "R²"}
_PLACES = ("best", "runner-up")
_SCORED_ON = {"sentence": "held-out sentences", "word": "held-out word types", "none": "the training words themselves"}
_RANKED_BY = {"probe-linear": "weight", "probe-means": "the distance between class means"}


def title(name: str, method: str, unit: str) -> str:
    """For people. A file that the user has named keeps that name."""
    store, found, rest = name.rpartition(f".{method}")
    if not found:
        return name
    pattern = _TITLES.get(method, "{Unit} by " + method.replace("{", "").replace("}", ""))
    return pattern.format(unit=unit, Unit=unit.capitalize(), store=store, rest=rest.lstrip(".") or "the labels")


def head_finding(records: list[dict[str, Any]]) -> str:
    """Of a ranking of heads with intervals."""
    best = records[0]
    score = Interval(best["score"], best["low"], best["high"])
    median = statistics.median(record["score"] for record in records)
    return (
        f"The loss depends most on head {best['head']} of {best['site']}, whose importance is {score:.1f}. "
        f"The median of the {len(records)} heads is {fixed(median, 1)}."
    )


@dataclass(frozen=True)
class ProbeView:
    name: str
    method: str
    split: str
    probe: dict[str, Any]
    unit: str  # neuron or feature

    def finding(self) -> str:
        metric = self.probe["metric"]
        best = self.probe["best"][0]
        baselines = self.probe["baselines"]
        baseline = max(baselines, key=lambda name: baselines[name][metric])
        score = f"{Interval(**best['score']):.2f}" if "score" in best else fixed(best[metric], 2)
        found = (
            f"For {self.probe['property'] or 'the labels'}, {self.unit} {best['neuron']} alone reaches "
            f"{_METRICS[metric]} {score}; the best guess without any {self.unit}, by {baseline.replace('_', ' ')}, "
            f"reaches {fixed(baselines[baseline][metric], 2)}."
        )
        return f"{found} It was chosen on the words that score it, which flatters it." if self._flatters else found

    def table(self) -> Table:
        """Any linear probe, the two best neurons, and the baselines."""
        metrics = list(next(iter(self.probe["baselines"].values())))
        others = list(self.probe["best"][0]["places"])
        stem = self.name.rpartition(f".{self.method}")[0]
        header = ["", *(_METRICS[metric] for metric in metrics)]
        header += [f"place in {name.removeprefix(stem + '.')}" for name in others]
        rows = [header]
        for name, scores in _scored(self.probe, self.unit).items():
            figures = [scores.get(metric) for metric in metrics]
            places = [scores.get("places", {}).get(other) for other in others]
            rows.append([name, *map(cell, [*figures, *places])])
        return Table(title(self.name, self.method, f"{self.unit}s"), rows, note=self._note())

    def _note(self) -> str:
        counts = [f"{name} {count['test']:,}" for name, count in self.probe["classes"].items()]
        classes = ", ".join(counts) if len(counts) <= 8 else f"{len(counts)} classes"
        positive = f" F1 is of '{self.probe['positive']}'." if self.probe["positive"] else ""
        merit = _RANKED_BY.get(self.method, _METRICS[self.probe["metric"]])
        return (
            f"Scored on {_SCORED_ON[self.split]} (words: {classes}). "
            f"Ranked by {merit} on {'the same' if self._flatters else 'the training'} words.{positive}"
        )

    @property
    def _flatters(self) -> bool:
        """A Gaussian probe's file without training scores was ranked by its held-out ones."""
        return self.split == "none" or (self.method == "probe" and "training_scores" not in self.probe)


def cell(value: object) -> str:
    return "" if value is None else fixed(value, 3) if isinstance(value, float) else str(value)


def _scored(probe: dict[str, Any], unit: str) -> dict[str, dict[str, Any]]:
    scored = {}
    linear = probe.get("linear") or {}
    for name, part in (("linear probe", "scores"), ("control task", "control"), ("selectivity", "selectivity")):
        if linear.get(part):
            scored[name] = linear[part]
    for place, best in zip(_PLACES, probe["best"], strict=False):
        scored[f"{place}: {unit} {best['neuron']}"] = best
    if probe.get("chosen_apart") is not None:
        scored["best, chosen on the other half"] = {probe["metric"]: probe["chosen_apart"]}
    for name, scores in probe["baselines"].items():
        scored[name.replace("_", " ")] = scores
    return scored
