"""Fit the weights of the flags and of suspicion on errors planted in dev data, and write them into the package."""

import argparse
import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from fairseq_neurons.relevance.errors.detectors import DETECTORS, Detector
from fairseq_neurons.relevance.errors.evidence import Evidence
from fairseq_neurons.relevance.errors.verdict import WEIGHTS, grounds, word_totals
from recipes.suspicion.corpora import Pair
from recipes.suspicion.planting import POOREST, Planted
from recipes.suspicion.studies import Study, parser_of, sampled

# Each counts so many times, since t5-small's sample is the smallest.
STUDIES = {
    Study("LSTM", "Tatoeba", "es", good=600, planted=250): 1,
    Study("Transformer", "Tatoeba", "es", good=600, planted=250): 1,
    Study("LSTM", "UN", "es", good=200): 1,
    Study("Transformer", "UN", "es", good=200): 1,
    Study("t5-small", "UN", "fr", good=150, planted=40): 5,
}
_OMISSIONS = ("a word left out", "a noun lost fluently")
# For each detector: the errors that it learns from, and the most that it may flag of the human translations.
LESSONS = {
    "uncovered": (_OMISSIONS, 0.01),
    "passed over": (_OMISSIONS, 0.04),
    "said again": (("a word repeated", "a loop"), 0.01),
    "not expected again": (("a word repeated",), 0.005),
    "doubted": ((POOREST,), 0.005),
    "unexpected": (("a word put in", "a word replaced"), 0.02),
    "unanswered": (("a negation lost",), 0.01),
    "unprompted": (("a negation added",), 0.005),
}
# Otherwise an error must be likelier than not. These two are also to catch the model's own, which leave weaker signs.
LOWEST_THRESHOLDS = {"doubted": -np.inf, "unanswered": -1}
OF_OWN_BEST = 0.03  # the most that a detector may flag of the model's own best translations
ABOVE_A_HALF = 0.1  # the share of the human translations, of studies with errors, whose suspicion is to pass 0.5
_PENALTY = 0.25  # on the squares of a detector's weights
_ORDER_PENALTY = 2e-5
_COMPARISONS = 1500  # of a wrong with an intact translation, for each study and kind

Weights = dict[str, float]


@dataclass(frozen=True)
class Seen:
    times: int
    good: list[Pair]
    errors: list[Planted]
    evidence: dict[Pair, Evidence]


def seen_in(study: Study, times: int, args: argparse.Namespace) -> Seen:
    with sampled(study, "dev", args) as sample:
        evidence = {pair: each.evidence for pair, each in sample.observed(source_share=False)}
    return Seen(times, sample.good, sample.errors, evidence)


def detector_weights(name: str, studies: Sequence[Seen]) -> Weights:
    """A softmax over a sentence's candidates and "none", so that it learns to name the word, not just the sentence."""
    detector = DETECTORS[name]
    kinds, most_flagged = LESSONS[name]
    examples = []
    for seen in studies:
        intact = dict.fromkeys([*seen.good, *(error.intact for error in seen.errors)])
        cases = [(pair, None) for pair in intact] + [(each.wrong, each) for each in seen.errors if each.kind in kinds]
        for pair, error in cases:
            evidence = seen.evidence[pair]
            right = _right_answers(detector, evidence, error)
            if len(right) and (error is None or right.any()):
                named = {"constant": 1.0, **detector.signals(evidence)}
                signals = np.column_stack(np.broadcast_arrays(*named.values(), detector.candidates(evidence)))
                examples.append((signals[signals[:, -1] > 0, :-1], right, seen.times))
    weights = dict(zip(named, _softmax_regression(examples).tolist(), strict=True))

    def highest(seen: Seen, pairs: Sequence[Pair]) -> list[float]:
        return [detector.totals(seen.evidence[pair], weights).max(initial=-1e9) for pair in pairs]

    of_humans = [total for seen in studies for total in highest(seen, seen.good) * seen.times]
    own_best = [highest(seen, [each.intact for each in seen.errors if each.kind == POOREST]) for seen in studies]
    threshold = max(np.quantile(of_humans, 1 - most_flagged), np.quantile(np.concatenate(own_best), 1 - OF_OWN_BEST))
    threshold = max(threshold, LOWEST_THRESHOLDS.get(name, 0))
    return weights | {"constant": weights["constant"] - threshold}


