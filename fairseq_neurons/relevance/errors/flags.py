"""Words that look like errors of translation.

Two detectors look for each kind, and a word's score is the higher of theirs. Each passes one half at its threshold.
recipes/tatoeba/relevance/fit_flags.py fits their weights and thresholds, on dev data for the bundled models.
"""

import functools
import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np

from fairseq_neurons.relevance.errors import signals
from fairseq_neurons.relevance.errors.evidence import CountedWords, Evidence
from fairseq_neurons.relevance.sentence_results import Flag

FITTED = Path(__file__).with_name("flags.json")
THRESHOLD = 0.5
_UNFITTED_THRESHOLD = 0.95  # for a cosine or a negation's share, which mean the same in every method


@dataclass(frozen=True)
class ErrorKind:
    side: Literal["source", "target"]
    by_relevance: Callable[[Evidence], np.ndarray]
    combined: Callable[[Evidence], signals.Signals] | None = None
    needs_twin: bool = False

    def words(self, evidence: Evidence) -> CountedWords:
        return evidence.source if self.side == "source" else evidence.target

    def candidates(self, evidence: Evidence) -> np.ndarray:
        """Whether each word can be such an error at all."""
        if self.needs_twin:
            return np.asarray(signals.earlier_twins(evidence).any(axis=1))
        return np.ones(len(self.words(evidence)), dtype=bool)


KINDS = {
    "omitted": ErrorKind("source", signals.owed_nothing, signals.of_omission),
    "repeated": ErrorKind("target", signals.same_causes, signals.of_repetition, needs_twin=True),
    "unrelated": ErrorKind("target", signals.given_nothing, signals.of_intrusion),
    "lost negation": ErrorKind("source", signals.unanswered_negation),
    "added negation": ErrorKind("target", signals.unprompted_negation),
}


def flags_of(evidence: Evidence, method: str) -> list[Flag]:
    flags = []
    for name, kind in KINDS.items():
        for place, score in zip(kind.words(evidence).places, scores_of(name, evidence, method).tolist(), strict=True):
            if score > THRESHOLD:
                flags.append(Flag(name, kind.side, place, score, (score - THRESHOLD) / (1 - THRESHOLD)))
    return flags


def scores_of(name: str, evidence: Evidence, method: str) -> np.ndarray:
    """From 0 to 1, for each word of the kind's side."""
    kind = KINDS[name]
    thresholds = _fitted()["thresholds"]
    threshold = thresholds.get(method, thresholds["attention"]).get(name, _UNFITTED_THRESHOLD)
    past = (kind.by_relevance(evidence) - threshold) / (1 - threshold or 1)  # nothing passes a threshold of 1
    scores = np.where(past > 0, (1 + past) / 2, 0)
    if kind.combined is None:
        return scores
    weights = _fitted()["weights"][name]
    total = weights["constant"] + sum(weights[signal] * value for signal, value in kind.combined(evidence).items())
    logistic = (1 + np.tanh(total / 2)) / 2
    return np.maximum(scores, logistic * kind.candidates(evidence))


@functools.cache
def _fitted() -> dict[str, Any]:
    return json.loads(FITTED.read_text("utf-8"))
