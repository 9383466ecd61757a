"""What the top of a ranking tracks."""

from dataclasses import dataclass, field
from typing import Any

from fairseq_neurons.probing.explaining.examples import ExampleSentence
from fairseq_neurons.runtime.origin import Origin
from fairseq_neurons.runtime.results import Result
from fairseq_neurons.runtime.tables import Table

WordMean = tuple[str, float, int]  # a word, the neuron's mean on it, and how often it occurs
_GROUPINGS = {"position": "a word's position", "word": "which word it is"}


@dataclass(frozen=True)
class Match:
    property: str
    correlation: float  # Matthews', between the neuron's classifier and the labels, on held-out sentences
    f1: float
    higher: bool  # whether the neuron is higher where the property holds
    training: float | None = None  # the correlation on the training sentences, by which it was chosen


@dataclass(frozen=True)
class Leader:
    """The neuron of which a grouping explains most in one half of the sentences, and how much in the other."""

    neuron: int
    share: float
    chance: float


@dataclass(frozen=True)
class Entry:
    place: int  # in the ranking, from 0
    neuron: int  # or the direction's place
    score: float | None
    position: float  # share of the variance explained
    word: float
    highest_words: list[WordMean]
    lowest_words: list[WordMean]  # none for a sparse unit
    partners: dict[str, tuple[int, float]]  # by the other store's name: its neuron, and their signed correlation
    matches: list[Match]  # best first
    examples: dict[str, list[ExampleSentence]]  # highest, lowest, and random; or of a sparse unit, highest and firing
    fires: float | None = None  # of a sparse unit: the share of the words on which it is above zero


@dataclass(frozen=True, eq=False, repr=False)
class Catalogue(Result):
    """What the top of a ranking tracks. `explain` makes it.

    Attributes:
        name: Its files' stem.
        ranking: The ranking's name.
        unit: "neuron" or "direction".
        entries: One for each, in ranked order.
        origin: Of the store.
        settings: The options that made it.
        leaders: For "position" and for "word", the neuron that it explains best on one half of the sentences, with its
            share in the other half.
    """

    kind = "catalogue"
    noun = "a catalogue"
    command = "probe"

    name: str
    ranking: str
    unit: str
    entries: list[Entry]
    origin: Origin
    settings: dict[str, Any]
    leaders: dict[str, Leader] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"Catalogue({self.name!r}: {len(self.entries)} {self.unit_name}s)"

    @property
    def heading(self) -> str:
        return f"The top of {self.ranking}"

    @property
    def stem(self) -> str:
        return self.name

    @property
    def sparse(self) -> bool:
        """Whether its units are features, which are zero on most words."""
        return any(entry.fires is not None for entry in self.entries)

    @property
    def unit_name(self) -> str:
        """For people."""
        return "feature" if self.sparse else self.unit

    def heatmap_file(self, entry: Entry) -> str:
        """Within the catalogue's folder."""
        return f"{self.name}/{self.unit_name}-{entry.neuron}.svg"

    def files(self) -> list[str]:
        return [*super().files(), *map(self.heatmap_file, self.entries)]

    def findings(self) -> list[str]:
        found = []
        for grouping, leader in self.leaders.items():
            found.append(
                f"{self.unit_name.capitalize()} {leader.neuron} depends most on {_GROUPINGS[grouping]}. In the half of "
                f"the text that did not choose it, that explains {leader.share:.0%} of its variance; of noise, it "
                f"would explain {leader.chance:.0%}."
            )
        matched = [(entry.neuron, entry.matches[0]) for entry in self.entries if entry.matches]
        if matched and matched[0][1].training is not None:
            neuron, match = max(matched, key=lambda pair: pair[1].training or 0)
            found.append(
                f"The closest match to a property is {self.unit_name} {neuron}, with {match.property} "
                f"(a correlation of {match.correlation:.2f} on held-out sentences; guessing scores 0)."
            )
        return found

    def table(self) -> list[list[str]]:
        """For people to read: a header, then a row for each entry."""
        others = self._other_stores()
        last = "fires on" if self.sparse else "lowest on"
        rows = [[self.unit_name, "score", "position", "word", *others, "best property", "highest on", last]]
        for entry in self.entries:
            row = [str(entry.neuron), "" if entry.score is None else f"{entry.score:.2f}"]
            row += [f"{entry.position:.0%}", f"{entry.word:.0%}"]
            for other in others:
                partner = entry.partners.get(other)
                row.append(f"{partner[0]} ({partner[1]:+.2f})" if partner else "")
            row.append(f"{entry.matches[0].property} ({entry.matches[0].correlation:.2f})" if entry.matches else "")
            row.append(_spelled(entry.highest_words[:3]))
            row.append(_spelled(entry.lowest_words[:3]) if entry.fires is None else f"{entry.fires:.2%}")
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
            record["highest_words"] = _spelled(entry.highest_words)
            record |= {"lowest_words": _spelled(entry.lowest_words)} if entry.fires is None else {"fires": entry.fires}
            for other in others:
                record[f"partner {other}"], record[f"r {other}"] = entry.partners.get(other, (None, None))
            records.append(record)
        return records

    def _other_stores(self) -> list[str]:
        return list(dict.fromkeys(name for entry in self.entries for name in entry.partners))


def _spelled(words: list[WordMean]) -> str:
    return " ".join(word for word, _, _ in words)
