"""The pictures of a patching result."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage

from fairseq_neurons.patching.effects import Effect, HeadEffect, NeuronEffect, OffsetEffect, ScoredPair, WordEffect
from fairseq_neurons.runtime.figures import BLUE, GREY, WIDTH, style
from fairseq_neurons.runtime.heatmap import add_scale, draw_heatmap, write_in_cell
from fairseq_neurons.runtime.tables import fixed

_MOST_WORDS = 15  # a heatmap's columns; the files hold them all
_FARTHEST = 5  # words from the one that differs
_COLUMNS_WITH_INTERVALS = 16
_ROW_HEIGHT = 0.3  # inches
_AXIS = "share of the difference restored"


@dataclass(frozen=True)
class _EffectGrid:
    title: str
    cells: Mapping[tuple[str, int | None], Effect]  # by site and column
    columns: Mapping[int | None, str]  # with their labels

    @property
    def sites(self) -> list[str]:
        return list(dict.fromkeys(site for site, _ in self.cells))


def draw_sites(effects: Sequence[Effect]) -> Figure:
    with style():
        figure = Figure((WIDTH, 0.7 + 0.18 * len(effects)), layout="constrained")
        axes = figure.subplots()
        axes.barh([each.site for each in effects], [each.effect for each in effects], color=BLUE, alpha=0.7)
        for row, each in enumerate(effects):
            if each.low is not None and each.high is not None:
                axes.hlines(row, each.low, each.high, color="black")
        axes.axvline(0, color=GREY, linewidth=0.6)
        axes.axvline(1, color=GREY, linewidth=0.6, linestyle=":")
        axes.set(xlabel=f"{_AXIS}, with its 95% interval", ylim=(len(effects) - 0.4, -0.6))
    return figure


def draw_words(pairs: Sequence[ScoredPair], effects: Sequence[WordEffect]) -> Figure:
    cells = {(each.site, each.word): each for each in effects}
    in_decoder = {key: each for key, each in cells.items() if each.site.startswith("decoder")}
    in_encoder = {key: each for key, each in cells.items() if key not in in_decoder}
    source = _word_labels([pair.source for pair in pairs])
    target = _word_labels([pair.translation for pair in pairs])
    return _draw_panels(
        _EffectGrid("source word", in_encoder, {**source, None: "no\nword"}),
        _EffectGrid("target word that the decoder has read", in_decoder, {None: "start", **target}),
    )


def draw_offsets(effects: Sequence[OffsetEffect]) -> Figure:
    cells: dict[tuple[str, int | None], Effect] = {(each.site, each.offset): each for each in effects}
    columns: dict[int | None, str] = {
        offset: f"{offset:+}" if offset else "0" for offset in range(-_FARTHEST, _FARTHEST + 1)
    }
    return _draw_panels(_EffectGrid("source words after the first that differs", cells, columns))


def draw_heads(effects: Sequence[HeadEffect]) -> Figure:
    cells: dict[tuple[str, int | None], Effect] = {(each.site, each.head): each for each in effects}
    return _draw_panels(_EffectGrid("head", cells, {each.head: str(each.head) for each in effects}))


def draw_neurons(effects: Sequence[NeuronEffect]) -> Figure:
    with style():
        figure = Figure((WIDTH / 2, WIDTH / 2), layout="constrained")
        axes = figure.subplots()
        axes.axline((0, 0), slope=1, color=GREY, linewidth=0.6)
        for each in effects:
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


def _draw_panels(*panels: _EffectGrid) -> Figure:
    shown = [panel for panel in panels if panel.cells]
    heights = [0.6 + _ROW_HEIGHT * len(panel.sites) for panel in shown]
    with style():
        figure = Figure((WIDTH, max(sum(heights), 2)), layout="constrained")
        plots = figure.subplots(len(shown), squeeze=False, height_ratios=heights)[:, 0]
        images = list(map(_draw_panel, plots, shown))
        add_scale(images[0], plots, "effect (95% interval)")
    return figure


def _draw_panel(axes: Axes, panel: _EffectGrid) -> AxesImage:
    """A cell is grey where no pair has such a word."""
    sites = panel.sites
    used = {column for _, column in panel.cells}
    columns = [column for column in panel.columns if column in used]
    cells = {(sites.index(site), columns.index(at)): each for (site, at), each in panel.cells.items() if at in columns}
    values = np.full((len(sites), len(columns)), np.nan)
    for place, each in cells.items():
        values[place] = each.effect
    image = draw_heatmap(axes, values, sites, [panel.columns[column] for column in columns], signed=True)
    axes.set_xlabel(panel.title)
    if len(columns) <= _COLUMNS_WITH_INTERVALS:
        for (row, column), each in cells.items():
            _label(image, row, column, each, small=len(columns) > 9)
    return image


def _label(image: AxesImage, row: int, column: int, each: Effect, *, small: bool) -> None:
    if each.low is None or each.high is None:
        write_in_cell(image, row, column, fixed(each.effect, 2), fontsize=7)
        return
    interval = f"{fixed(each.low, 2)}, {fixed(each.high, 2)}"
    shown = interval.replace("0.", ".") if small else interval
    write_in_cell(image, row, column, fixed(each.effect, 2), lower=-0.18, fontsize=7)
    write_in_cell(image, row, column, shown, lower=0.25, fontsize=4.5 if small else 5.5)
