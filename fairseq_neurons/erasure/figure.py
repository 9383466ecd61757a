"""The curves of an erasure sweep."""

import math
import textwrap
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fairseq_neurons.erasure.results import Sweep
from fairseq_neurons.runtime.figures import BLUE, GREEN, GREY, RED, WIDTH, save_figure, style
from fairseq_neurons.runtime.files import AnyPath


def plot_erasure(sweep: Sweep, output: AnyPath | None = None, *, metric: str | None = None) -> Figure:
    """A panel for each ranking, by default of the first metric. With `output`, a folder, it is also saved there."""
    scale = sweep.scale(metric)
    count = len(sweep.rankings)
    columns = 2 if count == 4 else min(count, 3)
    rows = math.ceil(count / columns)
    with style():
        figure = Figure(figsize=(WIDTH if count > 1 else WIDTH / 2, 1.95 * rows + 0.55))
        figure.set_layout_engine("constrained", hspace=0.06)
        first = None
        for place, (ranking, title) in enumerate(sweep.titles.items()):
            axes = figure.add_subplot(rows, columns, place + 1, sharex=first, sharey=first)
            first = first or axes
            _panel(axes, sweep, ranking, scale.name)
            axes.set_title(textwrap.fill(title, 100 // max(columns, 2)))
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
    save_figure(figure, output, "erasure" if scale == sweep.scale() else f"erasure.{scale.name}")
    return figure


def _panel(axes: Axes, sweep: Sweep, ranking: str, metric: str) -> None:
    for end, colour, line in (("top", RED, "o-"), ("bottom", BLUE, "s--")):
        points = sweep.curve(ranking, end)  # type: ignore[arg-type]
        if points[0].count:
            points = [sweep.untouched, *points]
        percent = [point.percent for point in points]
        scores = [point.score.interval(metric) for point in points]
        axes.plot(percent, [score.value for score in scores], line, color=colour, label=f"from the {end}", zorder=3)
        axes.vlines(percent, [score.low for score in scores], [score.high for score in scores], colour, linewidth=0.8)
    percent_a_unit = 100 / points[-1].total  # a baseline loses as many directions, but is drawn from more
    if points[-1].method != "pca" and (principal := sweep.principal(points[-1].pool)):
        principal = [sweep.untouched, *principal]
        values = [point.score.figures[metric] for point in principal]
        percent = [point.count * percent_a_unit for point in principal]
        axes.plot(percent, values, "^-.", color=GREEN, label="top principal components")
    untouched = sweep.untouched.score.figures[metric]
    if band := sweep.band(points[-1].pool, metric):
        of_directions = points[-1].unit == "directions"
        percent = [0, *(each.count * percent_a_unit if of_directions else each.percent for each in band)]
        lowest = [untouched, *(each.lowest for each in band)]
        highest = [untouched, *(each.highest for each in band)]
        label = f"at random (range of {sweep.settings['random_rankings']})"
        axes.fill_between(percent, lowest, highest, color=GREY, alpha=0.4, linewidth=0.6, label=label)
    axes.axhline(untouched, color="black", linewidth=0.7, linestyle=":", label="untouched")
    how = "erased" if sweep.settings["replacement"] == "zero" else "set to their mean"
    axes.set_xlabel(f"{points[-1].unit} {how} (%)")
