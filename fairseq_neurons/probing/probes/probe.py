"""From a property to its neurons."""

import logging
import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from fairseq_neurons.activations.ranking import Ranking
from fairseq_neurons.activations.ranking_files import load_ranking, rankings_of
from fairseq_neurons.activations.store import Store, as_store
from fairseq_neurons.probing.explaining.examples import example
from fairseq_neurons.probing.labels.classes import Labels, check_labels
from fairseq_neurons.probing.labels.files import load_labels
from fairseq_neurons.probing.probes.gaussian import ClassMoments, HeldOut, classify
from fairseq_neurons.probing.probes.linear import LinearProbe
from fairseq_neurons.probing.probes.scores import Metric, baselines, chosen_metric
from fairseq_neurons.probing.probes.settings import DEFAULT_HELD_OUT, DEFAULT_PENALTY, ENOUGH_HELD_OUT, ProbeSettings
from fairseq_neurons.probing.probes.split import By, Split
from fairseq_neurons.ranking.rank import chosen_methods
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import AnyPath, numbered_apart
from fairseq_neurons.runtime.folders import owning, replacing

logger = logging.getLogger(__name__)

METHODS = {"gaussian": "probe", "linear": "probe-linear", "means": "probe-means"}  # as asked for, and as in files
_EXAMPLES = 4


def probe(
    store: Store | AnyPath,
    labels: Labels | Sequence[Labels] | AnyPath,
    output: AnyPath | None = None,
    *,
    methods: Sequence[str] | str = ("gaussian",),
    split: By = "sentence",
    held_out: float = DEFAULT_HELD_OUT,
    metric: Metric | None = None,
    equal_priors: bool = False,
    penalty: float = DEFAULT_PENALTY,
    rankings: Sequence[Ranking | AnyPath] = (),
    seed: int = 1,
) -> dict[str, Ranking]:
    """Rank the neurons by how well they tell the labels apart. A path is a file with one label a word.

    The keys, such as "model1.probe.tense", are the stems of the files written to `output`. Each ranking's `probe`
    holds its scores and baselines, and the places of its two best neurons in `rankings`.
    """
    store = as_store(store)
    methods = chosen_methods(methods, list(METHODS), "probe")
    settings = ProbeSettings(
        split=split, held_out=held_out, metric=metric, equal_priors=equal_priors, penalty=penalty, seed=seed
    )
    if isinstance(labels, str | os.PathLike):
        labels = load_labels(store, labels)
    properties = [labels] if isinstance(labels, Labels) else list(labels)
    others = [ranking for ranking in rankings_of(store, rankings) if ranking.neurons is not None]
    endings = numbered_apart([each.file_ending for each in properties])
    probes = []
    for each, ending in zip(properties, endings, strict=True):  # all are checked before any is fitted
        check_labels(store, each)
        metric_name = chosen_metric(metric, each.positive)
        probes.append(_Probe(store, each, ending, settings.split_of(each), metric_name, others, settings))
    with owning(output):
        results = [one.ranking(method) for one in probes for method in methods]
        if output is not None:
            stale = [name for one in probes for name in one.stale_files(Path(output))]
            with replacing(output, stale) as staging:
                for ranking in results:
                    ranking.write(staging)
    return {ranking.name: ranking for ranking in results}


def warn_if_rough(labels: Labels, split: Split) -> None:
    held_out = split.counts(split.test)
    if len(held_out) == 2 and held_out.min() < ENOUGH_HELD_OUT:
        logger.warning(
            f"{labels.source}: only {held_out.min()} held-out words are "
            f"'{labels.classes[held_out.argmin()]}', so the scores are rough; use more text"
        )


