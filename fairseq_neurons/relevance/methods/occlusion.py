"""Occlusion: blank out one word at a time, and see how far each output word's log-probability falls."""

from collections.abc import Sequence

import numpy as np

from fairseq_neurons.relevance.methods.base import Amounts, Attribution, SentenceBySentence
from fairseq_neurons.relevance.methods.replay import InputVectors, Replay, check_replayable
from fairseq_neurons.relevance.pairs import ExplainedPair

_SOURCE, _TARGET = range(2)


class Occlusion(SentenceBySentence):
    """A blank word keeps its place, so that the other words keep theirs, and edits at those still find them."""

    title = "occlusion"
    keywords = ("contrast",)
    adds_up = False
    check = staticmethod(check_replayable)

    def of_pair(self, pair: ExplainedPair) -> Attribution:
        replay = Replay(self.decoding, pair)
        values = replay.own_values
        source = _falls(replay, _SOURCE, pair.source.spans, values)
        target = _falls(replay, _TARGET, pair.target.spans, values)
        return replay.attribution(Amounts(source, target * _precedes(pair), np.zeros_like(values), values))


def _falls(replay: Replay, side: int, words: Sequence[range], values: np.ndarray) -> np.ndarray:
    """Values × words."""
    falls = np.zeros((len(values), len(words)))
    values_of = replay.values if side == _SOURCE else replay.values_of_other_targets
    for first in range(0, len(words), replay.at_once):
        chosen = slice(first, first + replay.at_once)
        falls[:, chosen] = (values - values_of(_blanked(replay, side, words[chosen]))).T
    return falls


def _blanked(replay: Replay, side: int, groups: Sequence[Sequence[int]]) -> InputVectors:
    """A copy of the inputs for each group of pieces, in which those are blank."""
    copies = InputVectors(*(vectors.repeat(len(groups), 1, 1) for vectors in replay.own.inputs))
    for copy, pieces in enumerate(groups):
        positions = [replay.starts[side] + piece for piece in pieces]
        copies[side][copy, positions] = replay.blank[side][0, positions]
    return copies


def _precedes(pair: ExplainedPair) -> np.ndarray:
    """Values × target words: where a word can matter at all. Elsewhere, a fall is only rounding."""
    words = pair.target.spans
    lasts = [max(pieces, default=0) for pieces in words]
    if pair.rival is not None:
        lasts.append(pair.rival.piece)
    firsts = [min(pieces, default=len(pair.target.pieces)) for pieces in words]
    return np.greater.outer(lasts, firsts)
