"""What the top of a ranking tracks, and its JSON and CSV files."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from fairseq_neurons.probing.examples import Example
from fairseq_neurons.runtime.files import write_csv, write_json
from fairseq_neurons.runtime.origin import Origin

FORMAT = 1


@dataclass(frozen=True)
class Match:
    property: str
    correlation: float  # Matthews', between the neuron's classifier and the labels, on held-out sentences
    f1: float
    higher: bool  # whether the neuron is higher where the property holds


@dataclass(frozen=True)
class Entry:
    place: int  # in the ranking, from 0
    neuron: int  # or the direction's place
    score: float | None
    position: float  # share of the variance explained
    word: float
    highest_words: list[tuple[str, float, int]]  # with its mean and count
    lowest_words: list[tuple[str, float, int]]
    partners: dict[str, tuple[int, float]]  # by the other store's name: its neuron, and their signed correlation
    matches: list[Match]  # best first
    examples: dict[str, list[Example]]  # highest, lowest, and random


@dataclass(frozen=True, eq=False, repr=False)
class Catalogue:
    name: str  # its files' stem
    ranking: str
    unit: str  # neuron or direction
    entries: list[Entry]
    origin: Origin  # of the store
    settings: dict[str, Any]

    def __repr__(self) -> str:
        return f"Catalogue({self.name!r}: {len(self.entries)} {self.unit}s)"

    def table(self) -> list[list[str]]:
        """For people to read: a header, then a row for each entry."""
        others = list(dict.fromkeys(name for entry in self.entries for name in entry.partners))
        rows = [[self.unit, "score", "position", "word", *others, "best property", "highest on", "lowest on"]]
        for entry in self.entries:
            partners = (entry.partners.get(other) for other in others)
            rows.append(
                [
                    str(entry.neuron),
                    "" if entry.score is None else f"{entry.score:.2f}",
                    f"{entry.position:.0%}",
                    f"{entry.word:.0%}",
                    *(f"{found[0]} ({found[1]:+.2f})" if found else "" for found in partners),
                    "".join(f"{match.property} ({match.correlation:.2f})" for match in entry.matches[:1]),
                    *(" ".join(word for word, *_ in words[:3]) for words in (entry.highest_words, entry.lowest_words)),
                ]
            )
        return rows

    def save(self, folder: Path) -> None:
        write_json(folder / f"{self.name}.json", {"format": FORMAT, **asdict(self)})
        others = list(dict.fromkeys(name for entry in self.entries for name in entry.partners))
        header = [self.unit, "place", "score", "position", "word", "property", "correlation", "f1"]
        header += ["highest_words", "lowest_words", *(f"{kind} {name}" for name in others for kind in ("partner", "r"))]
        rows = []
        for entry in self.entries:
            best: list[Any] = [(match.property, match.correlation, match.f1) for match in entry.matches] or [
                ("", "", "")
            ]
            words = (" ".join(word for word, *_ in side) for side in (entry.highest_words, entry.lowest_words))
            partners = (part for other in others for part in entry.partners.get(other, ("", "")))
            rows.append(
                [entry.neuron, entry.place, entry.score, entry.position, entry.word, *best[0], *words, *partners]
            )
        write_csv(folder / f"{self.name}.csv", [header, *rows])

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "Catalogue":
        entries = [
            Entry(
                **entry
                | {
                    "matches": [Match(**match) for match in entry["matches"]],
                    "examples": {kind: [Example(**one) for one in some] for kind, some in entry["examples"].items()},
                }
            )
            for entry in saved["entries"]
        ]
        origin = Origin.from_json(saved["origin"])
        return cls(saved["name"], saved["ranking"], saved["unit"], entries, origin, saved["settings"])
