"""Figures of what models share."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fairseq_neurons.ranking.similarity import TITLES, Similarity
from fairseq_neurons.runtime.figures import save_figure, style
from fairseq_neurons.runtime.files import AnyPath

_STORES_WITH_NUMBERS = 24


def plot_similarity(result: Similarity, output: AnyPath | None = None) -> Figure:
    """A heatmap for each measure. With `output`, a folder, it also writes similarity.png and similarity.pdf there."""
    count = len(result.names)
    panels = len(result.scores)
    side = min(max(0.21 * count, 1.6), 12)  # inches
    margin = 0.055 * min(max(map(len, result.names)), 60) + 0.15
    with style():
        figure = Figure(figsize=(panels * (side + 0.1) + margin + 0.7, side + margin + 0.3), layout="compressed")
        row = figure.subplots(1, panels, sharey=True, squeeze=False)[0]
        for axes, (method, scores) in zip(row, result.scores.items(), strict=True):
            image = axes.imshow(scores, cmap="viridis", vmin=0, vmax=1, interpolation="nearest")
            axes.set_title(TITLES.get(method, method))
            _label(axes, result, size=min(7, 60 * side / count))
            if count <= _STORES_WITH_NUMBERS:
                _write_numbers(axes, scores)
        figure.colorbar(image, ax=row, aspect=14 * side, pad=0.02).outline.set_visible(False)
    save_figure(figure, output, "similarity")
    return figure


def _label(axes: Axes, result: Similarity, size: float) -> None:
    """With lines between the models."""
    count = len(result.names)
    axes.set_xticks(range(count), result.names, rotation=90, fontsize=size)
    axes.set_yticks(range(count), result.names, fontsize=size)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    models = [origin.model for origin in result.origins]
    borders = [place - 0.5 for place in range(1, count) if models[place] != models[place - 1]]
    axes.hlines(borders, -0.5, count - 0.5, color="white", linewidth=1.5)
    axes.vlines(borders, -0.5, count - 0.5, color="white", linewidth=1.5)


def _write_numbers(axes: Axes, scores: np.ndarray) -> None:
    for (y, x), score in np.ndenumerate(scores):
        text = f"{score:.2f}".removeprefix("0").replace("1.00", "1")
        axes.text(x, y, text, ha="center", va="center", fontsize=6, color="black" if score > 0.6 else "white")
