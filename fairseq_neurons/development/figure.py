"""Curves against the number of updates: a column for each question, and a row for each site."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Protocol

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from fairseq_neurons.runtime.figures import BLUE, GREEN, PURPLE, RED, WIDTH, style

_COLOURS = (BLUE, RED, GREEN, PURPLE, "black")
_LINES = ("o-", "s--", "^-.", "v-")
_RANGE_FOR_LOGARITHMS = 100


class _Point(Protocol):
    """What is drawn of a `Reading`."""

    @property
    def updates(self) -> int: ...

    @property
    def value(self) -> float: ...

    @property
    def low(self) -> float | None: ...

    @property
    def high(self) -> float | None: ...

    @property
    def baseline(self) -> float | None: ...


def plot_development(panels: Mapping[str, Mapping[tuple[str, str], Sequence[_Point]]]) -> Figure:
    """`panels` has, by title, the curves by site and measure."""
    sites = list(dict.fromkeys(site for curves in panels.values() for site, _ in curves))
    with style():
        figure = Figure(figsize=(WIDTH, 1.7 * len(sites) + 1.1), layout="constrained")
        grid = figure.subplots(len(sites), len(panels), sharex=True, squeeze=False)
        for column, (title, curves) in zip(grid.T, panels.items(), strict=True):
            for axes, site in zip(column, sites, strict=True):
                _draw_panel(axes, {measure: curve for (own, measure), curve in curves.items() if own == site})
            column[0].set_title(title)
            column[-1].set_xlabel("updates")
            column[-1].legend(loc="upper center", bbox_to_anchor=(0.5, -0.3), fontsize=7)
        for axes, site in zip(grid[:, 0], sites, strict=True):
            axes.set_ylabel(site)
    return figure


def _draw_panel(axes: Axes, curves: Mapping[str, Sequence[_Point]]) -> None:
    for (measure, curve), colour, line in zip(curves.items(), itertools.cycle(_COLOURS), itertools.cycle(_LINES)):
        updates = [point.updates for point in curve]
        axes.plot(updates, [point.value for point in curve], line, color=colour, label=measure, clip_on=False)
        for point in curve:
            if point.low is not None and point.high is not None:
                axes.vlines(point.updates, point.low, point.high, color=colour, linewidth=0.8)
        if curve[-1].baseline is not None:
            axes.axhline(curve[-1].baseline, color=colour, linestyle=":", linewidth=0.8)
        if 0 < updates[0] * _RANGE_FOR_LOGARITHMS <= updates[-1]:
            axes.set_xscale("log")
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.set_ylim(min(0, *(point.value for curve in curves.values() for point in curve)) - 0.02, 1.02)
