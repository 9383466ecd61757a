"""Which properties each neuron tells apart, all on one scale: one class against the rest."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from fairseq_neurons.activations.moments import Moments
from fairseq_neurons.activations.store import Store
from fairseq_neurons.linguistics.patterns import YES
from fairseq_neurons.probing.explaining.catalogue import Match
from fairseq_neurons.probing.labels.classes import Labels
from fairseq_neurons.probing.probes.gaussian import Gaussians
from fairseq_neurons.probing.probes.settings import ENOUGH_HELD_OUT, ProbeSettings
from fairseq_neurons.probing.probes.split import Split
from fairseq_neurons.runtime.errors import InputError

WEAKEST_MATCH = 0.2
_MATCHES = 3


@dataclass(frozen=True, eq=False)
class YesOrNo:
    """Whether a word is of one class."""

    name: str
    split: Split
    positive: int


def questions_about(properties: Iterable[Labels], seed: int) -> list[YesOrNo]:
    settings = ProbeSettings(seed=seed)
    questions = []
    for each in properties:
        for name, labels in _yes_or_no(each):
            try:
                questions.append(YesOrNo(name, settings.split_of(labels), labels.positive or 0))
            except InputError:  # all of it lies in one sentence, so it is not among those tried
                continue
    return questions


def _yes_or_no(labels: Labels) -> Iterator[tuple[str, Labels]]:
    """Each class that is common enough."""
    name = labels.name or labels.source
    common = [label for label, count in labels.counts.items() if count >= ENOUGH_HELD_OUT / ProbeSettings.held_out]
    if len(common) < 2:
        return
    if labels.positive_class == YES:
        yield name, labels
    elif labels.positive_class is not None:
        yield f"{name}: {labels.positive_class}", labels
    else:
        yield from ((f"{name}: {label}", labels.only(label)) for label in common)


def best_matches(store: Store, questions: Iterable[YesOrNo]) -> list[list[Match]]:
    """For each neuron, best first. The training sentences choose them, and the held-out ones score them."""
    found: list[list[Match]] = [[] for _ in range(store.width)]
    for question in questions:
        moments = Moments.over(store, question.split.train, 2)
        gaussians = Gaussians(moments, question.positive)
        training = gaussians.tally_over(store, question.split.train).score("matthews")
        held_out = gaussians.tally_over(store, question.split.test)
        higher = moments.means[question.positive] > moments.means[1 - question.positive]
        figures = [held_out.score("matthews"), held_out.score("f1"), higher, training]
        for neuron in np.flatnonzero(training >= WEAKEST_MATCH):
            found[neuron].append(Match(question.name, *(each[neuron].item() for each in figures)))
    return [sorted(matches, key=lambda match: -(match.training or 0))[:_MATCHES] for matches in found]
