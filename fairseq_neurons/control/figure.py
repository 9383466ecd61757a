"""The curves of a control sweep."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol

from fairseq_neurons.control.measurements import Conversion, Measurement
from fairseq_neurons.runtime.figures import BLUE, GREEN, GREY, PURPLE, RED, WIDTH, save_figure, style
from fairseq_neurons.runtime.files import AnyPath

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


class _HasDirections(Protocol):
    @property
    def directions(self) -> Sequence[Conversion]: ...


class _Curve(NamedTuple):
    label: str
    colour: str
    marker: str
    line: str
    scale: int


_CURVES = {
    "clean": _Curve("clean success (%)", PURPLE, "*", "-", 100),
    "success": _Curve("success (%)", RED, "o", "-", 100),
    "faithful": _Curve("faithful success (%)", BLUE, "s", "--", 100),
    "collateral": _Curve("collateral change (%)", GREEN, "^", "-.", 100),
    "bleu": _Curve("BLEU", "black", "D", ":", 1),
}
_METHODS = {  # each one's title, and what its strength is called
    "neurons": ("top neurons, k = {}", "β, and α of the best neuron"),
    "random": ("random neurons, k = {}", "β"),
    "mean-difference": ("mean difference", "strength"),
    "vector": ("learned vector", "strength"),
    "learned": ("learned edit", "strength"),
}


def plot_control(sweep: _HasDirections, output: AnyPath | None = None, *, overwrite: bool = False) -> "Figure":
    """Draw the rates of success against the strength, with a row for each direction.

    Args:
        sweep: What `control_sweep` returned.
        output: A folder, for control.png and control.pdf.
        overwrite: Replace a different result, or a file of yours, of the same name.

    Returns:
        A matplotlib figure, which you may change.
    """
    from matplotlib.lines import Line2D

    from fairseq_neurons.runtime.notebook_figure import NotebookFigure

    methods = [method for method in _METHODS if any(method in each.chosen() for each in sweep.directions)]
    with style():
        figure = NotebookFigure(figsize=(WIDTH, 1.9 * len(sweep.directions) + 0.4), layout="constrained")
        grid = figure.subplots(len(sweep.directions), len(methods), sharey=True, squeeze=False)
        for row, conversion in zip(grid, sweep.directions, strict=True):
            untouched = conversion.test[0]
            for axes, method in zip(row, methods, strict=True):
                if method in conversion.chosen():
                    _panel(axes, untouched, _curve(conversion, method))
                else:
                    axes.set_axis_off()
            row[0].set(ylabel=conversion.title(), ylim=(-3, 103))
        keys = [Line2D([], [], color=x.colour, marker=x.marker, ls=x.line, label=x.label) for x in _CURVES.values()]
        keys.append(Line2D([], [], color=GREY, alpha=0.3, linewidth=5, label="chosen on dev"))
        figure.legend(handles=keys, loc="outside lower center", ncols=3, fontsize=7)
        save_figure(figure, output, "control", overwrite=overwrite)
    return figure


def _curve(conversion: Conversion, method: str) -> list[Measurement]:
    """On test if every strength was scored there, and otherwise on dev."""
    sites = conversion.chosen()[method].sites
    on_test = [each for each in conversion.test if each.method == method]
    on_dev = [each for each in conversion.dev if each.method == method and each.sites == sites]
    return on_dev if method not in ("neurons", "random") and len(on_dev) > len(on_test) else on_test


def _panel(axes: "Axes", untouched: Measurement, edited: Sequence[Measurement]) -> None:
    """Strengths stand evenly spaced, after the untouched model."""
    places = range(len(edited) + 1)
    for name, curve in _CURVES.items():
        found = [measurement.intervals()[name] for measurement in (untouched, *edited)]
        intervals = [interval for interval in found if interval is not None]
        if len(intervals) == len(places):
            values = [curve.scale * interval.value for interval in intervals]
            lows = [curve.scale * interval.low for interval in intervals]
            highs = [curve.scale * interval.high for interval in intervals]
            axes.plot(places, values, marker=curve.marker, linestyle=curve.line, color=curve.colour)
            axes.vlines(places, lows, highs, color=curve.colour, linewidth=0.7)
    chosen = next(place for place, measurement in enumerate(edited, 1) if measurement.chosen)
    axes.axvspan(chosen - 0.3, chosen + 0.3, color=GREY, alpha=0.2, linewidth=0)
    ticks = [f"{each.strength:g}" + ("" if each.alpha is None else f"\n{each.alpha:.1f}") for each in edited]
    axes.set_xticks(places, ["none", *ticks], fontsize=6)
    title, strength = _METHODS[edited[0].method]
    axes.set_title(title.format(edited[0].neurons), fontsize=8)
    axes.set_xlabel(strength if edited[0].bleu else f"{strength}, on dev", fontsize=7)
