"""How surprised the model is by the references: bits a token, which is fairseq's nll_loss."""

import math

import numpy as np

from fairseq_neurons.scoring.metrics.base import Material, Metric, Outputs


class Loss(Metric):
    name = "loss"
    title = "loss (bits a token)"
    digits = 3
    compares_translations = False
    follows_references = True

    def __init__(self, material: Material) -> None:
        super().__init__(material)
        self._lines = material.scored_lines("the loss")

    def statistics(self, outputs: Outputs) -> np.ndarray:
        source = self.material.translated
        each = [outputs.likelihoods(source, reference) for reference in self.material.references]
        return np.sum(each, axis=0)[self._lines]

    def score(self, sums: np.ndarray) -> np.ndarray:
        log_probability, tokens = sums.T
        return -log_probability / tokens.clip(min=1) / math.log(2)
