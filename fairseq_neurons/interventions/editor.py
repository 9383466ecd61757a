"""Applying one model's operations at the right rows and positions of its sites."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property, partial

import torch
from fairseq.models import BaseFairseqModel
from torch import Tensor

from fairseq_neurons.interventions.describing import describe, is_plain_data
from fairseq_neurons.interventions.edits import Edit
from fairseq_neurons.interventions.operations import Change, Operation, Operations
from fairseq_neurons.interventions.positions import Side, Tracker
from fairseq_neurons.interventions.steering import Steering
from fairseq_neurons.model.architectures import has_decoder_start, in_decoder
from fairseq_neurons.model.state import state_of


def edits_again(model: BaseFairseqModel) -> dict[str, list[Change]]:
    """The active edits by site, for a second pass over the batch that `model` has just been run on.

    Those of the states from which the decoder starts are under SITE.start.
    """
    found = defaultdict(list)
    for block in state_of(model).current.edits:
        for site, change in block.again().items():
            found[site].append(change)
    return found


class _Plan:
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
    def __init__(self, model: BaseFairseqModel, edits: Sequence[Edit]) -> None:
        self._factory = Operations(model)
        self._operations = [self._factory.of(edit) for edit in edits]
        self._tracker = Tracker(self._factory.architecture)
        self._applied: set[Operation] = set()
        self._changes: dict[str, Change] = {}

    @property
    def batches(self) -> int:
        return self._tracker.batches

    @property
    def unapplied(self) -> list[Operation]:
        return [operation for operation in self._operations if operation not in self._applied]

    @contextmanager
    def attached(self) -> Iterator[None]:
        by_site = defaultdict(list)
        for operation in self._operations:
            by_site[operation.site].append(operation)
        with ExitStack() as taps:
            taps.enter_context(self._tracker.following(decoder=any(map(in_decoder, by_site))))
            for name, operations in by_site.items():
                site, plan = self._factory.sites[name], _Plan(operations)
                self._changes[name] = partial(self._edit, name, plan)
                for tap in filter(None, (site.tap, site.twin)):
                    taps.enter_context(tap(self._changes[name]))
                starting = [operation for operation in operations if operation.decoder_start]
                if starting and has_decoder_start(self._factory.sites, name) and site.decoder_start:
                    self._changes[f"{name}.start"] = partial(self._edit_start, _Plan(starting))
                    taps.enter_context(site.decoder_start(self._changes[f"{name}.start"]))
            if self._operations:
                active = state_of(self._factory.architecture.model).current.edits
                active.append(self)
                taps.callback(active.remove, self)
            yield

    @cached_property
    def descriptions(self) -> list[str]:
        return describe([(operation.edit, operation.site) for operation in self._operations])

    @property
    def repeatable(self) -> bool:
        return all(is_plain_data(operation.edit) for operation in self._operations)

    @property
    def sites(self) -> list[str]:
        return list(dict.fromkeys(operation.site for operation in self._operations))

    @property
    def names_lines(self) -> bool:
        return any(operation.edit.lines is not None for operation in self._operations)

    def count_as_applied(self) -> None:
        self._applied.update(self._operations)

    def again(self) -> dict[str, Change]:
        self._tracker.rewind()
        return self._changes

    def _edit(self, site: str, plan: _Plan, states: Tensor) -> Tensor:
        side, window = self._tracker.locate(site, states.size(1))
        edited = states
        for operation, rows in plan.for_batch(side):
            words, change = operation.edit.words, operation.change
            if rows is None and words is None and not isinstance(change, Steering):
                padding = side.padding[:, window.start : window.stop, None]
                edited = torch.where(padding, edited, change(edited))
            else:
                if isinstance(change, Steering):
                    places = change.places(side, rows, words, states)
                else:
                    places = [
                        [row, position - window.start]
                        for row in rows or range(len(states))
                        for position in side.positions(row, words)
                        if position in window
                    ]
                if places:
                    row, position = torch.tensor(places, device=states.device).t()
                    edited = states.clone() if edited is states else edited
                    edited[row, position] = change(edited[row, position])
                elif words is not None or not isinstance(change, Steering):  # a rule may find nothing to steer
                    continue
            self._applied.add(operation)
        return edited

    def _edit_start(self, plan: _Plan, states: Tensor) -> Tensor:
        assert self._tracker.source is not None
        edited = states.clone()
        for operation, rows in plan.for_batch(self._tracker.source):
            chosen = slice(None) if rows is None else rows
            edited[chosen] = operation.change(edited[chosen])
        return edited
