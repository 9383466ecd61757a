"""One property, probed in many stores of one text: the curve over layers."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np

from fairseq_neurons.activations.moments import Moments
from fairseq_neurons.activations.store import Store, Stores, as_stores, check_same_text
from fairseq_neurons.probing.labels.classes import Labels, check_labels
from fairseq_neurons.probing.labels.files import one_labelling
from fairseq_neurons.probing.probes.curve_point import CurvePoint
from fairseq_neurons.probing.probes.estimates import Estimates
from fairseq_neurons.probing.probes.held_out import HeldOut, held_out_words
from fairseq_neurons.probing.probes.layer_curve import LayerCurve
from fairseq_neurons.probing.probes.linear import within_memory
from fairseq_neurons.probing.probes.readers import all_neurons, single_neurons
from fairseq_neurons.probing.probes.scores import Predictions, ProbeMetric
from fairseq_neurons.probing.probes.settings import LayerSettings, ProbeSettings
from fairseq_neurons.probing.probes.site_order import in_depth_order
from fairseq_neurons.probing.probes.split import By
from fairseq_neurons.runtime.calls import AtLeast
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import AnyPath, distinct_names, numbered_apart
from fairseq_neurons.runtime.folders import claim, writes
from fairseq_neurons.runtime.origin import Origin
from fairseq_neurons.runtime.progress import progress_bar


@writes()
def probe_layers(
    stores: Stores,
    labels: Labels | Sequence[Labels] | AnyPath,
    output: AnyPath | None = None,
    *,
    methods: Sequence[str] | str = LayerSettings.methods,
    split: By = ProbeSettings.split,
    held_out: float = ProbeSettings.held_out,
    metric: ProbeMetric | None = ProbeSettings.metric,
    equal_priors: bool = ProbeSettings.equal_priors,
    penalty: float = ProbeSettings.penalty,
    seed: int = ProbeSettings.seed,
    overwrite: bool = False,
    progress: bool = False,
) -> LayerCurve:
    """Measure how well the labels can be read from each store. Each model among them gets a curve of its own.

    Args:
        stores: Of one text, and they share one split of it: a list, or the dict of `extract_sites`.
        labels: `Labels`, or a file with one label a word.
        output: A folder for the result's files.
        methods: A "linear" probe, or each layer's best neuron ("gaussian").
        split: As for `probe`.
        held_out: As for `probe`.
        metric: As for `probe`.
        equal_priors: As for `probe`.
        penalty: As for `probe`.
        seed: Of the split and the intervals.
        overwrite: Replace a different result, or a file of yours, of the same name.
        progress: Show a progress bar.
    """
    opened = _opened(stores)
    settings = LayerSettings(cast(Any, methods), split, held_out, metric, equal_priors, penalty, seed)
    labels = one_labelling(opened[0], labels, numbers=True)
    for store in opened:
        check_labels(store, labels)
    words = _held_out(labels, settings, opened)
    name = f"layers{labels.file_ending}"
    deciding = {"stores": opened, "labels": [labels.fingerprint, labels.settings], "methods": AtLeast(settings.methods)}
    claim(f"{name}.json", f"{name}.csv", **deciding)
    readings: list[_Reading] = []
    with progress_bar("probing", len(opened), "stores", wanted=progress) as bar:
        for layer in _layers_in_order(opened):
            readings += _read(layer, words)
            bar.update()
    curve = LayerCurve(
        name=name,
        labels=labels.title or labels.source,
        metric=words.metric,
        positive=labels.positive_class,
        classes=words.split.sizes(labels.classes),
        layers=[reading.scored(words) for reading in readings],
        chosen=_chosen(readings, words),
        baselines={baseline: words.score(guesses) for baseline, guesses in words.baselines.items()},
        origin=_common_origin([store.origin for store in opened]),
        settings=settings.recorded(labels),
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
class _Reading:
    """What one method guessed from one layer, for each held-out word."""

    layer: _Layer
    method: str
    guesses: Predictions | Estimates
    neuron: int | None = None
    control: Predictions | Estimates | None = None

    def scored(self, held_out: HeldOut[Any], among: np.ndarray | slice = slice(None)) -> CurvePoint:
        return CurvePoint(
            store=self.layer.name,
            model=self.layer.model,
            site=self.layer.site,
            method=self.method,
            score=held_out.score(self.guesses, among),
            lead=held_out.lead(self.guesses, among),
            neuron=self.neuron,
            control=None if self.control is None else held_out.score(self.control, among),
            origin=self.layer.store.origin,
        )


def _held_out(labels: Labels, settings: ProbeSettings, stores: list[Store]) -> HeldOut[Any]:
    """One split for all: a narrow layer gets no more training words than the widest can hold."""
    held_out = held_out_words(labels, settings)
    if "linear" in settings.methods:
        widest = max(store.width for store in stores)
        held_out = replace(held_out, split=within_memory(held_out.split, widest, settings.seed))
    held_out.warn_if_rough()
    return held_out


def _read(layer: _Layer, held_out: HeldOut[Any]) -> Iterator[_Reading]:
    labels, split, settings = held_out.labels, held_out.split, held_out.settings
    moments = Moments.over(layer.store, split.train, split.classes)
    for method in settings.methods:
        if method == "linear":
            linear = all_neurons(layer.store, moments, held_out)
            control = None if labels.types is None else linear.fit_control(labels.types)
            yield _Reading(layer, method, linear.fit().guesses, control=control.guesses if control else None)
        else:
            single = single_neurons(layer.store, moments, held_out)
            neuron = int(single.training_scores().argmax())
            yield _Reading(layer, method, single.guesses(neuron), neuron=neuron)


def _chosen(readings: list[_Reading], held_out: HeldOut[Any]) -> CurvePoint | None:
    """The best on one half of the held-out words, scored on the other. None without a choice, or without two halves."""
    second_half = held_out.split.second_half[held_out.split.test >= 0]
    if len(readings) == 1 or held_out.settings.split == "none" or not second_half.any():
        return None
    best = max(readings, key=lambda reading: held_out.value(reading.guesses.among(~second_half)))
    return best.scored(held_out, second_half)


def _opened(stores: Stores) -> list[Store]:
    if isinstance(stores, str | os.PathLike | Store) or not stores:
        raise InputError("a curve over layers needs a list of stores: extract several sites, and give them all")
    opened = as_stores(stores)
    paths = [store.path.resolve() for store in opened]
    for number, store in enumerate(opened):
        if paths[number] in paths[:number]:
            raise InputError(f"{store.path} is given twice: give each store once")
    check_same_text(opened)
    return opened


def _layers_in_order(stores: list[Store]) -> list[_Layer]:
    """By model and language pair, each from input to output. Stores that do not say what they are keep their order."""
    names = distinct_names([store.path for store in stores])
    keys = [(store.origin.model, store.origin.settings.get("languages"), *store.origin.edits) for store in stores]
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
    if all(origin.model == first.model and not origin.other_reading(first.settings) for origin in origins):
        return replace(first, site=None, edits=edits)
    return Origin(text=first.text, text_name=first.text_name, edits=edits)
