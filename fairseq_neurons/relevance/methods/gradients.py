"""Gradient × input, and its average along a line from a blank sentence (Sundararajan et al. 2017)."""

from typing import Any

import numpy as np
import torch

from fairseq_neurons.relevance.methods.base import Amounts, Attribution, SentenceBySentence
from fairseq_neurons.relevance.methods.differentiability import check_differentiable
from fairseq_neurons.relevance.methods.replay import InputVectors, Replay, check_replayable
from fairseq_neurons.relevance.pairs import ExplainedPair

PAST_THE_JUMP = 0.001  # of the line
_JUMP = 0.05  # of the gain: a smooth model has made about a thousandth of it by then


class GradientTimesInput(SentenceBySentence):
    """Each input vector times the gradient of a word's log-probability by it."""

    title = "gradient × input"
    keywords = ("contrast",)
    adds_up = False
    check = staticmethod(check_replayable)

    def try_on(self, pair: ExplainedPair) -> None:
        check_differentiable(self.decoding, pair)

    def of_pair(self, pair: ExplainedPair) -> Attribution:
        self.try_on(pair)
        replay = Replay(self.decoding, pair)
        (values,), (source,), (target,) = replay.slopes()
        return replay.attribution(Amounts.of_positions(pair, replay.starts, source, target, values))


class IntegratedGradients(SentenceBySentence):
    """Shares out how much likelier a word is than with every word blank. The integral is Gauss-Legendre's.

    T5 has no codes for positions, and normalises its input: a thousandth of a word's vector already reads as the word.
    No affordable number of points can follow that jump. Where there is one, the line and the gain begin just past it.
    """

    title = "integrated gradients"
    keywords = ("contrast", "steps")
    sentences_a_part = 1
    check = staticmethod(check_replayable)

    @property
    def recorded(self) -> dict[str, Any]:
        return {"steps": self.settings.steps}

    def try_on(self, pair: ExplainedPair) -> None:
        check_differentiable(self.decoding, pair)

    def of_pair(self, pair: ExplainedPair) -> Attribution:
        self.try_on(pair)
        replay = Replay(self.decoding, pair)
        path = InputVectors(*(own - blank for own, blank in zip(replay.own.inputs, replay.blank, strict=True)))

        def along(fractions: np.ndarray) -> InputVectors:
            factors = torch.tensor(fractions).to(path.source)[:, None, None]
            return InputVectors(*(blank + factors * step for blank, step in zip(replay.blank, path, strict=True)))

        blank, just_begun, whole = replay.values(along(np.array([0, PAST_THE_JUMP, 1])))
        jumps = np.abs(just_begun - blank).sum() > _JUMP * np.abs(whole - blank).sum()
        start, gain = (PAST_THE_JUMP, whole - just_begun) if jumps else (0, whole - blank)
        fractions, weights = _points(self.settings.steps, start)
        firsts = range(0, len(fractions), replay.at_once)
        slopes = [replay.slopes(along(fractions[first : first + replay.at_once]), path) for first in firsts]
        _, source, target = (np.tensordot(weights, np.concatenate(part), 1) for part in zip(*slopes, strict=True))
        return replay.attribution(Amounts.of_positions(pair, replay.starts, source, target, gain))


def _points(count: int, start: float) -> tuple[np.ndarray, np.ndarray]:
    """Between `start` and 1, with their weights."""
    nodes, weights = np.polynomial.legendre.leggauss(count)  # on the interval from -1 to 1
    half = (1 - start) / 2
    return start + half * (nodes + 1), half * weights
