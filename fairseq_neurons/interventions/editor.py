"""Applying one model's operations at the right rows and positions of its sites."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cached_property, partial
from typing import Any

import torch
from fairseq.models import BaseFairseqModel
from torch import Tensor

from fairseq_neurons.interventions.arithmetic import Change
from fairseq_neurons.interventions.describing import describe, is_plain_data
from fairseq_neurons.interventions.edits import Apply, Edit, Steer
from fairseq_neurons.interventions.operations import Operation, Operations, site_of
from fairseq_neurons.interventions.positions import Side, Tracker
from fairseq_neurons.interventions.steering import SteeringAtSite, attention_site
from fairseq_neurons.interventions.writing import Writing
from fairseq_neurons.model.architectures import features_of, has_decoder_start, in_decoder
from fairseq_neurons.model.features.site import host_of, on_states
from fairseq_neurons.model.state import state_of
from fairseq_neurons.model.wrapping import around


def edits_again(model: BaseFairseqModel) -> dict[str, list[Change]]:
    """The active edits by site, for a second pass over the batch that `model` has just been run on.

    Those of the states from which the decoder starts are under SITE.start, and those of features under their host.
    """
    found = defaultdict(list)
    for block in state_of(model).current.edits:
        for site, change in block.again().items():
            host = host_of(site)
            found[host].append(change if host == site else on_states(features_of(model)[host], change))
    return found


class _Schedule:
    """One site's operations in order, filed by line: a batch pays only for the edits of its own sentences."""

    def __init__(self, operations: Sequence[Operation]) -> None:
        self._operations = operations
        self._everywhere = [number for number, operation in enumerate(operations) if operation.edit.lines is None]
        self._by_line: dict[int, list[int]] = defaultdict(list)
        for number, operation in enumerate(operations):
            for line in set(operation.edit.lines or ()):
                self._by_line[line].append(number)

    def for_batch(self, side: Side) -> Iterator[tuple[Operation, list[int] | None]]:
        """Each operation that concerns the batch, with its rows; None means all of them."""
        rows: dict[int, list[int]] = defaultdict(list)
        if self._by_line:
            if side.rows is None:
                raise self._operations[next(iter(self._by_line.values()))[0]].edit.error(
                    "a bare model does not know its lines: give `intervene` what from_pretrained returns"
                )
            for line, found in side.rows_of_line.items():
                for number in self._by_line.get(line, ()):
                    rows[number] += found
        for number in sorted([*self._everywhere, *rows]):
            yield self._operations[number], rows.get(number)


