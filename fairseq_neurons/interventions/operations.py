"""An edit as arithmetic on states, checked against the model that it is meant for."""

import functools
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any
from weakref import WeakSet

import numpy as np
import torch
from fairseq.hub_utils import GeneratorHubInterface
from fairseq.models import BaseFairseqModel
from torch import Tensor

from fairseq_neurons.activations.exact_states import States
from fairseq_neurons.activations.moments import Moments
from fairseq_neurons.activations.ranking import Ranking, Selection
from fairseq_neurons.activations.store import Store
from fairseq_neurons.interventions import arithmetic
from fairseq_neurons.interventions.allowed import EveryNeuron
from fairseq_neurons.interventions.arithmetic import Change
from fairseq_neurons.interventions.controller import Controller, Shift
from fairseq_neurons.interventions.edits import (
    AddToNeurons,
    AddVector,
    Apply,
    ByNeuron,
    Edit,
    Erase,
    EraseConcept,
    EraseHeads,
    ProjectOut,
    ScaleNeurons,
    SetNeurons,
    SetStates,
    Steer,
    Transform,
)
from fairseq_neurons.interventions.steering import Steering, SteeringAtSite, attention_site
from fairseq_neurons.interventions.writing import Writing
from fairseq_neurons.model.architectures import architecture_of, in_decoder, site_named
from fairseq_neurons.model.identity import model_fingerprint, only_member
from fairseq_neurons.model.provenance import reading_settings
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.origin import Origin
from fairseq_neurons.runtime.results import Result

logger = logging.getLogger(__name__)

_WARNED_OF: WeakSet[Controller] = WeakSet()
_COMBINE: dict[type, Callable[[Tensor, Tensor], Tensor]] = {
    SetNeurons: arithmetic.assign,
    AddToNeurons: torch.add,
    ScaleNeurons: torch.mul,
}


@dataclass(frozen=True, eq=False)
class Operation:
    edit: Edit
    site: str
    change: Change | SteeringAtSite | Writing
    decoder_start: bool = False


def site_of(edit: Edit) -> str:
    """For a ranking across sites, the first."""
    sources = [getattr(edit, name, None) for name in ("ranking", "mean", "controller", "eraser")]
    named = [source.origin.site for source in sources if isinstance(source, Result | Store)]
    across = getattr(getattr(edit, "neurons", None), "sites", None) or []
    return edit.site or next(filter(None, [*across, *named]), "encoder")


