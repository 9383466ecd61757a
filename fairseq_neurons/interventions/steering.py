"""A controller as arithmetic: which words it picks, and what it does to their states."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from fairseq_neurons.interventions.controller import NeuronSetting, Shift, WordPicker
from fairseq_neurons.interventions.positions import Side


@dataclass(frozen=True, eq=False)
class Steering:
    change: Callable[[Tensor], Tensor]  # of states × neurons
    rule: WordPicker | None = None  # for an edit that names no words; without one, all are edited
    # From sentences × positions × neurons, and the position of an edited word in each, to what their states gain.
    reach: Callable[[Tensor, Tensor], Tensor] | None = None

    @classmethod
    def of(cls, edit: NeuronSetting | Shift, strength: float, rule: WordPicker | None = None) -> "Steering":
        if isinstance(edit, NeuronSetting):
            neurons = torch.from_numpy(edit.neurons)
            values = torch.from_numpy(edit.values(strength))

            def assign(states: Tensor) -> Tensor:
                return states.index_copy(1, neurons.to(states.device), values.to(states).expand(len(states), -1))

            return cls(assign, rule)
        arrays = {name: torch.from_numpy(array).float() for name, array in edit.arrays().items()}
        own = [array for name, array in arrays.items() if not name.startswith("reach_")]
        of_reach = [array for name, array in arrays.items() if name.startswith("reach_")]

        def shift(states: Tensor) -> Tensor:
            return states + strength * shift_of(states, *(each.to(states) for each in own))

        def reach(states: Tensor, anchors: Tensor) -> Tensor:
            return strength * reach_of(states, anchors, *(each.to(states) for each in of_reach))

        return cls(shift, rule, reach if edit.reach else None)

    def __call__(self, states: Tensor) -> Tensor:
        return self.change(states)

    def at(self, side: Side, places: list[list[int]], states: Tensor) -> Tensor:
        """A batch's states, edited at `places`. All that is added is computed from the states as they came."""
        row, position = torch.tensor(places, device=states.device).t()
        edited = states.index_put((row, position), self.change(states[row, position]))
        if self.reach is None or not (anchors := _last_pieces(side, places)):
            return edited
        row, position = torch.tensor(anchors, device=states.device).t()
        gains = self.reach(states[row], position).masked_fill(side.padding[row, :, None], 0)
        return edited.index_add(0, row, gains)

    def places(
        self, side: Side, rows: Sequence[int] | None, words: Sequence[int] | None, states: Tensor
    ) -> list[list[int]]:
        """The row and the position of each state to change."""
        picked = None
        found = []
        if words is None and self.rule is not None:
            scores = states.float() @ torch.from_numpy(self.rule.weights).float().to(states.device)
            picked = (scores + float(self.rule.bias) > 0).tolist()
        for row in rows or range(len(states)):
            chosen = range(len(side.spans(row))) if words is None else words
            if picked is not None:
                chosen = [word for word, last in enumerate(side.pooled(row, "last")) if picked[row][last.start]]
            found += [[row, position] for position in side.positions(row, chosen)]
        return found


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
