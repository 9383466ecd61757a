"""What every controller is learned from, whether the user wrote it or a property made it."""

import difflib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from fairseq_neurons.interventions.edits import Transform
from fairseq_neurons.interventions.steering import Steering
from fairseq_neurons.text.words import Sentence


@dataclass(frozen=True, eq=False)
class Example:
    """If its two translations are equal, it shows what to leave alone."""

    source: Sentence
    wanted: Sentence
    unwanted: Sentence
    words: tuple[int, ...] | None = None  # of the source, to edit; None for all

    @property
    def asks_for_change(self) -> bool:
        return self.wanted.line != self.unwanted.line

    @cached_property
    def counterparts(self) -> list[int | None]:
        return counterparts(self.wanted.pieces, self.unwanted.pieces)

    @property
    def differing(self) -> list[bool]:
        """For each piece that is wanted, and for the end of sentence, whether the unwanted translation has another."""
        return [step is None for step in self.counterparts]


def counterparts(pieces: Sequence[str], others: Sequence[str]) -> list[int | None]:
    """For each of the `pieces`, and for the end of sentence, its place among `others`; None where they differ.

    Where `others` only add something, the choice is made at the piece that follows.
    """
    found: list[int | None] = [*[None] * len(pieces), len(others)]
    changes = difflib.SequenceMatcher(None, pieces, others, autojunk=False).get_opcodes()
    for kind, start, stop, other_start, other_stop in changes:
        if kind == "equal":
            found[start:stop] = range(other_start, other_stop)
    for kind, start, *_ in changes:
        if kind == "insert":
            found[start] = None
    return found


def differing(pieces: Sequence[str], others: Sequence[str]) -> list[bool]:
    return [step is None for step in counterparts(pieces, others)]


def edits_at(steering: Steering, words_by_line: Iterable[tuple[int, Sequence[int] | None]]) -> list[Transform]:
    """One edit for all the lines that are steered at the same words."""
    lines: dict[tuple[int, ...] | None, list[int]] = defaultdict(list)
    for line, words in words_by_line:
        lines[None if words is None else tuple(words)].append(line)
    return [Transform(steering, words=words, lines=own) for words, own in lines.items()]
