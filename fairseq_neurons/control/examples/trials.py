"""A trial is one source word whose translation has one value of a property, and is to get another."""

import random
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from fairseq_neurons.control.examples.example import Example
from fairseq_neurons.control.examples.properties import Property
from fairseq_neurons.linguistics.alignment import Links
from fairseq_neurons.linguistics.grammar import Mark
from fairseq_neurons.linguistics.parses import Parse
from fairseq_neurons.linguistics.patterns import bare
from fairseq_neurons.text.words import Sentence

_Item = TypeVar("_Item")
LEMMAS_NEEDED = 20  # for none to supply more than 5% of the trials


@dataclass(frozen=True)
class ThreeWays(Generic[_Item]):
    """Edits are fitted on train, their settings are chosen on dev, and they are scored on test."""

    test: list[_Item]
    dev: list[_Item]
    train: list[_Item]

    def items(self) -> list[tuple[str, list[_Item]]]:
        return [("test", self.test), ("dev", self.dev), ("train", self.train)]


@dataclass(frozen=True, eq=False)
class Translated:
    """A sentence with the untouched model's translation."""

    line: int
    source: Sentence
    translation: Sentence
    parse: Parse
    links: Links


@dataclass(frozen=True, eq=False)
class Trial:
    sentence: Translated
    word: int | None  # of the source; None for all of them
    mark: Mark

    @property
    def words(self) -> Sequence[int]:
        return range(len(self.sentence.source.spans)) if self.word is None else [self.word]

    def example(self, wanted: Sentence) -> Example:
        words = None if self.word is None else (self.word,)
        return Example(self.sentence.source, wanted, self.sentence.translation, words)


Bearers = Callable[[Property, Translated], set[int] | None]  # the source words that may make a trial; None for all


def trials_of(sentences: Iterable[Translated], subject: Property, bearers: Bearers | None = None) -> list[Trial]:
    """One for each source word whose translation has exactly one value; or for each such sentence."""
    trials: list[Trial] = []
    for sentence in sentences:
        marks = list(subject.find(sentence.parse))
        if not subject.whole_sentence:
            trials += _trials_of_words(
                sentence, marks, subject.not_from, bearers(subject, sentence) if bearers else None
            )
        elif len({mark.value for mark in marks}) == 1:
            marked_words = tuple(word for mark in marks for word in mark.words)
            trials.append(Trial(sentence, None, Mark(marks[0].value, None, marked_words)))
    return trials


def _trials_of_words(
    sentence: Translated, marks: list[Mark], excluded: frozenset[str], allowed: set[int] | None
) -> Iterator[Trial]:
    by_word: dict[int, Mark] = {}
    for mark in marks:
        sources = [source for target in mark.words for source in sentence.links[target]]
        sources = [source for source in sources if allowed is None or source in allowed]
        if sources:
            by_word.setdefault(sources[0], mark)  # the likeliest source of its main word
    spelled = sentence.source.line.split()
    for word, mark in by_word.items():
        values = {each.value for each in marks_aligned_to(word, marks, sentence.links)}
        if len(values) == 1 and bare(spelled[word]).lower() not in excluded:
            yield Trial(sentence, word, mark)


def marks_aligned_to(word: int | None, marks: Iterable[Mark], links: Links) -> list[Mark]:
    return [mark for mark in marks if word is None or any(word in links[target] for target in mark.words)]


def with_value(trials: Iterable[Trial], value: str) -> list[Trial]:
    return [trial for trial in trials if trial.mark.value == value]


def drawn(trials: Sequence[Trial], most: int, seed: int) -> list[Trial]:
    """At random, and as many as can be had if no lemma is to supply more than 5% of them.

    Where there are too few lemmas for that, each may supply twice an even share.
    """
    shuffled = random.Random(seed).sample(trials, len(trials))
    counts = Counter(trial.mark.lemma for trial in trials)
    shares = LEMMAS_NEEDED if len(counts) >= LEMMAS_NEEDED else max(len(counts) // 2, 1)
    cap = max(min(most, len(trials)) // shares, 1)
    while sum(min(count, cap) for count in counts.values()) < cap * shares and trials:
        cap -= 1
    taken: Counter[str | None] = Counter()
    kept = []
    for trial in shuffled:
        taken[trial.mark.lemma] += 1
        if taken[trial.mark.lemma] <= cap:
            kept.append(trial)
    return kept[:most]


def numbered_sources(trials: Iterable[Trial]) -> Iterator[tuple[int, Sentence]]:
    """Each trial is a line of its own, so one sentence can be tried at several words."""
    return enumerate(trial.sentence.source for trial in trials)
