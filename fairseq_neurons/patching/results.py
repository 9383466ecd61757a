"""The result of activation patching."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from fairseq_neurons.activations.ranking import Ranking
from fairseq_neurons.patching.effects import Effect, HeadEffect, NeuronEffect, OffsetEffect, ScoredPair, WordEffect
from fairseq_neurons.runtime.figures import Drawing
from fairseq_neurons.runtime.origin import Origin
from fairseq_neurons.runtime.results import Result
from fairseq_neurons.runtime.tables import Table, fixed
from fairseq_neurons.text.left_out import left_out_note

ACROSS_SITES = "all-sites"


def ranking_name(site: str) -> str:
    return f"patching.{site}"


def ranking_files(ranking_site: str | None) -> list[str]:
    """None stands for a run that ranked no neurons."""
    return [f"{ranking_name(site)}.json" for site in (ranking_site, ACROSS_SITES)] if ranking_site else []


@dataclass(frozen=True, kw_only=True, repr=False)
class Patching(Result):
    """Where the difference between two sources is carried. `patch_activations` makes it.

    Each effect has a `site`, the `effect` with its `low` and `high`, and its number of `pairs`.

    Attributes:
        origin: The model, text, site and edits behind it.
        settings: The options that made it.
        sites: The effect of each whole site.
        heads: Of each head.
        words: Of each word.
        offsets: Of each source word, counted from the first at which the sources differ.
        neurons: Of those that were really patched, best first.
        best_head: Of any site.
        best_neuron: Of any site.
        together: Of the ranking site's best neurons, patched at once.
        random: Of as many random neurons of that site.
        held_out: Whether the best were chosen on one half of the pairs and scored on the other, both ways.
        pairs: Each pair's two preferences.
        left_out: How many more pairs were given, by why they are of no use.
        ranking: Of the ranking site's neurons.
        ranking_across_sites: Of the neurons of every patched site.
    """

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
    neurons: list[NeuronEffect]
    best_head: Effect | None = None
    best_neuron: Effect | None = None
    together: Effect | None = None
    random: Effect | None = None
    held_out: bool = False
    pairs: list[ScoredPair]
    left_out: dict[str, int] = field(default_factory=dict)
    # They have files of their own, so a result that was read from its file has None here.
    ranking: Ranking | None = field(default=None, compare=False)
    ranking_across_sites: Ranking | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        if not (self.pairs and (self.sites or self.heads or self.words or self.settings.get("ranking_site"))):
            raise ValueError(f"it has no pairs or no sites; {self.cure()}")

    def __repr__(self) -> str:
        return f"Patching({len(self.pairs)} pairs, {len(self.settings.get('sites', self.sites))} sites)"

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
        found += [
            self._of_added_words(),
            self._of_heads(),
            self._of_neurons(),
            left_out_note(count, self.left_out, "pairs"),
        ]
        return list(filter(None, found))

    @property
    def _scored_on(self) -> str:
        return "on pairs that had no part in the choice" if self.held_out else "on the pairs that made the choice"

    def _of_added_words(self) -> str:
        uneven = sum(pair.uneven for pair in self.pairs)
        if not uneven:
            return ""
        return (
            f"In {uneven:,} of {len(self.pairs):,} pairs one source has more words, and added words cannot be patched. "
            "In the encoder, those pairs have no effect by word, and understate the effects of its parts."
        )

    def _of_heads(self) -> str:
        if not self.heads:
            return ""
        best = max(self.heads, key=lambda head: head.effect)
        mean = sum(head.effect for head in self.heads) / len(self.heads)
        return (
            f"The best head restores {self.best_head or best} of that, {self._scored_on}; the mean head, "
            f"{fixed(mean, 2)}. Over all pairs, the best is head {best.head} of {best.site}."
        )

    def _of_neurons(self) -> str:
        if not (self.together and self.random):
            return ""
        site = self.together.site
        count = min(self.settings.get("confirm", 1), sum(neuron.site == site for neuron in self.neurons))
        best = f"{count} neurons of {site} together restore" if count > 1 else f"neuron of {site} restores"
        alone = f" The best neuron of any site restores {self.best_neuron}." if self.best_neuron else ""
        return f"The best {best} {self.together}, {self._scored_on}; as many random ones, {self.random}.{alone}"

    def tables(self) -> list[Table]:
        note = "An effect is the share of the difference that the patch restores. Intervals resample the pairs."
        rows = [[each.site, fixed(each.effect, 2), each.interval] for each in self.sites]
        tables = [Table("Patching a whole site", [["site", "effect", "95% interval"], *rows], 1, note)] if rows else []
        note += " The top rows were chosen on the pairs that score them, which flatters them."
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

        draw_words = partial(figures.draw_words, self.pairs)
        plans: list[tuple[str, str, Callable[..., Any], Sequence[Effect]]] = [
            ("sites", "The effect of patching each site whole.", figures.draw_sites, self.sites),
            ("words", "The effect of patching one word at each site.", draw_words, self.words),
            ("offsets", "The effect by distance from the word that differs.", figures.draw_offsets, self.offsets),
            ("heads", "The effect of patching each attention head.", figures.draw_heads, self.heads),
            ("neurons", "The best neurons' estimates, and their real effects.", figures.draw_neurons, self.neurons),
        ]
        return [
            Drawing(f"patching-{name}", caption, partial(draw, shown)) for name, caption, draw, shown in plans if shown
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
        return [*super().files(), *ranking_files(self.settings.get("ranking_site"))]

    def write(self, folder: Path) -> None:
        super().write(folder)
        for ranking in (self.ranking, self.ranking_across_sites):
            if ranking is not None:
                ranking.write(folder)
