"""A controller as arithmetic: which words it picks, and what it does to the states at each of its sites.

The words are chosen once for a batch, in the encoder. An encoder site is edited at those words. A decoder site is
edited at every step, in the sentences that have such a word.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from fairseq_neurons.interventions.controller import Edits, NeuronSetting, SiteEdit, WordPicker
from fairseq_neurons.interventions.positions import Side
from fairseq_neurons.runtime.errors import InputError


@dataclass(frozen=True, eq=False)
class SiteChange:
    change: Callable[[Tensor], Tensor]  # of … × neurons
    # From sentences × positions × neurons, and the position of an edited word in each, to what their states gain.
    reach: Callable[[Tensor, Tensor], Tensor] | None = None

    @classmethod
    def of(cls, edit: SiteEdit, strength: float) -> "SiteChange":
        if isinstance(edit, NeuronSetting):
            neurons = torch.from_numpy(edit.neurons)
            values = torch.from_numpy(edit.values(strength))

            def assign(states: Tensor) -> Tensor:
                new = values.to(states).expand(*states.shape[:-1], -1)
                return states.index_copy(-1, neurons.to(states.device), new)

            return cls(assign)
        arrays = {name: torch.from_numpy(array).float() for name, array in edit.arrays().items()}
        own = [array for name, array in arrays.items() if not name.startswith("reach_")]
        of_reach = [array for name, array in arrays.items() if name.startswith("reach_")]

        def shift(states: Tensor) -> Tensor:
            return states + strength * shift_of(states, *(each.to(states) for each in own))

        def reach(states: Tensor, anchors: Tensor) -> Tensor:
            return strength * reach_of(states, anchors, *(each.to(states) for each in of_reach))

        return cls(shift, reach if edit.reach else None)


@dataclass(frozen=True, eq=False)
class Steering:
    changes: Mapping[str, SiteChange]  # by site, from input to output
    rule: WordPicker | None = None  # for an edit that names no words; without one, all are edited

    @classmethod
    def of(cls, edits: Edits, strength: float, rule: WordPicker | None = None) -> "Steering":
        return cls({site: SiteChange.of(edit, strength) for site, edit in edits.items()}, rule)

    @property
    def rule_site(self) -> str | None:
        return None if self.rule is None else self.rule.site or next(iter(self.changes))

    @property
    def sites(self) -> list[str]:
        """Those that it reads or edits."""
        return list(dict.fromkeys(filter(None, [self.rule_site, *self.changes])))

    def at_sites(self, words: Sequence[int] | None, pieces: Sequence[int] | None) -> dict[str, "SteeringAtSite"]:
        """For one edit, which may name its places."""
        named = words is not None or pieces is not None
        chooser = _Chooser(None if named else self.rule, words, pieces)
        reads_at = None if named else self.rule_site
        sites = self.changes if named else self.sites
        return {site: SteeringAtSite(chooser, self.changes.get(site), reads=site == reads_at) for site in sites}


@dataclass(frozen=True, eq=False)
class _Choice:
    """The states of one batch of sources that are to change."""

    source: Side
    places: list[list[int]]  # the row and the position of each

    @cached_property
    def index(self) -> tuple[Tensor, ...]:
        return self._as_index(self.places)

    @cached_property
    def anchors(self) -> tuple[Tensor, ...]:
        return self._as_index(_last_pieces(self.source, self.places))

    @cached_property
    def concerned(self) -> Tensor:
        """For each row, whether it has any."""
        return torch.bincount(self.index[0], minlength=len(self.source.tokens)) > 0

    def _as_index(self, places: list[list[int]]) -> tuple[Tensor, ...]:
        return torch.tensor(places, dtype=torch.long, device=self.source.tokens.device).view(-1, 2).unbind(1)


@dataclass(eq=False)
class _Chooser:
    """Shared by the sites of one edit, so that all of them act on the same words."""

    rule: WordPicker | None
    words: Sequence[int] | None
    pieces: Sequence[int] | None
    _latest: _Choice | None = None

    def read(self, source: Side, rows: Sequence[int], states: Tensor) -> None:
        assert self.rule is not None
        scores = states.float() @ torch.from_numpy(self.rule.weights).float().to(states.device)
        positive = (scores + float(self.rule.bias) > 0).tolist()
        places = []
        for row in rows:
            picked = [word for word, last in enumerate(source.pooled(row, "last")) if positive[row][last.start]]
            places += [[row, position] for position in source.positions(row, picked)]
        self._latest = _Choice(source, places)

    def choice(self, source: Side, rows: Sequence[int]) -> _Choice:
        if self._latest is None or self._latest.source is not source:
            if self.rule is not None:
                raise InputError("the controller's rule reads a site after one that it edits: learn it again")
            places = [[row, position] for row in rows for position in self._named(source, row)]
            self._latest = _Choice(source, places)
        return self._latest

    def _named(self, source: Side, row: int) -> list[int]:
        if self.pieces is not None:
            return source.positions_of_pieces(row, self.pieces)
        return source.positions(row, range(len(source.spans(row))) if self.words is None else self.words)


@dataclass(frozen=True, eq=False)
class SteeringAtSite:
    chooser: _Chooser
    edit: SiteChange | None  # None where the rule only reads
    reads: bool

    def apply(self, side: Side, lines: Sequence[int] | None, seen: Tensor, states: Tensor) -> Tensor | None:
        """The edited `states`, or None if nothing here is chosen. The rule reads `seen`: those before any edit."""
        source = side.source or side
        rows = source.rows_of(lines)
        if self.reads:
            self.chooser.read(source, rows, seen)
        choice = self.chooser.choice(source, rows)
        if self.edit is None or not choice.places:
            return None
        if side.source_rows is not None:
            return torch.where(choice.concerned[side.source_rows, None, None], self.edit.change(states), states)
        edited = states.index_put(choice.index, self.edit.change(states[choice.index]))
        if self.edit.reach is None or not len(choice.anchors[0]):
            return edited
        row, position = choice.anchors
        gains = self.edit.reach(states[row], position).masked_fill(side.padding[row, :, None], 0)
        return edited.index_add(0, row, gains)


def _last_pieces(side: Side, places: list[list[int]]) -> list[list[int]]:
    """The row and the position of the last piece of each word that has a piece among `places`."""
    by_row = defaultdict(set)
    for row, position in places:
        by_row[row].add(position)
    found = []
    for row, positions in by_row.items():
        for span, last in zip(side.spans(row), side.pooled(row, "last"), strict=True):
            if not positions.isdisjoint(span):
                found.append([row, last.start])
    return found


def reach_of(states: Tensor, anchors: Tensor, down: Tensor, across: Tensor, distances: Tensor, up: Tensor) -> Tensor:
    furthest = len(distances) // 2
    offsets = torch.arange(states.size(1), device=states.device) - anchors[:, None]
    of_word = states[torch.arange(len(states), device=states.device), anchors] @ across
    hidden = states @ down + of_word[:, None] + distances[offsets.clamp(-furthest, furthest) + furthest]
    return torch.nn.functional.gelu(hidden) @ up


def shift_of(states: Tensor, down: Tensor, threshold: Tensor, up: Tensor, direction: Tensor) -> Tensor:
    return torch.nn.functional.gelu(states @ down + threshold) @ up + direction
