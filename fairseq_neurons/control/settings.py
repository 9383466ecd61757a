"""The options of fitting a controller: to a user's examples, or in a sweep over a property."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from fairseq_neurons.control.defaults import METHODS, MIN_TRIALS, MOST_UPDATES
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.options import Settings, option

AlignerName = Literal["attention", "fast_align", "plain"]


@dataclass(frozen=True, kw_only=True)
class FittingSettings(Settings):
    site: Sequence[str] | None = option(
        None, "the sites to edit (default: chosen on dev data)", flag="--neuron-site", metavar="SITE,..."
    )
    methods: Sequence[str] = option(
        METHODS, "to compare; the controller holds the last of these that is named", flag="--method", choices=METHODS
    )
    neurons: Sequence[int] = option((1, 2, 5, 10), "how many neurons to set", metavar="K,...", least=1)
    betas: Sequence[float] = option((1, 2, 4, 8, 16, 32, 64, 128), "how far to set the neurons")
    strengths: Sequence[float] = option((0.5, 0.75, 1, 1.25, 1.5), "the factors to try on a learned edit")
    budget: float = option(
        0.15, "the share of other words that may change; with --examples, 0.3", metavar="SHARE", least=0, most=1
    )
    updates: int | None = option(
        None, f"steps of gradient descent (default: four passes over the examples, and at most {MOST_UPDATES})", least=1
    )
    rank: int | None = option(
        None, "the rank of the learned map (default: 8 to 128, by the number of examples)", least=1, most=1024
    )
    seed: int = option(1, "for the splits, the learning and the random edits", least=0)

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("methods", "neurons", "betas", "strengths"):
            if not getattr(self, name):
                raise InputError(f"there are no {name} to try: give at least one")
        for name in ("neurons", "betas", "strengths"):
            object.__setattr__(self, name, tuple(sorted(getattr(self, name))))

    @property
    def learns(self) -> bool:
        return not {"vector", "learned"}.isdisjoint(self.methods)


@dataclass(frozen=True, kw_only=True)
class ExampleSettings(FittingSettings):
    # With no tagger, a rightly inflected word counts as collateral unless the example has it too.
    budget: float = option(0.3, "", least=0, most=1)
    held_out: float = option(
        0.25, "the share of --examples to keep back, half for dev and half for test", metavar="SHARE", least=0, most=0.8
    )
    curve: Sequence[int] = option((), "also learn from only so many of --examples", metavar="N,...", least=1)


@dataclass(frozen=True, kw_only=True)
class ControlSettings(FittingSettings):
    values: Sequence[str] | None = option(
        None, "steer from A to B, and back if the text allows (default: the first or commonest two)", metavar="A,B"
    )
    one_way: bool = option(False, "steer only from the first of --values to the second")
    aligner: AlignerName | None = option(
        None, "how to align words; plain is the paper's fast_align (default: by the amount of text)"
    )
    language: str | None = option(
        None, "the translations' language, or a spaCy pipeline (default: the model's)", metavar="CODE"
    )
    choose_by: Literal["clean", "success"] = option(
        "clean", "most clean successes within the budget, or as in the paper most successes at any cost"
    )
    trials: int = option(500, "the most dev and test trials of each direction", least=MIN_TRIALS)
