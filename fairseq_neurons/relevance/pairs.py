"""A sentence with the translation that is explained."""

from dataclasses import dataclass

from fairseq_neurons.text.words import Sentence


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
