"""Which properties each neuron tells apart, all on one scale: one class against the rest."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from fairseq_neurons.activations.store import Store
from fairseq_neurons.linguistics.patterns import YES
from fairseq_neurons.probing.explaining.catalogue import Match
from fairseq_neurons.probing.labels.classes import Labels
from fairseq_neurons.probing.probes.gaussian import ClassMoments, classify
from fairseq_neurons.probing.probes.settings import DEFAULT_HELD_OUT, ENOUGH_HELD_OUT, ProbeSettings
from fairseq_neurons.probing.probes.split import Split
from fairseq_neurons.runtime.errors import InputError

WEAKEST_MATCH = 0.2
_MATCHES = 3


@dataclass(frozen=True, eq=False)
class Question:
    """Whether a word is of one class."""

    name: str
    split: Split
    positive: int


def questions_about(properties: Iterable[Labels], seed: int) -> list[Question]:
    settings = ProbeSettings(seed=seed)
    questions = []
    for each in properties:
        for name, labels in _yes_or_no(each):
            try:
                questions.append(Question(name, settings.split_of(labels), labels.positive or 0))
            except InputError:  # all of it lies in one sentence, so it is not among those tried
                continue
    return questions


def _yes_or_no(labels: Labels) -> Iterator[tuple[str, Labels]]:
    """Each class that is common enough."""
    name = labels.name or labels.source
    common = [label for label, count in labels.counts.items() if count >= ENOUGH_HELD_OUT / DEFAULT_HELD_OUT]
    if len(common) < 2:
        return
    if labels.positive_class == YES:
        yield name, labels
    elif labels.positive_class is not None:
        yield f"{name}: {labels.positive_class}", labels
    else:
        yield from ((f"{name}: {label}", labels.only(label)) for label in common)


def best_matches(store: Store, questions: Iterable[Question]) -> list[list[Match]]:
    """For each neuron, best first."""
    found: list[list[Match]] = [[] for _ in range(store.width)]
    for question in questions:
        moments = ClassMoments.over(store, question.split.train, 2)
        tally = classify(store, moments, question.split, question.positive).whole
        correlations = tally.score("matthews")
        f1 = tally.score("f1")
        higher = moments.means[question.positive] > moments.means[1 - question.positive]
        for neuron in np.flatnonzero(correlations >= WEAKEST_MATCH):
            match = Match(question.name, float(correlations[neuron]), float(f1[neuron]), bool(higher[neuron]))
            found[neuron].append(match)
    return [sorted(matches, key=lambda match: -match.correlation)[:_MATCHES] for matches in found]
