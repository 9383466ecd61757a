"""The pictures of the lenses."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from fairseq_neurons.lenses.scores import VIEWS, LensScore, scores_of
from fairseq_neurons.lenses.sentences import LensSentence
from fairseq_neurons.runtime.figures import BLUE, GREY, RED, WIDTH, style
from fairseq_neurons.runtime.heatmap import add_scale, draw_heatmap, write_in_cell
from fairseq_neurons.text.words import unescape

_LOOKS = [(BLUE, "o-"), (RED, "s--"), (GREY, "^:")]
_MOST_STEPS = 60


def draw_layers(all_scores: Sequence[LensScore]) -> Figure:
    sides = [side for side in VIEWS if scores_of(all_scores, side, "same")]
    with style():
        figure = Figure((WIDTH, 2.6), layout="constrained")
        for axes, side in zip(figure.subplots(1, max(len(sides), 1), squeeze=False)[0], sides, strict=False):
            title, measures = VIEWS[side]
            for (measure, (heading, _)), (colour, marks) in zip(measures.items(), _LOOKS, strict=False):
                scores = scores_of(all_scores, side, measure)
                layers = [score.site.partition(".")[2] for score in scores]
                axes.plot(layers, [score.value for score in scores], marks, color=colour, label=heading)
                bounds = np.array([(score.low, score.high) for score in scores], dtype=float).reshape(-1, 2)
                axes.fill_between(layers, *bounds.T, color=colour, alpha=0.15, linewidth=0)
            axes.set(title=title, xlabel=f"{side} layer", ylim=(-3, 103))
            axes.legend()
    return figure


def draw_guesses(sentence: LensSentence) -> Figure:
    """A row for each step, so that a long sentence makes a long page and stays readable."""
    tokens = sentence.tokens[:_MOST_STEPS]
    layers = sentence.logit_lens
    sureness = np.array([layer.best_probabilities for layer in layers]).T[:_MOST_STEPS]
    with style():
        figure = Figure((max(WIDTH, 0.8 * len(layers)), 1 + 0.2 * max(len(tokens), 6)), layout="constrained")
        axes = figure.subplots()
        columns = [layer.site.partition(".")[2] for layer in layers]
        image = draw_heatmap(axes, sureness, list(map(unescape, tokens)), columns)
        for column, layer in enumerate(layers):
            for row, step in enumerate(layer.steps[:_MOST_STEPS]):
                write_in_cell(image, row, column, unescape(step.tokens[0]), weight="normal" if step.rank else "bold")
        axes.set(xlabel="decoder layer; a guess is bold if it is right", ylabel="the token that comes next")
        axes.set_title(sentence.source if len(sentence.source) < 90 else f"{sentence.source[:87]}...")
        add_scale(image, axes, "probability of the guess")
    return figure
