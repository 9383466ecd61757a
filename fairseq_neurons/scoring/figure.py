"""The changes that edits make, drawn: a panel for each metric, and a row for each edit."""

import math
import textwrap
from collections.abc import Mapping, Sequence

from matplotlib.figure import Figure

from fairseq_neurons.runtime.figures import BLUE, WIDTH, style
from fairseq_neurons.runtime.intervals import Interval
from fairseq_neurons.runtime.tables import fixed
from fairseq_neurons.scoring.scale import Scale

_PANELS_A_ROW = 3
_LONGEST_NAME = 40


def plot_changes(
    changes: Mapping[str, Mapping[str, Interval]],
    metrics: Sequence[Scale],
    baseline: str,
    baseline_scores: Mapping[str, Interval],
) -> Figure:
    columns = min(len(metrics), _PANELS_A_ROW)
    rows = math.ceil(len(metrics) / columns)
    places = range(len(changes))
    with style():
        size = WIDTH if columns > 1 else WIDTH / 2, rows * (0.2 * len(changes) + 0.9)
        figure = Figure(figsize=size, layout="constrained")
        panels = figure.subplots(rows, columns, sharey=True, squeeze=False).ravel()
        for axes, scale in zip(panels, metrics, strict=False):
            own = [row[scale.name] for row in changes.values()]
            axes.axvline(0, color="black", linewidth=0.7, linestyle=":")
            axes.hlines(places, [each.low for each in own], [each.high for each in own], color=BLUE, linewidth=1)
            axes.plot([each.value for each in own], places, "o", color=BLUE)
            start = fixed(baseline_scores[scale.name].value, scale.digits)
            axes.set(title=scale.title, xlabel=textwrap.fill(f"change from {start} ({baseline[:_LONGEST_NAME]})", 32))
            axes.set_yticks(places, [name[:_LONGEST_NAME] for name in changes])
            axes.set_ylim(len(changes) - 0.5, -0.5)
        for unused in panels[len(metrics) :]:
            unused.remove()
    return figure
