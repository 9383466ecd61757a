"""How often the model prefers the right translation to every wrong one."""

import numpy as np

from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.scoring.metrics.base import Material, Metric, Outputs

_TIE = 1e-5  # as between two translations whose differing words are both unknown


class Contrastive(Metric):
    """By the mean log-probability of a token, as on fairseq's H- lines. A tie is a failure."""

    name = "contrastive"
    title = "contrastive accuracy (%)"

    def __init__(self, material: Material) -> None:
        super().__init__(material)
        if material.contrastive is None:
            raise InputError("contrastive accuracy needs right and wrong translations: give --contrastive FILE")
        self._examples = material.contrastive

    def statistics(self, outputs: Outputs) -> np.ndarray:
        examples = self._examples
        log_probability, tokens = outputs.likelihoods(examples.sources, examples.translations).T
        if not tokens.all():
            raise InputError(f"{examples.sources.where(int(tokens.argmin()))} is too long for the model: remove it")
        scores = np.split(self.preference(log_probability, tokens), examples.starts[1:])
        return np.array([[right > max(wrong) + _TIE, 1] for right, *wrong in scores], dtype=float)

    def preference(self, log_probability: np.ndarray, tokens: np.ndarray) -> np.ndarray:
        return log_probability / tokens

    def score(self, sums: np.ndarray) -> np.ndarray:
        return 100 * sums[:, 0] / sums[:, 1]


class ContrastiveSum(Contrastive):
    """By the log-probability of the whole translation."""

    name = "contrastive_sum"
    title = "contrastive accuracy by sums (%)"

    def preference(self, log_probability: np.ndarray, tokens: np.ndarray) -> np.ndarray:
        return log_probability
