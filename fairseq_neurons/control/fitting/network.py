"""A shift of one site while it is being learned."""

from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from fairseq_neurons.interventions.controller import Reach, Shift, as_saved
from fairseq_neurons.interventions.steering import SiteChange, reach_of, shift_of

_DROPOUT = 0.1
_FURTHEST = 4  # pieces from the edited word, beyond which all distances are alike
# Adam moves every weight at one pace. These are scaled to learn faster or slower.
_PACE_OF_OFFSET = 2
_PACE_OF_A_VECTOR = 8  # which has no map to help it
_PACE_OF_DISTANCES = 4
_PACE_OF_REACH = 0.5


class ShiftNetwork(nn.Module):
    """Works in units of each neuron's deviation, so that one learning rate suits every site. Rank 0 is a vector."""

    centre: Tensor
    unit: Tensor

    def __init__(self, states: np.ndarray, rank: int, *, reaching: bool) -> None:
        super().__init__()
        width = states.shape[1]
        deviation = states.std(axis=0)
        self._reaching = reaching and rank > 0
        self._pace = _PACE_OF_OFFSET if rank else _PACE_OF_A_VECTOR
        self.register_buffer("centre", torch.tensor(states.mean(axis=0)).float())
        self.register_buffer("unit", torch.tensor(deviation + 0.1 * deviation.mean() + 1e-6).float())
        self.down = nn.Parameter(torch.randn(width, rank) / width**0.5)
        self.up = nn.Parameter(torch.zeros(rank, width))
        self.threshold = nn.Parameter(torch.zeros(rank))
        self.offset = nn.Parameter(torch.zeros(width))
        self.reach_down = nn.Parameter(torch.randn(width, rank) / (2 * width) ** 0.5)
        self.across = nn.Parameter(torch.randn(width, rank) / (2 * width) ** 0.5)
        self.distances = nn.Parameter(torch.zeros(2 * _FURTHEST + 1, rank))
        self.reach_up = nn.Parameter(torch.zeros(rank, width))

    @property
    def change(self) -> SiteChange:
        return SiteChange(self, self._reach if self._reaching else None)

    def forward(self, states: Tensor) -> Tensor:
        shift = shift_of(self._standard(states), self.down, self.threshold, self.up, self.offset * self._pace)
        return states + (shift * self.unit).to(states)

    def _reach(self, states: Tensor, anchors: Tensor) -> Tensor:
        weights = (self.reach_down, self.across, self.distances * _PACE_OF_DISTANCES, self.reach_up * _PACE_OF_REACH)
        return (reach_of(self._standard(states), anchors, *weights) * self.unit).to(states)

    def _standard(self, states: Tensor) -> Tensor:
        return nn.functional.dropout((states.float() - self.centre) / self.unit, _DROPOUT, self.training)

    def as_shift(self) -> Shift:
        """In the states' own units, and rounded as the file will hold it."""
        down = self._reading(self.down)
        direction = self.offset * self._pace * self.unit
        own = _rounded(down, self.threshold - self.centre @ down, self.up * self.unit, direction)
        reach_down = self._reading(self.reach_down)
        across = self._reading(self.across)
        distances = self.distances * _PACE_OF_DISTANCES - self.centre @ (reach_down + across)
        reach = Reach(*_rounded(reach_down, across, distances, self.reach_up * _PACE_OF_REACH * self.unit))
        return replace(Shift(*own), reach=reach if self._reaching else None)

    def _reading(self, weights: Tensor) -> Tensor:
        return (weights / self.unit[:, None]).half().float()


def _rounded(*arrays: Tensor) -> list[Any]:
    return [as_saved(array.detach().cpu().double().numpy()) for array in arrays]
