"""A matrix as coloured cells, the same in every figure."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colorbar import Colorbar
from matplotlib.image import AxesImage
from matplotlib.text import Text

_MISSING = "#dddddd"
_DARK = 0.6  # from this size on, a cell takes white letters
_MOST_LABELS = 120  # on one axis; more could not be read, and each is slow to lay out
_LONGEST_LABEL = 48


def draw_heatmap(
    axes: Axes,
    values: np.ndarray,
    rows: Sequence[str] = (),
    columns: Sequence[str] = (),
    *,
    signed: bool = False,
    turned: bool = False,
    label_size: float | None = None,
) -> AxesImage:
    """The scale is always 0 to 1, or −1 to 1 if `signed`, so that a small value looks small. NaN is grey.

    An axis without labels has no ticks. `turned` labels of columns read upwards.
    """
    shown = values if np.size(values) else np.zeros([max(side, 1) for side in np.shape(values)])
    colours, lowest = ("RdBu_r", -1) if signed else ("Blues", 0)
    image = axes.imshow(shown, cmap=colours, vmin=lowest, vmax=1, aspect="auto", interpolation="nearest")
    axes.set_facecolor(_MISSING)
    for axis, labels, rotation in ((axes.yaxis, rows, 0), (axes.xaxis, columns, 90 if turned else 0)):
        named = [label[:_LONGEST_LABEL] for label in labels] if len(labels) <= _MOST_LABELS else []
        size: dict[str, Any] = {"fontsize": label_size} if label_size else {}
        axis.set_ticks(range(len(named)), named, rotation=rotation, **size)
    axes.tick_params(length=0)
    axes.spines[:].set(visible=True, linewidth=0.4)
    return image


def write_in_cell(image: AxesImage, row: int, column: int, text: str, *, lower: float = 0, **look: object) -> Text:
    """In the colour that can be read there. `lower` moves it by a share of the cell, and `look` is matplotlib's."""
    value = np.asarray(image.get_array())[row, column]
    colour = "white" if abs(value) > _DARK else "black"
    return image.axes.text(column, row + lower, text, look, color=colour, ha="center", va="center")


def add_scale(
    image: AxesImage, beside: Axes | Sequence[Axes] | np.ndarray, label: str = "", **look: object
) -> Colorbar:
    """The colour bar of one heatmap or of several."""
    options: dict = {"aspect": 40, "pad": 0.02, **look}
    bar = image.axes.figure.colorbar(image, ax=beside, label=label, **options)
    bar.outline.set_visible(False)
    return bar
