"""From a property to its neurons."""

import logging
import math
import os
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fairseq_neurons.activations.ranking import Ranking
from fairseq_neurons.activations.ranking_files import rankings_of, save_ranking
from fairseq_neurons.activations.store import Store, as_store
from fairseq_neurons.probing.examples import example
from fairseq_neurons.probing.gaussian import ClassMoments, classify, score_of_choosing
from fairseq_neurons.probing.label_files import load_labels
from fairseq_neurons.probing.labels import Labels
from fairseq_neurons.probing.linear import DEFAULT_PENALTY, fit_linear
from fairseq_neurons.probing.scores import Metric, baselines, chosen_metric
from fairseq_neurons.probing.split import By, Split, make_split
from fairseq_neurons.ranking.rank import chosen_methods
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import AnyPath, numbered_apart

logger = logging.getLogger(__name__)

METHODS = {"gaussian": "probe", "linear": "probe-linear", "means": "probe-means"}  # as asked for, and as in files
DEFAULT_HELD_OUT = 0.25
ENOUGH_HELD_OUT = 20  # words of a class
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
    store, methods = as_store(store), chosen_methods(methods, list(METHODS), "probe")
    if not (math.isfinite(penalty) and penalty > 0):
        raise InputError(f"the penalty cannot be {penalty}: give a small positive number, such as {DEFAULT_PENALTY}")
    if isinstance(labels, str | os.PathLike):
        labels = load_labels(store, labels)
    properties = [labels] if isinstance(labels, Labels) else list(labels)
    others = [ranking for ranking in rankings_of(store, rankings) if ranking.neurons is not None]
    settings = {"split": split, "held_out": held_out, "equal_priors": equal_priors, "seed": seed}
    probes = []
    for each in properties:  # all are checked before any is fitted
        check_labels(store, each)
        parts = make_split(each, split, held_out, seed)
        probes.append(_Probe(store, each, parts, chosen_metric(metric, each.positive), others, settings))
    endings = numbered_apart(
        ["." + re.sub(r"[^\w=+-]", "_", each.name)[:80] if each.name else "" for each in properties]
    )
    results = []
    for one, ending in zip(probes, endings, strict=True):
        for method in methods:
            scores, found = one.linear(penalty) if method == "linear" else getattr(one, method)()
            results.append(one.ranking(f"{store.path.stem}.{METHODS[method]}{ending}", METHODS[method], scores, found))
    for ranking in results if output is not None else ():
        save_ranking(ranking, output or ".")
    return {ranking.name: ranking for ranking in results}


def check_labels(store: Store, labels: Labels) -> None:
    text = labels.corpus.text
    if len(labels.codes) != store.words or (text and store.origin.text not in (None, text.fingerprint)):
        raise InputError(f"{labels.source} labels another text than that of {store.path}: label this store's words")


