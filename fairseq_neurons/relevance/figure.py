"""One sentence's matrices, beside attention."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib import font_manager, rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage

from fairseq_neurons.relevance.sentence_results import Shares, Trace
from fairseq_neurons.runtime.figures import RED, save_figure, style
from fairseq_neurons.runtime.files import AnyPath

_CELL = 0.19  # inches
_LARGEST_MATRIX = 12  # inches
_POINTS_FOR_AN_INCH_OF_CELL = 38  # of a word's label


@dataclass(frozen=True)
class _Panel:
    """A row of matrices."""

    name: str
    words: Sequence[str]  # of its rows
    shares: Shares


def plot_relevance(trace: Trace, output: AnyPath | None = None) -> Figure:
    """A row of matrices for the output words, and one for any contrast and each state. Flagged words are red.

    With `output`, a folder, it also writes line-N.png and line-N.pdf there, counting lines from 1.
    """
    panels = _panels(trace)
    widths = [len(words) or 1 for words in (trace.source, trace.target, trace.source)]
    heights = [len(panel.words) or 1 for panel in panels]
    cell = min(_CELL, _LARGEST_MATRIX / max(*widths, *heights))
    width = max(cell * sum(widths), 3.6) + 1.7
    height = cell * sum(heights) + 1.05 * len(panels) + 0.1
    points = _POINTS_FOR_AN_INCH_OF_CELL * cell
    with style(), rc_context({"font.family": _fonts(), "xtick.labelsize": points, "ytick.labelsize": points}):
        figure = Figure(figsize=(width, height), layout="constrained")
        grid = figure.subplots(len(panels), 3, squeeze=False, width_ratios=widths, height_ratios=heights)
        for row, panel in zip(grid, panels, strict=True):
            _draw_panel(row, panel, trace)
        first, _, last = grid[0]
        image = _matrix(last, trace.attention, (), trace.source, "attention")
        figure.colorbar(image, ax=last, ticks=[-1, 0, 1], aspect=16).outline.set_visible(False)
        for flag in trace.flags:
            labels = first.get_xticklabels() if flag.side == "source" else first.get_yticklabels()
            labels[flag.word].set(color=RED, fontweight="bold")
        save_figure(figure, output, f"line-{trace.line + 1}")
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


def _fonts() -> list[str]:
    chinese = sorted({font.name for font in font_manager.fontManager.ttflist if "Sans CJK" in font.name})
    return ["DejaVu Sans", *chinese[:1]]


def _draw_panel(row: Sequence[Axes], panel: _Panel, trace: Trace) -> None:
    left, middle, right = row
    _matrix(left, panel.shares.source, panel.words, trace.source, "from the source")
    left.set_ylabel(panel.name)
    if panel.words is trace.source:  # the encoder never sees the translation
        middle.set_visible(False)
    else:
        _matrix(middle, panel.shares.target, (), trace.target, "from the target")
    right.set_visible(panel.shares is trace.output)


def _matrix(axes: Axes, values: np.ndarray, rows: Sequence[str], columns: Sequence[str], title: str) -> AxesImage:
    shown = values if values.size else np.zeros([max(side, 1) for side in values.shape])
    image = axes.imshow(shown, cmap="RdBu_r", vmin=-1, vmax=1, aspect="auto", interpolation="nearest")
    axes.set_xticks(range(len(columns)), [word[:24] for word in columns], rotation=90)
    axes.set_yticks(range(len(rows)), [word[:48] for word in rows])
    axes.tick_params(length=0)
    axes.spines[:].set(visible=True, linewidth=0.4)
    axes.set_title(title, fontsize=7.5)
    return image
