"""The result of activation patching."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from fairseq_neurons.activations.ranking import Ranking
from fairseq_neurons.runtime.figures import Drawing
from fairseq_neurons.runtime.origin import Origin
from fairseq_neurons.runtime.results import Result
from fairseq_neurons.runtime.tables import Table, fixed

ACROSS_SITES = "all-sites"


def ranking_name(site: str) -> str:
    return f"patching.{site}"


@dataclass(frozen=True)
class ScoredPair:
    """A preference is log p(`other_token`) − log p(`token`), after the pieces that both translations begin with."""

    line: int  # of its file, from 0
    source: str
    other_source: str
    translation: str
    other_translation: str
    token: str
    other_token: str
    preference: float  # given the source
    other_preference: float  # given the other source


@dataclass(frozen=True, kw_only=True)
class Effect:
    """The share of the difference between the two preferences that a patch restores: 0 is none of it, and 1 all."""

    site: str
    effect: float
    low: float | None = None  # of the 95% interval, which one pair does not have
    high: float | None = None
    pairs: int

    @property
    def interval(self) -> str:
        return "" if self.low is None or self.high is None else f"{fixed(self.low, 2)} to {fixed(self.high, 2)}"

    def __str__(self) -> str:
        return fixed(self.effect, 2) + (f" ({self.interval})" if self.interval else "")


@dataclass(frozen=True, kw_only=True)
class WordEffect(Effect):
    word: int | None  # of the source, or at a decoder site of the translation; None for the tokens that are no word


@dataclass(frozen=True, kw_only=True)
class OffsetEffect(Effect):
    offset: int  # in words, from the first at which the sources differ


@dataclass(frozen=True, kw_only=True)
class HeadEffect(Effect):
    head: int


@dataclass(frozen=True, kw_only=True)
class NeuronEffect(Effect):
    neuron: int
    estimate: float  # of the effect, from the gradient


@dataclass(frozen=True, kw_only=True, repr=False)
class Patching(Result):
    kind = "patching"
    noun = "a patching result"
    command = "patch"
    unsaved = frozenset({"ranking", "ranking_across_sites"})

    origin: Origin
    settings: dict[str, Any]
    sites: list[Effect]
    heads: list[HeadEffect]
    words: list[WordEffect]
    offsets: list[OffsetEffect]
    neurons: list[NeuronEffect]  # those that were really patched, best first
    together: Effect | None = None  # of the ranking site's confirmed neurons, patched at once
    random: Effect | None = None  # of as many random neurons of that site
    pairs: list[ScoredPair]
    # They have files of their own, so a result that was read from its file has None here.
    ranking: Ranking | None = field(default=None, compare=False)
    ranking_across_sites: Ranking | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        if not (self.pairs and self.sites):
            raise ValueError(f"it has no pairs or no sites; {self.cure()}")

    def __repr__(self) -> str:
        return f"Patching({len(self.pairs)} pairs, {len(self.sites)} sites)"

    @property
    def heading(self) -> str:
        return "Activation patching"

    def findings(self) -> list[str]:
        count = len(self.pairs)
        difference = sum(pair.other_preference - pair.preference for pair in self.pairs) / count
        told_apart = sum(pair.preference < 0 < pair.other_preference for pair in self.pairs)
        found = [
            f"The model prefers each source's own translation in {told_apart:,} of {count:,} pairs. "
            f"Changing the source moves its preference by {fixed(difference, 1)} nats on average."
        ]
        if self.heads:
            best = max(self.heads, key=lambda head: head.effect)
            mean = sum(head.effect for head in self.heads) / len(self.heads)
            found.append(f"Head {best.head} of {best.site} restores {best} of that; the mean head, {fixed(mean, 2)}.")
        if self.together and self.random:
            confirmed = sum(neuron.site == self.together.site for neuron in self.neurons)
            site = self.together.site
            best_ones = (
                f"{confirmed} neurons of {site} together restore" if confirmed > 1 else f"neuron of {site} restores"
            )
            found.append(
                f"The best {best_ones} "
                f"{self.together} on the pairs that chose them; as many random ones, {self.random}."
            )
        return found

    def tables(self) -> list[Table]:
        note = "An effect is the share of the difference that the patch restores. Intervals resample the pairs."
        rows = [[each.site, fixed(each.effect, 2), each.interval] for each in self.sites]
        tables = [Table("Patching a whole site", [["site", "effect", "95% interval"], *rows], 1, note)]
        if self.heads:
            ranked = sorted(self.heads, key=lambda head: -head.effect)
            rows = [[each.site, str(each.head), fixed(each.effect, 2), each.interval] for each in ranked]
            tables.append(Table("Patching one head", [["site", "head", "effect", "95% interval"], *rows], 1, note))
        if self.neurons:
            rows = [
                [each.site, str(each.neuron), fixed(each.estimate, 3), fixed(each.effect, 3), each.interval]
                for each in self.neurons
            ]
            header = ["site", "neuron", "estimate", "effect", "95% interval"]
            tables.append(Table("Patching one neuron", [header, *rows], 1, f"{note} Estimates come from the gradient."))
        return tables

    def figures(self) -> list[Drawing]:
        from fairseq_neurons.patching import figures

        plans = [
            ("sites", "The effect of patching each site whole.", figures.draw_sites, self.sites),
            ("words", "The effect of patching one word at each site.", figures.draw_words, self.words),
            ("offsets", "The effect by distance from the word that differs.", figures.draw_offsets, self.offsets),
            ("heads", "The effect of patching each attention head.", figures.draw_heads, self.heads),
            ("neurons", "The best neurons' estimates, and their real effects.", figures.draw_neurons, self.neurons),
        ]
        return [
            Drawing(f"patching-{name}", caption, partial(draw, self)) for name, caption, draw, shown in plans if shown
        ]

    def records(self) -> list[dict[str, Any]]:
        kinds: dict[str, Sequence[Effect]] = {
            "site": self.sites,
            "head": self.heads,
            "word": self.words,
            "offset": self.offsets,
            "neuron": self.neurons,
        }
        records = []
        for patched, effects in kinds.items():
            records += [{"patched": patched, **asdict(effect)} for effect in effects]
        return records

    def files(self) -> list[str]:
        names = map(ranking_name, [self.settings.get("ranking_site", ACROSS_SITES), ACROSS_SITES])
        return [*super().files(), *(f"{name}.json" for name in names)]

    def write(self, folder: Path) -> None:
        super().write(folder)
        for ranking in (self.ranking, self.ranking_across_sites):
            if ranking is not None:
                ranking.write(folder)
