"""How often the model prefers the right translation to a wrong one."""

from collections import defaultdict

import numpy as np

from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.scoring.metrics.base import Material, Metric, Outputs

_TIE = 1e-5  # the rounding of a batch
_MOST_TYPES = 50


class Contrastive(Metric):
    """The right translation must beat every wrong one, as in the scorer of MuCoW.

    It goes by the mean log-probability of a token, as on fairseq's H- lines. A tie is a failure.
    """

    name = "contrastive"
    title = "contrastive accuracy (%)"
    compares_translations = False

    def __init__(self, material: Material) -> None:
        super().__init__(material)
        if material.contrastive is None:
            raise InputError("contrastive accuracy needs right and wrong translations: give --contrastive FILE")
        self._set = material.contrastive

    def statistics(self, outputs: Outputs) -> np.ndarray:
        return np.array([[wins.all(), 1] for wins in self._wins(outputs)], dtype=float)

    def score(self, sums: np.ndarray) -> np.ndarray:
        return 100 * sums[:, 0] / sums[:, 1]

    def preference(self, log_probability: np.ndarray, tokens: np.ndarray) -> np.ndarray:
        return log_probability / tokens

    def _wins(self, outputs: Outputs) -> list[np.ndarray]:
        """For each example, whether its right translation beats each wrong one."""
        log_probability, tokens = outputs.likelihoods(self._set.sources, self._set.translations).T
        by_example = np.split(self.preference(log_probability, tokens), self._set.starts[1:])
        return [scores[0] > scores[1:] + _TIE for scores in by_example]


class ContrastiveSum(Contrastive):
    """By the log-probability of the whole translation."""

    name = "contrastive_sum"
    title = "contrastive accuracy by sums (%)"

    def preference(self, log_probability: np.ndarray, tokens: np.ndarray) -> np.ndarray:
        return log_probability


class ContrastivePairs(Contrastive):
    """Each wrong translation counts once, as in the scorer of LingEval97. An example's pairs are resampled together."""

    name = "contrastive_pairs"
    title = "contrastive accuracy by pairs (%)"

    def statistics(self, outputs: Outputs) -> np.ndarray:
        return np.array([[wins.sum(), len(wins)] for wins in self._wins(outputs)], dtype=float)

    def extras(self, outputs: Outputs) -> dict[str, float]:
        """The accuracy for each type of error, where the set names several."""
        by_type = defaultdict(list)
        for row, wins in zip(self._set.examples.rows, self._wins(outputs), strict=True):
            for wrong, won in zip(row.translations[1:], wins, strict=True):
                if error_type := self._set.error_types.get((row.number, wrong)):
                    by_type[error_type].append(won)
        if not 1 < len(by_type) <= _MOST_TYPES:
            return {}
        return {f"{self.name}.{error_type}": 100 * float(np.mean(wins)) for error_type, wins in sorted(by_type.items())}
