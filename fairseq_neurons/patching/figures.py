"""The pictures of a patching result."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fairseq_neurons.patching.results import Effect, Patching
from fairseq_neurons.runtime.figures import BLUE, GREY, WIDTH, style
from fairseq_neurons.runtime.tables import fixed

_MOST_WORDS = 15  # a heatmap's columns; the files hold them all
_FARTHEST = 5  # words from the one that differs
_COLUMNS_WITH_INTERVALS = 16
_ROW_HEIGHT = 0.3  # inches
_AXIS = "share of the difference restored"


@dataclass(frozen=True)
class _Heatmap:
    title: str
    cells: Mapping[tuple[str, int | None], Effect]  # by site and column
    columns: Mapping[int | None, str]  # with their labels

    @property
    def sites(self) -> list[str]:
        return list(dict.fromkeys(site for site, _ in self.cells))


def draw_sites(result: Patching) -> Figure:
    with style():
        figure = Figure((WIDTH, 0.7 + 0.18 * len(result.sites)), layout="constrained")
        axes = figure.subplots()
        axes.barh([each.site for each in result.sites], [each.effect for each in result.sites], color=BLUE, alpha=0.7)
        for row, each in enumerate(result.sites):
            if each.low is not None and each.high is not None:
                axes.hlines(row, each.low, each.high, color="black")
        axes.axvline(0, color=GREY, linewidth=0.6)
        axes.axvline(1, color=GREY, linewidth=0.6, linestyle=":")
        axes.set(xlabel=f"{_AXIS}, with its 95% interval", ylim=(len(result.sites) - 0.4, -0.6))
    return figure


def draw_words(result: Patching) -> Figure:
    cells = {(each.site, each.word): each for each in result.words}
    in_decoder = {key: each for key, each in cells.items() if each.site.startswith("decoder")}
    in_encoder = {key: each for key, each in cells.items() if key not in in_decoder}
    source = _word_labels([pair.source for pair in result.pairs])
    target = _word_labels([pair.translation for pair in result.pairs])
    return _draw_heatmaps(
        _Heatmap("source word", in_encoder, {**source, None: "end"}),
        _Heatmap("target word that the decoder has read", in_decoder, {None: "start", **target}),
    )


def draw_offsets(result: Patching) -> Figure:
    cells: dict[tuple[str, int | None], Effect] = {(each.site, each.offset): each for each in result.offsets}
    columns: dict[int | None, str] = {
        offset: f"{offset:+}" if offset else "0" for offset in range(-_FARTHEST, _FARTHEST + 1)
    }
    return _draw_heatmaps(_Heatmap("source words after the first that differs", cells, columns))


def draw_heads(result: Patching) -> Figure:
    cells: dict[tuple[str, int | None], Effect] = {(each.site, each.head): each for each in result.heads}
    return _draw_heatmaps(_Heatmap("head", cells, {each.head: str(each.head) for each in result.heads}))


def draw_neurons(result: Patching) -> Figure:
    with style():
        figure = Figure((WIDTH / 2, WIDTH / 2), layout="constrained")
        axes = figure.subplots()
        axes.axline((0, 0), slope=1, color=GREY, linewidth=0.6)
        for each in result.neurons:
            axes.plot(each.estimate, each.effect, "o", color=BLUE)
            if each.low is not None and each.high is not None:
                axes.vlines(each.estimate, each.low, each.high, color=BLUE, linewidth=0.6)
        axes.set(xlabel="a neuron's estimate from the gradient", ylabel=f"{_AXIS} by patching it")
    return figure


def _word_labels(sentences: Sequence[str]) -> dict[int | None, str]:
    """Each position's number, with its word if all the sentences agree on it."""
    split = [sentence.split() for sentence in sentences]
    labels: dict[int | None, str] = {}
    for place in range(_MOST_WORDS):
        words = {words[place] if place < len(words) else "" for words in split}
        labels[place] = f"{place}\n{words.pop()[:10]}" if len(words) == 1 else str(place)
    return labels


def _draw_heatmaps(*heatmaps: _Heatmap) -> Figure:
    shown = [heatmap for heatmap in heatmaps if heatmap.cells]
    heights = [0.6 + _ROW_HEIGHT * len(heatmap.sites) for heatmap in shown]
    with style():
        figure = Figure((WIDTH, max(sum(heights), 2)), layout="constrained")
        panels = figure.subplots(len(shown), squeeze=False, height_ratios=heights)[:, 0]
        for axes, heatmap in zip(panels, shown, strict=True):
            _draw_heatmap(axes, heatmap)
        figure.colorbar(panels[0].images[0], ax=list(panels), label="effect (95% interval)", aspect=40)
    return figure


def _draw_heatmap(axes: Axes, heatmap: _Heatmap) -> None:
    """Every heatmap has the scale from −1 to 1, so that a small effect looks small."""
    sites = heatmap.sites
    used = {column for _, column in heatmap.cells}
    columns = [column for column in heatmap.columns if column in used]
    values = np.full((len(sites), len(columns)), np.nan)
    for (site, column), each in heatmap.cells.items():
        if column in columns:
            y = sites.index(site)
            x = columns.index(column)
            values[y, x] = each.effect
            if len(columns) <= _COLUMNS_WITH_INTERVALS:
                _label(axes, x, y, each, small=len(columns) > 9)
    axes.set_facecolor("#dddddd")  # where no pair has such a word
    axes.imshow(values, cmap="RdBu_r", vmin=-1, vmax=1, aspect="auto")
    axes.set_xticks(range(len(columns)), [heatmap.columns[column] for column in columns])
    axes.set_yticks(range(len(sites)), sites)
    axes.set_xlabel(heatmap.title)


def _label(axes: Axes, x: int, y: int, each: Effect, *, small: bool) -> None:
    colour = "white" if abs(each.effect) > 0.6 else "black"
    place = {"ha": "center", "va": "center", "color": colour}
    if each.low is None or each.high is None:
        axes.text(x, y, fixed(each.effect, 2), place, fontsize=7)
        return
    interval = f"{fixed(each.low, 2)}, {fixed(each.high, 2)}"
    axes.text(x, y - 0.18, fixed(each.effect, 2), place, fontsize=7)
    axes.text(x, y + 0.25, interval.replace("0.", ".") if small else interval, place, fontsize=4.5 if small else 5.5)
