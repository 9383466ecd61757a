"""What a method of attribution is given, and what it hands back."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
from fairseq.models import BaseFairseqModel

from fairseq_neurons.model.identity import only_member
from fairseq_neurons.model.running.decoding import Decoding
from fairseq_neurons.relevance.forced_pairs import ForcedPair
from fairseq_neurons.relevance.neuron_effects import NeuronRelevance
from fairseq_neurons.relevance.pairs import ExplainedPair
from fairseq_neurons.relevance.sentence_results import Shares
from fairseq_neurons.relevance.settings import RelevanceSettings


@dataclass(frozen=True, eq=False)
class Amounts:
    """A row for each value explained, in that value's units."""

    source: np.ndarray  # rows × source words
    target: np.ndarray  # rows × target words
    other: np.ndarray  # of a task's prefix, tags, end-of-sentence and the decoder's first input
    value: np.ndarray

    @classmethod
    def of_positions(
        cls, pair: ExplainedPair, starts: tuple[int, int], source: np.ndarray, target: np.ndarray, value: np.ndarray
    ) -> "Amounts":
        """From rows × the positions of each side, in which the first pieces stand at `starts`."""
        of_source = source[:, starts[0] :][:, : len(pair.source.pieces)] @ pair.source.membership
        of_target = target[:, starts[1] :][:, : len(pair.target.pieces)] @ pair.target.membership
        other = source.sum(axis=1) + target.sum(axis=1) - of_source.sum(axis=1) - of_target.sum(axis=1)
        return cls(of_source, of_target, other, value)

    def rows(self, wanted: slice) -> "Amounts":
        return Amounts(self.source[wanted], self.target[wanted], self.other[wanted], self.value[wanted])

    def merged(self, membership: np.ndarray) -> "Amounts":
        """With the rows added up in groups. `membership` is rows × groups."""
        return Amounts(*(membership.T @ part for part in (self.source, self.target, self.other, self.value)))

    def shares(self, adds_up: bool) -> Shares:
        return Shares.of(self.source, self.target, self.other, self.value, adds_up)


@dataclass(frozen=True, eq=False)
class Attribution:
    output: Amounts  # a row for each word of the translation
    contrast: Amounts | None = None  # one row, if the pair has a rival
    states: dict[str, Amounts] = field(default_factory=dict)  # a row for each word
    neurons: NeuronRelevance | None = None
    source_share: float | None = None  # if the method has a definition of its own

    def share_of_the_source(self) -> float | None:
        """The mean over the output words. What earlier target words have is the rest."""
        if self.source_share is not None or not len(self.output.value):
            return self.source_share
        return float(np.abs(self.output.shares(adds_up=False).source).sum(axis=1).mean())


class Method(ABC):
    title: ClassVar[str]
    keywords: ClassVar[tuple[str, ...]] = ()  # those of `trace_relevance` that it honours and not every method does
    adds_up: ClassVar[bool] = True  # it sets out to share each value among the inputs
    weighs_the_target: ClassVar[bool] = True  # earlier target words get relevance too
    sentences_a_part: ClassVar[int] = 100  # of a job: what is saved at once, and what one of torchrun's processes takes

    def __init__(self, decoding: Decoding, settings: RelevanceSettings) -> None:
        self.decoding = decoding
        self.settings = settings
        self.member = only_member(decoding.model.models)

    @staticmethod
    @abstractmethod
    def check(member: BaseFairseqModel) -> None:
        """Raises InputError with the reason, if the method cannot follow this model."""

    @property
    def recorded(self) -> dict[str, Any]:
        """The options that it used, for the record."""
        return {}

    def try_on(self, pair: ExplainedPair) -> None:  # noqa: B027
        """Raises InputError for a setting or an edit that can be refused only once the model has run."""

    def watching(self, pairs: Sequence[ExplainedPair]) -> AbstractContextManager[object]:
        """Goes round the pass that precedes each call of `attribute`, for a method that can use that pass."""
        return nullcontext()

    @abstractmethod
    def attribute(self, batch: Sequence[ForcedPair]) -> Iterable[Attribution]:
        """One for each row of the batch that the model has just read."""


class SentenceBySentence(Method):
    """A method that runs the model again for each pair."""

    sentences_a_part = 8

    def attribute(self, batch: Sequence[ForcedPair]) -> Iterable[Attribution]:
        return (self.of_pair(forced.pair) for forced in batch)

    @abstractmethod
    def of_pair(self, pair: ExplainedPair) -> Attribution: ...
