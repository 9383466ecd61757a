"""What may betray an error. Each signal is a number for each word, or one for the whole sentence.

The model's regret shows an error that it would not have made. Its own errors leave no regret, so `uncovered`, `doubted`
and `said_again` do without it.
"""

from itertools import compress

import numpy as np

from fairseq_neurons.relevance.errors.evidence import Evidence, shares

Signals = dict[str, np.ndarray | float]

_SHORTEST = 10  # pieces; a shorter translation is judged no more harshly, since few such got errors in the fit


def uncovered(evidence: Evidence) -> Signals:
    """The translation hardly looked at this source word."""
    coverage = evidence.attention.sum(axis=0)
    by_content = evidence.attention[evidence.target.is_content]
    return {
        "most attention from one word": np.log(evidence.attention.max(axis=0) + 0.02),
        "most attention from a content word": np.log(by_content.max(axis=0, initial=0) + 0.02),
        "coverage": np.log(coverage.clip(max=1.5) + 0.05),
        "coverage that the sentence lacks": np.log1p((1 - coverage).clip(min=0).sum()),
        "coverage that it has in excess": np.log1p((coverage - 1).clip(min=0).sum()),
        "content words lost": np.log((evidence.source.is_content.sum() + 1) / (len(by_content) + 1)),
        "spelled like a target word": evidence.alike.any(axis=0),
        "source length": np.log(len(evidence.source)),
    }


def passed_over(evidence: Evidence) -> Signals:
    """The model wanted to write something else while it looked at this source word."""
    elsewhere = evidence.regret.copy()
    for core in compress(evidence.cores, evidence.target.is_content):
        elsewhere[core] = 0
    return {
        **uncovered(evidence),
        "regret while looking at it": _while_looking(evidence, evidence.regret),
        "the same, where no content word came instead": _while_looking(evidence, elsewhere),
        **_background(evidence),
    }


def doubted(evidence: Evidence) -> Signals:
    """The model chose this word, and had little faith in it."""
    return {
        "surprise": np.log(evidence.by_word(evidence.surprise) + 0.05),
        "usual regret": np.log1p(evidence.regret).mean(),
        "length": _length(evidence),
    }


def unexpected(evidence: Evidence) -> Signals:
    """This word and the next surprise the model."""
    return {
        "surprise": np.log1p(evidence.by_word(evidence.surprise)),
        **_regret_at_and_after(evidence),
        "regret before it": np.log1p(np.concatenate([[0], evidence.by_word(evidence.regret)])[:-1]),
        "pieces": np.log((evidence.stops - evidence.starts).clip(min=1)),
        "largest share of a source word's attention": shares(evidence.attention, axis=0).max(axis=1, initial=0),
        "spelled like a source word": evidence.alike.any(axis=1),
        **_background(evidence),
    }


def said_again(evidence: Evidence) -> Signals:
    """The same word came shortly before, and the source does not repeat itself there."""
    return {
        **_repetition(evidence),
        "earlier times": np.log1p(evidence.earlier_twins.sum(axis=1)),
        "length": _length(evidence),
    }


def not_expected_again(evidence: Evidence) -> Signals:
    return {**_repetition(evidence), **_regret_at_and_after(evidence), **_background(evidence)}


def unanswered(evidence: Evidence) -> Signals:
    """No negation of the translation looked at this one of the source."""
    return {
        "negations in the translation": float(evidence.target.negates.any()),
        "attention from those": evidence.attention[evidence.target.negates].max(axis=0, initial=0),
        "regret while looking at it": _while_looking(evidence, evidence.regret),
        **_background(evidence),
    }


def unprompted(evidence: Evidence) -> Signals:
    """This negation of the translation looked at none of the source."""
    return {
        "negations in the source": float(evidence.source.negates.any()),
        "attention to those": evidence.attention[:, evidence.source.negates].sum(axis=1),
        "regret at its first piece": np.log1p(evidence.regret[evidence.starts]),
        **_background(evidence),
    }


def of_the_whole(evidence: Evidence) -> dict[str, float]:
    """Against a translation, where no single word need be to blame."""
    surprise = float(evidence.surprise.mean())
    in_source = set(evidence.source.spelled)
    copied = sum(word in in_source and word.isalpha() for word in evidence.target.spelled) * evidence.translates
    return {
        "mean surprise": surprise,
        "its logarithm": float(np.log(surprise + 0.05)),
        "its excess over 3": max(surprise - 3, 0),
        "regret at the end": float(np.log1p(evidence.regret[-1])),
        "no word spelled alike": float(np.exp(-evidence.alike.any(axis=0).sum())),
        "words copied beyond half": max(copied - len(evidence.target) / 2 - 1, 0) ** 0.5,
    }


def _background(evidence: Evidence) -> Signals:
    """A weak model regrets much in any sentence, and a long sentence has more chances to look wrong.

    Weighing these against a word's own signals is what keeps the rate of flags steady on other models and texts.
    """
    return {
        "usual regret": np.log1p(evidence.regret).mean(),
        "usual doubt": np.log((evidence.surprise - evidence.regret).clip(min=0).mean() + 0.05),
        "length": _length(evidence),
    }


def _length(evidence: Evidence) -> float:
    return np.log(max(len(evidence.regret), _SHORTEST))


def _while_looking(evidence: Evidence, regret: np.ndarray) -> np.ndarray:
    return np.log1p((shares(evidence.looking, axis=1) * regret[:, None]).max(axis=0))


def _regret_at_and_after(evidence: Evidence) -> Signals:
    return {
        "regret at its first piece": np.log1p(evidence.regret[evidence.starts]),
        "regret after it": np.log1p(evidence.regret[evidence.stops]),
    }


def _repetition(evidence: Evidence) -> Signals:
    places = np.arange(len(evidence.target))
    spelled = evidence.source.spelled
    return {
        "distance": np.log1p(places - (evidence.earlier_twins * places).max(axis=1)),
        "content word": evidence.target.is_content,
        "looks at a word that the source repeats": evidence.attention @ [spelled.count(word) > 1 for word in spelled],
    }
