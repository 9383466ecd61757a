"""A metric, as far as showing it goes. Results hold this, and so open without torch."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Scale:
    name: str
    title: str
    digits: int
