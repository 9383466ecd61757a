"""Gradient descent on a TopK autoencoder.

Only k features a state have a gradient, so it is written out as sums over those. A step then costs little more than the
one dense product that finds them.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from fairseq_neurons.features.settings import FeatureSettings
from fairseq_neurons.model.features.autoencoder import Autoencoder, largest, weighted_rows

REVIVAL = 1 / 32  # the weight of the dead features' loss, as in Gao et al. (2024)
_SILENT_TURNS = 100  # a feature is dead once an average one has fired so often without it
_WARM_UP = 0.02  # of the steps
_COOL_DOWN = 0.5
_ROWS_AT_ONCE = 512
_BETAS = (0.9, 0.99)
_EPSILON = 1e-10
_FIRST_LENGTH = 0.3  # of the encoder's rows: k of length 1 would far overshoot a state
_OF_ADAM = ("step", "exp_avg", "exp_avg_sq")


class Gradients(NamedTuple):
    encoder: Tensor
    bias: Tensor
    decoder: Tensor
    centre: Tensor


class Learner:
    """It learns on states that are centred and scaled to a mean squared length of 1, so one rate suits every site.

    `sample` gives that centre and scale.
    """

    def __init__(self, sample: Tensor, count: int, settings: FeatureSettings, steps: int) -> None:
        self._k = settings.active
        self._steps = steps
        self._rate = settings.learning_rate / sample.size(1) ** 0.5  # Adam moves every number of a row this far
        self._mean = sample.mean(dim=0)
        self._scale = sample.var(dim=0).sum().sqrt()
        drawn = np.random.default_rng(settings.seed).standard_normal((count, sample.size(1)), np.float32)
        directions = nn.functional.normalize(torch.from_numpy(drawn), dim=1).to(sample.device)
        self._weights = [directions * _FIRST_LENGTH, sample.new_zeros(count), directions, torch.zeros_like(self._mean)]
        self._adam = torch.optim.Adam(self._weights, betas=_BETAS, eps=_EPSILON, fused=True)
        self._silent = sample.new_zeros(count)  # for each feature, the states since it fired
        self.step = 0

    def learn(self, states: Tensor) -> None:
        """One step."""
        learning = self._learning
        dead = self._silent > _SILENT_TURNS * learning.width / self._k
        slopes, fired = gradients(learning, (states - self._mean) / self._scale, dead)
        self._silent = (self._silent + len(states)).masked_fill(fired, 0)
        along = torch.linalg.vecdot(slopes.decoder, learning.decoder)
        slopes.decoder.addcmul_(learning.decoder, along[:, None], value=-1)  # a row keeps its length
        self.step += 1
        for weight, slope in zip(self._weights, slopes, strict=True):
            weight.grad = slope
        self._adam.param_groups[0]["lr"] = self._rate * self._pace
        self._adam.step()
        learning.decoder.div_(learning.decoder.norm(dim=1, keepdim=True))

    def result(self) -> Autoencoder:
        """For the states as the model has them."""
        encoder, bias, decoder, centre = self._weights
        weights = encoder, bias * self._scale, decoder, self._mean + centre * self._scale
        encoder, bias, decoder, centre = (weight.cpu().clone() for weight in weights)
        return Autoencoder(encoder, bias, decoder, centre, self._k)

    def saved(self) -> dict[str, np.ndarray]:
        """After at least one step."""
        tensors = {f"own {number}": tensor for number, tensor in enumerate(self._tensors)}
        for number, moments in self._adam.state_dict()["state"].items():
            tensors |= {f"{name} {number}": moments[name] for name in _OF_ADAM}
        return {name: tensor.cpu().numpy() for name, tensor in tensors.items()}

    def restore(self, saved: dict[str, np.ndarray]) -> None:
        tensors = {name: torch.from_numpy(array) for name, array in saved.items()}
        for number, tensor in enumerate(self._tensors):
            tensor.copy_(tensors[f"own {number}"])
        places = range(len(self._weights))
        state = {number: {name: tensors[f"{name} {number}"] for name in _OF_ADAM} for number in places}
        self._adam.load_state_dict(self._adam.state_dict() | {"state": state})
        self.step = int(saved["step 0"])

    @property
    def _learning(self) -> Autoencoder:
        encoder, bias, decoder, centre = self._weights
        return Autoencoder(encoder, bias, decoder, centre, self._k)

    @property
    def _tensors(self) -> list[Tensor]:
        return [self._mean, self._scale, self._silent, *self._weights]

    @property
    def _pace(self) -> float:
        """The share of the rate at this step."""
        done = (self.step - 0.5) / self._steps
        return min(done / _WARM_UP, 1, (1 - done) / _COOL_DOWN)


def gradients(autoencoder: Autoencoder, states: Tensor, dead: Tensor) -> tuple[Gradients, Tensor]:
    """Of half the mean squared error, and which features fired.

    The strongest k `dead` features are also asked to predict that error, which draws them to where they are of use.
    """
    centred = states - autoencoder.centre
    values, numbers = _strongest(centred, autoencoder.encoder, autoencoder.bias, autoencoder.k)
    errors = weighted_rows(autoencoder.decoder, numbers, values) - centred
    fired = torch.zeros_like(dead).index_fill_(0, numbers[values > 0], True)
    encoder, bias, decoder = _backward(autoencoder.decoder, centred, values, numbers, errors / len(states))
    if dead.any():
        chosen = dead.nonzero()[:, 0]
        k = min(autoencoder.k, len(chosen))
        values, numbers = _strongest(centred, autoencoder.encoder[chosen], autoencoder.bias[chosen], k)
        rows = autoencoder.decoder[chosen]
        misses = (weighted_rows(rows, numbers, values) + errors) * (REVIVAL / len(states))
        for total, own in zip((encoder, bias, decoder), _backward(rows, centred, values, numbers, misses), strict=True):
            total[chosen] += own
    return Gradients(encoder, bias, decoder, errors.mean(dim=0) - bias @ autoencoder.encoder), fired


def _strongest(centred: Tensor, encoder: Tensor, bias: Tensor, k: int) -> tuple[Tensor, Tensor]:
    """A few rows at a time, since the scores of all would be the largest thing in memory."""
    found = [largest(nn.functional.linear(rows, encoder, bias), k) for rows in centred.split(_ROWS_AT_ONCE)]
    values, numbers = map(torch.cat, zip(*found, strict=True))
    return values.relu(), numbers


def _backward(
    decoder: Tensor, centred: Tensor, values: Tensor, numbers: Tensor, slopes: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """From the `slopes` of the reconstruction to those of the encoder, its bias and the decoder."""
    with torch.enable_grad():
        leaf = values.detach().requires_grad_()
        (of_values,) = torch.autograd.grad(weighted_rows(decoder, numbers, leaf), leaf, slopes)
    of_values = of_values * (values > 0)
    features, order = numbers.flatten().sort(stable=True)
    starts = torch.searchsorted(features, torch.arange(len(decoder), device=features.device))
    rows = order // numbers.size(1)

    def by_feature(table: Tensor, weights: Tensor) -> Tensor:
        return nn.functional.embedding_bag(rows, table, starts, mode="sum", per_sample_weights=weights.flatten()[order])

    ones = centred.new_ones(len(centred), 1)
    return by_feature(centred, of_values), by_feature(ones, of_values)[:, 0], by_feature(slopes, values)
