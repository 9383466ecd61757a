"""Rows of a published set that cannot be used. The others are, and the result says how many were not."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class LeftOut:
    """A reason ends the phrase "3 because", as "the two translations are equal" does."""

    places: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # by reason, such as ("line 4", "line 9")

    def __len__(self) -> int:
        return sum(self.counts.values())

    def __str__(self) -> str:
        return "; ".join(f"{len(at):,} because {reason} (first at {at[0]})" for reason, at in self.places.items())

    @property
    def counts(self) -> dict[str, int]:
        """By reason, for a result's file."""
        return {reason: len(places) for reason, places in self.places.items()}

    def adding(self, reasons: Mapping[str, str]) -> "LeftOut":
        """With more rows. `reasons` has that of each place."""
        places = {reason: list(at) for reason, at in self.places.items()}
        for place, reason in reasons.items():
            places.setdefault(reason, []).append(place)
        return LeftOut({reason: tuple(at) for reason, at in places.items()})


def left_out_note(used: int, counts: Mapping[str, int], noun: str) -> str:
    """Such as "2 of 4 pairs are left out: 2 because the two translations are equal." Empty if none is."""
    total = sum(counts.values())
    reasons = "; ".join(f"{count:,} because {reason}" for reason, count in counts.items())
    return f"{total:,} of {used + total:,} {noun} {'is' if total == 1 else 'are'} left out: {reasons}." if total else ""
