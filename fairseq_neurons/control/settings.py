"""The options of a control sweep."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from fairseq_neurons.control.defaults import MIN_TRIALS
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.options import Settings, option

AlignerName = Literal["attention", "fast_align", "plain"]


@dataclass(frozen=True, kw_only=True)
class ControlSettings(Settings):
    values: Sequence[str] | None = option(None, "to steer between (default: the first or commonest two)", metavar="A,B")
    aligner: AlignerName | None = option(None, "plain is the paper's fast_align (default: by the amount of text)")
    language: str | None = option(
        None, "of the translations, or a spaCy pipeline (default: the model's)", metavar="CODE"
    )
    site: str | None = option(
        None, "in the encoder (default: the ranking's, or encoder)", flag="--neuron-site", metavar="SITE"
    )
    methods: Sequence[str] = option(
        ("neurons", "learned"), "the first is the paper's", flag="--method", choices=("neurons", "learned")
    )
    neurons: Sequence[int] = option((1, 2, 5, 10), "how many to set", metavar="K,...", least=1)
    betas: Sequence[float] = option((1, 2, 4, 8, 16, 32, 64, 128), "how far to set them")
    strengths: Sequence[float] = option((0.25, 0.5, 0.6, 0.7, 0.8, 0.9, 1, 1.25), "of a learned edit")
    budget: float = option(0.15, "of collateral change", metavar="SHARE", least=0, most=1)
    choose_by: Literal["clean", "success"] = option(
        "clean", "most clean successes within the budget, or as in the paper most successes at any cost"
    )
    trials: int = option(500, "the most for each direction", least=MIN_TRIALS)
    updates: int = option(500, "of gradient descent", least=1)
    seed: int = option(1, "", least=0)

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("methods", "neurons", "betas", "strengths"):
            if not getattr(self, name):
                raise InputError(f"there are no {name} to try: give at least one")
        for name in ("neurons", "betas", "strengths"):
            object.__setattr__(self, name, tuple(sorted(getattr(self, name))))

    @property
    def edited_site(self) -> str:
        return self.site or "encoder"
