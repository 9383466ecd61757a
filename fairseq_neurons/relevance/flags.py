"""Words that look like errors of translation, from a matrix of target words × source words.

Each kind scores words from 0 to 1. The formulas and thresholds were chosen on dev data, for the bundled model.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from fairseq_neurons.linguistics.negation import LANGUAGES, negating
from fairseq_neurons.linguistics.patterns import bare
from fairseq_neurons.relevance.results import Flag

Words = Sequence[str]


@dataclass(frozen=True)
class Negations:
    languages: tuple[str | None, str | None]
    more: Words = ()

    @property
    def known(self) -> bool:
        return bool(self.more) or all(str(language).lower()[:2] in LANGUAGES for language in self.languages)

    def find(self, source: Words, target: Words) -> tuple[list[int], list[int]]:
        if not self.known:
            return [], []
        return negating(source, self.languages[0], self.more), negating(target, self.languages[1], self.more)


def _shares(matrix: np.ndarray, axis: int) -> np.ndarray:
    return matrix / matrix.sum(axis=axis, keepdims=True).clip(min=1e-30)


def _lettered(words: Words, scores: np.ndarray) -> dict[int, float]:
    return {place: float(scores[place]) for place, word in enumerate(words) if any(map(str.isalnum, word))}


def _omitted(source: Words, target: Words, matrix: np.ndarray, negations: Negations) -> dict[int, float]:
    """No target word owes much to this source word."""
    return _lettered(source, 1 - _shares(np.abs(matrix), axis=1).max(axis=0, initial=0))


def _unrelated(source: Words, target: Words, matrix: np.ndarray, negations: Negations) -> dict[int, float]:
    """No source word gives much of its relevance to this target word."""
    return _lettered(target, 1 - _shares(matrix.clip(min=0), axis=0).max(axis=1))


def _repeated(source: Words, target: Words, matrix: np.ndarray, negations: Negations) -> dict[int, float]:
    """The same word came earlier, from the same source words."""
    rows, spelled = np.sqrt(_shares(matrix.clip(min=0) ** 2, axis=1)), np.array([bare(word).lower() for word in target])
    cosines = np.tril(rows @ rows.T * (spelled[:, None] == spelled), -1)
    return _lettered(target, cosines.max(axis=1, initial=0).clip(max=1))


def _lost_negation(source: Words, target: Words, matrix: np.ndarray, negations: Negations) -> dict[int, float]:
    """No negation in the translation owes much to this one."""
    theirs, ours = negations.find(source, target)
    shares = _shares(matrix.clip(min=0), axis=1)[ours]
    return {place: float(1 - shares[:, place].max(initial=0)) for place in theirs}


def _added_negation(source: Words, target: Words, matrix: np.ndarray, negations: Negations) -> dict[int, float]:
    """None of the translation's negations owes much to one of the source. Several may stand for one."""
    theirs, ours = negations.find(source, target)
    shares = _shares(matrix.clip(min=0), axis=1)[ours][:, theirs]
    return dict.fromkeys(ours[:1], float(1 - shares.max(initial=0)))


@dataclass(frozen=True)
class Kind:
    side: str
    score: Callable[[Words, Words, np.ndarray, Negations], dict[int, float]]
    threshold: float


KINDS = {
    "omitted": Kind("source", _omitted, 0.94),
    "repeated": Kind("target", _repeated, 0.95),
    "unrelated": Kind("target", _unrelated, 0.91),
    "lost negation": Kind("source", _lost_negation, 0.95),
    "added negation": Kind("target", _added_negation, 0.95),
}


def flags_of(source: Words, target: Words, matrix: np.ndarray, negations: Negations) -> list[Flag]:
    return [
        Flag(name, kind.side, word, score, (score - kind.threshold) / (1 - kind.threshold))
        for name, kind in KINDS.items()
        for word, score in kind.score(source, target, matrix, negations).items()
        if score > kind.threshold
    ]
