"""One property, probed in many stores of one text: the curve over layers."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fairseq_neurons.activations.store import Store, as_store, check_same_text
from fairseq_neurons.probing.labels.classes import Labels, check_labels
from fairseq_neurons.probing.labels.files import one_labelling
from fairseq_neurons.probing.probes.gaussian import ClassMoments, classify, guess_by_neuron
from fairseq_neurons.probing.probes.layer_curve import METHOD_TITLES, LayerCurve, LayerScore
from fairseq_neurons.probing.probes.linear import LinearProbe
from fairseq_neurons.probing.probes.probe import warn_if_rough
from fairseq_neurons.probing.probes.scores import Guesses, Metric, baselines, chosen_metric
from fairseq_neurons.probing.probes.settings import DEFAULT_HELD_OUT, DEFAULT_PENALTY, ProbeSettings
from fairseq_neurons.probing.probes.site_order import in_depth_order
from fairseq_neurons.probing.probes.split import By, Split, groups_of
from fairseq_neurons.ranking.rank import chosen_methods
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import AnyPath, distinct_names, numbered_apart
from fairseq_neurons.runtime.folders import owning
from fairseq_neurons.runtime.intervals import Interval
from fairseq_neurons.runtime.origin import Origin
from fairseq_neurons.runtime.progress import progress_bar


def probe_layers(
    stores: Sequence[Store | AnyPath] | Mapping[str, Store],
    labels: Labels | Sequence[Labels] | AnyPath,
    output: AnyPath | None = None,
    *,
    methods: Sequence[str] | str = ("linear",),
    split: By = "sentence",
    held_out: float = DEFAULT_HELD_OUT,
    metric: Metric | None = None,
    equal_priors: bool = False,
    penalty: float = DEFAULT_PENALTY,
    seed: int = 1,
    progress: bool = False,
) -> LayerCurve:
    """How well the labels can be read from each store, by a "linear" probe or by its best neuron ("gaussian").

    All stores are of one text, and share one split of it. Each model among them gets a curve of its own.
    """
    opened = _opened(stores)
    methods = chosen_methods(methods, list(METHOD_TITLES), "probe of layers")
    settings = ProbeSettings(
        split=split, held_out=held_out, metric=metric, equal_priors=equal_priors, penalty=penalty, seed=seed
    )
    labels = one_labelling(opened[0], labels)
    for store in opened:
        check_labels(store, labels)
    reader = _Reader(labels, settings.split_of(labels), chosen_metric(metric, labels.positive), settings)
    warn_if_rough(labels, reader.split)
    with owning(output):
        layers: list[LayerScore] = []
        with progress_bar("probing", len(opened), "stores", wanted=progress) as bar:
            for layer in _layers_in_order(opened):
                layers += reader.read(layer, methods)
                bar.update()
        curve = LayerCurve(
            name=f"layers{labels.file_ending}",
            labels=labels.title or labels.source,
            metric=reader.metric,
            positive=labels.positive_class,
            classes=reader.split.sizes(labels.classes),
            layers=layers,
            baselines={name: Interval.of_resamples(scores) for name, scores in reader.baselines.items()},
            origin=_common_origin([store.origin for store in opened]),
            settings=settings.recorded(labels) | {"penalty": penalty, "methods": list(methods)},
        )
        if output is not None:
            curve.save(output)
    return curve


@dataclass(frozen=True)
class _Layer:
    store: Store
    name: str
    model: str
    site: str


@dataclass(frozen=True, eq=False)
class _Reader:
    """Scores every store on the same held-out words, and on the same resamples of them."""

    labels: Labels
    split: Split
    metric: str
    settings: ProbeSettings

    def read(self, layer: _Layer, methods: Sequence[str]) -> list[LayerScore]:
        moments = ClassMoments.over(layer.store, self.split.train, self.split.classes)
        best_baseline = max(self.baselines.values(), key=lambda scores: scores[0])
        found = []
        for method in methods:
            neuron = control = None
            if method == "linear":
                guesses, control = self._linear(layer.store, moments)
            else:
                guesses, neuron = self._best_neuron(layer.store, moments)
            scores = self._resampled(guesses)
            score = Interval.of_resamples(scores)
            lead = Interval.of_resamples(scores - best_baseline)
            origin = layer.store.origin
            found.append(LayerScore(layer.name, layer.model, layer.site, method, score, lead, neuron, control, origin))
        return found

    @cached_property
    def baselines(self) -> dict[str, np.ndarray]:
        guesses = baselines(self.split, self.labels.types, self.labels.positive)
        return {name: self._resampled(each) for name, each in guesses.items()}

    def _linear(self, store: Store, moments: ClassMoments) -> tuple[Guesses, Interval | None]:
        linear = LinearProbe(store, moments, self.split, self.settings)
        guesses = linear.fit().guesses
        control = None if self.labels.types is None else linear.fit_control(self.labels.types)
        return guesses, Interval.of_resamples(self._resampled(control.guesses)) if control else None

    def _best_neuron(self, store: Store, moments: ClassMoments) -> tuple[Guesses, int]:
        """It is chosen on the training words, so that a wide site gains nothing from having more to choose from."""
        equal_priors = self.settings.equal_priors
        on_training = replace(self.split, test=self.split.train)
        tally = classify(store, moments, on_training, self.labels.positive, equal_priors=equal_priors).whole
        neuron = int(tally.score(self.metric).argmax())
        return guess_by_neuron(store, moments, self.split, neuron, equal_priors=equal_priors), neuron

    def _resampled(self, guesses: Guesses) -> np.ndarray:
        return guesses.resampled(self._groups, self.labels.positive, self.settings.seed).score(self.metric)

    @cached_property
    def _groups(self) -> np.ndarray:
        return groups_of(self.labels, self.settings.split)[self.split.test >= 0]


def _opened(stores: Sequence[Store | AnyPath] | Mapping[str, Store]) -> list[Store]:
    if isinstance(stores, str | os.PathLike | Store) or not stores:
        raise InputError("a curve over layers needs a list of stores: extract several sites, and give them all")
    opened = [as_store(each) for each in (stores.values() if isinstance(stores, Mapping) else stores)]
    paths = [store.path.resolve() for store in opened]
    for number, store in enumerate(opened):
        if paths[number] in paths[:number]:
            raise InputError(f"{store.path} is given twice: give each store once")
    check_same_text(opened)
    return opened


def _layers_in_order(stores: list[Store]) -> list[_Layer]:
    """Model by model, each from its input to its output. Stores that do not say what they are keep their order."""
    names = distinct_names([store.path for store in stores])
    keys = [(store.origin.model, tuple(store.origin.edits)) for store in stores]
    sites = [store.origin.site or "" for store in stores]
    if not all(sites) or len(set(zip(keys, sites, strict=True))) < len(stores):
        return [_Layer(store, name, "", name) for store, name in zip(stores, names, strict=True)]
    stems = {key: name.removesuffix(f".{site}") for key, name, site in zip(keys, names, sites, strict=True)}
    models = dict(zip(stems, numbered_apart(list(stems.values())) if len(stems) > 1 else [""], strict=True))
    layers = [_Layer(*each) for each in zip(stores, names, map(models.__getitem__, keys), sites, strict=True)]
    model_order = list(models.values())
    site_order = in_depth_order(list(dict.fromkeys(sites)))
    return sorted(layers, key=lambda layer: (model_order.index(layer.model), site_order.index(layer.site)))


def _common_origin(origins: list[Origin]) -> Origin:
    """It names the edits that were active in any of them."""
    first = origins[0]
    edits = list(dict.fromkeys(edit for origin in origins for edit in origin.edits))
    if all(origin.model == first.model for origin in origins):
        return replace(first, site=None, edits=edits)
    return Origin(text=first.text, text_name=first.text_name, edits=edits)
