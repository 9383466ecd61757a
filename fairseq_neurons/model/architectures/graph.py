"""The operations that an unrolled pass is written in.

Each gives the usual value and a modified gradient, such that input × gradient is layer-wise relevance (Ding et al.
2017). So one backward pass explains one value, and torch can batch those passes.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

import torch
from torch import Tensor, nn
from torch.autograd import forward_ad


class Graph:
    """Of one sentence: every tensor is positions × neurons. `edits` are by site, and take a batch."""

    def __init__(
        self, edits: Mapping[str, Sequence[Callable[[Tensor], Tensor]]], *, gates: str, biases: str, epsilon: float
    ) -> None:
        self._edits, self._gates, self._biases, self._epsilon = edits, gates, biases, epsilon
        # Where the inputs nearly cancel, Ding's rule hands them huge shares of either sign, which float32 would lose.
        self.dtype = torch.float64 if biases == "conserve" else torch.float32
        self._weights: dict[Tensor, Tensor] = {}
        self.states: dict[str, list[Tensor]] = defaultdict(list)  # by name, in the order of their positions

    def at(self, name: str, states: Tensor) -> Tensor:
        """A site or another state that can be explained. An edit counts as a linear map, and what it adds as a bias."""
        for edit in self._edits.get(name, ()):
            with forward_ad.dual_level():
                edited, linear = forward_ad.unpack_dual(edit(forward_ad.make_dual(states, states.detach())[None])[0])
            assert linear is not None
            states = torch.where(edited == states, edited, self._shared_out(edited, linear.detach()))
        self.states[name].append(states)
        return states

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

    def bias(self, layer: nn.Linear | nn.LayerNorm) -> Tensor | None:
        return None if layer.bias is None else self.weight(layer.bias)

    def layer_norm(self, layer: nn.LayerNorm, inputs: Tensor) -> Tensor:
        """The standard deviation counts as a constant."""
        centred = inputs - inputs.mean(-1, keepdim=True)
        scale = (centred.detach().square().mean(-1, keepdim=True) + layer.eps).rsqrt()
        return self.total(centred * (scale * self.weight(layer.weight)), self.bias(layer))

    def activation(self, function: Callable[[Tensor], Tensor], inputs: Tensor) -> Tensor:
        """Passes relevance through."""
        constant = inputs.detach()
        value = function(constant)
        return _with_gradient(value, inputs, torch.where(constant == 0, 0, value / constant))

    def gated(self, opening: Tensor, signal: Tensor) -> Tensor:
        """sigmoid(opening) × signal."""
        if self._gates == "signal":
            return opening.detach().sigmoid() * signal
        product = self.activation(torch.sigmoid, opening) * signal
        return product / 2 + product.detach() / 2

    def _shared_out(self, value: Tensor, contributed: Tensor) -> Tensor:
        constant = value.detach()
        denominator = contributed if self._biases == "conserve" else constant
        stabiliser = torch.full_like(denominator, self._epsilon).copysign(denominator)
        return _with_gradient(constant, value, constant / (denominator + stabiliser))


def _with_gradient(value: Tensor, inputs: Tensor, gradient: Tensor) -> Tensor:
    """Exactly `value`, with `gradient` as its derivative by `inputs`."""
    return value + (inputs - inputs.detach()) * gradient
