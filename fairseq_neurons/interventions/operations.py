"""An edit as arithmetic on states, checked against the model that it is meant for."""

import functools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import scipy.linalg
import torch
from fairseq.models import BaseFairseqModel
from torch import Tensor

from fairseq_neurons.activations.ranking import Ranking
from fairseq_neurons.activations.store import Store
from fairseq_neurons.interventions.controller import Controller
from fairseq_neurons.interventions.edits import (
    AddToNeurons,
    ByNeuron,
    Edit,
    Erase,
    ProjectOut,
    ScaleNeurons,
    SetNeurons,
    Steer,
    Transform,
)
from fairseq_neurons.interventions.steering import Steering
from fairseq_neurons.model.architectures import architecture_of, in_decoder, site_named
from fairseq_neurons.model.identity import model_fingerprint
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.origin import Origin

Change = Callable[[Tensor], Tensor]  # of any tensor whose last dimension is the neurons; never in place


@dataclass(frozen=True, eq=False)
class Operation:
    edit: Edit
    site: str
    change: Change | Steering
    decoder_start: bool = False


def site_of(edit: Edit) -> str:
    sources = (getattr(edit, "ranking", None), getattr(edit, "mean", None), getattr(edit, "controller", None))
    named = (source.origin.site for source in sources if isinstance(source, Ranking | Store | Controller))
    return edit.site or next(filter(None, named), "encoder")


class Operations:
    """Makes one model's operations. A file may hold an edit for every line, so what they share is worked out once."""

    def __init__(self, model: BaseFairseqModel) -> None:
        self.architecture = architecture_of(model)
        self.sites = self.architecture.sites()
        self.check_ranking = functools.cache(self._check_ranking)
        self._mean_of = functools.cache(self._store_mean)
        self._projections: dict[tuple[Ranking, tuple[int, ...], bytes], Change] = {}

    @functools.cached_property
    def fingerprint(self) -> str:
        return model_fingerprint(self.architecture.model)

    def of(self, edit: Edit) -> Operation:
        site = site_of(edit)
        try:
            return Operation(edit, site, self._change(edit, site), getattr(edit, "decoder_start", False))
        except InputError as error:
            raise edit.error(error) from None

    def _change(self, edit: Edit, site: str) -> Change | Steering:
        if isinstance(edit, Erase | ByNeuron) and edit.ranking is not None:
            self.check_ranking(edit.ranking, site)
        if isinstance(edit, Steer):
            controller = edit.controller
            self._check_origin(
                f"{controller.name}.json steers", "controller", controller.origin, controller.width, site
            )
            if in_decoder(site):
                raise InputError(f"a controller edits source words, and {site} is in the decoder: use another site")
            strength = controller.strength if edit.strength is None else edit.strength
            return Steering.of(controller.edit, strength, controller.rule)
        width = site_named(self.sites, site).width
        if isinstance(edit, Transform):
            return edit.steering
        if isinstance(edit, ByNeuron):
            _check_range(list(edit.values), site, width)
            combine = next(combine for kind, combine in _COMBINE.items() if isinstance(edit, kind))
            return _by_neuron(list(edit.values), np.array(list(edit.values.values())), combine)
        if isinstance(edit, ProjectOut):
            if edit.directions.shape[1] != width:
                raise InputError(
                    f"a direction has {edit.directions.shape[1]} numbers: give one for each of the {width} neurons "
                    f"of {site}, and a row for each direction"
                )
            return _without(edit.directions, self._mean(edit.mean, site, width))
        if not isinstance(edit, Erase):
            raise TypeError(f"{type(edit).__name__} is not an edit that `intervene` knows")
        mean, chosen = self._mean(edit.mean, site, width), list(edit.neurons)
        if edit.ranking is None or edit.ranking.directions is None:
            _check_range(chosen, site, width)
            return _by_neuron(chosen, mean[chosen], _assign)
        key = edit.ranking, tuple(chosen), mean.tobytes()
        if key not in self._projections:
            self._projections[key] = _onto(np.delete(edit.ranking.directions, chosen, axis=1), mean)
        return self._projections[key]

    def _check_ranking(self, ranking: Ranking, site: str) -> None:
        """Refuse a ranking that was not made from this site of this model."""
        self._check_origin(f"{ranking.name}.json ranks", "ranking", ranking.origin, ranking.width, site)
        if ranking.neurons is not None:
            _check_range(ranking.neurons.tolist(), site, self.sites[site].width, f"{ranking.name}.json: ")

    def _check_origin(self, claim: str, kind: str, origin: Origin, width: int | None, site: str) -> None:
        cure = f"use a {kind} made from this checkpoint"
        if origin.model is not None and origin.model != self.fingerprint:
            raise InputError(
                f"{claim} another model ({origin.checkpoint or 'a checkpoint'} with fingerprint {origin.model}; "
                f"this one has {self.fingerprint}): {cure}"
            )
        if origin.site not in (None, site):
            raise InputError(f"{claim} the site '{origin.site}': use a {kind} of '{site}', or edit that site")
        if width not in (None, site_named(self.sites, site).width):
            raise InputError(
                f"{claim} another model or site ({width} neurons, and {site} has {self.sites[site].width}): "
                f"{cure}, or name its site"
            )

    def _mean(self, given: np.ndarray | Store | None, site: str, width: int) -> np.ndarray:
        if given is None:
            return np.zeros(width)
        mean = self._mean_of(given, site) if isinstance(given, Store) else np.asarray(given, dtype=float)
        if mean.shape != (width,) or not np.isfinite(mean).all():
            raise InputError(f"the mean has shape {mean.shape}: give one finite value for each of the {width} neurons")
        return mean

    def _store_mean(self, store: Store, site: str) -> np.ndarray:
        self._check_origin(f"{store.path} comes from", "store", store.origin, store.width, site)
        sums = (block.sum(axis=0, dtype=float) for block in store.blocks(4096))
        return sum(sums, np.zeros(store.width)) / store.words


