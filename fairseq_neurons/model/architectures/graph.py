"""The operations that an unrolled pass is written in.

Each gives the usual value and a modified gradient, such that input × gradient is layer-wise relevance (Ding et al.
2017). So one backward pass explains one value, and torch can batch those passes.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn

Change = Callable[[Tensor], Tensor]  # of sentences × positions × neurons


class Graph:
    """Of one sentence: every tensor is positions × neurons. `edits` are by site, and take a batch."""

    def __init__(
        self,
        edits: Mapping[str, Sequence[Change]],
        *,
        gates: str,
        biases: str,
        epsilon: float,
        edits_take: torch.dtype = torch.float32,
    ) -> None:
        self._edits = edits
        self._edits_take = edits_take  # the model's own precision, which a user's function may count on
        self._gates = gates
        self._biases = biases
        self._epsilon = epsilon
        # Where the inputs nearly cancel, Ding's rule hands them huge shares of either sign, which float32 would lose.
        self.dtype = torch.float64 if biases == "conserve" else torch.float32
        self._weights: dict[Tensor, Tensor] = {}
        self.states: dict[str, list[Tensor]] = defaultdict(list)  # by name, in the order of their positions

    def at(self, name: str, states: Tensor) -> Tensor:
        """A site or another state that can be explained.

        An edit counts as the linear map that fits it best at these states, and what else it adds as a bias.
        """
        for edit in self._edits.get(name, ()):
            given = states.to(self._edits_take)
            edited = edit(given[None])[0].to(self.dtype)
            contributed = linear_part(edited, states)(states.detach()) if self._biases == "conserve" else edited
            states = torch.where(edited == given, edited, self._shared_out(edited, contributed))
        self.states[name].append(states)
        return states

    def edits_not_met(self) -> list[str]:
        """The sites with an edit that the pass has not been through."""
        return [name for name in self._edits if name not in self.states]

    def weight(self, parameter: Tensor) -> Tensor:
        """As a constant. It is copied only if the model has another precision."""
        if parameter not in self._weights:
            self._weights[parameter] = parameter.detach().to(self.dtype)
        return self._weights[parameter]

    def total(self, contributions: Tensor, bias: Tensor | None = None) -> Tensor:
        """The result of any linear map or sum, whose inputs share its relevance by what they contributed."""
        return self._shared_out(contributions if bias is None else contributions + bias, contributions.detach())

    def linear(self, layer: nn.Linear, inputs: Tensor) -> Tensor:
        return self.total(inputs @ self.weight(layer.weight).T, self.bias(layer))

    def bias(self, layer: nn.Module) -> Tensor | None:
        bias = getattr(layer, "bias", None)
        return None if bias is None else self.weight(bias)

    def layer_norm(self, layer: Any, inputs: Tensor) -> Tensor:
        """The standard deviation counts as a constant."""
        centred = inputs if isinstance(layer, nn.RMSNorm) else inputs - inputs.mean(-1, keepdim=True)
        scale = (centred.detach().square().mean(-1, keepdim=True) + layer.eps).rsqrt()
        return self.total(centred * (scale * self.weight(layer.weight)), self.bias(layer))

    def activation(self, function: Callable[[Tensor], Tensor], inputs: Tensor) -> Tensor:
        """Passes relevance through."""
        constant = inputs.detach()
        value = function(constant)
        return _with_gradient(value, inputs, torch.where(constant == 0, 0, value / constant))

    def gated(self, opening: Tensor, signal: Tensor, function: Change = torch.sigmoid) -> Tensor:
        """function(opening) × signal."""
        if self._gates == "signal":
            return function(opening.detach()) * signal
        product = self.activation(function, opening) * signal
        return product / 2 + product.detach() / 2

    def _shared_out(self, value: Tensor, contributed: Tensor) -> Tensor:
        constant = value.detach()
        denominator = contributed if self._biases == "conserve" else constant
        stabiliser = torch.full_like(denominator, self._epsilon).copysign(denominator)
        return _with_gradient(constant, value, constant / (denominator + stabiliser))


def linear_part(outputs: Tensor, inputs: Tensor) -> Change:
    """The Jacobian of `outputs` by `inputs`, as a function.

    It comes from two backward passes, since a user's function may lack forward derivatives.
    """
    pulling = torch.zeros_like(outputs, requires_grad=True)
    pulled = None
    if outputs.requires_grad:
        (pulled,) = torch.autograd.grad(outputs, inputs, pulling, create_graph=True, allow_unused=True)

    def apply(direction: Tensor) -> Tensor:
        if pulled is None or not pulled.requires_grad:
            return torch.zeros_like(outputs)
        return torch.autograd.grad(pulled, pulling, direction, retain_graph=True)[0]

    return apply


def _with_gradient(value: Tensor, inputs: Tensor, gradient: Tensor) -> Tensor:
    """Exactly `value`, with `gradient` as its derivative by `inputs`."""
    return value + (inputs - inputs.detach()) * gradient