@dataclass(frozen=True, eq=False)
class _Probe:
    store: Store
    labels: Labels
    split: Split
    metric: str
    others: list[Ranking]
    settings: dict[str, Any]

    @cached_property
    def _moments(self) -> ClassMoments:
        held_out = self.split.counts(self.split.test)
        if len(held_out) == 2 and held_out.min() < ENOUGH_HELD_OUT:
            logger.warning(
                f"{self.labels.source}: only {held_out.min()} held-out words are "
                f"'{self.labels.classes[held_out.argmin()]}', so the scores are rough; use more text"
            )
        return ClassMoments.over(self.store, self.split.train, self.split.classes)

    @property
    def _types(self) -> np.ndarray | None:
        return self.labels.corpus.types[0] if self.labels.corpus.text else None

    @cached_property
    def _neurons(self) -> tuple[Any, ...]:
        equal = self.settings["equal_priors"]
        return classify(self.store, self._moments, self.split, self.labels.positive, equal_priors=equal)

    def gaussian(self) -> tuple[np.ndarray, dict[str, Any]]:
        whole, *halves = self._neurons
        choosing = None if self.settings["split"] == "none" else score_of_choosing(halves[0], halves[1], self.metric)
        by_metric = {metric: whole.score(metric) for metric in whole.all_scores()}
        return whole.score(self.metric), {"chosen_apart": choosing, "neuron_scores": by_metric}

    def linear(self, penalty: float) -> tuple[np.ndarray, dict[str, Any]]:
        options = {"penalty": penalty, "equal_priors": self.settings["equal_priors"], "seed": self.settings["seed"]}
        found = fit_linear(self.store, self._moments, self.split, self._types, self.labels.positive, **options)
        scores, control = found.tally.all_scores(), found.control.all_scores() if found.control else None
        selectivity = control and {metric: scores[metric] - control[metric] for metric in scores}
        fields = {"scores": scores, "control": control, "selectivity": selectivity, "penalty": penalty}
        return found.weights, {"linear": fields | {"trained_on": found.trained_on}}

    def means(self) -> tuple[np.ndarray, dict[str, Any]]:
        """The sum over pairs of classes of the distance between their means (Antverg and Belinkov 2022)."""
        ordered = np.sort(self._moments.means[self._moments.words > 0], axis=0)
        below = np.arange(1, len(ordered))
        return below * below[::-1] @ np.diff(ordered, axis=0), {}

    def ranking(self, name: str, method: str, scores: np.ndarray, found: dict[str, Any]) -> Ranking:
        labels, split = self.labels, self.split
        order = np.lexsort((-scores, self._moments.variance == 0))  # a constant neuron comes last
        if "neuron_scores" in found:
            found["neuron_scores"] = {metric: each[order].tolist() for metric, each in found["neuron_scores"].items()}
        counts = zip(labels.classes, split.counts(split.train).tolist(), split.counts(split.test).tolist(), strict=True)
        summary = {
            "property": labels.name or labels.settings.get("labels") or labels.settings.get("regex"),
            "metric": self.metric,
            "positive": None if labels.positive is None else labels.classes[labels.positive],
            "classes": {label: {"train": train, "test": test} for label, train, test in counts},
            "baselines": self._baselines,
            "best": [self._describe(neuron) for neuron in order[:2].tolist()],
        }
        return Ranking(
            name=name,
            method=method,
            neurons=order,
            scores=scores[order],
            width=self.store.width,
            words=self.store.words,
            origin=self.store.origin,
            settings=labels.settings | self.settings,
            probe=summary | found,
        )

    @cached_property
    def _baselines(self) -> dict[str, dict[str, float]]:
        return baselines(self.split, self._types, self.labels.positive)

    def _describe(self, neuron: int) -> dict[str, Any]:
        """How the neuron does alone, by its Gaussians."""
        means = zip(self.labels.classes, self._moments.means[:, neuron].tolist(), self._moments.words, strict=True)
        return {
            "neuron": neuron,
            **self._neurons[0].all_scores(neuron),
            "means": {label: mean for label, mean, words in means if words},
            "places": {ranking.name: ranking.place_of(neuron) for ranking in self.others},
            "examples": [asdict(example(self.store, self.labels.corpus, neuron, *each)) for each in self._drawn],
        }

    @cached_property
    def _drawn(self) -> list[tuple[int, np.ndarray]]:
        """Random held-out sentences that have the positive class, with those words; or with any class, unmarked."""
        corpus, positive = self.labels.corpus, self.labels.positive
        if corpus.text is None:
            return []
        wanted = self.split.test >= 0 if positive is None else self.split.test == positive
        candidates = np.unique(corpus.sentence_of(np.flatnonzero(wanted)))
        drawn = np.random.default_rng(self.settings["seed"]).permutation(candidates)[:_EXAMPLES].tolist()
        return [(number, np.flatnonzero(self.labels.codes[corpus.rows(number)] == positive)) for number in drawn]
