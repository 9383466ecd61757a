"""Drawing a sweep's curves, from plain numbers."""

import math
import textwrap
from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fairseq_neurons.erasure.points import Curves
from fairseq_neurons.runtime.figures import BLUE, GREEN, GREY, RED, WIDTH, style
from fairseq_neurons.runtime.notebook_figure import NotebookFigure
from fairseq_neurons.scoring.scale import Scale


def draw_curves(panels: Sequence[Curves], scale: Scale, settings: dict[str, Any]) -> Figure:
    count = len(panels)
    columns = 2 if count == 4 else min(count, 3)
    rows = math.ceil(count / columns)
    with style():
        figure = NotebookFigure(figsize=(WIDTH if count > 1 else WIDTH / 2, 1.95 * rows + 0.55))
        figure.set_layout_engine("constrained", hspace=0.06)
        first = None
        for place, curves in enumerate(panels):
            axes = figure.add_subplot(rows, columns, place + 1, sharex=first, sharey=first)
            first = first or axes
            _draw_panel(axes, curves, scale.name, settings)
            axes.set_title(textwrap.fill(curves.title, 100 // max(columns, 2)))
            if place % columns == 0:
                axes.set_ylabel(scale.title)
        assert first is not None
        if first.dataLim.ymin >= 0:
            first.set_ylim(bottom=0)
        keys: dict[str, Any] = {}
        for axes in figure.axes:
            handles, labels = axes.get_legend_handles_labels()
            keys |= dict(zip(labels, handles, strict=True))
        figure.legend(keys.values(), keys, loc="outside lower center", ncols=5 if count > 1 else 2, fontsize=7)
    return figure


def _draw_panel(axes: Axes, curves: Curves, metric: str, settings: dict[str, Any]) -> None:
    last = curves.top[-1]
    percent_a_unit = 100 / last.total
    for end, points, colour, line in (("top", curves.top, RED, "o-"), ("bottom", curves.bottom, BLUE, "s--")):
        points = [curves.untouched, *points] if points[0].count else points
        percent = [point.percent for point in points]
        scores = [point.score.interval(metric) for point in points]
        axes.plot(percent, [score.value for score in scores], line, color=colour, label=f"from the {end}", zorder=3)
        axes.vlines(percent, [score.low for score in scores], [score.high for score in scores], colour, linewidth=0.8)
    if last.method != "pca" and curves.principal:
        principal = [curves.untouched, *curves.principal]
        values = [point.score.figures[metric] for point in principal]
        percent = [point.count * percent_a_unit for point in principal]
        axes.plot(percent, values, "^-.", color=GREEN, label="top principal components")
    untouched = curves.untouched.score.figures[metric]
    if curves.band:
        percent = [0, *(each.count * percent_a_unit for each in curves.band)]
        lowest = [untouched, *(each.lowest for each in curves.band)]
        highest = [untouched, *(each.highest for each in curves.band)]
        label = f"at random (range of {settings['random_rankings']})"
        axes.fill_between(percent, lowest, highest, color=GREY, alpha=0.4, linewidth=0.6, label=label)
    axes.axhline(untouched, color="black", linewidth=0.7, linestyle=":", label="untouched")
    how = "erased" if settings["replacement"] == "zero" else "set to their mean"
    axes.set_xlabel(f"{last.unit} {how} (%)")
