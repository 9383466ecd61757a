"""Gradient × input, and its average along a line from a blank sentence (Sundararajan et al. 2017)."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import torch

from fairseq_neurons.relevance.forcing import Forced
from fairseq_neurons.relevance.methods.base import Amounts, Attribution, Method
from fairseq_neurons.relevance.methods.function_edits import check_differentiable
from fairseq_neurons.relevance.methods.replay import Inputs, Replay, check_replayable
from fairseq_neurons.relevance.pairs import Pair


class GradientTimesInput(Method):
    """Each input vector times the gradient of a word's log-probability by it."""

    title = "gradient × input"
    keywords = ("contrast",)
    check = staticmethod(check_replayable)

    def attribute(self, batch: Sequence[Forced]) -> Iterable[Attribution]:
        return (self._of_one(forced.pair) for forced in batch)

    def _of_one(self, pair: Pair) -> Attribution:
        check_differentiable(self.decoding, pair)
        replay = Replay(self.decoding, pair)
        source, target = replay.slopes(replay.inputs, direction=replay.inputs)
        (values,) = replay.values(replay.inputs)
        return replay.attribution(Amounts.of_positions(pair, replay.starts, source[0], target[0], values))


class IntegratedGradients(Method):
    """Shares out how much likelier a word is than with every word blank. The integral is Gauss-Legendre's."""

    title = "integrated gradients"
    keywords = ("contrast", "steps")
    check = staticmethod(check_replayable)

    @property
    def settings(self) -> dict[str, Any]:
        return {"steps": self.options.steps}

    def attribute(self, batch: Sequence[Forced]) -> Iterable[Attribution]:
        return (self._of_one(forced.pair) for forced in batch)

    def _of_one(self, pair: Pair) -> Attribution:
        check_differentiable(self.decoding, pair)
        replay = Replay(self.decoding, pair)
        path = Inputs(replay.inputs.source - replay.blank.source, replay.inputs.target - replay.blank.target)
        nodes, weights = np.polynomial.legendre.leggauss(self.options.steps)  # on the interval from -1 to 1
        slopes = []
        for fractions in torch.tensor((nodes + 1) / 2).to(path.source).split(replay.at_once):
            source = replay.blank.source + fractions[:, None, None] * path.source
            target = replay.blank.target + fractions[:, None, None] * path.target
            slopes.append(replay.slopes(Inputs(source, target), direction=path))
        of_source, of_target = (np.average(np.concatenate(side), 0, weights) for side in zip(*slopes, strict=True))
        (gain,) = replay.values(replay.inputs) - replay.values(replay.blank)
        return replay.attribution(Amounts.of_positions(pair, replay.starts, of_source, of_target, gain))
