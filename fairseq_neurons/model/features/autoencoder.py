"""A TopK sparse autoencoder (Gao et al. 2024), as arithmetic on states."""

from dataclasses import dataclass, field
from functools import cached_property

import torch
from torch import Tensor, nn

from fairseq_neurons.runtime.files import fingerprint

_GROUP = 16  # features that `largest` first looks at as one


@dataclass(frozen=True, eq=False, repr=False)
class Autoencoder:
    """z = TopK(ReLU(encoder · (x − centre) + bias)), and x̂ = z · decoder + centre. All is float32."""

    encoder: Tensor  # features × neurons
    bias: Tensor  # of each feature
    decoder: Tensor  # features × neurons
    centre: Tensor  # of each neuron
    k: int  # the most features that are active at once
    _copies: dict[torch.device, "Autoencoder"] = field(default_factory=dict, init=False)

    def __repr__(self) -> str:
        return f"Autoencoder({self.neurons} neurons → {self.width} features, {self.k} active)"

    @property
    def width(self) -> int:
        return len(self.encoder)

    @property
    def neurons(self) -> int:
        return len(self.centre)

    @property
    def weights(self) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        return self.encoder, self.bias, self.decoder, self.centre

    @cached_property
    def fingerprint(self) -> str:
        """Stored files hold this value: it must stay the same in every release."""
        return fingerprint([str(self.k).encode(), *(weight.cpu().numpy().tobytes() for weight in self.weights)])

    def on(self, device: torch.device) -> "Autoencoder":
        """Itself, or a copy that is kept on that device."""
        if device == self.centre.device:
            return self
        if device not in self._copies:
            with torch.inference_mode(False):  # a later pass may need gradients
                encoder, bias, decoder, centre = (weight.to(device) for weight in self.weights)
            self._copies[device] = Autoencoder(encoder, bias, decoder, centre, self.k)
        return self._copies[device]

    def active(self, states: Tensor) -> tuple[Tensor, Tensor]:
        """The values and the numbers of each state's k strongest features. Some of the values may be zero."""
        scores = nn.functional.linear(states.float() - self.centre, self.encoder, self.bias)
        values, numbers = largest(scores, self.k)
        return values.relu(), numbers

    def encode(self, states: Tensor) -> Tensor:
        """From … × neurons to … × features."""
        values, numbers = self.active(states)
        return values.new_zeros(*values.shape[:-1], self.width).scatter_(-1, numbers, values)

    def reconstruct(self, states: Tensor) -> Tensor:
        values, numbers = self.active(states.flatten(end_dim=-2))
        return (weighted_rows(self.decoder, numbers, values) + self.centre).view(states.shape).to(states.dtype)

    def shift(self, difference: Tensor) -> Tensor:
        """What a difference in the features adds to the reconstruction."""
        if difference.requires_grad:  # a feature that stays as it is still has a gradient
            return difference @ self.decoder
        changed = difference.flatten(end_dim=-2).ne(0).any(dim=0)
        return difference[..., changed] @ self.decoder[changed]


def largest(scores: Tensor, k: int) -> tuple[Tensor, Tensor]:
    """As `topk` along the last dimension, in any order, and in less time.

    The k largest scores lie in the k groups with the largest maxima, so the other groups are never searched.
    """
    groups, rest = divmod(scores.size(-1), _GROUP)
    if rest or groups < 2 * k:
        return scores.topk(k, sorted=False)
    maxima = scores.detach().unflatten(-1, (_GROUP, groups)).amax(dim=-2)
    best_groups = maxima.topk(k, sorted=False).indices
    candidates = (best_groups[..., None, :] + groups * torch.arange(_GROUP, device=scores.device)[:, None]).flatten(-2)
    values, places = scores.gather(-1, candidates).topk(k, sorted=False)
    return values, candidates.gather(-1, places)


def weighted_rows(table: Tensor, numbers: Tensor, weights: Tensor) -> Tensor:
    """For each row of `numbers`, the weighted sum of those rows of `table`."""
    return nn.functional.embedding_bag(numbers, table, per_sample_weights=weights, mode="sum")
