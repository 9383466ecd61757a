"""What the flags go by. It knows the words alone, so it is the same whether or not punctuation clings to them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fairseq_neurons.linguistics.patterns import bare
from fairseq_neurons.relevance.errors.lexicon import Lexicon
from fairseq_neurons.relevance.forced_pairs import ForcedPair
from fairseq_neurons.text.words import Sentence

_LEAST_LOG_PROBABILITY = -1000  # float16 can make it minus infinity
_STEM = 4  # letters


@dataclass(frozen=True, eq=False)
class CountedWords:
    """Those of one side that have a letter or a digit."""

    words: Sequence[str]  # all of the sentence
    places: list[int]  # among those
    spelled: list[str]  # bare, and in lower case
    negates: np.ndarray  # for each, whether it does
    is_content: np.ndarray

    @classmethod
    def of(cls, words: Sequence[str], lexicon: Lexicon, *, target: bool) -> "CountedWords":
        bared = [bare(word).lower() for word in words]
        places = [place for place, word in enumerate(bared) if any(map(str.isalnum, word))]
        spelled = [bared[place] for place in places]
        negates = np.zeros(len(places), dtype=bool)
        negates[lexicon.negations(spelled, target=target)] = True
        is_content = np.array(lexicon.content(spelled, target=target), dtype=bool)
        return cls(words, places, spelled, negates, is_content & ~negates)

    def __len__(self) -> int:
        return len(self.places)


@dataclass(frozen=True, eq=False)
class Evidence:
    source: CountedWords
    target: CountedWords
    cores: list[range]  # the pieces of each target word
    surprise: np.ndarray  # minus the log-probability of each piece of the translation, and of its end
    regret: np.ndarray  # for the same: how much higher the log-probability of the model's own choice was
    looking: np.ndarray  # the same × source words: the attention, which is 0 in a model without any
    translates: bool = True  # the two languages differ, so a copy is an error

    @classmethod
    def of(cls, forced: ForcedPair, lexicon: Lexicon) -> "Evidence":
        pair = forced.pair
        source = CountedWords.of(pair.source.line.split(), lexicon, target=False)
        target = CountedWords.of(pair.target.line.split(), lexicon, target=True)
        looking = np.zeros((len(forced.best), len(source)))
        if forced.attention is not None:
            for column, core in enumerate(_cores(pair.source, source.places)):
                looking[:, column] = forced.attention[:, core.start : core.stop].sum(axis=1)
        cores = _cores(pair.target, target.places)
        surprise = -forced.log_probability.clip(min=_LEAST_LOG_PROBABILITY)
        regret = (forced.best + surprise).clip(min=0)
        return cls(source, target, cores, surprise, regret, looking, lexicon.translates)

    @cached_property
    def attention(self) -> np.ndarray:
        """Target words × source words. A row adds up to 1."""
        return shares(self.by_word(self.looking), axis=1)

    @cached_property
    def alike(self) -> np.ndarray:
        """Target words × source words: whether they begin alike, as names, numbers and cognates do."""
        source, target = (np.array(side.spelled, dtype=f"U{_STEM}") for side in (self.source, self.target))
        return target[:, None] == source

    @cached_property
    def starts(self) -> np.ndarray:
        return np.array([core.start for core in self.cores], dtype=int)

    @cached_property
    def stops(self) -> np.ndarray:
        return np.array([core.stop for core in self.cores], dtype=int)

    @cached_property
    def earlier_twins(self) -> np.ndarray:
        """Target words × target words: whether the second came earlier and is spelled alike. <unk> may be any word."""
        spelled = np.array(self.target.spelled, dtype=str)
        return np.tril((spelled[:, None] == spelled) & (spelled != "<unk>"), -1)

    def by_word(self, of_pieces: np.ndarray) -> np.ndarray:
        """The sum over each target word's pieces."""
        running = np.concatenate([np.zeros_like(of_pieces[:1]), of_pieces]).cumsum(axis=0)
        return (running[self.stops] - running[self.starts]).clip(min=0)


def _cores(sentence: Sentence, places: Sequence[int]) -> list[range]:
    """These words' pieces without punctuation: in "party?" the question mark may be translated and the party not."""
    cores = sentence.pooled("mean") if all(sentence.spans) else sentence.spans
    return [cores[place] for place in places]


def shares(matrix: np.ndarray, axis: int) -> np.ndarray:
    return matrix / matrix.sum(axis=axis, keepdims=True).clip(min=1e-30)
