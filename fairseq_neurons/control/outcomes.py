"""What an edit did to one translation, and the rates over many."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass
from typing import Literal, NamedTuple

import numpy as np

from fairseq_neurons.linguistics.grammar import CONTRACTIONS, Mark
from fairseq_neurons.linguistics.parses import Parse
from fairseq_neurons.linguistics.patterns import bare
from fairseq_neurons.runtime.intervals import Interval, bootstrap, wilson

Kind = Literal["from", "to", "both", "neither"]
KINDS: tuple[Kind, ...] = ("from", "to", "both", "neither")
# By whether the old value is there, and whether the wanted one is.
_KIND_OF: dict[tuple[bool, bool], Kind] = {
    (True, False): "from",
    (False, True): "to",
    (True, True): "both",
    (False, False): "neither",
}


@dataclass(frozen=True)
class Outcome:
    kind: Kind
    faithful: bool | None  # None where the property has no lemmas
    changed: int  # of the other words
    others: int


def judge(before: Parse, mark: Mark, after: Parse, found: Sequence[Mark], wanted: str) -> Outcome:
    """`found` are the marks of `after` that are aligned to the edited word."""
    values = {each.value for each in found}
    kind = _KIND_OF[mark.value in values, wanted in values]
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
    new_words = list(_spelled_out(after))
    costs_of_adding = [int(new.place not in own) for new in new_words]
    row = np.cumsum([0, *costs_of_adding]).tolist()
    for old in _spelled_out(before):
        marked = old.place in mark.words
        above = row
        row = [above[0] + (not marked)]
        for column, new in enumerate(new_words):
            agrees = old.place in agreeing and not old.lemmas.isdisjoint(new.lemmas)
            replacing = above[column] + (not (marked or agrees or old.spelling == new.spelling))
            dropping = above[column + 1] + (not marked)
            adding = row[column] + costs_of_adding[column]
            row.append(min(replacing, dropping, adding))
    return row[-1]


class _Spelled(NamedTuple):
    place: int  # of its word
    spelling: str
    lemmas: set[str]


def _spelled_out(parse: Parse) -> Iterator[_Spelled]:
    """A contraction is two words."""
    lemmas: list[set[str]] = [set() for _ in parse.words]
    for token, place in zip(parse.tokens, parse.word_of, strict=True):
        if token.pos != "PUNCT":
            lemmas[place].add(token.lemma.lower())
    for place, word in enumerate(parse.words):
        spelling = bare(word).lower()
        if spelling in CONTRACTIONS:
            yield from (_Spelled(place, part, {part}) for part in CONTRACTIONS[spelling].split())
        else:
            yield _Spelled(place, spelling, lemmas[place])


@dataclass(frozen=True)
class Rate(Interval):
    """A share, which prints in percent."""

    @classmethod
    def of(cls, count: int, total: int) -> "Rate":
        return cls(*astuple(wilson(count, total)))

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
        kinds = Counter(outcome.kind for outcome in outcomes)
        faithful = None
        if outcomes[0].faithful is not None:
            faithful = Rate.of(sum(bool(outcome.faithful) for outcome in outcomes), total)
        words = np.array([(outcome.changed, outcome.others) for outcome in outcomes])
        collateral = bootstrap(words, lambda sums: sums[:, 0] / sums[:, 1].clip(min=1), seed=0)
        counts: dict[str, int] = {kind: kinds[kind] for kind in KINDS}
        return cls(total, counts, Rate.of(kinds["to"], total), faithful, Rate(*astuple(collateral)))
