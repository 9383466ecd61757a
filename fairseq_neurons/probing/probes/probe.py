"""From a property to its neurons."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, cast

import numpy as np

from fairseq_neurons.activations.moments import Moments
from fairseq_neurons.activations.ranking import Ranking
from fairseq_neurons.activations.ranking_files import load_ranking, rankings_of
from fairseq_neurons.activations.store import Store, as_store
from fairseq_neurons.probing.explaining.examples import example
from fairseq_neurons.probing.labels.classes import Labels
from fairseq_neurons.probing.labels.files import labellings
from fairseq_neurons.probing.probes.held_out import HeldOut, held_out_words
from fairseq_neurons.probing.probes.linear import within_memory
from fairseq_neurons.probing.probes.readers import SingleNeurons, all_neurons, single_neurons
from fairseq_neurons.probing.probes.scores import ProbeMetric
from fairseq_neurons.probing.probes.settings import ProbeSettings
from fairseq_neurons.probing.probes.split import By, Split
from fairseq_neurons.runtime.calls import AtLeast
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import AnyPath, numbered_apart
from fairseq_neurons.runtime.folders import claim, replacing, writes
from fairseq_neurons.runtime.team import team

METHODS = {"gaussian": "probe", "linear": "probe-linear", "means": "probe-means"}  # as asked for, and as in files
_EXAMPLES = 4


@writes()
def probe(
    store: Store | AnyPath,
    labels: Labels | Sequence[Labels] | AnyPath,
    output: AnyPath | None = None,
    *,
    methods: Sequence[str] | str = ProbeSettings.methods,
    split: By = ProbeSettings.split,
    held_out: float = ProbeSettings.held_out,
    metric: ProbeMetric | None = ProbeSettings.metric,
    equal_priors: bool = ProbeSettings.equal_priors,
    penalty: float = ProbeSettings.penalty,
    rankings: Sequence[Ranking | AnyPath] = (),
    seed: int = ProbeSettings.seed,
    overwrite: bool = False,
) -> dict[str, Ranking]:
    """Rank the neurons by how well they tell the labels apart, or predict them if they are `Measurements`.

    The training words decide the order, and the held-out words only score it.

    Args:
        store: A `Store`, or its file.
        labels: One or several `Labels`, or a file with one label a word.
        output: A folder for the result's files.
        methods: "gaussian" (each neuron alone), "linear" (all together) or "means". For numbers, the first fits a
            straight line, the second is ridge regression, and both are scored by R².
        split: What to hold out: each "sentence", each "word" type, or "none".
        held_out: The share to hold out.
        metric: "f1", "accuracy" or "balanced_accuracy". By default it is F1, or accuracy for several classes.
        equal_priors: Treat the classes as equally common.
        penalty: Of the linear probe's elastic net. For numbers, the least of those that ridge regression tries.
        rankings: The places of the two best neurons in these are reported.
        seed: Of the split, the intervals and the examples.
        overwrite: Replace a different result, or a file of yours, of the same name.

    Returns:
        Rankings by their files' stems, such as "model1.probe.tense". Each one's `probe` holds its scores and baselines.
    """
    store = as_store(store)
    settings = ProbeSettings(cast(Any, methods), split, held_out, metric, equal_priors, penalty, seed)
    properties = labellings(store, labels, numbers=True)
    others = [ranking for ranking in rankings_of(store, rankings) if ranking.neurons is not None]
    probes = []
    for each, ending in zip(properties, numbered_apart([each.file_ending for each in properties]), strict=True):
        probes.append(_Probe(store, held_out_words(each, settings), ending, others))
    stale = [name for one in probes for name in one.claim_files(output)]  # all are checked before any is fitted
    results = [ranking for one in probes for ranking in one.rankings()]
    if output is not None and team().leads:
        with replacing(output, stale) as staging:
            for ranking in results:
                ranking.write(staging)
    return {ranking.name: ranking for ranking in results}


@dataclass(frozen=True, eq=False)
class _Probe:
    """One property of one store. Its methods share their passes over the store."""

    store: Store
    held_out: HeldOut[Any]
    ending: str  # of its files' stems
    others: list[Ranking]

    @property
    def labels(self) -> Labels:
        return self.held_out.labels

    @property
    def split(self) -> Split:
        return self.held_out.split

    @property
    def settings(self) -> ProbeSettings:
        return self.held_out.settings

    def rankings(self) -> Iterator[Ranking]:
        self.held_out.warn_if_rough()
        for method in self.settings.methods:
            yield (self._within_memory() if method == "linear" else self)._ranking(method)

    def _within_memory(self) -> "_Probe":
        split = within_memory(self.split, self.store.width, self.settings.seed)
        return self if split is self.split else replace(self, held_out=replace(self.held_out, split=split))

    def _ranking(self, method: str) -> Ranking:
        merits, found = {"gaussian": self._gaussian, "linear": self._linear, "means": self._means}[method]()
        order = np.lexsort((-merits, self._moments.variance == 0))  # a constant neuron comes last
        scores = merits[order]
        if method == "gaussian":
            by_metric = {metric: each[order] for metric, each in self._single.held_out_scores().items()}
            found["training_scores"] = scores.tolist()
            found["neuron_scores"] = {metric: each.tolist() for metric, each in by_metric.items()}
            scores = by_metric[self.held_out.metric]
        return Ranking(
            name=self._stem(method),
            method=METHODS[method],
            neurons=order,
            scores=scores,
            width=self.store.width,
            words=self.store.words,
            origin=self.store.origin,
            settings=self._recorded,
            probe=self._summary | {"best": [self._describe(neuron) for neuron in order[:2].tolist()]} | found,
        )

    def claim_files(self, output: AnyPath | None) -> list[str]:
        """Refuse now if they may not be written. Returns those of other methods that would no longer fit them."""
        stale = [] if output is None else self._stale_files(Path(output))
        deciding: dict[str, object] = {
            "methods": None,
            "rankings": AtLeast(self.others),
            "metric": self.held_out.metric,
        }
        deciding["labels"] = [self.labels.fingerprint, self.labels.settings]
        for method in METHODS:
            name = f"{self._stem(method)}.json"
            if method in self.settings.methods or name in stale:
                claim(name, penalty=self.settings.penalty if method == "linear" else None, **deciding)
        return stale

    @property
    def _recorded(self) -> dict[str, Any]:
        """What all methods share."""
        return self.settings.recorded(self.labels, "methods", "penalty")

    def _stale_files(self, folder: Path) -> list[str]:
        """This property's rankings, by any method, that were made from other activations, labels or settings."""
        stale = []
        for method in METHODS:
            name = f"{self._stem(method)}.json"
            try:
                old = load_ranking(folder / name)
            except InputError:  # there is none, or it is not ours
                continue
            same_input = old.origin == self.store.origin and old.settings == self._recorded
            if old.probe and not (same_input and old.probe.get("metric") == self.held_out.metric):
                stale.append(name)
        return stale

    def _stem(self, method: str) -> str:
        return f"{self.store.path.stem}.{METHODS[method]}{self.ending}"

    def _gaussian(self) -> tuple[np.ndarray, dict[str, Any]]:
        return self._single.training_scores(), {}

    def _linear(self) -> tuple[np.ndarray, dict[str, Any]]:
        linear = all_neurons(self.store, self._moments, self.held_out)
        fit = linear.fit()
        scores = self.held_out.all_scores(fit.guesses)
        control = selectivity = None
        types = self.labels.types
        if types is not None and (control_fit := linear.fit_control(types)):
            control = self.held_out.all_scores(control_fit.guesses)
            selectivity = {metric: scores[metric] - control[metric] for metric in scores}
        fields = {"scores": scores, "control": control, "selectivity": selectivity}
        return fit.weights, {"linear": fields | {"penalty": fit.penalty, "trained_on": self._moments.words}}

    def _means(self) -> tuple[np.ndarray, dict[str, Any]]:
        """The sum over pairs of classes of the distance between their means (Antverg and Belinkov 2022)."""
        ordered = np.sort(self._moments.means[self._moments.counts > 0], axis=0)
        below = np.arange(1, len(ordered))
        pairs_across_each_gap = below * below[::-1]
        return pairs_across_each_gap @ np.diff(ordered, axis=0), {}

    @cached_property
    def _moments(self) -> Moments:
        return Moments.over(self.store, self.split.train, self.split.classes)

    @cached_property
    def _single(self) -> SingleNeurons:
        return single_neurons(self.store, self._moments, self.held_out)

    @cached_property
    def _summary(self) -> dict[str, Any]:
        labels = self.labels
        baselines = self.held_out.baselines
        return {
            "property": labels.title,
            "metric": self.held_out.metric,
            "positive": labels.positive_class,
            "classes": self.split.sizes(labels.classes),
            "baselines": {name: self.held_out.all_scores(each) for name, each in baselines.items()},
        }

    def _describe(self, neuron: int) -> dict[str, Any]:
        """How the neuron does alone."""
        guesses = self._single.guesses(neuron)
        values = self.store.activations[:, neuron]
        return {
            "neuron": neuron,
            **self.held_out.all_scores(guesses),
            "score": asdict(self.held_out.score(guesses)),
            "lead": asdict(self.held_out.lead(guesses)),
            **self._single.described(neuron),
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
