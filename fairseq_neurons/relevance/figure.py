"""One sentence's matrices, beside attention."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage

from fairseq_neurons.relevance.sentence_results import Shares, Trace
from fairseq_neurons.runtime.figures import RED, save_figure, style
from fairseq_neurons.runtime.files import AnyPath
from fairseq_neurons.runtime.heatmap import add_scale, draw_heatmap
from fairseq_neurons.runtime.notebook_figure import NotebookFigure

_CELL = 0.19  # inches
_LARGEST_MATRIX = 12  # inches
_POINTS_FOR_AN_INCH_OF_CELL = 38  # of a word's label


@dataclass(frozen=True)
class _Panel:
    """A row of matrices."""

    name: str
    words: Sequence[str]  # of its rows
    shares: Shares


def plot_relevance(trace: Trace, output: AnyPath | None = None, *, overwrite: bool = False) -> Figure:
    """Draw a row of matrices for the output words, and one for any contrast and each state. Flagged words are red.

    Args:
        trace: One of a result's `traces`.
        output: A folder, for line-N.png and line-N.pdf. N counts from 1.
        overwrite: Replace a different result, or a file of yours, of the same name.

    Returns:
        A matplotlib figure, which you may change.
    """
    trace = trace.shown()
    panels = _panels(trace)
    widths = [len(words) or 1 for words in (trace.source, trace.target, trace.source)]
    heights = [len(panel.words) or 1 for panel in panels]
    cell = min(_CELL, _LARGEST_MATRIX / max(*widths, *heights))
    width = max(cell * sum(widths), 3.6) + 1.7
    height = cell * sum(heights) + 1.05 * len(panels) + 0.1
    points = _POINTS_FOR_AN_INCH_OF_CELL * cell
    with style():
        figure = NotebookFigure(figsize=(width, height), layout="constrained")
        grid = figure.subplots(len(panels), 3, squeeze=False, width_ratios=widths, height_ratios=heights)
        for row, panel in zip(grid, panels, strict=True):
            _draw_panel(row, panel, trace, points)
        first, _, last = grid[0]
        image = _matrix(last, trace.attention, (), trace.source, "attention", points)
        add_scale(image, last, ticks=[-1, 0, 1], aspect=16)
        for flag in trace.flags:
            labels = first.get_xticklabels() if flag.side == "source" else first.get_yticklabels()
            if labels:  # a very long sentence has none
                labels[flag.word].set(color=RED, fontweight="bold")
        save_figure(figure, output, f"line-{trace.line + 1}", overwrite=overwrite)
    return figure


def contrast_label(trace: Trace) -> str:
    """Such as "cansada, not cansado"."""
    assert trace.contrast is not None
    chosen = [*trace.target, "(the end)"][trace.contrast.word]
    return f"{chosen}, not {trace.contrast.instead_of or '(the end)'}"


def _panels(trace: Trace) -> list[_Panel]:
    panels = [_Panel("output word", trace.target, trace.output)]
    if trace.contrast:
        panels.append(_Panel("contrast", [contrast_label(trace)], trace.contrast.shares))
    return panels + [_Panel(name, trace.rows_of(name), shares) for name, shares in trace.states.items()]


def _draw_panel(row: Sequence[Axes], panel: _Panel, trace: Trace, points: float) -> None:
    left, middle, right = row
    _matrix(left, panel.shares.source, panel.words, trace.source, "from the source", points)
    left.set_ylabel(panel.name)
    if panel.words is trace.source:  # the encoder never sees the translation
        middle.set_visible(False)
    else:
        _matrix(middle, panel.shares.target, (), trace.target, "from the target", points)
    right.set_visible(panel.shares is trace.output)


def _matrix(
    axes: Axes, values: np.ndarray, rows: Sequence[str], columns: Sequence[str], title: str, points: float
) -> AxesImage:
    axes.set_title(title, fontsize=7.5)
    shortened = [word[:24] for word in columns]
    return draw_heatmap(axes, values, rows, shortened, signed=True, turned=True, label_size=points)
