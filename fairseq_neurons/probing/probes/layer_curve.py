"""How well one property can be read from each of several sites."""

from dataclasses import dataclass
from typing import Any

from fairseq_neurons.probing.probes.curve_point import METHOD_TITLES, CurvePoint
from fairseq_neurons.probing.probes.scores import METRIC_TITLES
from fairseq_neurons.runtime.figures import Drawing
from fairseq_neurons.runtime.intervals import Interval
from fairseq_neurons.runtime.origin import Origin
from fairseq_neurons.runtime.results import Result
from fairseq_neurons.runtime.tables import Table, fixed

_SCORED_ON = {"sentence": "of held-out sentences", "word": "of held-out types", "none": "that were trained on"}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LayerCurve(Result):
    """How well each layer knows a property. `probe_layers` makes it.

    Attributes:
        name: Its files' stem.
        labels: What was probed for.
        metric: Such as "f1".
        positive: The class that F1 is of.
        classes: The numbers of train and test words of each.
        layers: Each has its `site`, `method` and `score`, its `lead` over the best baseline, and its `control` score.
        baselines: The scores that need no states, by name.
        origin: What the stores have in common.
        settings: The options that made it.
        chosen: The best layer on one half of the held-out words, with its scores on the other.
    """

    kind = "layers"
    noun = "a curve over layers"
    command = "probe"

    name: str
    labels: str
    metric: str
    positive: str | None
    classes: dict[str, dict[str, int]]
    layers: list[CurvePoint]
    baselines: dict[str, Interval]
    origin: Origin
    settings: dict[str, Any]
    chosen: CurvePoint | None = None

    def __post_init__(self) -> None:
        known = self.metric in METRIC_TITLES and all(layer.method in METHOD_TITLES for layer in self.layers)
        if not (self.layers and self.baselines and known):
            raise ValueError("a curve needs layers and baselines, with a known metric and method")

    def __repr__(self) -> str:
        return f"LayerCurve({self.labels!r}: {len({layer.store for layer in self.layers})} stores)"

    @property
    def best(self) -> CurvePoint:
        """`chosen`, wherever there was a choice and there were words to hold out for it."""
        return self.chosen or max(self.layers, key=lambda layer: layer.score.value)

    @property
    def best_baseline(self) -> str:
        return max(self.baselines, key=lambda name: self.baselines[name].value)

    @property
    def heading(self) -> str:
        return f"{self.labels} by layer"

    @property
    def stem(self) -> str:
        return self.name

    def findings(self) -> list[str]:
        best = self.best
        if self.chosen is not None:
            how = " It was chosen on one half of the held-out words, and these figures are from the other."
        elif len(self.layers) > 1:
            how = " That is the highest of several scores on the same words, which flatters it."
        else:
            how = ""
        verdict = "beats" if best.lead.low > 0 else "does not clearly beat"
        return [
            f"{self.labels} is read best from {_place(best)}, where the {METHOD_TITLES[best.method]}'s "
            f"{METRIC_TITLES[self.metric]} is {_shown(best.score)}.{how}",
            f"It {verdict} the best baseline, {self.best_baseline.replace('_', ' ')}, which scores "
            f"{fixed(best.score.value - best.lead.value, 3)}: the difference is {_shown(best.lead, signed=True)}.",
        ]

    def table(self) -> list[list[str]]:
        """For people to read: a header, then the layers and the baselines."""
        lead = f"lead over {self.best_baseline.replace('_', ' ')}"
        rows = [["site", "reader", METRIC_TITLES[self.metric], lead, "control task"]]
        for layer in self.layers:
            reader = METHOD_TITLES[layer.method] if layer.neuron is None else f"neuron {layer.neuron}"
            control = fixed(layer.control.value, 3) if layer.control else ""
            rows.append([_place(layer), reader, _shown(layer.score), _shown(layer.lead, signed=True), control])
        rows += [["", name.replace("_", " "), _shown(score), "", ""] for name, score in self.baselines.items()]
        return rows

    def tables(self) -> list[Table]:
        positive = f" F1 is of '{self.positive}'." if self.metric == "f1" else ""
        words = sum(sizes["test"] for sizes in self.classes.values())
        note = f"Scored on {words:,} words {_SCORED_ON[self.settings['split']]}, with 95% intervals.{positive}"
        return [Table(self.heading, self.table(), labels=2, note=note)]

    def records(self) -> list[dict[str, Any]]:
        records = []
        for layer in self.layers:
            record: dict[str, Any] = {"store": layer.store, "site": layer.site, "method": layer.method}
            record |= {"neuron": layer.neuron, "metric": self.metric, **_columns("score", layer.score)}
            records.append(record | _columns("lead", layer.lead) | _columns("control", layer.control))
        for name, score in self.baselines.items():
            records.append({"method": name, "metric": self.metric, **_columns("score", score)})
        return records

    def figures(self) -> list[Drawing]:
        caption = f"{self.heading}, with 95% intervals. The grey lines need no activations."
        return [Drawing(self.name, caption, self._plot)]

    def _plot(self) -> Any:
        from fairseq_neurons.probing.probes.layer_figure import plot_layers

        return plot_layers(self.layers, self.baselines, self.heading, METRIC_TITLES[self.metric])


def _place(layer: CurvePoint) -> str:
    return f"{layer.model} {layer.site}".strip()


def _shown(interval: Interval, *, signed: bool = False) -> str:
    value, low, high = (fixed(end, 3, signed=signed) for end in (interval.value, interval.low, interval.high))
    return f"{value} ({low} to {high})"


def _columns(name: str, interval: Interval | None) -> dict[str, float]:
    return {name: interval.value, f"{name}_low": interval.low, f"{name}_high": interval.high} if interval else {}
