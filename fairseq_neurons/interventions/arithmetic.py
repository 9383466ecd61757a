"""What edits do to a tensor whose last dimension is the neurons. None of it is in place."""

from collections.abc import Callable

import numpy as np
import scipy.linalg
import torch
from torch import Tensor

from fairseq_neurons.interventions.concept import ConceptEraser
from fairseq_neurons.runtime.errors import InputError

Change = Callable[[Tensor], Tensor]


def assign(_: Tensor, values: Tensor) -> Tensor:
    return values


def by_neuron(neurons: list[int], values: np.ndarray, combine: Callable[[Tensor, Tensor], Tensor]) -> Change:
    index = torch.tensor(neurons, dtype=torch.long)
    operand = torch.from_numpy(values)
    largest = float(np.abs(values).max(initial=0))

    def change(states: Tensor) -> Tensor:
        _check_fits(largest, states)
        edited = states.clone()
        columns = index.to(states.device)
        edited[..., columns] = combine(states[..., columns], operand.to(states))
        return edited

    return change


def plus(vector: np.ndarray) -> Change:
    operand = torch.from_numpy(vector)
    largest = float(np.abs(vector).max())

    def change(states: Tensor) -> Tensor:
        _check_fits(largest, states)
        return states + operand.to(states)

    return change


def _check_fits(value: float, states: Tensor) -> None:
    if value > torch.finfo(states.dtype).max:
        raise InputError(f"{value:g} is too large for a neuron in {states.dtype}: give a smaller value")


def onto(kept: np.ndarray, mean: np.ndarray) -> Change:
    """E ↦ E C (CᵀC)⁻¹ Cᵀ around `mean`, through an orthonormal basis of C, since CᵀC is ill-conditioned."""
    basis, _ = np.linalg.qr(kept)
    projector = basis @ basis.T
    matrix = torch.from_numpy(projector).float()
    offset = torch.from_numpy(mean - mean @ projector).float()
    return lambda states: states @ matrix.to(states) + offset.to(states)


def without(directions: np.ndarray, mean: np.ndarray) -> Change:
    scaled = directions / np.abs(directions).max(axis=1, keepdims=True)  # or a short one would pass for rounding
    orthonormal = scipy.linalg.orth(scaled.T)
    basis = torch.from_numpy(orthonormal).float()
    level = torch.from_numpy(mean @ orthonormal).float()
    return lambda states: states - (states @ basis.to(states) - level.to(states)) @ basis.to(states).T


def without_concept(eraser: ConceptEraser) -> Change:
    """In float32 at least: `right` can be large where the states hardly vary."""
    arrays = [torch.from_numpy(array) for array in (eraser.left, eraser.right, eraser.mean)]

    def change(states: Tensor) -> Tensor:
        exact = states.to(torch.promote_types(states.dtype, torch.float32))
        left, right, mean = (array.to(exact) for array in arrays)
        return (exact - (exact - mean) @ right.T @ left.T).to(states.dtype)

    return change


def by_function(function: Change) -> Change:
    def change(states: Tensor) -> Tensor:
        result = function(states.clone())
        if not isinstance(result, Tensor) or result.shape != states.shape:
            found = f"the shape {tuple(result.shape)}" if isinstance(result, Tensor) else f"a {type(result).__name__}"
            raise InputError(f"Apply's function got the shape {tuple(states.shape)} and returned {found}: keep it")
        return result.to(states)

    return change
