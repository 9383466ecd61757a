"""What the lenses show."""

from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

from fairseq_neurons.lenses.scores import VIEWS, LensScore, scores_of
from fairseq_neurons.lenses.sentences import LensSentence
from fairseq_neurons.runtime.figures import Drawing
from fairseq_neurons.runtime.origin import Origin
from fairseq_neurons.runtime.results import Result
from fairseq_neurons.runtime.tables import Table, fixed

MAX_SAVED_SENTENCES = 2000
_SENTENCES_SHOWN = 3


@dataclass(frozen=True, kw_only=True, repr=False)
class Lens(Result):
    """What the earlier layers would say. `lens` makes it.

    Attributes:
        origin: The model, text, site and edits behind it.
        settings: The options that made it.
        layers: The figures of its tables, each with its interval.
        sentences: Each has its `tokens`, and the layers of its `decoder_lens` and its `logit_lens`.
    """

    kind = "lens"
    noun = "a lens result"
    command = "lens"
    max_bytes = 1 << 30

    origin: Origin
    settings: dict[str, Any]
    layers: list[LensScore]
    sentences: list[LensSentence]

    def __repr__(self) -> str:
        return f"Lens({len(self.sentences)} sentences)"

    @property
    def heading(self) -> str:
        return "Lenses"

    def scores(self, side: str, measure: str) -> list[LensScore]:
        """Of the "encoder"'s or the "decoder"'s layers, from the first to the last."""
        return scores_of(self.layers, side, measure)

    def findings(self) -> list[str]:
        found = []
        for side, what in {"encoder": "translations", "decoder": "best guesses"}.items():
            same = self.scores(side, "same")
            if len(same) > 1:
                first = f"; from {same[0].site}, {fixed(same[0].value, 0)}%" if len(same) > 2 else ""
                found.append(
                    f"From {same[-2].site}, {fixed(same[-2].value, 0)}% of the {what} are the whole model's{first}."
                )
        if left_out := self.settings.get("left_out"):
            found.append(f"Lines left out, as too long for the model: {left_out:,}.")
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

        caption = "How near each layer comes to the whole model."
        drawings = [Drawing("lens-layers", caption, partial(draw_layers, self.layers))]
        for sentence in self.sentences[:_SENTENCES_SHOWN]:
            if sentence.logit_lens:
                caption = f"Line {sentence.line + 1}: each decoder layer's best guess at each token of the translation."
                drawings.append(Drawing(f"lens-{sentence.line + 1}", caption, partial(draw_guesses, sentence)))
        return drawings

    def records(self) -> list[dict[str, Any]]:
        return list(map(asdict, self.layers))