def _check_range(neurons: list[int], site: str, width: int, where: str = "") -> None:
    if neurons and max(neurons) >= width:
        raise InputError(
            f"{where}neuron {max(neurons)} is out of range: {site} has {width} neurons, so use 0 to {width - 1}"
        )


def _assign(_: Tensor, values: Tensor) -> Tensor:
    return values


_COMBINE: dict[type, Callable[[Tensor, Tensor], Tensor]] = {
    SetNeurons: _assign,
    AddToNeurons: torch.add,
    ScaleNeurons: torch.mul,
}


def _by_neuron(neurons: list[int], values: np.ndarray, combine: Callable[[Tensor, Tensor], Tensor]) -> Change:
    index, operand = torch.tensor(neurons, dtype=torch.long), torch.from_numpy(values)
    largest = float(np.abs(values).max(initial=0))

    def change(states: Tensor) -> Tensor:
        if largest > torch.finfo(states.dtype).max:
            raise InputError(f"{largest:g} is too large for a neuron in {states.dtype}: give a smaller value")
        edited, columns = states.clone(), index.to(states.device)
        edited[..., columns] = combine(states[..., columns], operand.to(states))
        return edited

    return change


def _onto(kept: np.ndarray, mean: np.ndarray) -> Change:
    """E ↦ E C (CᵀC)⁻¹ Cᵀ around `mean`, through an orthonormal basis of C, since CᵀC is ill-conditioned."""
    basis, _ = np.linalg.qr(kept)
    projector = basis @ basis.T
    matrix, offset = torch.from_numpy(projector).float(), torch.from_numpy(mean - mean @ projector).float()
    return lambda states: states @ matrix.to(states) + offset.to(states)


def _without(directions: np.ndarray, mean: np.ndarray) -> Change:
    scaled = directions / np.abs(directions).max(axis=1, keepdims=True)  # or a short one would pass for rounding
    orthonormal = scipy.linalg.orth(scaled.T)
    basis, level = torch.from_numpy(orthonormal).float(), torch.from_numpy(mean @ orthonormal).float()
    return lambda states: states - (states @ basis.to(states) - level.to(states)) @ basis.to(states).T
