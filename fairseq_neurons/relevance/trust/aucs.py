"""How well each score puts the translations that are labelled wrong before the good ones."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from fairseq_neurons.relevance.trust.labels import GOOD
from fairseq_neurons.relevance.trust.lines import ScoredLine
from fairseq_neurons.runtime.intervals import Interval, draws

ALL = "all errors"
# By name: a line's score, and the sign that makes higher mean worse. The last knows nothing of the translation.
SCORES: dict[str, tuple[Callable[[ScoredLine], float | None], int]] = {
    "suspicion": (lambda line: line.suspicion, 1),
    "log_probability": (lambda line: line.log_probability, -1),
    "source_share": (lambda line: line.source_share, -1),
    "source_length": (lambda line: len(line.source), 1),
}


@dataclass(frozen=True)
class Auc:
    errors: str  # a label, or `ALL`
    score: str
    wrong: int  # translations
    good: int
    auc: Interval
    behind: Interval  # the suspicion's AUC less this one, on the same resamples


def aucs_of(lines: Sequence[ScoredLine]) -> list[Auc]:
    """For all errors, and then for each kind if there are several. Lines without a label take no part."""
    good = [line for line in lines if line.label == GOOD]
    wrong = [line for line in lines if line.label not in (GOOD, None)]
    if not (good and wrong):
        return []
    found = compared(ALL, good, wrong)
    kinds = sorted({str(line.label) for line in wrong})
    for kind in kinds if len(kinds) > 1 else ():
        found += compared(kind, good, [line for line in wrong if line.label == kind])
    return found


def compared(errors: str, good: Sequence[ScoredLine], wrong: Sequence[ScoredLine]) -> list[Auc]:
    """Of each score that all these lines have."""
    resampled = {}
    for name, (score, sign) in SCORES.items():
        values = [score(line) for line in chain(good, wrong)]
        if None not in values:
            resampled[name] = _resampled_aucs(sign * np.array(values), len(good))
    interval = Interval.of_resamples
    return [
        Auc(errors, name, len(wrong), len(good), interval(aucs), interval(resampled["suspicion"] - aucs))
        for name, aucs in resampled.items()
    ]


def _resampled_aucs(scores: np.ndarray, good: int) -> np.ndarray:
    """Of the scores as they are, then of each resample. The first so many are `good`, and are resampled apart."""
    levels, places = np.unique(scores, return_inverse=True)
    of_good, of_wrong = places[:good], places[good:]

    def auc(goods: np.ndarray | slice, wrongs: np.ndarray | slice) -> float:
        counts = np.bincount(of_good[goods], minlength=len(levels))
        beaten = counts.cumsum() - counts / 2  # a tie counts half
        return float(beaten[of_wrong[wrongs]].mean() / good)

    resamples = map(auc, draws(good, seed=1), draws(len(of_wrong), seed=2))
    return np.array([auc(slice(None), slice(None)), *resamples])
