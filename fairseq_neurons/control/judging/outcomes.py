"""What an edit did to one translation, and the rates over many."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from fairseq_neurons.control.examples.properties import Property
from fairseq_neurons.control.judging.verdicts import Verdict, verdict_on
from fairseq_neurons.linguistics.grammar import Language, Mark
from fairseq_neurons.linguistics.parses import Parse
from fairseq_neurons.linguistics.patterns import bare
from fairseq_neurons.runtime.intervals import Interval, bootstrap, wilson

Kind = Literal["from", "to", "both", "neither"]
KINDS: tuple[Kind, ...] = ("from", "to", "both", "neither")
# By whether the old value is there, and whether the wanted one is.
KIND_OF: dict[tuple[bool, bool], Kind] = {
    (True, False): "from",
    (False, True): "to",
    (True, True): "both",
    (False, False): "neither",
}


@dataclass(frozen=True)
class Outcome:
    kind: Kind
    faithful: bool | None  # None where the property has no lemmas
    changed: int  # of the other words; never more than `words`
    words: int  # of the untouched translation
    verdict: Verdict | None = None  # None where `faithful` is


def judge(
    subject: Property, before: Parse, marks: Sequence[Mark], after: Parse, found: Sequence[Mark], wanted: str
) -> Outcome:
    """`marks` are all that were to change, the trial's own first. `found` are those of `after` aligned to its word."""
    mark = marks[0]
    values = {each.value for each in found}
    kind = KIND_OF[mark.value in values, wanted in values]
    words = len(before.words)
    if mark.lemma is None:
        return Outcome(kind, None, min(_changes(subject.language, before, marks, after, found), words), words)
    faithful = kind == "to" and any((each.value, each.lemma) == (wanted, mark.lemma) for each in found)
    other_lemmas = {each.lemma for each in marks[1:]}
    counterparts = [*found[:1], *(each for each in subject.find(after) if each.lemma in other_lemmas)]
    changed = _changes(subject.language, before, marks, after, counterparts)
    return Outcome(kind, faithful, min(changed, words), words, verdict_on(subject, before, marks, after, wanted))


def _changes(
    language: Language, before: Parse, marks: Sequence[Mark], after: Parse, counterparts: Sequence[Mark]
) -> int:
    """Words replaced, dropped or added, by edit distance. Letter case and punctuation do not count.

    The marked words may become anything, and a word that agrees with them any form of its lemma.
    """
    own = {word for mark in counterparts for word in mark.words}
    marked_words = {word for mark in marks for word in mark.words}
    agreeing = {before.word_of[token.index] for mark in marks for token in mark.agreeing}
    new_words = list(_spelled_out(language, after))
    costs_of_adding = [int(new.place not in own) for new in new_words]
    row = np.cumsum([0, *costs_of_adding]).tolist()
    for old in _spelled_out(language, before):
        marked = old.place in marked_words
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


def _spelled_out(language: Language, parse: Parse) -> Iterator[_Spelled]:
    """A contraction is two words."""
    lemmas: list[set[str]] = [set() for _ in parse.words]
    for token, place in zip(parse.tokens, parse.word_of, strict=True):
        if token.pos != "PUNCT":
            lemmas[place].add(token.lemma.lower())
    for place, word in enumerate(parse.words):
        spelling = bare(word).lower()
        if spelling in language.contractions:
            yield from (_Spelled(place, part, {part}) for part in language.contractions[spelling])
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
    # A property of whole sentences has none of these, and nor has a file from before they were measured.
    clean: Rate | None = None
    disagreeing: Rate | None = None
    lost: Rate | None = None

    @classmethod
    def of(cls, outcomes: Sequence[Outcome]) -> "Rates":
        total = len(outcomes)
        kinds = Counter(outcome.kind for outcome in outcomes)
        words = np.array([(outcome.changed, outcome.words) for outcome in outcomes])
        collateral = bootstrap(words, lambda sums: sums[:, 0] / sums[:, 1].clip(min=1), seed=0)
        counts: dict[str, int] = {kind: kinds[kind] for kind in KINDS}
        rates = cls(total, counts, Rate.of(kinds["to"], total), None, Rate(*astuple(collateral)))
        if outcomes[0].faithful is None:
            return rates
        verdicts = Counter(outcome.verdict for outcome in outcomes)
        return replace(
            rates,
            faithful=Rate.of(sum(bool(outcome.faithful) for outcome in outcomes), total),
            clean=Rate.of(verdicts["clean"], total),
            disagreeing=Rate.of(verdicts["disagreeing"], total),
            lost=Rate.of(verdicts["lost"], total),
        )
