"""A controller as arithmetic: which words it picks, and what it does to their states."""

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

    @classmethod
    def of(cls, edit: NeuronSetting | Shift, strength: float, rule: WordPicker | None = None) -> "Steering":
        if isinstance(edit, NeuronSetting):
            neurons, values = torch.from_numpy(edit.neurons), torch.from_numpy(edit.values(strength))

            def assign(states: Tensor) -> Tensor:
                return states.index_copy(1, neurons.to(states.device), values.to(states).expand(len(states), -1))

            return cls(assign, rule)
        weights = [torch.from_numpy(array).float() for array in vars(edit).values()]
        return cls(lambda states: states + strength * shift_of(states, *(each.to(states) for each in weights)), rule)

    def __call__(self, states: Tensor) -> Tensor:
        return self.change(states)

    def places(
        self, side: Side, rows: Sequence[int] | None, words: Sequence[int] | None, states: Tensor
    ) -> list[list[int]]:
        """The row and the position of each state to change."""
        picked, found = None, []
        if words is None and self.rule is not None:
            scores = states.float() @ torch.from_numpy(self.rule.weights).float().to(states.device)
            picked = (scores + float(self.rule.bias) > 0).tolist()
        for row in rows or range(len(states)):
            chosen = range(len(side.spans(row))) if words is None else words
            if picked is not None:
                chosen = [word for word, last in enumerate(side.pooled(row, "last")) if picked[row][last.start]]
            found += [[row, position] for position in side.positions(row, chosen)]
        return found


def shift_of(states: Tensor, down: Tensor, threshold: Tensor, up: Tensor, direction: Tensor) -> Tensor:
    return torch.nn.functional.gelu(states @ down + threshold) @ up + direction
