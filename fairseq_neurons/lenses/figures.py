"""The pictures of the lenses."""

import numpy as np
from matplotlib.figure import Figure

from fairseq_neurons.lenses.results import VIEWS, Lens, LensSentence
from fairseq_neurons.runtime.figures import BLUE, GREY, RED, WIDTH, style
from fairseq_neurons.text.words import unescape

_LOOKS = [(BLUE, "o-"), (RED, "s--"), (GREY, "^:")]
_MOST_STEPS = 60


def draw_layers(result: Lens) -> Figure:
    sides = [side for side in VIEWS if result.scores(side, "same")]
    with style():
        figure = Figure((WIDTH, 2.6), layout="constrained")
        for axes, side in zip(figure.subplots(1, max(len(sides), 1), squeeze=False)[0], sides, strict=False):
            title, measures = VIEWS[side]
            for (measure, (heading, _)), (colour, marks) in zip(measures.items(), _LOOKS, strict=False):
                scores = result.scores(side, measure)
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
        image = axes.imshow(sureness, cmap="Blues", vmin=0, vmax=1, aspect="auto")
        for x, layer in enumerate(layers):
            for y, step in enumerate(layer.steps[:_MOST_STEPS]):
                look = {
                    "color": "white" if sureness[y, x] > 0.6 else "black",
                    "weight": "normal" if step.rank else "bold",
                }
                axes.text(x, y, unescape(step.tokens[0]), look, ha="center", va="center")
        axes.set_xticks(range(len(layers)), [layer.site.partition(".")[2] for layer in layers])
        axes.set_yticks(range(len(tokens)), list(map(unescape, tokens)))
        axes.set(xlabel="decoder layer; a guess is bold if it is right", ylabel="the token that comes next")
        axes.set_title(sentence.source if len(sentence.source) < 90 else f"{sentence.source[:87]}...")
        figure.colorbar(image, label="probability of the guess")
    return figure
