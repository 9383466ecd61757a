"""What reads the labels from a store: classifiers for classes, and regressions for numbers."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fairseq_neurons.activations.moments import Moments
from fairseq_neurons.activations.store import Store
from fairseq_neurons.probing.labels.measurements import Measurements
from fairseq_neurons.probing.probes.gaussian import Gaussians
from fairseq_neurons.probing.probes.held_out import HeldOut
from fairseq_neurons.probing.probes.linear import LinearProbe
from fairseq_neurons.probing.probes.regression import Lines, RidgeProbe
from fairseq_neurons.probing.probes.scores import Predictions


@dataclass(frozen=True, eq=False)
class _ByGaussians:
    store: Store
    moments: Moments
    held_out: HeldOut[Predictions]
    gaussians: Gaussians

    def training_scores(self) -> np.ndarray:
        return self.gaussians.tally_over(self.store, self.held_out.split.train).score(self.held_out.metric)

    def held_out_scores(self) -> dict[str, np.ndarray]:
        tally = self.gaussians.tally_over(self.store, self.held_out.split.test)
        return {metric: tally.score(metric) for metric in tally.all_scores()}

    def guesses(self, neuron: int) -> Predictions:
        return self.gaussians.guesses(self.store, self.held_out.split.test, neuron)

    def described(self, neuron: int) -> dict[str, Any]:
        classes = self.held_out.labels.classes
        means = zip(classes, self.moments.means[:, neuron].tolist(), self.moments.counts, strict=True)
        return {"means": {label: mean for label, mean, words in means if words}}


SingleNeurons = _ByGaussians | Lines


def single_neurons(store: Store, moments: Moments, held_out: HeldOut[Any]) -> SingleNeurons:
    """A reader for each neuron alone. `moments` are those of the training words."""
    labels = held_out.labels
    if isinstance(labels, Measurements):
        return Lines(store, moments, labels.values, held_out.split)
    gaussians = Gaussians(moments, labels.positive, equal_priors=held_out.settings.equal_priors)
    return _ByGaussians(store, moments, held_out, gaussians)


def all_neurons(store: Store, moments: Moments, held_out: HeldOut[Any]) -> LinearProbe | RidgeProbe:
    labels = held_out.labels
    if isinstance(labels, Measurements):
        return RidgeProbe(store, moments, labels, held_out.split, held_out.settings)
    return LinearProbe(store, moments, held_out.split, held_out.settings)
