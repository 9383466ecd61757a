"""Attention as a grid of matrices: a row for each layer, and a column for each head."""

from collections.abc import Sequence

from matplotlib.figure import Figure

from fairseq_neurons.heads.results import SentenceAttention
from fairseq_neurons.runtime.figures import WIDTH, style
from fairseq_neurons.text.words import unescape

_INCHES_A_TOKEN = 0.11
_MOST_TOKENS_NAMED = 40
_MOST_INCHES = 30


def draw_attention(sentence: SentenceAttention, sites: Sequence[str]) -> Figure:
    """The sites are of one kind. Many heads or tokens make it wider than a page."""
    heads = max(len(sentence.weights[site]) for site in sites)
    looking, looked_at = sentence.tokens_at(sites[0])
    width = max(1.5 + heads * _INCHES_A_TOKEN * len(looked_at), WIDTH)
    height = 0.8 + len(sites) * (0.35 + max(_INCHES_A_TOKEN * len(looking), 0.9))
    with style():
        figure = Figure((min(width, _MOST_INCHES), min(height, _MOST_INCHES)), layout="constrained")
        grid = figure.subplots(len(sites), heads, squeeze=False, subplot_kw={"xticks": [], "yticks": []})
        for row, site in zip(grid, sites, strict=True):
            row[0].set_ylabel(site)
            for head, weights in enumerate(sentence.weights[site]):
                image = row[head].imshow(weights, cmap="Blues", vmin=0, vmax=1, aspect="auto")
                row[head].set_title(f"head {head}")
            if len(looking) <= _MOST_TOKENS_NAMED:
                row[0].set_yticks(range(len(looking)), list(map(unescape, looking)), fontsize=6.5)
        if len(looked_at) <= _MOST_TOKENS_NAMED:
            for axes in grid[-1]:
                axes.set_xticks(range(len(looked_at)), list(map(unescape, looked_at)), rotation=90, fontsize=6.5)
        figure.colorbar(image, ax=grid, label="attention weight", aspect=40)
    return figure
