"""Each detector looks for one kind of error, by a weighted sum of its signals. It flags a word whose sum passes 0."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np

from fairseq_neurons.relevance.errors import signals
from fairseq_neurons.relevance.errors.evidence import CountedWords, Evidence

_MOST_PIECES_A_WORD = 8  # on average; beyond it, the text is one without spaces
_NO_REGRET = 0.01


@dataclass(frozen=True)
class Detector:
    kind: str
    side: Literal["source", "target"]
    candidates: Callable[[Evidence], np.ndarray]  # whether each word of that side can be such an error at all
    signals: Callable[[Evidence], signals.Signals]

    def words(self, evidence: Evidence) -> CountedWords:
        return evidence.source if self.side == "source" else evidence.target

    def totals(self, evidence: Evidence, weights: Mapping[str, float]) -> np.ndarray:
        """For each word of its side. One that is no candidate has minus infinity."""
        candidates = self.candidates(evidence)
        if not candidates.any():
            return np.full(len(candidates), -np.inf)
        total = sum(weights[name] * value for name, value in self.signals(evidence).items())
        return np.where(candidates, weights["constant"] + total, -np.inf)


def _can_be_missed(evidence: Evidence) -> np.ndarray:
    """Only attention tells which word was lost, and only if the translation has words to count it by."""
    has_words = (evidence.stops - evidence.starts).sum() <= _MOST_PIECES_A_WORD * len(evidence.target)
    return evidence.source.is_content & bool(has_words and evidence.attention.any())


def _own_choices(evidence: Evidence) -> np.ndarray:
    return evidence.by_word(evidence.regret) < _NO_REGRET


def _target_words(evidence: Evidence) -> np.ndarray:
    return np.ones(len(evidence.target), dtype=bool)


def _second_times(evidence: Evidence) -> np.ndarray:
    return np.asarray(evidence.earlier_twins.any(axis=1))


def _stutters(evidence: Evidence) -> np.ndarray:
    """A function word is rightly said again and again. It counts only twice in a row, or thrice in five words."""
    twins = evidence.earlier_twins
    if any(word == following for word, following in pairwise(evidence.source.spelled)):  # as in "very, very"
        return np.zeros(len(twins), dtype=bool)
    close = np.triu(twins, -1).any(axis=1) | (np.triu(twins, -4).sum(axis=1) > 1)
    return close | (_second_times(evidence) & evidence.target.is_content)


DETECTORS = {
    "uncovered": Detector("omitted", "source", _can_be_missed, signals.uncovered),
    "passed over": Detector("omitted", "source", _can_be_missed, signals.passed_over),
    "said again": Detector("repeated", "target", _stutters, signals.said_again),
    "not expected again": Detector("repeated", "target", _second_times, signals.not_expected_again),
    "doubted": Detector("unrelated", "target", _own_choices, signals.doubted),
    "unexpected": Detector("unrelated", "target", _target_words, signals.unexpected),
    "unanswered": Detector("lost negation", "source", lambda evidence: evidence.source.negates, signals.unanswered),
    "unprompted": Detector("added negation", "target", lambda evidence: evidence.target.negates, signals.unprompted),
}
