"""The figure of how alike layers are."""

from collections.abc import Mapping, Sequence
from typing import Protocol

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fairseq_neurons.ranking.settings import MEASURES
from fairseq_neurons.runtime.figures import save_figure, style
from fairseq_neurons.runtime.files import AnyPath
from fairseq_neurons.runtime.heatmap import add_scale, draw_heatmap, write_in_cell
from fairseq_neurons.runtime.notebook_figure import NotebookFigure
from fairseq_neurons.runtime.origin import Origin

_STORES_WITH_NUMBERS = 24


class _Compared(Protocol):
    """What is drawn of a `Similarity`."""

    @property
    def names(self) -> Sequence[str]: ...

    @property
    def scores(self) -> Mapping[str, np.ndarray]: ...

    @property
    def origins(self) -> Sequence[Origin]: ...


def plot_similarity(result: _Compared, output: AnyPath | None = None, *, overwrite: bool = False) -> Figure:
    """Draw a heatmap for each measure of similarity.

    Args:
        result: What `similarity` returned.
        output: A folder, for similarity.png and similarity.pdf.
        overwrite: Replace a different result, or a file of yours, of the same name.

    Returns:
        A matplotlib figure, which you may change.
    """
    count = len(result.names)
    panels = len(result.scores)
    side = min(max(0.21 * count, 1.6), 12)  # inches
    margin = 0.055 * min(max(map(len, result.names)), 60) + 0.15
    size = min(7, 60 * side / count)
    with style():
        figure = NotebookFigure(
            figsize=(panels * (side + 0.1) + margin + 0.7, side + margin + 0.3), layout="compressed"
        )
        row = figure.subplots(1, panels, sharey=True, squeeze=False)[0]
        for axes, (method, scores) in zip(row, result.scores.items(), strict=True):
            image = draw_heatmap(axes, scores, result.names, result.names, turned=True, label_size=size)
            axes.set(title=MEASURES.get(method, method), aspect="equal")
            _part_the_models(axes, result.origins)
            if count <= _STORES_WITH_NUMBERS:
                for (y, x), score in np.ndenumerate(scores):
                    write_in_cell(image, y, x, f"{score:.2f}".removeprefix("0").replace("1.00", "1"), fontsize=6)
        add_scale(image, row, aspect=14 * side)
    save_figure(figure, output, "similarity", overwrite=overwrite)
    return figure


def _part_the_models(axes: Axes, origins: Sequence[Origin]) -> None:
    """With lines. One multilingual model in two language pairs counts as two."""
    models = [(origin.model, origin.settings.get("languages")) for origin in origins]
    borders = [place - 0.5 for place in range(1, len(models)) if models[place] != models[place - 1]]
    axes.hlines(borders, -0.5, len(models) - 0.5, color="white", linewidth=1.5)
    axes.vlines(borders, -0.5, len(models) - 0.5, color="white", linewidth=1.5)
