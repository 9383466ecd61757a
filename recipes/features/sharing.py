"""How many units two models share, and how much of that is only the word, or needs no training."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fairseq_neurons import Ranking, Store, rank
from fairseq_neurons.activations.moments import firing_rates
from fairseq_neurons.probing.labels.corpus import Corpus
from fairseq_neurons.ranking.covariances import FEWEST_FIRINGS

SHARED = 0.7
_SAMPLE = 30


@dataclass(frozen=True)
class Match:
    """By unit: its partner in another model, and the strength of their correlation."""

    partners: np.ndarray
    strengths: np.ndarray
    chance: float | None

    @classmethod
    def of(cls, ranking: Ranking) -> "Match":
        (found,) = ranking.partners.values()
        by_unit = np.argsort(np.asarray(ranking.neurons))
        return cls(found.neurons[by_unit], np.abs(found.correlations[by_unit]), ranking.chance)


def match(store: Store, other: Store) -> Match:
    return Match.of(rank([store, other], methods="maxcorr")[f"{store.path.stem}.maxcorr"])


def usable(store: Store) -> np.ndarray:
    """The units that could have a partner."""
    often = (firing_rates(store) * store.words).round() >= FEWEST_FIRINGS
    return np.flatnonzero(often) if store.sparse else np.arange(store.width)


def sharing(store: Store, other: Store) -> dict[str, Any]:
    found = match(store, other)
    units = usable(store)
    shared = np.flatnonzero(found.strengths > SHARED)
    corpus = Corpus.of(store)
    counts = np.bincount(corpus.types)
    by_word = []
    by_position = []
    beyond_word = []
    words = []
    for unit in shared.tolist():
        values = store.neuron(unit).astype(float)
        left = _without_means(values, corpus.types)
        theirs = _without_means(other.neuron(found.partners[unit]).astype(float), corpus.types)
        by_word.append(_explained(values, corpus.types))
        by_position.append(_explained(values, corpus.positions()))
        beyond_word.append(abs(left @ theirs) / (np.linalg.norm(left) * np.linalg.norm(theirs) + 1e-12))
        mass = np.bincount(corpus.types, values.clip(min=0), len(counts))
        words.append({corpus.spellings[word]: round(mass[word] / mass.sum(), 2) for word in np.argsort(-mass)[:4]})
    drawn = np.random.default_rng(1).permutation(len(shared))[:_SAMPLE]
    return {
        "units": store.width,
        "usable": len(units),
        "median": float(np.median(found.strengths[units])),
        "chance": found.chance,
        "shared": shared.tolist(),
        "by_word": by_word,
        "by_position": by_position,
        "beyond_word": beyond_word,
        "one_word": [max(each.values()) for each in words],
        "sample": {int(shared[place]): [round(by_word[place], 2), words[place]] for place in drawn},
    }


def _without_means(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    return values - (np.bincount(groups, values) / np.bincount(groups).clip(min=1))[groups]


def _explained(values: np.ndarray, groups: np.ndarray) -> float:
    """The share of the variance, among the words whose group is not so small that its mean would explain them."""
    common = np.bincount(groups)[groups] >= 5
    total = values[common].var()
    return float(1 - _without_means(values, groups)[common].var() / total) if total else 0.0