def _right_answers(detector: Detector, evidence: Evidence, error: Planted | None) -> np.ndarray:
    """For each candidate. Where the error's word is not known, any will do."""
    places = np.array(detector.words(evidence).places)[detector.candidates(evidence)]
    return np.full(len(places), error is not None) if error is None or error.word is None else places == error.word


def _softmax_regression(examples: Sequence[tuple[np.ndarray, np.ndarray, int]]) -> np.ndarray:
    """Each example has its candidates' signals, which of those are right, and its weight."""
    signals, right = (np.concatenate([example[part] for example in examples]) for part in (0, 1))
    owners = np.repeat(range(len(examples)), [len(example[1]) for example in examples])
    times = np.array([example[2] for example in examples])
    none_is_right = np.bincount(owners, right) == 0

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds = np.exp((signals @ weights).clip(-50, 50))
        of_all = np.bincount(owners, odds) + 1
        of_right = np.bincount(owners, odds * right) + none_is_right
        penalised = np.append(0, weights[1:])
        slopes = times[owners] * odds * (1 / of_all[owners] - right / of_right[owners])
        value = times @ np.log(of_all / of_right) + _PENALTY * penalised @ penalised
        return value, slopes @ signals + 2 * _PENALTY * penalised

    return minimize(loss, np.zeros(signals.shape[1]), jac=True, method="L-BFGS-B").x


def suspicion_weights(studies: Sequence[Seen], detectors: Mapping[str, Weights]) -> Weights:
    """It maximises a smooth AUC. A kind counts the more, the less room the mean log-probability leaves to beat it."""
    random = np.random.default_rng(1)
    leads, importance, of_humans = [], [], []
    for seen in (seen for seen in studies if seen.errors):
        named = {pair: grounds(evidence, word_totals(evidence, detectors)) for pair, evidence in seen.evidence.items()}
        names = list(named[seen.good[0]])
        of_humans += [list(named[pair].values()) for pair in seen.good] * seen.times
        by_kind = defaultdict(list)
        for error in seen.errors:
            by_kind[error.kind].append([list(named[pair].values()) for pair in (error.intact, error.wrong)])
        for rows in map(np.array, by_kind.values()):
            leads.append(random.choice(rows[:, 1], _COMPARISONS) - random.choice(rows[:, 0], _COMPARISONS))
            importance.append(1 / (1.005 - np.mean(leads[-1][:, names.index("mean surprise")] > 0)))
    lead = np.concatenate(leads)
    share = np.repeat(importance, _COMPARISONS) / (sum(importance) * _COMPARISONS)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        misplaced = expit(-lead @ weights)
        value = share @ misplaced + _ORDER_PENALTY * weights @ weights
        return value, 2 * _ORDER_PENALTY * weights - (share * misplaced * (1 - misplaced)) @ lead

    weights = minimize(loss, np.ones(len(names)), jac=True, bounds=[(0, None)] * len(names)).x
    return {"constant": -np.quantile(of_humans @ weights, 1 - ABOVE_A_HALF), **dict(zip(names, weights, strict=True))}


def rounded(weights: Weights) -> Weights:
    return {name: round(float(weight), 3) for name, weight in weights.items()}


def main() -> None:
    args = parser_of(__doc__).parse_args()
    studies = [seen_in(study, times, args) for study, times in STUDIES.items()]
    detectors = {name: rounded(detector_weights(name, studies)) for name in DETECTORS}
    fitted = {"detectors": detectors, "suspicion": rounded(suspicion_weights(studies, detectors))}
    WEIGHTS.write_text(json.dumps(fitted, indent=1) + "\n", "utf-8")


if __name__ == "__main__":
    main()
