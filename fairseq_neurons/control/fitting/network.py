"""A shift of one site while it is being learned.

Each network works in units of its neurons' deviations, so that one learning rate suits every site. Adam moves every
weight at one pace, so some are multiplied by a `_PACE` to learn faster or slower.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from fairseq_neurons.interventions.controller import Focus, Reach, Shift, as_saved
from fairseq_neurons.interventions.shifting import focused_shift_of, reach_of, shift_of
from fairseq_neurons.interventions.steering import SiteChange

_DROPOUT = 0.1
_FURTHEST = 4  # pieces from the edited word, beyond which all distances are alike
_PACE_OF_OFFSET = 2
_PACE_OF_A_VECTOR = 8  # which has no map to help it
_PACE_OF_DISTANCES = 4
_PACE_OF_REACH = 0.5
_PACE_OF_ATTENTION = 4  # whose shares are small numbers
_PACE_AT_EVERY_STEP = 0.3  # of what a decoder's shift does wherever it looks


class ShiftNetwork(nn.Module):
    """`states` are a sample of the site's. Rank 0 is a vector."""

    centre: Tensor
    unit: Tensor

    def __init__(self, states: np.ndarray, rank: int) -> None:
        super().__init__()
        width = states.shape[1]
        deviation = states.std(axis=0)
        self._pace_of_map = 1.0
        self._pace_of_offset: float = _PACE_OF_OFFSET if rank else _PACE_OF_A_VECTOR
        self.register_buffer("centre", torch.tensor(states.mean(axis=0)).float())
        self.register_buffer("unit", torch.tensor(deviation + 0.1 * deviation.mean() + 1e-6).float())
        self.down = nn.Parameter(torch.randn(width, rank) / width**0.5)
        self.up = nn.Parameter(torch.zeros(rank, width))
        self.threshold = nn.Parameter(torch.zeros(rank))
        self.offset = nn.Parameter(torch.zeros(width))

    @property
    def change(self) -> SiteChange:
        return SiteChange(self._shift)

    def as_shift(self) -> Shift:
        """In the states' own units, and rounded as the file will hold it."""
        _, threshold, up, offset = self._own()
        down = self._reading(self.down)
        return Shift(*_rounded(down, threshold - self.centre @ down, up * self.unit, offset * self.unit))

    def _own(self) -> list[Tensor]:
        return [self.down, self.threshold, self.up * self._pace_of_map, self.offset * self._pace_of_offset]

    def _shift(self, states: Tensor) -> Tensor:
        return states + (shift_of(self._standard(states), *self._own()) * self.unit).to(states)

    def _standard(self, states: Tensor) -> Tensor:
        return nn.functional.dropout((states.float() - self.centre) / self.unit, _DROPOUT, self.training)

    def _reading(self, weights: Tensor) -> Tensor:
        return (weights / self.unit[:, None]).half().float()


class ReachingNetwork(ShiftNetwork):
    """In the encoder, where an edited word also changes the rest of its sentence."""

    def __init__(self, states: np.ndarray, rank: int) -> None:
        super().__init__(states, rank)
        width = states.shape[1]
        self.reach_down = nn.Parameter(torch.randn(width, rank) / (2 * width) ** 0.5)
        self.across = nn.Parameter(torch.randn(width, rank) / (2 * width) ** 0.5)
        self.distances = nn.Parameter(torch.zeros(2 * _FURTHEST + 1, rank))
        self.reach_up = nn.Parameter(torch.zeros(rank, width))

    @property
    def change(self) -> SiteChange:
        return SiteChange(self._shift, self._reach)

    def as_shift(self) -> Shift:
        down = self._reading(self.reach_down)
        across = self._reading(self.across)
        distances = self.distances * _PACE_OF_DISTANCES - self.centre @ (down + across)
        reach = Reach(*_rounded(down, across, distances, self.reach_up * _PACE_OF_REACH * self.unit))
        return replace(super().as_shift(), reach=reach)

    def _reach(self, states: Tensor, anchors: Tensor) -> Tensor:
        weights = (self.reach_down, self.across, self.distances * _PACE_OF_DISTANCES, self.reach_up * _PACE_OF_REACH)
        return (reach_of(self._standard(states), anchors, *weights) * self.unit).to(states)


class FocusedNetwork(ShiftNetwork):
    """In the decoder, where it follows the attention of so many `heads` to the edited words."""

    def __init__(self, states: np.ndarray, rank: int, heads: int) -> None:
        super().__init__(states, rank)
        width = states.shape[1]
        self._pace_of_map = self._pace_of_offset = _PACE_AT_EVERY_STEP
        self.into = nn.Parameter(torch.zeros(heads, rank))
        self.out = nn.Parameter(torch.zeros(heads, width))
        self.gate_by_state = nn.Parameter(torch.zeros(width, 1))
        self.gate_by_hidden = nn.Parameter(torch.zeros(rank))
        self.gate_by_heads = nn.Parameter(torch.zeros(heads))

    @property
    def change(self) -> SiteChange:
        return SiteChange(self._focused_shift, focused=True)

    def as_shift(self) -> Shift:
        by_state = self._reading(self.gate_by_state * _PACE_AT_EVERY_STEP)
        into, out, gate = self._of_focus(by_state)
        focus = Focus(*_rounded(into, out * self.unit, gate, -self.centre @ by_state))
        return replace(super().as_shift(), focus=focus)

    def _of_focus(self, by_state: Tensor) -> list[Tensor]:
        gate = torch.cat([by_state[:, 0], self.gate_by_hidden, self.gate_by_heads * 2 * _PACE_OF_ATTENTION])
        return [self.into * _PACE_OF_ATTENTION, self.out * _PACE_OF_ATTENTION, gate]

    def _focused_shift(self, states: Tensor, attention: Tensor) -> Tensor:
        of_focus = [*self._of_focus(self.gate_by_state * _PACE_AT_EVERY_STEP), self.unit.new_zeros(1)]
        shift = focused_shift_of(self._standard(states), attention.float(), self._own(), of_focus)
        return states + (shift * self.unit).to(states)


def _rounded(*arrays: Tensor) -> list[Any]:
    return [as_saved(array.detach().cpu().double().numpy()) for array in arrays]
