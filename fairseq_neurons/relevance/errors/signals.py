"""What may betray an error. Each signal is a number for each word, or one for the whole sentence."""

import numpy as np

from fairseq_neurons.relevance.errors.evidence import Evidence

Signals = dict[str, np.ndarray | float]


# From the method's matrix alone, from 0 to 1. These can see an error that the model finds likely, such as its own.


def owed_nothing(evidence: Evidence) -> np.ndarray:
    """No target word owes much to this source word."""
    return 1 - _shares(np.abs(evidence.relevance), axis=1).max(axis=0, initial=0)


def given_nothing(evidence: Evidence) -> np.ndarray:
    """No source word gives much of its relevance to this target word."""
    return 1 - _shares(evidence.relevance.clip(min=0), axis=0).max(axis=1, initial=0)


def same_causes(evidence: Evidence) -> np.ndarray:
    """The same word came earlier, from the same source words."""
    return _likeness_to_earlier(evidence, evidence.relevance.clip(min=0))


def unanswered_negation(evidence: Evidence) -> np.ndarray:
    """No negation in the translation owes much to this one of the source."""
    owed = _shares(evidence.relevance.clip(min=0), axis=1)[evidence.target.negations]
    scores = np.zeros(len(evidence.source))
    scores[evidence.source.negations] = 1 - owed[:, evidence.source.negations].max(axis=0, initial=0)
    return scores


def unprompted_negation(evidence: Evidence) -> np.ndarray:
    """None of the translation's negations owes much to one of the source. Several may stand for one."""
    owed = _shares(evidence.relevance.clip(min=0), axis=1)[evidence.target.negations]
    scores = np.zeros(len(evidence.target))
    scores[evidence.target.negations[:1]] = 1 - owed[:, evidence.source.negations].max(initial=0)
    return scores


# From probabilities and attention, for a weighted sum. These see an error that the model would not have made.


def of_omission(evidence: Evidence) -> Signals:
    attention = _shares(evidence.attention, axis=1)
    coverage = attention.sum(axis=0)
    regrets = evidence.regret[[core.start for core in evidence.cores]]
    return {
        "regret while looking at it": np.log1p((attention * regrets[:, None]).max(axis=0, initial=0)),
        "most attention from one word": attention.max(axis=0, initial=0),
        "coverage": coverage.clip(max=1),
        "coverage that the sentence lacks": np.log1p((1 - coverage).clip(min=0).sum()),
        "coverage that it has in excess": np.log1p((coverage - 1).clip(min=0).sum()),
        "length": np.log1p(len(evidence.source)),
    }


def of_intrusion(evidence: Evidence) -> Signals:
    regrets = _by_word(evidence, evidence.regret)
    claims = _shares(_shares(evidence.attention, axis=1), axis=0)
    return {
        "surprise": np.log1p(_by_word(evidence, evidence.surprise)),
        "regret at its first piece": np.log1p(evidence.regret[[core.start for core in evidence.cores]]),
        "regret after it": np.log1p(evidence.regret[[core.stop for core in evidence.cores]]),
        "regret before it": np.log1p(np.concatenate([[0], regrets])[:-1]),
        "pieces": np.log1p([len(core) for core in evidence.cores]),
        "its largest share of a source word's attention": claims.max(axis=1, initial=0),
    }


def of_repetition(evidence: Evidence) -> Signals:
    regrets = _by_word(evidence, evidence.regret)
    return {
        "regret": np.log1p(regrets),
        "mean regret of the other words": np.log1p((regrets.sum() - regrets).clip(min=0) / max(len(regrets) - 1, 1)),
        "attention like the earlier time": _likeness_to_earlier(evidence, evidence.attention),
    }


def earlier_twins(evidence: Evidence) -> np.ndarray:
    """Target words × target words: whether the second came earlier and is spelled alike. Two <unk> may be any words."""
    spelled = np.array(evidence.target.spelled, dtype=str)
    return np.tril((spelled[:, None] == spelled) & (spelled != "<unk>"), -1)


def _likeness_to_earlier(evidence: Evidence, matrix: np.ndarray) -> np.ndarray:
    rows = np.sqrt(_shares(matrix**2, axis=1))
    cosines = rows @ rows.T * earlier_twins(evidence)
    return cosines.max(axis=1, initial=0).clip(max=1)


def _by_word(evidence: Evidence, of_pieces: np.ndarray) -> np.ndarray:
    return np.array([of_pieces[core.start : core.stop].sum() for core in evidence.cores])


def _shares(matrix: np.ndarray, axis: int) -> np.ndarray:
    return matrix / matrix.sum(axis=axis, keepdims=True).clip(min=1e-30)
