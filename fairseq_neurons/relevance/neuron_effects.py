"""A neuron's effect on translations, from its relevance to their words."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class NeuronRelevance:
    """In one sentence. Each is output words × neurons."""

    to_logits: np.ndarray
    to_log_probabilities: np.ndarray


@dataclass(frozen=True, eq=False)
class NeuronEffects:
    """Sums over output words, with a number for each neuron.

    The two figures count alike. The first alone does no better than variance at finding neurons whose erasure hurts,
    and the second alone ranks last the neurons that steer attention, which relevance does not follow.
    """

    supplied: np.ndarray
    decided: np.ndarray
    words: int

    @classmethod
    def of(cls, relevance: NeuronRelevance, output_words: Sequence[int] | None) -> "NeuronEffects":
        words = [word for word in range(len(relevance.to_logits)) if output_words is None or word in output_words]
        to_logits = relevance.to_logits[words]
        sizes = np.abs(to_logits).sum(axis=1, keepdims=True)
        supplied = to_logits / np.where(sizes > 0, sizes, 1)
        decided = np.square(relevance.to_log_probabilities[words].clip(min=0))
        return cls(supplied.sum(axis=0), decided.sum(axis=0), len(words))

    @classmethod
    def total(cls, parts: Sequence["NeuronEffects"]) -> "NeuronEffects | None":
        if not parts:
            return None
        supplied = np.sum([part.supplied for part in parts], axis=0)
        decided = np.sum([part.decided for part in parts], axis=0)
        return cls(supplied, decided, sum(part.words for part in parts))

    def scores(self) -> np.ndarray:
        return self.supplied / (self.supplied.std() or 1) + self.decided / (self.decided.std() or 1)
