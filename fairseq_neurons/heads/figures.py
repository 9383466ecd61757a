"""Attention as a grid of matrices: a row for each layer, and a column for each head."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axis import Axis
from matplotlib.figure import Figure

from fairseq_neurons.heads.weights import SentenceAttention
from fairseq_neurons.runtime.figures import WIDTH, style
from fairseq_neurons.runtime.heatmap import add_scale, draw_heatmap
from fairseq_neurons.text.words import unescape

_INCHES_A_TOKEN = 0.11
_LEAST_INCHES_A_NAME = 0.06
_LEAST_INCHES_A_BLOCK = 1.3
_MOST_TOKENS_NAMED = 40
_MOST_INCHES = 14
_MARGIN = 1.4  # inches, for the labels
_POINTS_AN_INCH = 72


@dataclass(frozen=True)
class _Side:
    """Of the grid: `blocks` matrices, each with a cell for every token, and a gap between them."""

    tokens: Sequence[str]
    blocks: int

    @property
    def pitch(self) -> int:
        return len(self.tokens) + max(len(self.tokens) // 20, 1)

    @property
    def cells(self) -> int:
        return self.span(self.blocks - 1).stop

    @property
    def has_room_for_names(self) -> bool:
        return len(self.tokens) <= _MOST_TOKENS_NAMED and self.cells * _LEAST_INCHES_A_NAME <= _MOST_INCHES

    def inches(self, *, named: bool) -> float:
        wanted = self.cells * _INCHES_A_TOKEN if named else 0
        return min(max(wanted, _LEAST_INCHES_A_BLOCK * self.blocks), _MOST_INCHES)

    def span(self, block: int) -> slice:
        return slice(block * self.pitch, block * self.pitch + len(self.tokens))

    def middle(self, block: int) -> float:
        return block * self.pitch + (len(self.tokens) - 1) / 2

    def name_tokens(self, axis: Axis, rotation: int) -> None:
        places = [place for block in range(self.blocks) for place in range(self.cells)[self.span(block)]]
        size = min(6.5, _POINTS_AN_INCH * self.inches(named=True) / self.cells)
        axis.set_ticks(places, list(map(unescape, self.tokens)) * self.blocks, rotation=rotation, fontsize=size)


def draw_attention(sentence: SentenceAttention, sites: Sequence[str]) -> Figure:
    """The sites are of one kind. The grid is a single image, since a hundred small plots are slow to lay out."""
    looking, looked_at = sentence.tokens_at(sites[0])
    down = _Side(looking, len(sites))
    across = _Side(looked_at, max(len(sentence.weights[site]) for site in sites))
    grid = np.full((down.cells, across.cells), np.nan, np.float32)
    for row, site in enumerate(sites):
        for head, weights in enumerate(sentence.weights[site]):
            grid[down.span(row), across.span(head)] = weights
    named = down.has_room_for_names and across.has_room_for_names
    width, height = (side.inches(named=named) + _MARGIN for side in (across, down))
    with style():
        figure = Figure((max(width, WIDTH), height), layout="constrained")
        axes = figure.subplots()
        image = draw_heatmap(axes, grid)
        if named:
            down.name_tokens(axes.yaxis, rotation=0)
            across.name_tokens(axes.xaxis, rotation=90)
        for head in range(across.blocks):
            above = axes.get_xaxis_transform()
            axes.text(across.middle(head), 1.005, f"head {head}", transform=above, ha="center", va="bottom")
        for row, site in enumerate(sites):
            beside = axes.get_yaxis_transform()
            axes.text(1.005, down.middle(row), site, transform=beside, rotation=270, va="center", fontsize=7)
        add_scale(image, axes, "attention weight")
    return figure
