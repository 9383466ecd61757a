"""Subspaces that differ in how far a partner shares them, and take the same variance from every principal component.

They are chosen among the components scaled to unit variance. There, the share of a component's variance that lies in a
subspace is an entry on the diagonal of its projector. Those entries are held equal, and the rest is free.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

PENALTIES = (1e1, 1e2, 1e3, 1e4)  # on unequal shares; a high one from the start would leave the basis where it began
TOLERANCE = 1e-3  # of a share


@dataclass(frozen=True)
class Components:
    """The first principal components of a model's states."""

    mean: np.ndarray
    axes: np.ndarray  # components × neurons
    deviations: np.ndarray

    @classmethod
    def of(cls, states: np.ndarray, count: int) -> "Components":
        mean = states.mean(axis=0)
        _, sizes, axes = np.linalg.svd(states - mean, full_matrices=False)
        return cls(mean, axes[:count], sizes[:count] / np.sqrt(len(states)))

    def coordinates(self, states: np.ndarray) -> np.ndarray:
        return (states - self.mean) @ self.axes.T / self.deviations

    def without(self, basis: np.ndarray, states: np.ndarray) -> np.ndarray:
        """The states, less all that their coordinates in the subspace linearly predict. The mean stays in place."""
        within = self.coordinates(states) @ basis @ basis.T
        return states - (within * self.deviations) @ self.axes


def shared_covariance(coordinates: np.ndarray, partner: np.ndarray) -> np.ndarray:
    """Of the part of the coordinates that the partner's states linearly predict."""
    centred = partner - partner.mean(axis=0)
    weights, *_ = np.linalg.lstsq(centred, coordinates, rcond=None)
    return np.cov(centred @ weights, rowvar=False, bias=True)


def even_subspace(wanted: np.ndarray, size: int, seed: int) -> np.ndarray:
    """An orthonormal basis B, components × `size`, with rows of one length and a high trace of Bᵀ `wanted` B."""
    matrix = torch.from_numpy(wanted)
    share = size / len(wanted)
    free = torch.from_numpy(np.random.default_rng(seed).normal(size=(len(wanted), size))).requires_grad_()
    for penalty in PENALTIES:
        _descend(free, matrix, share, penalty)
    basis, _ = np.linalg.qr(free.detach().numpy())
    if np.abs(np.square(basis).sum(axis=1) - share).max() > TOLERANCE:
        raise RuntimeError("the subspace takes more from some components than from others")
    return basis


def _descend(free: Tensor, wanted: Tensor, share: float, penalty: float) -> None:
    optimiser = torch.optim.LBFGS([free], max_iter=500, history_size=20, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimiser.zero_grad()
        basis, _ = torch.linalg.qr(free)
        uneven = (basis.square().sum(dim=1) - share).square().sum()
        value = penalty * uneven - torch.trace(basis.T @ wanted @ basis)
        value.backward()
        return value

    optimiser.step(loss)
