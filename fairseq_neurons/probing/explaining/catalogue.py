"""What the top of a ranking tracks."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fairseq_neurons.probing.explaining.examples import Example
from fairseq_neurons.runtime.origin import Origin
from fairseq_neurons.runtime.results import Result
from fairseq_neurons.runtime.tables import Table

WordMean = tuple[str, float, int]  # a word, the neuron's mean on it, and how often it occurs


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
    highest_words: list[WordMean]
    lowest_words: list[WordMean]
    partners: dict[str, tuple[int, float]]  # by the other store's name: its neuron, and their signed correlation
    matches: list[Match]  # best first
    examples: dict[str, list[Example]]  # highest, lowest, and random


@dataclass(frozen=True, eq=False, repr=False)
class Catalogue(Result):
    kind = "catalogue"
    noun = "a catalogue"
    command = "probe"

    name: str  # its files' stem
    ranking: str
    unit: str  # neuron or direction
    entries: list[Entry]
    origin: Origin  # of the store
    settings: dict[str, Any]

    def __repr__(self) -> str:
        return f"Catalogue({self.name!r}: {len(self.entries)} {self.unit}s)"

    @property
    def heading(self) -> str:
        return f"The top of {self.ranking}"

    @property
    def stem(self) -> str:
        return self.name

    def heatmap_file(self, entry: Entry) -> str:
        """Within the catalogue's folder."""
        return f"{self.name}/{self.unit}-{entry.neuron}.svg"

    def files(self) -> list[str]:
        return [*super().files(), *map(self.heatmap_file, self.entries)]

    def findings(self) -> list[str]:
        if not self.entries:
            return []
        by_position = max(self.entries, key=lambda entry: entry.position)
        by_word = max(self.entries, key=lambda entry: entry.word)
        unit = self.unit.capitalize()
        found = [
            f"{unit} {by_position.neuron} depends most on a word's position, which explains {by_position.position:.0%} "
            f"of its variance; of noise, it would explain {self.settings['position_chance']:.0%}.",
            f"{unit} {by_word.neuron} depends most on which word it is, which explains {by_word.word:.0%} "
            f"of its variance; of noise, it would explain {self.settings['word_chance']:.0%}.",
        ]
        if matched := [entry for entry in self.entries if entry.matches]:
            best = max(matched, key=lambda entry: entry.matches[0].correlation)
            found.append(
                f"The closest match to a property is {self.unit} {best.neuron}, with {best.matches[0].property} "
                f"(a correlation of {best.matches[0].correlation:.2f}; guessing scores 0)."
            )
        return found

    def table(self) -> list[list[str]]:
        """For people to read: a header, then a row for each entry."""
        others = self._other_stores()
        rows = [[self.unit, "score", "position", "word", *others, "best property", "highest on", "lowest on"]]
        for entry in self.entries:
            row = [str(entry.neuron), "" if entry.score is None else f"{entry.score:.2f}"]
            row += [f"{entry.position:.0%}", f"{entry.word:.0%}"]
            for other in others:
                partner = entry.partners.get(other)
                row.append(f"{partner[0]} ({partner[1]:+.2f})" if partner else "")
            row.append(f"{entry.matches[0].property} ({entry.matches[0].correlation:.2f})" if entry.matches else "")
            row += [_spelled(entry.highest_words[:3]), _spelled(entry.lowest_words[:3])]
            rows.append(row)
        return rows

    def notes(self) -> str:
        settings = self.settings
        left_out = f" {settings['left_out'][0].upper()}{settings['left_out'][1:]}" if settings["left_out"] else ""
        return (
            f"Variance explained by word counts the words seen {settings['min_count']} times or more "
            f"({settings['word_coverage']:.0%} of {settings['words']:,}); noise would score "
            f"{settings['word_chance']:.0%}. A property's figure is Matthews' correlation on held-out sentences; "
            f"{len(settings['properties'])} were tried.{left_out}"
        )

    def tables(self) -> list[Table]:
        rows = self.table()
        return [Table(self.heading, rows, labels=len(rows[0]), note=self.notes())]

    def records(self) -> list[dict[str, Any]]:
        others = self._other_stores()
        records = []
        for entry in self.entries:
            best = entry.matches[0] if entry.matches else None
            record: dict[str, Any] = {self.unit: entry.neuron, "place": entry.place, "score": entry.score}
            record |= {"position": entry.position, "word": entry.word}
            record |= {name: getattr(best, name, None) for name in ("property", "correlation", "f1")}
            record |= {"highest_words": _spelled(entry.highest_words), "lowest_words": _spelled(entry.lowest_words)}
            for other in others:
                record[f"partner {other}"], record[f"r {other}"] = entry.partners.get(other, (None, None))
            records.append(record)
        return records

    def _other_stores(self) -> list[str]:
        return list(dict.fromkeys(name for entry in self.entries for name in entry.partners))

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "Catalogue":
        return cls.from_fields(saved, Path("the catalogue"))


def _spelled(words: list[WordMean]) -> str:
    return " ".join(word for word, _, _ in words)
