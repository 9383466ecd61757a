"""A controller as arithmetic: which words it picks, and what it does to the states at each of its sites.

The words are chosen once for a batch, in the encoder. An encoder site is edited at those words. A decoder site is
edited at every step, in the sentences that have such a word, and may follow the attention that falls on it.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import torch
from torch import Tensor

from fairseq_neurons.interventions.controller import Edits, NeuronSetting, Shift, SiteEdit, WordPicker
from fairseq_neurons.interventions.positions import Side
from fairseq_neurons.interventions.shifting import focused_shift_of, reach_of, shift_of
from fairseq_neurons.model.architectures import Site
from fairseq_neurons.runtime.errors import InputError


@dataclass(frozen=True, eq=False)
class SiteChange:
    # Of … × neurons. If it is `focused`, it also gets … × heads: their attention to the edited words.
    change: Callable[..., Tensor]
    # From sentences × positions × neurons, and the position of an edited word in each, to what their states gain.
    reach: Callable[[Tensor, Tensor], Tensor] | None = None
    focused: bool = False

    @classmethod
    def of(cls, edit: SiteEdit, strength: float) -> "SiteChange":
        return cls._setting(edit, strength) if isinstance(edit, NeuronSetting) else cls._shifting(edit, strength)

    @classmethod
    def _setting(cls, edit: NeuronSetting, strength: float) -> "SiteChange":
        neurons = torch.from_numpy(edit.neurons)
        values = torch.from_numpy(edit.values(strength))

        def assign(states: Tensor) -> Tensor:
            new = values.to(states).expand(*states.shape[:-1], -1)
            return states.index_copy(-1, neurons.to(states.device), new)

        return cls(assign)

    @classmethod
    def _shifting(cls, edit: Shift, strength: float) -> "SiteChange":
        own = _weights([edit.down, edit.threshold, edit.up, edit.direction])
        of_reach = _weights(vars(edit.reach).values() if edit.reach else ())
        of_focus = _weights(vars(edit.focus).values() if edit.focus else ())

        def shift(states: Tensor) -> Tensor:
            return states + strength * shift_of(states, *own(states))

        def focused_shift(states: Tensor, attention: Tensor) -> Tensor:
            return states + strength * focused_shift_of(states, attention, own(states), of_focus(states))

        def reach(states: Tensor, anchors: Tensor) -> Tensor:
            return strength * reach_of(states, anchors, *of_reach(states))

        return cls(focused_shift if edit.focus else shift, reach if edit.reach else None, edit.focus is not None)


def _weights(arrays: Iterable[np.ndarray]) -> Callable[[Tensor], list[Tensor]]:
    """Gives them on the device, and in the precision, of some states. Each is copied there once."""
    tensors = [torch.from_numpy(array) for array in arrays]
    converted = cache(lambda device, dtype: [each.to(device, dtype) for each in tensors])
    return lambda states: converted(states.device, states.dtype)


def attention_site(sites: Mapping[str, Site], site: str) -> Site | None:
    """The cross-attention that a shift at the output of a decoder or of one of its layers can follow, if any."""
    shown = {name: each for name, each in sites.items() if name.endswith(".cross_heads") and each.attention}
    return next(reversed(shown.values()), None) if site == "decoder" else shown.get(f"{site}.cross_heads")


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
    def mask(self) -> Tensor:
        """Rows × positions."""
        nowhere = torch.zeros_like(self.source.padding)
        return nowhere.index_put(self.index, nowhere.new_ones(()))

    @cached_property
    def has_every_row(self) -> bool:
        return len({row for row, _ in self.places}) == len(self.source.tokens)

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

    @property
    def focused(self) -> bool:
        return self.edit is not None and self.edit.focused

    def apply(
        self, side: Side, lines: Sequence[int] | None, seen: Tensor, states: Tensor, weights: Tensor | None
    ) -> Tensor | None:
        """The edited `states`, or None if nothing here is chosen. The rule reads `seen`: those before any edit.

        `weights` are those of the `attention_site`, if the edit is focused.
        """
        source = side.source or side
        rows = source.rows_of(lines)
        if self.reads:
            self.chooser.read(source, rows, seen)
        choice = self.chooser.choice(source, rows)
        if self.edit is None or not choice.places:
            return None
        if side.source_rows is not None:
            return _in_the_decoder(self.edit, choice, side.source_rows, states, weights)
        edited = states.index_put(choice.index, self.edit.change(states[choice.index]))
        if self.edit.reach is None or not len(choice.anchors[0]):
            return edited
        row, position = choice.anchors
        gains = self.edit.reach(states[row], position).masked_fill(side.padding[row, :, None], 0)
        return edited.index_add(0, row, gains)


def _in_the_decoder(
    edit: SiteChange, choice: _Choice, source_rows: Tensor, states: Tensor, weights: Tensor | None
) -> Tensor:
    """Only the rows whose sources have a chosen word are worked on."""
    mask = choice.mask[source_rows]
    rows = slice(None) if choice.has_every_row else mask.any(dim=1).nonzero()[:, 0]
    if edit.focused:
        assert weights is not None
        attention = torch.einsum("rhts,rs->rth", weights[rows].to(states), mask[rows].to(states))
        changed = edit.change(states[rows], attention)
    else:
        changed = edit.change(states[rows])
    return changed if isinstance(rows, slice) else states.index_copy(0, rows, changed)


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
