"""Figures for a paper: a text column wide, vector fonts, and readable without colour."""

import math
from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fairseq_neurons.activations.ranking import Ranking
from fairseq_neurons.erasure.results import Sweep
from fairseq_neurons.ranking.similarity import Similarity
from fairseq_neurons.runtime.files import AnyPath, atomic_write

WIDTH = 6.9  # inches: both columns of a conference page
RED, BLUE, GREEN, GREY = "#D55E00", "#0072B2", "#009E73", "#777777"  # Okabe and Ito's, for colour-blind readers
_STYLE: Any = {
    "font.size": 8,
    "axes.titlesize": 8.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "lines.linewidth": 1.3,
    "lines.markersize": 3.2,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "text.parse_math": False,  # a $ in a file's name stays a $
}


def style() -> AbstractContextManager[None]:
    return matplotlib.rc_context(_STYLE)


def plot_erasure(sweep: Sweep, output: AnyPath | None = None) -> Figure:
    """A panel for each ranking. With `output`, a folder, it also writes erasure.png and erasure.pdf there."""
    with style():
        count = len(sweep.rankings)
        columns = 2 if count == 4 else min(count, 3)
        rows = math.ceil(count / columns)
        figure = Figure(figsize=(WIDTH if count > 1 else WIDTH / 2, 1.95 * rows + 0.55))
        figure.set_layout_engine("constrained", hspace=0.06)
        first = None
        for place, ranking in enumerate(sweep.rankings):
            axes = figure.add_subplot(rows, columns, place + 1, sharex=first, sharey=first)
            first = first or axes
            _erasure_panel(axes, sweep, ranking)
            if place % columns == 0:
                axes.set_ylabel("BLEU")
        assert first is not None
        first.set_ylim(bottom=0)
        figure.legend(*first.get_legend_handles_labels(), loc="outside lower center", ncols=4 if count > 1 else 2)
        save_figure(figure, output, "erasure")
    return figure


def save_figure(figure: Figure, folder: AnyPath | None, stem: str) -> None:
    if folder is not None:
        for kind in ("png", "pdf"):
            with atomic_write(Path(folder, f"{stem}.{kind}")) as file:
                figure.savefig(file, format=kind, dpi=300)


def _erasure_panel(axes: Axes, sweep: Sweep, ranking: str) -> None:
    for end, colour, line in (("top", RED, "o-"), ("bottom", BLUE, "s--")):
        points = sweep.curve(ranking, end)  # type: ignore[arg-type]
        unit = points[0].unit
        points = points if points[0].count == 0 else [sweep.untouched, *points]
        percent, scores = [point.percent for point in points], [point.score for point in points]
        axes.plot(percent, [score.bleu for score in scores], line, color=colour, label=f"from the {end}", zorder=3)
        low, high = [score.bleu_low for score in scores], [score.bleu_high for score in scores]
        axes.vlines(percent, low, high, color=colour, linewidth=0.8)
    untouched = sweep.untouched.score.bleu
    if band := sweep.random_band:
        percent = [0, *(each.percent for each in band)]
        lowest, highest = [untouched, *(each.lowest for each in band)], [untouched, *(each.highest for each in band)]
        label = f"random neurons (range of {sweep.settings['random_rankings']})"
        axes.fill_between(percent, lowest, highest, color=GREY, alpha=0.4, linewidth=0.6, label=label)
    axes.axhline(untouched, color="black", linewidth=0.7, linestyle=":", label="untouched")
    axes.set_title(ranking, fontsize=min(8.5, 290 / len(ranking)))
    axes.set_xlabel(f"{unit} {'erased' if sweep.settings['replacement'] == 'zero' else 'set to their mean'} (%)")


def plot_agreement(neurons: Sequence[Ranking], directions: Sequence[Ranking]) -> Figure:
    """How far down each ranking the models still agree, beside what noise would score."""
    with style():
        figure = Figure(figsize=(WIDTH, 2.4), layout="constrained")
        panels = figure.subplots(1, 2, sharey=True)
        for axes, rankings, title in zip(panels, (neurons, directions), ("Single neurons", "Directions"), strict=True):
            for place, ranking in enumerate(rankings):
                colour, dashes = ((RED, "-"), (BLUE, "--"), (GREEN, "-."))[place % 3]
                axes.plot(ranking.scores, dashes, color=colour, label=ranking.name)
            chance = max(ranking.chance or 0 for ranking in rankings)
            axes.axhspan(0, chance, color=GREY, alpha=0.18, linewidth=0, label="chance level")
            axes.set(title=title, xlabel="place in the ranking", ylim=(0, 1.02))
            axes.legend(fontsize=7)
        panels[0].set_ylabel("correlation with another model")
    return figure


def plot_similarity(result: Similarity, output: AnyPath | None = None) -> Figure:
    """A heatmap for each measure. With `output`, a folder, it also writes similarity.png and similarity.pdf there."""
    count, panels = len(result.names), len(result.scores)
    side = min(max(0.21 * count, 1.6), 12)  # inches
    label_size, margin = min(7, 60 * side / count), 0.055 * min(max(map(len, result.names)), 60) + 0.15
    models = [origin.model for origin in result.origins]
    borders = [place - 0.5 for place in range(1, count) if models[place] != models[place - 1]]
    with style():
        figure = Figure(figsize=(panels * (side + 0.1) + margin + 0.7, side + margin + 0.3), layout="compressed")
        row = figure.subplots(1, panels, sharey=True, squeeze=False)[0]
        for axes, (method, scores) in zip(row, result.scores.items(), strict=True):
            image = axes.imshow(scores, cmap="viridis", vmin=0, vmax=1, interpolation="nearest")
            axes.set_title("linear CKA" if method == "cka" else method.upper())
            axes.set_xticks(range(count), result.names, rotation=90, fontsize=label_size)
            axes.set_yticks(range(count), result.names, fontsize=label_size)
            axes.tick_params(length=0)
            axes.spines[:].set_visible(False)
            axes.hlines(borders, -0.5, count - 0.5, color="white", linewidth=1.5)
            axes.vlines(borders, -0.5, count - 0.5, color="white", linewidth=1.5)
            if count <= 24:
                for (y, x), score in np.ndenumerate(scores):
                    text, colour = f"{score:.2f}".removeprefix("0").replace("1.00", "1"), "wk"[int(score > 0.6)]
                    axes.text(x, y, text, ha="center", va="center", fontsize=6, color=colour)
        figure.colorbar(image, ax=row, aspect=14 * side, pad=0.02).outline.set_visible(False)
        save_figure(figure, output, "similarity")
    return figure
