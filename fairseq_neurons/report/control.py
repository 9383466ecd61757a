"""The curves of a control sweep."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from fairseq_neurons.control.results import ControlSweep, Point
from fairseq_neurons.report.plots import BLUE, GREEN, GREY, RED, WIDTH, save_figure, style
from fairseq_neurons.runtime.files import AnyPath

_CURVES = {
    "success": ("success (%)", RED, "o-"),
    "faithful": ("faithful success (%)", BLUE, "s--"),
    "collateral": ("collateral change (%)", GREEN, "^-."),
    "bleu": ("BLEU", "black", "D:"),
}


def plot_control(sweep: ControlSweep, output: AnyPath | None = None) -> Figure:
    """A row for each direction. With `output`, a folder, it also writes control.png and control.pdf there."""
    methods = [
        name for name in ("neurons", "random", "learned") if any(x.method == name for x in sweep.directions[0].test)
    ]
    with style():
        figure = Figure(figsize=(WIDTH, 1.9 * len(sweep.directions) + 0.4), layout="constrained")
        grid = figure.subplots(len(sweep.directions), len(methods), sharey=True, squeeze=False)
        for row, direction in zip(grid, sweep.directions, strict=True):
            for axes, method in zip(row, methods, strict=True):
                _panel(axes, [point for point in direction.test if point.method == method], direction.test[0])
            row[0].set(ylabel=direction.title(), ylim=(-3, 103))
        keys = [
            Line2D([], [], color=colour, marker=line[0], ls=line[1:], label=name)
            for name, colour, line in _CURVES.values()
        ]
        keys.append(Line2D([], [], color=GREY, alpha=0.3, linewidth=5, label="chosen on dev"))
        figure.legend(handles=keys, loc="outside lower center", ncols=5, fontsize=7)
        save_figure(figure, output, "control")
    return figure


def _panel(axes: Axes, points: Sequence[Point], untouched: Point) -> None:
    """Settings stand evenly spaced, after the untouched model."""
    first, points = points[0], [untouched, *points]
    for name, (_, colour, line) in _CURVES.items():
        rates = [point.bleu if name == "bleu" else getattr(point.rates, name) for point in points]
        if all(rates):
            scale = 1 if name == "bleu" else 100
            value, low, high = ([scale * getattr(rate, end) for rate in rates] for end in ("value", "low", "high"))
            axes.plot(value, line, color=colour)
            axes.vlines(range(len(points)), low, high, color=colour, linewidth=0.7)
    chosen = next(place for place, point in enumerate(points) if place and point.chosen)
    axes.axvspan(chosen - 0.3, chosen + 0.3, color=GREY, alpha=0.2, linewidth=0)
    ticks = [f"{point.strength:g}" + ("" if point.alpha is None else f"\n{point.alpha:.1f}") for point in points[1:]]
    axes.set_xticks(range(len(points)), ["none", *ticks], fontsize=6)
    title, label = {
        "neurons": (f"top neurons, k = {first.neurons}", "β, and α of the best neuron"),
        "random": (f"random neurons, k = {first.neurons}", "β"),
        "learned": ("learned edit", "strength"),
    }[first.method]
    axes.set(title=title, xlabel=label)
