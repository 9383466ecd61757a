"""What an edit did to one translation, and the rates over many."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from fairseq_neurons.linguistics.grammar import CONTRACTIONS, Mark
from fairseq_neurons.linguistics.parses import Parse
from fairseq_neurons.linguistics.patterns import bare

Kind = Literal["from", "to", "both", "neither"]
KINDS: tuple[Kind, ...] = ("from", "to", "both", "neither")
_Z = 1.959964  # of a 95% interval
_RESAMPLES = 1000


@dataclass(frozen=True)
class Outcome:
    kind: Kind
    faithful: bool | None  # None where the property has no lemmas
    changed: int  # of the other words
    others: int


def judge(before: Parse, mark: Mark, after: Parse, found: Sequence[Mark], wanted: str) -> Outcome:
    """`found` are the marks of `after` that are aligned to the edited word."""
    values = {each.value for each in found}
    kind = KINDS[(3, 0, 1, 2)[(mark.value in values) + 2 * (wanted in values)]]
    faithful = kind == "to" and any((each.value, each.lemma) == (wanted, mark.lemma) for each in found)
    own = {word for each in (found if mark.lemma is None else found[:1]) for word in each.words}
    changed = _changes(before, mark, after, own)
    others = max(len(before.words) - len(mark.words), len(after.words) - len(own), changed)
    return Outcome(kind, None if mark.lemma is None else faithful, changed, others)


def _changes(before: Parse, mark: Mark, after: Parse, own: set[int]) -> int:
    """Words replaced, dropped or added, by edit distance. Letter case and punctuation do not count.

    The marked words may become anything, and a word that agrees with them any form of its lemma.
    """
    agreeing = {before.word_of[token.index] for token in mark.agreeing}
    new = list(_spelled_out(after))
    row = np.cumsum([0, *(place not in own for place, *_ in new)]).tolist()
    for place, word, lemmas in _spelled_out(before):
        marked, above = place in mark.words, row
        row = [above[0] + (not marked)]
        for j, (other_place, other, other_lemmas) in enumerate(new):
            free = marked or word == other or (place in agreeing and bool(lemmas & other_lemmas))
            row.append(min(above[j] + (not free), above[j + 1] + (not marked), row[j] + (other_place not in own)))
    return row[-1]


def _spelled_out(parse: Parse) -> Iterator[tuple[int, str, set[str]]]:
    """Each word's place, spelling and lemmas. A contraction is two words."""
    lemmas: list[set[str]] = [set() for _ in parse.words]
    for token, place in zip(parse.tokens, parse.word_of, strict=True):
        lemmas[place] |= {token.lemma.lower()} if token.pos != "PUNCT" else set()
    for place, word in enumerate(bare(word).lower() for word in parse.words):
        if word in CONTRACTIONS:
            yield from ((place, part, {part}) for part in CONTRACTIONS[word].split())
        else:
            yield place, word, lemmas[place]


@dataclass(frozen=True)
class Rate:
    """A share, with its 95% interval."""

    value: float
    low: float
    high: float

    @classmethod
    def of(cls, count: int, total: int) -> "Rate":
        """Wilson's interval."""
        centre = (count + _Z**2 / 2) / (total + _Z**2)
        reach = _Z * (count * (total - count) / total + _Z**2 / 4) ** 0.5 / (total + _Z**2)
        return cls(count / total, max(centre - reach, 0), min(centre + reach, 1))

    def __str__(self) -> str:
        return f"{100 * self.value:.0f}% ({100 * self.low:.0f}-{100 * self.high:.0f})"


@dataclass(frozen=True)
class Rates:
    trials: int
    counts: dict[str, int]  # by kind
    success: Rate
    faithful: Rate | None
    collateral: Rate  # its interval is from resampling the trials

    @classmethod
    def of(cls, outcomes: Sequence[Outcome]) -> "Rates":
        total = len(outcomes)
        counts: dict[str, int] = {kind: sum(each.kind == kind for each in outcomes) for kind in KINDS}
        faithful = None if outcomes[0].faithful is None else Rate.of(sum(bool(x.faithful) for x in outcomes), total)
        words, random = np.array([(each.changed, each.others) for each in outcomes]), np.random.default_rng(0)
        sums = np.array([words.sum(0), *(words[random.integers(total, size=total)].sum(0) for _ in range(_RESAMPLES))])
        share, *resampled = (sums[:, 0] / sums[:, 1].clip(min=1)).tolist()
        collateral = Rate(share, *np.percentile(resampled, [2.5, 97.5]).tolist())
        return cls(total, counts, Rate.of(counts["to"], total), faithful, collateral)
