"""How well one property can be read from each of several sites."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from fairseq_neurons.probing.probes.scores import METRIC_TITLES
from fairseq_neurons.probing.probes.site_order import in_depth_order
from fairseq_neurons.runtime.figures import BLUE, GREEN, GREY, PURPLE, RED, WIDTH, Drawing, style
from fairseq_neurons.runtime.intervals import Interval
from fairseq_neurons.runtime.origin import Origin
from fairseq_neurons.runtime.results import Result
from fairseq_neurons.runtime.tables import Table, fixed

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

METHOD_TITLES = {"linear": "linear probe", "gaussian": "best neuron"}
_SCORED_ON = {"sentence": "of held-out sentences", "word": "of held-out types", "none": "that were trained on"}
_LINES = {"linear": "o-", "gaussian": "s--"}
_COLOURS = (BLUE, RED, GREEN, PURPLE, "black")
_BASELINE_LINES = {"majority": ":", "always_positive": "-.", "word_identity": "--"}


@dataclass(frozen=True)
class LayerScore:
    store: str  # its file's stem
    model: str  # names the curve that it lies on; empty where there is only one
    site: str  # for a plain array, the store's name
    method: str  # linear or gaussian
    score: Interval
    lead: Interval  # over the best baseline, on the same resamples
    neuron: int | None  # for gaussian: the best on the training words
    control: Interval | None  # for linear: the score on the control task
    origin: Origin


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LayerCurve(Result):
    kind = "layers"
    noun = "a curve over layers"
    command = "probe"

    name: str  # its files' stem
    labels: str  # what was probed for
    metric: str
    positive: str | None  # the class that F1 is of
    classes: dict[str, dict[str, int]]  # the numbers of train and test words
    layers: list[LayerScore]
    baselines: dict[str, Interval]
    origin: Origin  # what the stores have in common
    settings: dict[str, Any]

    def __post_init__(self) -> None:
        known = self.metric in METRIC_TITLES and all(layer.method in METHOD_TITLES for layer in self.layers)
        if not (self.layers and self.baselines and known):
            raise ValueError("a curve needs layers and baselines, with a known metric and method")

    def __repr__(self) -> str:
        return f"LayerCurve({self.labels!r}: {len({layer.store for layer in self.layers})} stores)"

    @property
    def best(self) -> LayerScore:
        return max(self.layers, key=lambda layer: layer.score.value)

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
        baseline = self.best_baseline
        verdict = "beats" if best.lead.low > 0 else "does not clearly beat"
        return [
            f"{self.labels} is read best from {_place(best)}, where the {METHOD_TITLES[best.method]}'s "
            f"{METRIC_TITLES[self.metric]} is {_shown(best.score)}.",
            f"That {verdict} the best baseline, {baseline.replace('_', ' ')}, which scores "
            f"{fixed(self.baselines[baseline].value, 3)}: the difference is {_shown(best.lead, signed=True)}.",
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
        return [Drawing(self.name, caption, partial(_plot, self))]


def _place(layer: LayerScore) -> str:
    return f"{layer.model} {layer.site}".strip()


def _shown(interval: Interval, *, signed: bool = False) -> str:
    value, low, high = (fixed(end, 3, signed=signed) for end in (interval.value, interval.low, interval.high))
    return f"{value} ({low} to {high})"


def _columns(name: str, interval: Interval | None) -> dict[str, float]:
    return {name: interval.value, f"{name}_low": interval.low, f"{name}_high": interval.high} if interval else {}


def _plot(curve: LayerCurve) -> "Figure":
    from matplotlib.figure import Figure

    sites = in_depth_order(list(dict.fromkeys(layer.site for layer in curve.layers)))
    models = list(dict.fromkeys(layer.model for layer in curve.layers))
    with style():
        figure = Figure(figsize=(WIDTH, 3), layout="constrained")
        axes = figure.subplots()
        for number, model in enumerate(models):
            for method in METHOD_TITLES:
                own = [layer for layer in curve.layers if (layer.model, layer.method) == (model, method)]
                if own:
                    _draw_curve(axes, own, sites, _COLOURS[number % len(_COLOURS)])
        for name, score in curve.baselines.items():
            line = _BASELINE_LINES.get(name, ":")
            axes.axhline(score.value, color=GREY, linestyle=line, linewidth=0.9, label=name.replace("_", " "))
            axes.axhspan(score.low, score.high, color=GREY, alpha=0.12, linewidth=0)
        slanted: dict[str, Any] = {"rotation": 35, "ha": "right"} if len("".join(sites)) > 60 else {}
        axes.set_xticks(range(len(sites)), sites, **slanted)
        axes.set(title=curve.heading, ylabel=METRIC_TITLES[curve.metric], ylim=(-0.02, 1.02))
        figure.legend(loc="outside right center")
    return figure


def _draw_curve(axes: "Axes", layers: list[LayerScore], sites: list[str], colour: str) -> None:
    """Of one model and one method."""
    model = layers[0].model
    method = layers[0].method
    places = [sites.index(layer.site) for layer in layers]
    scores = [layer.score for layer in layers]
    label = f"{model} {METHOD_TITLES[method]}".strip()
    axes.plot(places, [score.value for score in scores], _LINES[method], color=colour, label=label)
    axes.vlines(places, [score.low for score in scores], [score.high for score in scores], color=colour, linewidth=0.8)
    controls = [layer.control.value for layer in layers if layer.control]
    if len(controls) == len(layers):
        axes.plot(places, controls, "x:", color=colour, alpha=0.6, label=f"{model} control task".strip())
