"""What the flags go by. It knows the words alone, so it is the same whether or not punctuation clings to them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fairseq_neurons.linguistics.negation import has_list, negating
from fairseq_neurons.linguistics.patterns import bare
from fairseq_neurons.relevance.forced_pairs import ForcedPair
from fairseq_neurons.relevance.methods.base import Amounts
from fairseq_neurons.text.reading import canonical

_LEAST_LOG_PROBABILITY = -1000  # float16 can make it minus infinity


@dataclass(frozen=True)
class Negations:
    languages: tuple[str | None, str | None]
    more: Sequence[str] = ()

    @cached_property
    def known(self) -> bool:
        return bool(self._more) or all(map(has_list, self.languages))

    def find(self, words: Sequence[str], *, target: bool) -> list[int]:
        return negating(words, self.languages[target], self._more) if self.known else []

    @cached_property
    def _more(self) -> list[str]:
        return [canonical(word) for word in self.more if word]


@dataclass(frozen=True, eq=False)
class CountedWords:
    """Those of one side that have a letter or a digit."""

    places: list[int]  # among all the words of the sentence
    spelled: list[str]  # bare, and in lower case
    negations: list[int]  # among these

    @classmethod
    def of(cls, words: Sequence[str], negations: Negations, *, target: bool) -> "CountedWords":
        places = [place for place, word in enumerate(words) if any(map(str.isalnum, bare(word)))]
        spelled = [bare(words[place]).lower() for place in places]
        return cls(places, spelled, negations.find(spelled, target=target))

    def __len__(self) -> int:
        return len(self.places)


@dataclass(frozen=True, eq=False)
class Evidence:
    source: CountedWords
    target: CountedWords
    relevance: np.ndarray  # target words × source words, by the method, as shares of a row with the target words
    attention: np.ndarray  # target words × source words
    cores: list[range]  # the pieces of each target word
    surprise: np.ndarray  # minus the log-probability of each piece of the translation, and of its end
    regret: np.ndarray  # for the same: how much higher the log-probability of the model's own choice was

    @classmethod
    def of(cls, forced: ForcedPair, output: Amounts, negations: Negations) -> "Evidence":
        of_source = forced.pair.source_segments
        of_target = forced.pair.target_segments
        source = CountedWords.of(of_source.words, negations, target=False)
        target = CountedWords.of(of_target.words, negations, target=True)
        # A word's core is the segment of the same number.
        relevance = output.source[target.places][:, source.places]
        earlier = output.target[target.places][:, target.places]
        scale = np.abs(relevance).sum(axis=1) + np.abs(earlier).sum(axis=1)
        relevance = relevance / scale.clip(min=1e-30)[:, None]
        attention = relevance.clip(min=0)
        if forced.attention is not None:
            pieces = of_target.membership[:, target.places]
            attention = pieces.T @ forced.attention @ of_source.membership[:, source.places]
            attention /= pieces.sum(axis=0).clip(min=1)[:, None]
        cores = [of_target.cores[place] for place in target.places]
        surprise = -forced.log_probability.clip(min=_LEAST_LOG_PROBABILITY)
        return cls(source, target, relevance, attention, cores, surprise, forced.best + surprise)
