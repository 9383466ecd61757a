"""A sentence with its translation, and each one's words apart from the punctuation that clings to them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fairseq_neurons.text.words import Sentence


class Segments:
    """The core of every word, in order, and then the punctuation of each word that has some.

    In "party?" the question mark may well be translated where the party is not. So methods keep the two apart, the
    flags look at the cores alone, and only the matrices that are shown add them up.
    """

    def __init__(self, sentence: Sentence) -> None:
        self.words = sentence.line.split()
        self.cores = sentence.pooled("mean") if all(sentence.spans) else sentence.spans
        self.pieces = [list(core) for core in self.cores]  # of each segment
        self.owners = list(range(len(self.words)))  # each segment's word
        for word, (span, core) in enumerate(zip(sentence.spans, self.cores, strict=True)):
            if len(core) < len(span):
                self.pieces.append([piece for piece in span if piece not in core])
                self.owners.append(word)
        self.membership = np.zeros((len(sentence.pieces), len(self.pieces)))  # pieces × segments
        for segment, pieces in enumerate(self.pieces):
            self.membership[pieces, segment] = 1
        self.to_words = np.eye(len(self.words))[self.owners]  # segments × words

    def __len__(self) -> int:
        return len(self.pieces)


@dataclass(frozen=True)
class RivalToken:
    """The first token at which another translation parts from the one explained."""

    piece: int  # its place
    token: int  # the other translation's
    word: int  # of the translation explained; its length, if it ended there
    spelled: str  # the other translation's word; empty, if it ended there


@dataclass(frozen=True)
class ExplainedPair:
    line: int  # from 0
    source: Sentence
    target: Sentence
    rival: RivalToken | None = None

    @cached_property
    def source_segments(self) -> Segments:
        return Segments(self.source)

    @cached_property
    def target_segments(self) -> Segments:
        return Segments(self.target)