class Editor:
    def __init__(self, factory: Operations, edits: Sequence[Edit]) -> None:
        self._factory = factory
        self._by_edit = [(edit, self._factory.of(edit)) for edit in edits]
        self._operations = [operation for _, own in self._by_edit for operation in own]
        self._tracker = Tracker(self._factory.architecture)
        self.applied: set[int] = set()  # the places of those that have acted, here or in work that is reused
        self._places = {operation: place for place, operation in enumerate(self._operations)}
        self._changes: dict[str, Change] = {}
        self._reached: set[str] = set()
        self._attention: dict[str, Tensor] = {}  # the latest weights, by the site whose steering follows them
        self._described: list[str] | None = None

    @property
    def batches(self) -> int:
        return self._tracker.batches

    @property
    def unapplied(self) -> list[Operation]:
        """A controller has acted once any of its sites has: a job may run the encoder alone."""
        acted = [self._operations[place] for place in self.applied]
        steered = {each.edit for each in acted if isinstance(each.change, SteeringAtSite) and each.change.edit}
        idle = (operation for place, operation in enumerate(self._operations) if place not in self.applied)
        return [operation for operation in idle if operation.edit not in steered]

    @contextmanager
    def attached(self) -> Iterator[None]:
        by_site = defaultdict(list)
        for operation in self._operations:
            by_site[operation.site].append(operation)
        with ExitStack() as taps:
            taps.enter_context(self._tracker.following(decoder=any(map(in_decoder, by_site))))
            for name, operations in by_site.items():
                site = self._factory.sites[name]
                schedule = _Schedule(operations)
                self._changes[name] = partial(self._edit, name, schedule)
                for tap in filter(None, (site.tap, site.twin)):
                    taps.enter_context(tap(self._changes[name]))
                if any(isinstance(each.change, SteeringAtSite) and each.change.focused for each in operations):
                    taps.enter_context(self._keeping_attention(name))
                starting = [operation for operation in operations if operation.decoder_start]
                if starting and has_decoder_start(self._factory.sites, name) and site.decoder_start:
                    self._changes[f"{name}.start"] = partial(self._edit_start, _Schedule(starting))
                    taps.enter_context(site.decoder_start(self._changes[f"{name}.start"]))
            for part in {"decoder" if in_decoder(name) else "encoder" for name in by_site}:
                own = {name for name in by_site if in_decoder(name) == (part == "decoder")}
                inside = {name for name in own if host_of(name) != "decoder"}
                module = getattr(self._factory.architecture.model, part)
                taps.enter_context(around(module, "forward", partial(self._checked_pass, inside)))
            if self._operations:
                active = state_of(self._factory.architecture.model).current.edits
                active.append(self)
                taps.callback(active.remove, self)
            yield

    def _keeping_attention(self, site: str) -> AbstractContextManager[None]:
        followed = attention_site(self._factory.sites, site)
        assert followed is not None and followed.attention is not None
        return followed.attention(partial(self._attention.__setitem__, site))

    @property
    def descriptions(self) -> list[str]:
        if self._described is None or not self.repeatable:  # the values that a function reads may have changed
            self._described = describe(list(self._described_edits()))
        return self._described

    def _described_edits(self) -> Iterator[tuple[Edit, str]]:
        """A controller counts once, however many sites it has."""
        for edit, own in self._by_edit:
            sites = [site_of(edit)] if isinstance(edit, Steer) else [operation.site for operation in own]
            yield from ((edit, site) for site in sites)

    @cached_property
    def repeatable(self) -> bool:
        return all(is_plain_data(operation.edit) for operation in self._operations)

    @property
    def sites(self) -> list[str]:
        return list(dict.fromkeys(operation.site for operation in self._operations))

    @property
    def names_lines(self) -> bool:
        return any(operation.edit.lines is not None for operation in self._operations)

    def again(self) -> dict[str, Change]:
        self._tracker.rewind()
        self._attention |= {site: weights.detach() for site, weights in self._attention.items()}
        return self._changes

    def _checked_pass(self, sites: set[str], forward: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        """A site that only some passes reach, as under a fused kernel, would give clean states in the others."""
        self._reached -= sites
        result = forward(*args, **kwargs)
        for operation in self._operations if sites - self._reached else ():
            if operation.site in sites - self._reached:
                raise operation.edit.error(f"the model did not pass through {operation.site}: edit another site")
        return result

    def _edit(self, site: str, schedule: _Schedule, states: Tensor) -> Tensor:
        self._reached.add(site)
        side, window = self._tracker.locate(site, states.size(1))
        edited = states
        for operation, rows in schedule.for_batch(side):
            change = operation.change
            if isinstance(change, SteeringAtSite):
                steered = change.apply(side, operation.edit.lines, states, edited, self._attention.get(site))
                edited = edited if steered is None else steered
                if steered is not None or _is_everywhere(operation.edit):  # which picks its words, and may find none
                    self.applied.add(self._places[operation])
                continue
            if _covers_everything(operation, rows):
                padding = side.padding[:, window.start : window.stop, None]
                edited = torch.where(padding, edited, change(edited))  # type: ignore[operator]
                self.applied.add(self._places[operation])
                continue
            places = _places(operation, side, window, rows, states)
            if isinstance(change, Writing):
                places, new = _written(change, side, window, places, edited)
            if places:
                row, position = torch.tensor(places, device=states.device).t()
                edited = states.clone() if edited is states else edited
                edited[row, position] = (
                    torch.stack(new) if isinstance(change, Writing) else change(edited[row, position])
                )
                self.applied.add(self._places[operation])
        return edited

    def _edit_start(self, schedule: _Schedule, states: Tensor) -> Tensor:
        assert self._tracker.source is not None
        edited = states.clone()
        for operation, rows in schedule.for_batch(self._tracker.source):
            assert callable(operation.change)  # only an erasure reaches the decoder's start
            chosen = slice(None) if rows is None else rows
            edited[chosen] = operation.change(edited[chosen])
        return edited


def _is_everywhere(edit: Edit) -> bool:
    return edit.words is None and edit.pieces is None


def _covers_everything(operation: Operation, rows: list[int] | None) -> bool:
    """Whether the change can take the whole batch as it is, padding and all."""
    needs_places = isinstance(operation.change, Writing) or isinstance(operation.edit, Apply)
    return rows is None and _is_everywhere(operation.edit) and not needs_places


def _places(operation: Operation, side: Side, window: range, rows: list[int] | None, states: Tensor) -> list[list[int]]:
    """The row and the position, within `window`, of each state to change."""
    edit = operation.edit
    if rows is None and _is_everywhere(edit):
        return side.padding[:, window.start : window.stop].logical_not().nonzero().tolist()
    places = []
    for row in rows or range(len(states)):
        positions = (
            side.positions(row, edit.words) if edit.pieces is None else side.positions_of_pieces(row, edit.pieces)
        )
        places += [[row, position - window.start] for position in positions if position in window]
    return places


def _written(
    writing: Writing, side: Side, window: range, places: list[list[int]], states: Tensor
) -> tuple[list[list[int]], list[Tensor]]:
    """Those of `places` that get a new state, and the states."""
    by_row = {row: writing.rows_for(side, row, states[row]) for row in {row for row, _ in places}}
    kept = [[row, position] for row, position in places if window.start + position in by_row[row]]
    return kept, [by_row[row][window.start + position] for row, position in kept]
