"""What the lenses show."""

from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

from fairseq_neurons.runtime.figures import Drawing
from fairseq_neurons.runtime.origin import Origin
from fairseq_neurons.runtime.results import Result
from fairseq_neurons.runtime.tables import Table, fixed

KINDS = ("logit", "decoder")
MAX_SAVED_SENTENCES = 2000
_SENTENCES_SHOWN = 3
# By the side that a lens looks at: its title, and its measures with their headings and meanings.
VIEWS = {
    "encoder": (
        "DecoderLens",
        {
            "same": ("same translation, %", "the translation is the whole model's"),
            "chrf": ("chrF", "the mean over sentences, against the target or else the whole model's translation"),
        },
    ),
    "decoder": (
        "Logit lens",
        {
            "same": ("same guess, %", "the best guess is the whole model's"),
            "right": ("next token, %", "it is the token that comes next"),
            "copied": ("token just read, %", "it only repeats the decoder's input"),
        },
    ),
}


@dataclass(frozen=True)
class Step:
    """One layer's guesses at one token of the translation."""

    tokens: list[str]  # the best first
    probabilities: list[float]
    probability: float  # of the token that does come next
    rank: int  # of that token, from 0

    def __post_init__(self) -> None:
        if not self.tokens or len(self.tokens) != len(self.probabilities):
            raise ValueError("a step needs guesses, each with its probability")


@dataclass(frozen=True)
class LayerGuesses:
    site: str
    steps: list[Step]

    @property
    def best_guesses(self) -> list[str]:
        return [step.tokens[0] for step in self.steps]

    @property
    def best_probabilities(self) -> list[float]:
        return [step.probabilities[0] for step in self.steps]


@dataclass(frozen=True)
class LayerTranslation:
    site: str
    translation: str


@dataclass(frozen=True)
class LensSentence:
    line: int  # of the text, from 0
    source: str
    translation: str  # the target, or else the model's own
    tokens: list[str]  # its pieces and end-of-sentence: one for each step
    logit_lens: list[LayerGuesses]
    decoder_lens: list[LayerTranslation]

    def __post_init__(self) -> None:
        if any(len(layer.steps) != len(self.tokens) for layer in self.logit_lens):
            raise ValueError("a layer needs one step for each token")


@dataclass(frozen=True)
class LayerScore:
    site: str
    measure: str  # one of those in VIEWS; all run from 0 to 100
    value: float
    low: float | None = None  # of the 95% interval, which one sentence does not have
    high: float | None = None

    def __str__(self) -> str:
        if self.low is None or self.high is None:
            return fixed(self.value, 1)
        return f"{fixed(self.value, 1)} ({fixed(self.low, 1)} to {fixed(self.high, 1)})"


@dataclass(frozen=True, kw_only=True, repr=False)
class Lens(Result):
    kind = "lens"
    noun = "a lens result"
    command = "lens"
    max_bytes = 1 << 30

    origin: Origin
    settings: dict[str, Any]
    layers: list[LayerScore]
    sentences: list[LensSentence]

    def __repr__(self) -> str:
        return f"Lens({len(self.sentences)} sentences)"

    @property
    def heading(self) -> str:
        return "Lenses"

    def scores(self, side: str, measure: str) -> list[LayerScore]:
        """Of the "encoder"'s or the "decoder"'s layers, from the first to the last."""
        return [each for each in self.layers if each.site.startswith(side) and each.measure == measure]

    def findings(self) -> list[str]:
        found = []
        for side, what in {"encoder": "translations", "decoder": "best guesses"}.items():
            same = self.scores(side, "same")
            if len(same) > 1:
                first = f"; from {same[0].site}, {fixed(same[0].value, 0)}%" if len(same) > 2 else ""
                found.append(
                    f"From {same[-2].site}, {fixed(same[-2].value, 0)}% of the {what} are the whole model's{first}."
                )
        return found

    def tables(self) -> list[Table]:
        tables = []
        for side, (title, measures) in VIEWS.items():
            columns = [self.scores(side, measure) for measure in measures]
            rows = [[scores[0].site, *map(str, scores)] for scores in zip(*columns, strict=False)]
            if rows:
                header = ["layer", *(heading for heading, _ in measures.values())]
                note = " ".join(f"{heading.removesuffix(', %')}: {meaning}." for heading, meaning in measures.values())
                tables.append(Table(title, [header, *rows], 1, note))
        for sentence in self.sentences[:_SENTENCES_SHOWN]:
            if sentence.decoder_lens:
                rows = [[layer.site, layer.translation] for layer in sentence.decoder_lens]
                tables.append(
                    Table(f"Line {sentence.line + 1}: {sentence.source}", [["layer", "translation"], *rows], 2)
                )
        return tables

    def figures(self) -> list[Drawing]:
        from fairseq_neurons.lenses.figures import draw_guesses, draw_layers

        drawings = [Drawing("lens-layers", "How near each layer comes to the whole model.", partial(draw_layers, self))]
        for sentence in self.sentences[:_SENTENCES_SHOWN]:
            if sentence.logit_lens:
                caption = f"Line {sentence.line + 1}: each decoder layer's best guess at each token of the translation."
                drawings.append(Drawing(f"lens-{sentence.line + 1}", caption, partial(draw_guesses, sentence)))
        return drawings

    def records(self) -> list[dict[str, Any]]:
        return list(map(asdict, self.layers))
