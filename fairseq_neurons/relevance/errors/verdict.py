"""A translation's suspicion, and its flagged words. recipes/suspicion/fit.py fits the weights of both."""

import functools
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from fairseq_neurons.relevance.errors.detectors import DETECTORS
from fairseq_neurons.relevance.errors.evidence import Evidence
from fairseq_neurons.relevance.errors.signals import of_the_whole
from fairseq_neurons.relevance.trust.lines import Flag, is_empty

WEIGHTS = Path(__file__).with_name("weights.json")
_SPREAD = 10  # of a sentence's total: so far past 0 gives a suspicion of 0.75

Totals = Mapping[str, np.ndarray]  # by detector, for each word of its side


def verdict_on(evidence: Evidence) -> tuple[float, list[Flag]]:
    """Suspicion nears 0 and 1 slowly, so that even gross errors keep their order in a file's four decimals."""
    source = evidence.source
    if is_empty(source.words, evidence.target.words):
        lost = np.compress(source.is_content, source.places).tolist() or range(len(source.words))
        return 1.0, [Flag("omitted", "source", word, 1.0, 1.0) for word in lost]
    totals = word_totals(evidence, _weights()["detectors"])
    weights = _weights()["suspicion"]
    total = weights["constant"] + sum(weights[name] * value for name, value in grounds(evidence, totals).items())
    return (1 + total / (_SPREAD + abs(total))) / 2, _flags(evidence, totals)


def word_totals(evidence: Evidence, weights: Mapping[str, Mapping[str, float]]) -> Totals:
    return {name: detector.totals(evidence, weights[name]) for name, detector in DETECTORS.items()}


def grounds(evidence: Evidence, totals: Totals) -> dict[str, float]:
    """What suspicion weighs. A detector adds at most 1, so that no doubtful word outranks a wholly wrong sentence."""
    worst = {name: float(_logistic(own.max(initial=-np.inf) / 2)) for name, own in totals.items()}
    return of_the_whole(evidence) | worst


def _flags(evidence: Evidence, totals: Totals) -> list[Flag]:
    found: dict[tuple[str, int], Flag] = {}
    for name, detector in DETECTORS.items():
        for place in np.flatnonzero(totals[name] > 0):
            word = detector.words(evidence).places[place]
            score = float(_logistic(totals[name][place]))
            flag = Flag(detector.kind, detector.side, word, score, 2 * score - 1)
            found[flag.kind, word] = max(flag, found.get((flag.kind, word), flag), key=lambda each: each.score)
    return sorted(found.values(), key=lambda flag: (flag.side, flag.word))


def _logistic(total: float) -> float:
    return (1 + np.tanh(total / 2)) / 2


@functools.cache
def _weights() -> dict[str, Any]:
    return json.loads(WEIGHTS.read_text("utf-8"))