@dataclass(frozen=True, eq=False)
class _Probe:
    """One property of one store. Its methods share their passes over the store."""

    store: Store
    labels: Labels
    ending: str  # of its files' stems
    split: Split
    metric: str
    others: list[Ranking]
    settings: ProbeSettings

    def ranking(self, method: str) -> Ranking:
        scores, found = {"gaussian": self._gaussian, "linear": self._linear, "means": self._means}[method]()
        order = np.lexsort((-scores, self._moments.variance == 0))  # a constant neuron comes last
        if method == "gaussian":
            tally = self._neurons.whole
            found["neuron_scores"] = {metric: tally.score(metric)[order].tolist() for metric in tally.all_scores()}
        return Ranking(
            name=self._stem(method),
            method=METHODS[method],
            neurons=order,
            scores=scores[order],
            width=self.store.width,
            words=self.store.words,
            origin=self.store.origin,
            settings=self.settings.recorded(self.labels),
            probe=self._summary | {"best": [self._describe(neuron) for neuron in order[:2].tolist()]} | found,
        )

    def stale_files(self, folder: Path) -> list[str]:
        """This property's rankings, by any method, that were made from other activations, labels or settings."""
        stale = []
        for method in METHODS:
            name = f"{self._stem(method)}.json"
            try:
                old = load_ranking(folder / name)
            except InputError:  # there is none, or it is not ours
                continue
            same_input = old.origin == self.store.origin and old.settings == self.settings.recorded(self.labels)
            if old.probe and not (same_input and old.probe.get("metric") == self.metric):
                stale.append(name)
        return stale

    def _stem(self, method: str) -> str:
        return f"{self.store.path.stem}.{METHODS[method]}{self.ending}"

    def _gaussian(self) -> tuple[np.ndarray, dict[str, Any]]:
        chosen_apart = None if self.settings.split == "none" else self._neurons.score_of_choosing(self.metric)
        return self._neurons.whole.score(self.metric), {"chosen_apart": chosen_apart}

    def _linear(self) -> tuple[np.ndarray, dict[str, Any]]:
        linear = LinearProbe(self.store, self._moments, self.split, self.settings)
        fit = linear.fit()
        scores = fit.guesses.tally(self.labels.positive).all_scores()
        control = selectivity = None
        types = self.labels.types
        if types is not None and (control_fit := linear.fit_control(types)):
            control = control_fit.guesses.tally(self.labels.positive).all_scores()
            selectivity = {metric: scores[metric] - control[metric] for metric in scores}
        fields = {"scores": scores, "control": control, "selectivity": selectivity}
        return fit.weights, {"linear": fields | {"penalty": self.settings.penalty, "trained_on": linear.trained_on}}

    def _means(self) -> tuple[np.ndarray, dict[str, Any]]:
        """The sum over pairs of classes of the distance between their means (Antverg and Belinkov 2022)."""
        ordered = np.sort(self._moments.means[self._moments.words > 0], axis=0)
        below = np.arange(1, len(ordered))
        pairs_across_each_gap = below * below[::-1]
        return pairs_across_each_gap @ np.diff(ordered, axis=0), {}

    @cached_property
    def _moments(self) -> ClassMoments:
        warn_if_rough(self.labels, self.split)
        return ClassMoments.over(self.store, self.split.train, self.split.classes)

    @cached_property
    def _neurons(self) -> HeldOut:
        equal_priors = self.settings.equal_priors
        return classify(self.store, self._moments, self.split, self.labels.positive, equal_priors=equal_priors)

    @cached_property
    def _summary(self) -> dict[str, Any]:
        labels = self.labels
        guesses = baselines(self.split, labels.types, labels.positive)
        return {
            "property": labels.title,
            "metric": self.metric,
            "positive": labels.positive_class,
            "classes": self.split.sizes(labels.classes),
            "baselines": {name: each.tally(labels.positive).all_scores() for name, each in guesses.items()},
        }

    def _describe(self, neuron: int) -> dict[str, Any]:
        """How the neuron does alone, by its Gaussians."""
        means = zip(self.labels.classes, self._moments.means[:, neuron].tolist(), self._moments.words, strict=True)
        values = self.store.activations[:, neuron]
        return {
            "neuron": neuron,
            **self._neurons.whole.all_scores(neuron),
            "means": {label: mean for label, mean, words in means if words},
            "places": {ranking.name: ranking.place_of(neuron) for ranking in self.others},
            "examples": [asdict(example(values, self.labels.corpus, *each)) for each in self._drawn],
        }

    @cached_property
    def _drawn(self) -> list[tuple[int, np.ndarray]]:
        """Random held-out sentences that have the positive class, with those words; or with any class, unmarked."""
        corpus = self.labels.corpus
        positive = self.labels.positive
        if corpus.text is None:
            return []
        wanted = self.split.test >= 0 if positive is None else self.split.test == positive
        candidates = np.unique(corpus.sentence_of(np.flatnonzero(wanted)))
        drawn = np.random.default_rng(self.settings.seed).permutation(candidates)[:_EXAMPLES].tolist()
        return [(number, np.flatnonzero(self.labels.codes[corpus.rows(number)] == positive)) for number in drawn]
