"""The arithmetic of a learned shift. It is the same while the shift is learned, and when its file is used."""

import torch
from torch import Tensor
from torch.nn.functional import gelu


def shift_of(states: Tensor, down: Tensor, threshold: Tensor, up: Tensor, direction: Tensor) -> Tensor:
    return gelu(states @ down + threshold) @ up + direction


def focused_shift_of(states: Tensor, attention: Tensor, own: list[Tensor], of_focus: list[Tensor]) -> Tensor:
    """`attention` is … × heads. The weights are those of a `Shift` and of its `Focus`, in their order."""
    down, threshold, up, direction = own
    into, out, gate, bias = of_focus
    hidden = gelu(states @ down + attention @ into + threshold)
    opening = 2 * torch.sigmoid(torch.cat([states, hidden, attention], dim=-1) @ gate + bias)
    return opening[..., None] * (hidden @ up + attention @ out + direction)


def reach_of(states: Tensor, anchors: Tensor, down: Tensor, across: Tensor, distances: Tensor, up: Tensor) -> Tensor:
    furthest = len(distances) // 2
    offsets = torch.arange(states.size(1), device=states.device) - anchors[:, None]
    of_word = states[torch.arange(len(states), device=states.device), anchors] @ across
    hidden = states @ down + of_word[:, None] + distances[offsets.clamp(-furthest, furthest) + furthest]
    return gelu(hidden) @ up
