"""A ranking of attention heads: the best with their intervals, and all of them by layer."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fairseq_neurons.runtime.figures import BLUE, GREY, WIDTH, style
from fairseq_neurons.runtime.heatmap import add_scale, draw_heatmap

_BEST_SHOWN = 15
_INCHES_A_ROW = 0.15
_MARGIN = 0.8  # inches, for the titles and the labels


def draw_heads(sites: list[str], heads: np.ndarray, scores: np.ndarray, intervals: np.ndarray | None) -> Figure:
    """All are in ranked order."""
    rows = sorted(set(sites), key=_by_kind_and_layer)
    shares = np.full((len(rows), heads.max() + 1), np.nan)
    shares[[rows.index(site) for site in sites], heads] = scores / (scores.max() or 1)
    with style():
        figure = Figure((WIDTH, _MARGIN + _INCHES_A_ROW * max(len(rows), _BEST_SHOWN)), layout="constrained")
        left, right = figure.subplots(1, 2)
        _draw_best(left, [f"{site} {head}" for site, head in zip(sites, heads, strict=True)], scores, intervals)
        image = draw_heatmap(right, shares, rows, list(map(str, range(shares.shape[1]))))
        right.set(title="All heads", xlabel="head")
        add_scale(image, right, "share of the best head's importance")
    return figure


def _draw_best(axes: Axes, names: list[str], scores: np.ndarray, intervals: np.ndarray | None) -> None:
    places = range(min(len(names), _BEST_SHOWN))
    if intervals is not None:
        axes.hlines(places, *intervals[places].T, color=BLUE)
    axes.plot(scores[places], places, "o", color=BLUE)
    axes.axvline(np.median(scores), color=GREY, linestyle=":")
    axes.set_yticks(places, names[: len(places)])
    axes.set(title=f"The best {len(places)}", xlabel="importance (dotted: the median head)", xlim=(0, None))
    axes.invert_yaxis()


def _by_kind_and_layer(site: str) -> tuple[bool, bool, list[str]]:
    padded = [part.zfill(4) for part in site.split(".")]
    return not site.startswith("encoder"), "cross" in site, padded
