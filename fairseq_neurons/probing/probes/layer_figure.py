"""The curve over layers, drawn."""

from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fairseq_neurons.probing.probes.curve_point import METHOD_TITLES, CurvePoint
from fairseq_neurons.probing.probes.site_order import in_depth_order
from fairseq_neurons.runtime.figures import BLUE, GREEN, GREY, PURPLE, RED, WIDTH, style
from fairseq_neurons.runtime.intervals import Interval

_LINES = {"linear": "o-", "gaussian": "s--"}
_COLOURS = (BLUE, RED, GREEN, PURPLE, "black")
_BASELINE_LINES = {"majority": ":", "always_positive": "-.", "word_identity": "--", "position": "-."}


def plot_layers(layers: Sequence[CurvePoint], baselines: Mapping[str, Interval], title: str, metric: str) -> Figure:
    sites = in_depth_order(list(dict.fromkeys(layer.site for layer in layers)))
    models = list(dict.fromkeys(layer.model for layer in layers))
    with style():
        figure = Figure(figsize=(WIDTH, 3), layout="constrained")
        axes = figure.subplots()
        for number, model in enumerate(models):
            for method in METHOD_TITLES:
                own = [layer for layer in layers if (layer.model, layer.method) == (model, method)]
                if own:
                    _draw_curve(axes, own, sites, _COLOURS[number % len(_COLOURS)])
        for name, score in baselines.items():
            line = _BASELINE_LINES.get(name, ":")
            axes.axhline(score.value, color=GREY, linestyle=line, linewidth=0.9, label=name.replace("_", " "))
            axes.axhspan(score.low, score.high, color=GREY, alpha=0.12, linewidth=0)
        slanted: dict[str, Any] = {"rotation": 35, "ha": "right"} if len("".join(sites)) > 60 else {}
        axes.set_xticks(range(len(sites)), sites, **slanted)
        lowest = min(layer.score.low for layer in layers)  # R² can be below 0
        axes.set(title=title, ylabel=metric, ylim=(max(min(lowest, 0), -1) - 0.02, 1.02))
        figure.legend(loc="outside right center")
    return figure


def _draw_curve(axes: Axes, layers: list[CurvePoint], sites: list[str], colour: str) -> None:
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
