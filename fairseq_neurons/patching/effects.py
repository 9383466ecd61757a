"""What patching measures: each pair's preferences, and the effects of patches."""

from dataclasses import dataclass

from fairseq_neurons.patching.counterparts import adds_words
from fairseq_neurons.runtime.tables import fixed


@dataclass(frozen=True)
class ScoredPair:
    """A preference is log p(`other_token`) − log p(`token`), after the pieces that both translations begin with."""

    line: int  # of its file, from 0
    source: str
    other_source: str
    translation: str
    other_translation: str
    token: str
    other_token: str
    preference: float  # given the source
    other_preference: float  # given the other source

    @property
    def uneven(self) -> bool:
        """Whether one source has words that the other has no place for."""
        return adds_words(self.source, self.other_source)


@dataclass(frozen=True, kw_only=True)
class Effect:
    """The share of the difference between the two preferences that a patch restores: 0 is none of it, and 1 all."""

    site: str
    effect: float
    low: float | None = None  # of the 95% interval, which one pair does not have
    high: float | None = None
    pairs: int

    @property
    def interval(self) -> str:
        return "" if self.low is None or self.high is None else f"{fixed(self.low, 2)} to {fixed(self.high, 2)}"

    def __str__(self) -> str:
        return fixed(self.effect, 2) + (f" ({self.interval})" if self.interval else "")


@dataclass(frozen=True, kw_only=True)
class WordEffect(Effect):
    word: int | None  # of the source, or at a decoder site of the translation; None for the tokens that are no word


@dataclass(frozen=True, kw_only=True)
class OffsetEffect(Effect):
    offset: int  # in words, from the first at which the sources differ


@dataclass(frozen=True, kw_only=True)
class HeadEffect(Effect):
    head: int


@dataclass(frozen=True, kw_only=True)
class NeuronEffect(Effect):
    neuron: int
    estimate: float  # of the effect, from the gradient
