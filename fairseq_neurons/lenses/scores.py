"""What the lenses measure over a whole text."""

from collections.abc import Sequence
from dataclasses import dataclass

from fairseq_neurons.runtime.tables import fixed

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
class LensScore:
    site: str
    measure: str  # one of those in VIEWS; all run from 0 to 100
    value: float
    low: float | None = None  # of the 95% interval, which one sentence does not have
    high: float | None = None

    def __str__(self) -> str:
        if self.low is None or self.high is None:
            return fixed(self.value, 1)
        return f"{fixed(self.value, 1)} ({fixed(self.low, 1)} to {fixed(self.high, 1)})"


def scores_of(scores: Sequence[LensScore], side: str, measure: str) -> list[LensScore]:
    """Of the "encoder"'s or the "decoder"'s layers, from the first to the last."""
    return [each for each in scores if each.site.startswith(side) and each.measure == measure]
