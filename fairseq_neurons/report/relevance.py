"""Relevance matrices beside attention, as figures and as the content of a report's section."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import font_manager, rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage

from fairseq_neurons.relevance.flags import KINDS
from fairseq_neurons.relevance.results import Relevance, Shares, Trace
from fairseq_neurons.report.plots import RED, save_figure, style
from fairseq_neurons.runtime.files import AnyPath

_IN_A_REPORT, _WORDS_IN_A_REPORT = 40, 2000
_LARGEST = 12  # inches, of a matrix


def plot_relevance(trace: Trace, output: AnyPath | None = None) -> Figure:
    """A row of matrices for the output words, and one for any contrast and each state.

    With `output`, a folder, it also writes line-N.png and line-N.pdf there, counting lines from 1.
    """
    rows: list[tuple[str, Sequence[str], Shares]] = [("output word", trace.target, trace.output)]
    if contrast := trace.contrast:
        rows.append(("contrast", [contrast_label(trace)], contrast.shares))
    rows += [(name, trace.rows_of(name), shares) for name, shares in trace.states.items()]
    widths, heights = [len(trace.source), len(trace.target) or 1, len(trace.source)], [len(x) or 1 for _, x, _ in rows]
    cell = min(0.19, _LARGEST / max(*widths, *heights))
    fonts = ["DejaVu Sans", *sorted({x.name for x in font_manager.fontManager.ttflist if "Sans CJK" in x.name})[:1]]
    with style(), rc_context({"font.family": fonts, "xtick.labelsize": 38 * cell, "ytick.labelsize": 38 * cell}):
        size = max(cell * sum(widths), 3.6) + 1.7, cell * sum(heights) + 1.05 * len(rows) + 0.1
        figure = Figure(figsize=size, layout="constrained")
        grid = figure.subplots(len(rows), 3, squeeze=False, width_ratios=widths, height_ratios=heights)
        for (left, middle, right), (name, words, shares) in zip(grid, rows, strict=True):
            image = _matrix(left, shares.source, words, trace.source, "from the source")
            left.set_ylabel(name)
            if words is trace.source:
                middle.set_visible(False)
            else:
                _matrix(middle, shares.target, (), trace.target, "from the target")
            right.set_visible(shares is trace.output)
        _matrix(grid[0, 2], trace.attention, (), trace.source, "attention")
        for flag in trace.flags:
            labels = grid[0, 0].get_xticklabels() if flag.side == "source" else grid[0, 0].get_yticklabels()
            labels[flag.word].set(color=RED, fontweight="bold")
        figure.colorbar(image, ax=grid[0, 2], ticks=[-1, 0, 1], aspect=16).outline.set_visible(False)
        with warnings.catch_warnings():
            warnings.filterwarnings("once", "Glyph")
            save_figure(figure, None if output is None else Path(output), f"line-{trace.line + 1}")
    return figure


def _matrix(axes: Axes, values: np.ndarray, rows: Sequence[str], columns: Sequence[str], title: str) -> AxesImage:
    shown = values if values.size else np.zeros([max(side, 1) for side in values.shape])
    image = axes.imshow(shown, cmap="RdBu_r", vmin=-1, vmax=1, aspect="auto", interpolation="nearest")
    axes.set_xticks(range(len(columns)), [word[:24] for word in columns], rotation=90)
    axes.set_yticks(range(len(rows)), [word[:48] for word in rows])
    axes.tick_params(length=0)
    axes.spines[:].set(visible=True, linewidth=0.4)
    axes.set_title(title, fontsize=7.5)
    return image


def contrast_label(trace: Trace) -> str:
    assert trace.contrast is not None
    return f"{[*trace.target, '(the end)'][trace.contrast.word]}, not {trace.contrast.instead_of or '(the end)'}"


def relevance_content(result: Relevance, *, picked: bool = False) -> dict[str, Any]:
    """The most suspicious sentences; or those of the demo, which were `picked` for their errors, in their order."""
    traces, shown, words = result.by_suspicion(), [], 0
    for trace in result.traces if picked else traces[:_IN_A_REPORT]:
        if words < _WORDS_IN_A_REPORT:
            shown.append(trace)
            words += len(trace.source) + len(trace.target)
    counts = {kind: sum(any(flag.kind == kind for flag in trace.flags) for trace in traces) for kind in KINDS}
    content = {"shown": shown, "total": len(traces), "counts": counts, "settings": result.settings}
    return content | {"contrast_label": contrast_label, "picked": picked}
