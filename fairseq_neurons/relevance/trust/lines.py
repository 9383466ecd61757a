"""What is known against one translation."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

EMPTY = "empty translation"


@dataclass(frozen=True)
class Flag:
    kind: str
    side: Literal["source", "target"]
    word: int
    score: float
    suspicion: float  # how far past its threshold, from 0 to 1


@dataclass(frozen=True, eq=False, repr=False)
class Words:
    line: int  # from 0
    source: list[str]
    target: list[str]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ScoredLine(Words):
    suspicion: float = 0.0  # from 0 to 1, which only an empty translation gets
    log_probability: float | None = None  # the mean over the translation's pieces and its end
    source_share: float | None = None
    flags: list[Flag] = field(default_factory=list)
    label: str | None = None  # the user's

    def __post_init__(self) -> None:
        for flag in self.flags:
            if not 0 <= flag.word < len(getattr(self, flag.side)):
                raise ValueError(f"the {flag.side} has no word {flag.word} to flag")

    def __repr__(self) -> str:
        return f"{type(self).__name__}({' '.join(self.source)!r} → {' '.join(self.target)!r})"

    def described_flags(self) -> str:
        if is_empty(self.source, self.target):
            return EMPTY
        return "; ".join(f"{flag.kind}: {getattr(self, flag.side)[flag.word]}" for flag in self.flags)


def is_empty(source: Sequence[str], target: Sequence[str]) -> bool:
    """The translation has nothing, or only punctuation where the source has more."""
    return bool(source and not target) or (_says_something(source) and not _says_something(target))


def _says_something(words: Sequence[str]) -> bool:
    return any(character.isalnum() for word in words for character in word)
