"""Print what erase.py found, as Markdown. A cell has a figure for each seed."""

import argparse
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from erase import AMOUNT

from fairseq_neurons import Ranking, Store, Sweep, load_ranking
from fairseq_neurons.erasure.points import Score
from fairseq_neurons.probing.explaining.variance import variance_explained

_FEWEST_WORDS_AT_A_POSITION = 5


@dataclass(frozen=True)
class Seed:
    results: Path  # of its condition
    part: str
    name: str

    def sweep(self, kind: str) -> Sweep:
        return Sweep.read(self.results / self.part / self.name / kind / "erasure.json")

    def ranking(self, method: str) -> Ranking:
        return load_ranking(self.results / "rankings" / f"{self.name}.{method}.json")

    def store(self) -> Store:
        return Store(self.results / f"{self.name}.store")


def untouched(seed: Seed) -> float:
    return seed.sweep("attention").untouched.score.bleu


def score(seed: Seed, kind: str, method: str, end: str) -> Score:
    (point,) = (point for point in seed.sweep(kind).points if (point.method, point.end) == (method, end))
    return point.score


def cost(seed: Seed, *, kind: str, method: str = "maxcorr", end: str = "top") -> float:
    return -score(seed, kind, method, end).bleu_change


def random_cost(seed: Seed, *, kind: str) -> float:
    (band,) = seed.sweep(kind).random_band
    return untouched(seed) - band.mean


def top_over_bottom(seed: Seed, *, kind: str) -> float:
    bottom = cost(seed, kind=kind, end="bottom")
    return cost(seed, kind=kind) / bottom if bottom > 0 else math.nan


def length_left(seed: Seed, *, kind: str) -> float:
    """Of the translations without the most shared neurons, in percent of the untouched ones'."""
    return 100 * score(seed, kind, "maxcorr", "top").length_ratio / seed.sweep(kind).untouched.score.length_ratio


def correlation_of_top(seed: Seed) -> float:
    ranking = seed.ranking("maxcorr")
    return float(ranking.scores[: len(ranking.top(AMOUNT))].mean())


def variance_in(seed: Seed, *, method: str = "maxcorr", end: str = "top") -> float:
    variances = np.var(seed.store().activations, axis=0, dtype=float)
    chosen = getattr(seed.ranking(method), end)(AMOUNT)
    return 100 * float(variances[list(chosen)].sum() / variances.sum())


def position_in_top(seed: Seed) -> float:
    store = seed.store()
    positions = np.concatenate([np.arange(len(words)) for words in store.sentences()])
    shares = variance_explained(store, positions, _FEWEST_WORDS_AT_A_POSITION).shares
    return 100 * float(shares[list(seed.ranking("maxcorr").top(AMOUNT))].mean())


Columns = dict[str, tuple[Callable[[Seed], float], str]]  # by heading: the figure, and its format


def costs(kind: str) -> Columns:
    return {
        "most shared": (partial(cost, kind=kind), ".1f"),
        "least shared": (partial(cost, kind=kind, end="bottom"), ".1f"),
        "ratio": (partial(top_over_bottom, kind=kind), ".1f"),
        "most variance": (partial(cost, kind=kind, method="variance"), ".1f"),
        "least variance": (partial(cost, kind=kind, method="variance", end="bottom"), ".1f"),
        "random": (partial(random_cost, kind=kind), ".1f"),
    }


IN_ATTENTION: Columns = {"BLEU": (untouched, ".1f"), **costs("attention")}
WITH_THE_START: Columns = {
    **costs("start"),
    "largest cells": (partial(cost, kind="start", method="cell"), ".1f"),
    "% of the length left": (partial(length_left, kind="start"), ".0f"),
}
NEURONS: Columns = {
    "cost, replaced by their means": (partial(cost, kind="mean"), ".1f"),
    "their MaxCorr": (correlation_of_top, ".2f"),
    "% of their variance from position": (position_in_top, ".0f"),
}
BY_VARIANCE: Columns = {
    "least shared": (partial(cost, kind="attention", end="bottom"), ".1f"),
    "their % of the variance": (partial(variance_in, end="bottom"), ".0f"),
    "stand-ins": (partial(cost, kind="attention", method="matched"), ".1f"),
    "their %": (partial(variance_in, method="matched"), ".0f"),
    "most shared": (partial(cost, kind="attention"), ".1f"),
    "% in them": (variance_in, ".0f"),
    "most variance": (partial(cost, kind="attention", method="variance"), ".1f"),
    "% in those": (partial(variance_in, method="variance"), ".0f"),
}


def print_table(columns: Columns, seeds: dict[str, list[Seed]]) -> None:
    print(f"| condition | {' | '.join(columns)} |")
    print("|---" * (1 + len(columns)) + "|")
    for condition, own in seeds.items():
        cells = [", ".join(format(figure(seed), style) for seed in own) for figure, style in columns.values()]
        print(f"| `{condition}` | {' | '.join(cells)} |")
    print()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("conditions", nargs="+")
    parser.add_argument("--part", choices=["valid", "test"], default="test")
    args = parser.parse_args()
    seeds = {}
    for condition in args.conditions:
        results = args.work / "results" / condition
        seeds[condition] = [Seed(results, args.part, path.name) for path in sorted((results / args.part).iterdir())]
    for columns in (IN_ATTENTION, BY_VARIANCE, NEURONS, WITH_THE_START):
        print_table(columns, seeds)


if __name__ == "__main__":
    main()