class Operations:
    """Makes one model's operations. A file may hold an edit for every line, so what they share is worked out once."""

    def __init__(self, model: BaseFairseqModel, reading: Callable[[], dict[str, Any]] = dict) -> None:
        """`reading` tells what is known of how text reaches the model, as an origin's settings do."""
        self._reading = functools.cache(reading)
        self.architecture = architecture_of(model)
        self.sites = self.architecture.sites()
        self.check_ranking = functools.cache(self._check_ranking)
        self._mean_of = functools.cache(self._store_mean)
        self._projections: dict[tuple[Ranking, tuple[int, ...], bytes], Change] = {}

    @classmethod
    def for_model(cls, model: GeneratorHubInterface) -> "Operations":
        return cls(only_member(model.models), functools.partial(reading_settings, model))

    @functools.cached_property
    def fingerprint(self) -> str:
        return model_fingerprint(self.architecture.model)

    def of(self, edit: Edit) -> list[Operation]:
        """One for each site that it edits."""
        site = site_of(edit)
        try:
            changes = self._changes(edit, site)
        except InputError as error:
            raise edit.error(error) from None
        starts = getattr(edit, "decoder_start", False)
        return [Operation(edit, name, change, starts) for name, change in changes.items()]

    def _changes(self, edit: Edit, site: str) -> dict[str, Any]:
        if isinstance(edit, Steer | Transform):  # whose words and pieces are the source's, at any site
            steering = self._steering(edit, site) if isinstance(edit, Steer) else edit.steering
            return steering.at_sites(edit.words, edit.pieces)
        changes = self._erasures(edit, site) if isinstance(edit, Erase) else {site: self._change(edit, site)}
        if any(map(in_decoder, changes)) and min(edit.pieces or [0]) < 0:
            raise InputError("a translation has no end while it is being made: count its pieces from 0")
        return changes

    def _change(self, edit: Edit, site: str) -> Change | Writing:
        if isinstance(edit, ByNeuron) and edit.ranking is not None:
            self.check_ranking(edit.ranking, site)
        width = site_named(self.sites, site).width
        match edit:
            case AddVector():
                if len(edit.vector) != width:
                    raise InputError(
                        f"the vector has {len(edit.vector)} numbers: give one for each of the {width} neurons of {site}"
                    )
                return arithmetic.plus(edit.vector * (1 if edit.strength is None else edit.strength))
            case Apply():
                return arithmetic.by_function(edit.function)
            case ByNeuron():
                if isinstance(edit.values, EveryNeuron) and len(edit.values) != width:
                    raise InputError(
                        f"the vector has {len(edit.values)} numbers: give one for each of the {width} neurons of "
                        f"{site}, or {{neuron: value}} for some"
                    )
                _check_range(list(edit.values), site, width)
                combine = next(combine for kind, combine in _COMBINE.items() if isinstance(edit, kind))
                return arithmetic.by_neuron(list(edit.values), np.array(list(edit.values.values())), combine)
            case EraseHeads():
                neurons = self._neurons_of_heads(edit.heads, site)
                return arithmetic.by_neuron(neurons, np.zeros(len(neurons)), arithmetic.assign)
            case EraseConcept():
                eraser = edit.eraser
                self._check_origin(f"{eraser.name}.json is for", "eraser", eraser.origin, eraser.width, site)
                return arithmetic.without_concept(eraser)
            case ProjectOut():
                _check_width("a direction", edit.directions, site, width)
                return arithmetic.without(edit.directions, self._mean(edit.mean, site, width))
            case SetStates(states=States() as states):
                _check_width("a state", states.values, site, width)
                if in_decoder(site) and states.per == "word":
                    raise InputError("a translation has no words while it is being made: write its states by piece")
                return Writing(states, in_decoder(site))
        raise TypeError(f"{type(edit).__name__} is not an edit that `intervene` knows")

    def _steering(self, edit: Steer, site: str) -> Steering:
        controller = edit.controller
        claim = f"{controller.name}.json steers"
        self._check_origin(claim, "controller", controller.origin, controller.width, site)
        widths = [(name, len(shift.direction)) for name, shift in controller.further.items()]
        if (rule := controller.rule) is not None:
            widths.append((rule.site or site, len(rule.weights)))
            if in_decoder(rule.site or site):
                raise InputError(f"{controller.name}.json picks source words in the decoder: {controller.cure()}")
        for name, width in widths:
            self._check_origin(claim, "controller", replace(controller.origin, site=name), width, name)
        edits = {site: controller.edit, **controller.further}
        for name, own in edits.items():
            if isinstance(own, Shift) and own.focus and len(own.focus.into) != self._heads_followed(name):
                raise InputError(f"{claim} by attention heads that {name} does not have: {controller.cure()}")
        _warn_once(controller)
        strength = controller.strength if edit.strength is None else edit.strength
        return Steering.of(edits, strength, rule)

    def _heads_followed(self, site: str) -> int | None:
        followed = attention_site(self.sites, site)
        return followed.heads if followed else None

    def _erasures(self, edit: Erase, site: str) -> dict[str, Any]:
        if not isinstance(edit.neurons, Selection):
            return {site: self._erasure(list(edit.neurons), edit, site)}
        ranking = edit.neurons.ranking
        if ranking.sites and edit.site is not None:
            raise InputError(f"{ranking.name}.json names the site of each of its {ranking.unit}: leave out the site")
        self.check_ranking(ranking, site)
        if ranking.directions is not None:
            return {site: self._projection(edit.neurons, self._mean(edit.mean, site, self.sites[site].width))}
        changes = {}
        for name, chosen in edit.neurons.by_site(site).items():
            changes[name] = self._erasure(self._neurons_of_heads(chosen, name) if ranking.heads else chosen, edit, name)
        if len(changes) > 1 and edit.mean is not None:
            raise InputError(f"a mean is of one site, and this erases at {len(changes)}: erase at each by itself")
        return changes

    def _erasure(self, neurons: list[int], edit: Erase, site: str) -> Change:
        width = site_named(self.sites, site).width
        _check_range(neurons, site, width)
        return arithmetic.by_neuron(neurons, self._mean(edit.mean, site, width)[neurons], arithmetic.assign)

    def _projection(self, erased: Selection, mean: np.ndarray) -> Change:
        key = erased.ranking, tuple(erased), mean.tobytes()
        if key not in self._projections:
            kept = np.delete(np.asarray(erased.ranking.directions), list(erased), axis=1)
            self._projections[key] = arithmetic.onto(kept, mean)
        return self._projections[key]

    def _neurons_of_heads(self, heads: Sequence[int], name: str) -> list[int]:
        site = site_named(self.sites, name)
        if site.heads is None:
            example = next((other for other, each in self.sites.items() if each.heads), None)
            cure = f"name a site that has, such as {example}" if example else "nor has any other site of this model"
            raise InputError(f"{name} has no heads: {cure}")
        if max(heads, default=0) >= site.heads:
            raise InputError(
                f"head {max(heads)} is out of range: {name} has {site.heads}, so use 0 to {site.heads - 1}"
            )
        return [neuron for head in heads for neuron in site.neurons_of_head(head)]

    def _check_ranking(self, ranking: Ranking, site: str) -> None:
        """Refuse a ranking that was not made from this site of this model. One across sites names its own."""
        claim = f"{ranking.name}.json ranks"
        if ranking.sites:
            self._check_model(claim, "ranking", ranking.origin)
        else:
            self._check_origin(claim, "ranking", ranking.origin, None if ranking.heads else ranking.width, site)
        if ranking.neurons is None:
            return
        for name, listed in ranking.top(len(ranking)).by_site(site).items():
            if ranking.heads:
                self._neurons_of_heads(listed, name)
            else:
                _check_range(listed, name, site_named(self.sites, name).width, f"{ranking.name}.json: ")

    def _check_model(self, claim: str, kind: str, origin: Origin) -> None:
        if origin.model is not None and origin.model != self.fingerprint:
            raise InputError(
                f"{claim} another model ({origin.checkpoint or 'a checkpoint'} with fingerprint {origin.model}; "
                f"this one has {self.fingerprint}): use a {kind} made from this checkpoint"
            )

    def _check_reading(self, claim: str, kind: str, origin: Origin) -> None:
        """One model has other states for each language that it translates into."""
        reading = self._reading() if origin.settings else {}
        other = origin.other_reading(reading)
        if other and not reading.get("skip_text_checks"):
            raise InputError(
                f"{claim} this model with another {other}: use a {kind} made as the model is loaded now, or pass "
                "--skip-text-checks to try how it carries over"
            )

    def _check_origin(self, claim: str, kind: str, origin: Origin, width: int | None, site: str) -> None:
        self._check_model(claim, kind, origin)
        if kind != "ranking":  # which holds no values, and is rightly tried on another pair
            self._check_reading(claim, kind, origin)
        cure = f"use a {kind} made from this checkpoint"
        if origin.site not in (None, site):
            raise InputError(f"{claim} the site '{origin.site}': use a {kind} of '{site}', or edit that site")
        autoencoder = site_named(self.sites, site).autoencoder
        if autoencoder and origin.features not in (None, autoencoder.fingerprint):
            raise InputError(f"{claim} other features of this site: give the --features that the {kind} was made with")
        if width not in (None, site_named(self.sites, site).width):
            raise InputError(
                f"{claim} another model or site ({width} neurons, and {site} has {self.sites[site].width}): "
                f"{cure}, or name its site"
            )

    def _mean(self, given: np.ndarray | Store | None, site: str, width: int) -> np.ndarray:
        if given is None:
            return np.zeros(width)
        mean = self._mean_of(given, site) if isinstance(given, Store) else given
        if mean.shape != (width,) or not np.isfinite(mean).all():
            raise InputError(f"the mean has shape {mean.shape}: give one finite value for each of the {width} neurons")
        return mean

    def _store_mean(self, store: Store, site: str) -> np.ndarray:
        self._check_origin(f"{store.path} comes from", "store", store.origin, store.width, site)
        return Moments.over(store).mean


def _warn_once(controller: Controller) -> None:
    if controller not in _WARNED_OF:
        _WARNED_OF.add(controller)
        for caution in controller.cautions:
            logger.warning(f"{controller.name}.json {caution}")


def _check_range(neurons: list[int], site: str, width: int, where: str = "") -> None:
    if neurons and max(neurons) >= width:
        raise InputError(
            f"{where}neuron {max(neurons)} is out of range: {site} has {width} neurons, so use 0 to {width - 1}"
        )


def _check_width(what: str, rows: np.ndarray, site: str, width: int) -> None:
    if rows.shape[1] != width:
        raise InputError(
            f"{what} has {rows.shape[1]} numbers: give one for each of the {width} neurons of {site}, and a row for "
            f"each {what.removeprefix('a ')}"
        )
