"""Following given targets with every member of an ensemble, and averaging their probabilities as fairseq does."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from fairseq_neurons.model.inputs.batches import Batch
from fairseq_neurons.model.running.decoding import Decoding
from fairseq_neurons.text.words import Sentence


class EnsemblePass:
    """A single model is an ensemble of one."""

    def __init__(self, decoding: Decoding, batch: Batch, targets: Sequence[Sentence]) -> None:
        members = range(len(decoding.model.models))
        self._passes = [decoding.follow(batch, targets, member=member) for member in members]

    def log_probabilities(self) -> Tensor:
        """Rows × steps, of the targets' pieces and end-of-sentence; zero for padding."""
        return _averaged([each.log_probabilities() for each in self._passes])

    def log_distributions(self, row: int, steps: int) -> Tensor:
        """Steps × vocabulary."""
        return _averaged([each.log_distributions(each.features[row, :steps]) for each in self._passes])


def _averaged(logarithms: list[Tensor]) -> Tensor:
    if len(logarithms) == 1:
        return logarithms[0]
    return torch.stack(logarithms).double().logsumexp(dim=0) - math.log(len(logarithms))
