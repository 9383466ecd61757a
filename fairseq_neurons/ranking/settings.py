"""The options of ranking neurons and of comparing layers."""

from collections.abc import Sequence
from dataclasses import dataclass

from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.options import Settings, option

CROSS_MODEL = ("maxcorr", "mincorr", "linreg", "svcca")
METHODS = (*CROSS_MODEL, "pca", "variance", "random")
OF_DIRECTIONS = ("svcca", "pca")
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
    methods: Sequence[str] = option(METHODS, "", flag="--method", choices=METHODS)
    seed: int = option(1, "of the random ranking", least=0)

    def deciding(self, method: str) -> dict[str, float | bool]:
        """The options that this method's ranking depends on."""
        if method in OF_DIRECTIONS:
            return self.of_components()
        return {"seed": self.seed} if method == "random" else {}


@dataclass(frozen=True)
class SimilaritySettings(ComponentSettings):
    methods: Sequence[str] = option(tuple(MEASURES), "", flag="--method", choices=MEASURES)
