"""Plant errors in held-out translations, and measure how well the flags, and each method alone, find them."""

import argparse
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from fairseq.hub_utils import GeneratorHubInterface
from scipy.stats import rankdata

from fairseq_neurons.relevance.errors.evidence import Evidence
from fairseq_neurons.relevance.errors.flags import KINDS, THRESHOLD, flags_of, scores_of
from fairseq_neurons.relevance.methods import usable
from fairseq_neurons.runtime.intervals import Interval, draws
from recipes.tatoeba.relevance.planting import (
    Pair,
    Planted,
    both_pairs,
    bundled_models,
    evidence_of,
    first,
    fluent_omissions,
    in_references,
    of_negation,
    shuffled_pairs,
)

Seen = Mapping[Pair, Evidence]


def scored(errors: Sequence[Planted], seen: Seen, score: Callable[[str, Evidence], np.ndarray]) -> np.ndarray:
    """Errors × (intact, wrong): the highest score in the sentence."""
    highest = [score(error.kind, seen[pair]).max(initial=0) for error in errors for pair in (error.intact, error.wrong)]
    return np.reshape(highest, (-1, 2))


def aucs(scores: np.ndarray) -> np.ndarray:
    """Of the scores as they are, then of each resample of the pairs. Equal lengths get the same resamples."""
    count = len(scores)
    resampled = scores[np.array([np.arange(count), *draws(count, seed=1)])]
    ranks = rankdata(resampled.reshape(len(resampled), -1), axis=1)[:, 1::2]
    return (ranks.mean(axis=1) - (count + 1) / 2) / count


def shown(values: np.ndarray, sign: str = "") -> str:
    interval = Interval.of_resamples(values)
    return f"{interval.value:{sign}.3f} ({interval.low:{sign}.3f} to {interval.high:{sign}.3f})"


def surprise(kind: str, evidence: Evidence) -> np.ndarray:
    """Whose highest belongs to the word with the lowest probability."""
    return np.array([evidence.surprise[core.start : core.stop].sum() for core in evidence.cores])


def length_ratio(kind: str, evidence: Evidence) -> np.ndarray:
    ratio = np.array([(len(evidence.target) + 1) / (len(evidence.source) + 1)])
    return 1 / ratio if KINDS[kind].side == "source" else ratio


def words_alone(kind: str, evidence: Evidence) -> np.ndarray:
    """The detector that reads the method's matrix, on a matrix that says nothing."""
    return KINDS[kind].by_relevance(replace(evidence, relevance=np.ones_like(evidence.relevance)))


def by_kind(errors: Sequence[Planted]) -> dict[str, list[Planted]]:
    groups = defaultdict(list)
    for error in errors:
        groups[error.kind].append(error)
    return groups


def flags_table(model: GeneratorHubInterface, groups: Mapping[str, list[Planted]], method: str) -> None:
    def flag(kind: str, evidence: Evidence) -> np.ndarray:
        return scores_of(kind, evidence, method)

    def names_the_word(error: Planted) -> bool:
        evidence = seen[error.wrong]
        return KINDS[error.kind].words(evidence).places[flag(error.kind, evidence).argmax()] == error.word

    seen = evidence_of(model, [pair for errors in groups.values() for pair in both_pairs(errors)], method)
    columns = ["error", "pairs", "flag", "lowest probability", "lead (95%)", "length", "words alone"]
    print(f"| {' | '.join(columns)} | found | false alarms | right word |")
    for name, errors in groups.items():
        scores = scored(errors, seen, flag)
        ours = aucs(scores)
        baseline = aucs(scored(errors, seen, surprise))
        dull = [f"{aucs(scored(errors, seen, score))[0]:.2f}" for score in (length_ratio, words_alone)]
        false_alarms, found = (scores > THRESHOLD).mean(axis=0)
        right = "" if errors[0].word is None else f"{np.mean(list(map(names_the_word, errors))):.0%}"
        cells = [name, len(errors), f"{ours[0]:.2f}", f"{baseline[0]:.2f}", shown(ours - baseline, "+")]
        cells += [*dull, f"{found:.0%}", f"{false_alarms:.0%}", right]
        print(f"| {' | '.join(map(str, cells))} |", flush=True)
    flagged = [bool(flags_of(seen[error.intact], method)) for error in groups["omitted"]]
    print(f"{np.mean(flagged):.0%} of {len(flagged)} intact references get a flag of some kind.")


def methods_table(model: GeneratorHubInterface, errors: Sequence[Planted]) -> None:
    groups = by_kind(errors)
    print(f"| method | its matrix alone: {' | '.join(groups)} | their mean (95%) | the flags with it: mean (95%) |")
    for method in usable(model):
        seen = evidence_of(model, both_pairs(errors), method)
        alone = [aucs(scored(own, seen, lambda kind, x: KINDS[kind].by_relevance(x))) for own in groups.values()]
        flags = [aucs(scored(own, seen, partial(scores_of, method=method))) for own in groups.values()]
        cells = [f"{each[0]:.2f}" for each in alone] + [shown(np.mean(each, axis=0)) for each in (alone, flags)]
        print(f"| {method} | {' | '.join(cells)} |", flush=True)
    baseline = [aucs(scored(own, seen, surprise)) for own in groups.values()]
    cells = [f"{each[0]:.2f}" for each in baseline]
    print(f"| lowest probability | {' | '.join(cells)} | {shown(np.mean(baseline, axis=0))} | |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("texts", type=Path, nargs=2, metavar="TEXT", help="held-out English, and its translation")
    parser.add_argument("--sentences", type=int, default=300, help="for each kind of error")
    parser.add_argument("--method", default="attention", help="whose flags are measured; this one is the quickest")
    parser.add_argument("--compare", action="store_true", help="all methods, in place of one method's flags")
    args = parser.parse_args()
    pairs = shuffled_pairs(args.texts)
    errors = first(in_references(pairs), args.sentences)
    if not args.compare:
        errors += first(of_negation(pairs), args.sentences)
    for name, model in bundled_models():
        print(f"\n{name}")
        if args.compare:
            methods_table(model, errors)
        else:
            fluent = list(fluent_omissions(model, [source for source, _ in pairs[: args.sentences]]))
            flags_table(model, by_kind(errors) | {"omitted, fluently": fluent}, args.method)


if __name__ == "__main__":
    main()
