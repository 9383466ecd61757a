"""The options of following a training run."""

from collections.abc import Sequence
from dataclasses import dataclass

from fairseq_neurons.probing.probes.split import By
from fairseq_neurons.ranking.settings import MEASURES
from fairseq_neurons.runtime.options import Settings, option
from fairseq_neurons.text.words import Pool


@dataclass(frozen=True)
class DevelopmentSettings(Settings):
    methods: Sequence[str] = option(("cka", "svcca"), "the measures of similarity", flag="--method", choices=MEASURES)
    top: str = option("10%", "how much of the top of two rankings is compared: a count or a share", metavar="AMOUNT")
    pool: Pool = option("last", "which of a word's pieces stand for it")
    split: By = option("sentence", "what a probe holds out: sentences, word types, or nothing")
    seed: int = option(1, "the seed of a probe's split and intervals", least=0)
