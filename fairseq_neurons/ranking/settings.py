"""The options of ranking neurons and of comparing layers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.options import Settings, option

CROSS_MODEL = ("maxcorr", "mincorr", "linreg", "svcca")
OF_ONE_TEXT = (*CROSS_MODEL, "pca", "variance", "random")
OF_FEATURES = ("maxcorr", "mincorr", "variance", "random")  # the others take minutes and gigabytes for thousands
METHODS = (*OF_ONE_TEXT, "specific")
OF_DIRECTIONS = ("svcca", "pca")
MIN_FIRING = 0.05
MIN_FIRING_OF_FEATURES = 0.005  # of which a word has only a few
SpecificBy = Literal["lape", "firing"]
MEASURES = {"svcca": "SVCCA", "pwcca": "PWCCA", "cka": "linear CKA"}  # with their titles


@dataclass(frozen=True)
class ComponentSettings(Settings):
    kept_variance: float = option(0.99, "kept by SVCCA's PCA", metavar="SHARE")
    standardize: bool = option(False, "give each neuron unit variance first")

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 < self.kept_variance <= 1:
            raise InputError(f"--kept-variance is a share, not {self.kept_variance}: give a number such as 0.99")

    def of_components(self) -> dict[str, float | bool]:
        return {"kept_variance": self.kept_variance, "standardize": self.standardize}


@dataclass(frozen=True)
class RankSettings(ComponentSettings):
    methods: Sequence[str] | None = option(
        None, "by default all but specific, and for features no linreg, svcca or pca", flag="--method", choices=METHODS
    )
    seed: int = option(1, "the seed of the random ranking, and of specific's chance level", least=0)
    specific_by: SpecificBy = option(
        "lape", "what orders a condition's own units: their entropy, or how often they fire"
    )
    min_firing: float | None = option(
        None,
        "the least share of a condition's words on which a unit of its own fires (default: 0.05; features: 0.005)",
        metavar="SHARE",
        least=0,
        most=1,
    )

    def deciding(self, method: str) -> dict[str, object]:
        """The options that this method's ranking depends on."""
        if method in OF_DIRECTIONS:
            return {**self.of_components()}
        if method == "specific":
            return {"specific_by": self.specific_by, "min_firing": self.min_firing, "seed": self.seed}
        return {"seed": self.seed} if method == "random" else {}


@dataclass(frozen=True)
class SimilaritySettings(ComponentSettings):
    methods: Sequence[str] = option(tuple(MEASURES), "", flag="--method", choices=MEASURES)
