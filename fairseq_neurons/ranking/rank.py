"""From stores to every model's rankings."""

import itertools
import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from fairseq_neurons.activations.ranking import Partners, Ranking
from fairseq_neurons.activations.store import Store, Stores, as_stores, check_same_text
from fairseq_neurons.ranking.conditions import conditions_of
from fairseq_neurons.ranking.covariances import Covariances, is_large, warn_if_few_words
from fairseq_neurons.ranking.neurons import NeuronScorer
from fairseq_neurons.ranking.settings import (
    CROSS_MODEL,
    METHODS,
    MIN_FIRING,
    MIN_FIRING_OF_FEATURES,
    OF_DIRECTIONS,
    OF_FEATURES,
    OF_ONE_TEXT,
    RankSettings,
    SpecificBy,
)
from fairseq_neurons.ranking.specific import Firing, rank_specific
from fairseq_neurons.ranking.svcca import Components, canonical, principal_components
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import AnyPath, distinct_names, file_fingerprint, lines_fingerprint
from fairseq_neurons.runtime.folders import claim, replacing, writes
from fairseq_neurons.runtime.jobs import resumable
from fairseq_neurons.runtime.team import team
from fairseq_neurons.runtime.threads import using_threads

logger = logging.getLogger(__name__)

_FILE_NAME = re.compile(rf"(?P<store>.+)\.(?P<method>{'|'.join(METHODS)})(?:\..+)?\.json")


@writes()
def rank(
    stores: Stores,
    output: AnyPath | None = None,
    *,
    methods: Sequence[str] | str | None = RankSettings.methods,
    kept_variance: float = RankSettings.kept_variance,
    standardize: bool = RankSettings.standardize,
    seed: int = RankSettings.seed,
    specific_by: SpecificBy = RankSettings.specific_by,
    min_firing: float | None = RankSettings.min_firing,
    overwrite: bool = False,
    progress: bool = False,
) -> dict[str, Ranking]:
    """Rank the neurons and directions of every store against the others, in one pass over them.

    Args:
        stores: A list of stores or files, or the dict of `extract_sites`. They are of one text, except for "specific",
            which takes one model under several conditions, on any texts.
        output: A folder for the result's files. With it, an interrupted run carries on where it stopped.
        methods: Their names, such as "maxcorr" and "svcca". By default all but "specific", and for features
            without "linreg", "svcca" and "pca".
        kept_variance: The share that PCA keeps, for SVCCA too.
        standardize: Give each neuron unit variance before PCA.
        seed: Of the random baseline, and of the chance level of "specific".
        specific_by: What orders a condition's own units: their entropy ("lape"), or how often they fire ("firing").
        min_firing: The least share of a condition's words on which a unit of its own is above 0. By default it is 0.05,
            and 0.005 for sparse features.
        overwrite: Replace a different result, or a file of yours, of the same name.
        progress: Show a progress bar.

    Returns:
        Rankings by their files' stems, such as "model1.maxcorr" and "model1.svcca.model2".
    """
    settings = RankSettings(kept_variance, standardize, methods, seed, specific_by, min_firing)
    opened = as_stores(stores)
    if not opened:
        raise InputError("there is nothing to rank: give the stores of two or more models")
    sparse = any(store.sparse for store in opened)
    asked = settings.methods or (OF_FEATURES if sparse else OF_ONE_TEXT)
    if min_firing is None:
        settings = replace(settings, min_firing=MIN_FIRING_OF_FEATURES if sparse else MIN_FIRING)
    of_one_text = [method for method in asked if method in OF_ONE_TEXT]
    cross_model = [method for method in asked if method in CROSS_MODEL]
    if of_one_text:
        _check_comparable(opened, cross_model)
    names = distinct_names([store.path for store in opened])
    conditions = conditions_of(opened, names) if "specific" in asked else []
    stems = {method: [each.stem for each in conditions] if method == "specific" else names for method in asked}
    contents = [file_fingerprint(store.path) for store in opened]
    run = lines_fingerprint(sorted(map(" ".join, zip(names, contents, strict=True))))
    stale = [] if output is None else _superseded(Path(output), list(itertools.chain(*stems.values())), run)
    _claim_files(stems, stale, opened, settings)
    parts_folder = None if output is None else Path(output, ".ranking.parts")
    job = [contents, [store.path.stat().st_mtime_ns for store in opened]]  # a large store's contents are sampled
    with using_threads(large=is_large(opened)), resumable(parts_folder, job) as parts:
        rankings: list[Ranking] = []
        if of_one_text:
            ranker = _Ranker(opened, names, run, Covariances.over(opened, parts, progress=progress), settings)
            rankings += [ranking for method in of_one_text for ranking in ranker.by(method)]
        if conditions:
            rankings += rank_specific(conditions, Firing.over(conditions, seed, parts, progress), settings, run)
        if cross_model:
            warn_if_few_words(opened)
        if output is not None and team().leads:
            drawn = [name for ranking in rankings for drawing in ranking.figures() for name in drawing.files]
            with replacing(output, [*stale, *drawn]) as staging:
                for ranking in rankings:
                    ranking.write(staging)
    return {ranking.name: ranking for ranking in rankings}


def _claim_files(
    by_method: dict[str, list[str]], stale: list[str], stores: list[Store], settings: RankSettings
) -> None:
    """A method's files depend on the stores and on its own options, and not on which other methods run."""
    unused = dict.fromkeys(settings.saved())
    claim(*stale, stores=stores, **unused)
    for method, names in by_method.items():
        stems = [f"{name}.{method}" for name in names]
        if method == "svcca":
            stems = [f"{name}.svcca.{other}" for name, other in itertools.permutations(names, 2)]
        endings = (".json", ".npy") if method in OF_DIRECTIONS else (".json",)
        claim(*(stem + ending for stem in stems for ending in endings), **unused | settings.deciding(method))


def _superseded(folder: Path, names: list[str], run: str) -> list[str]:
    """The files of an earlier run on other stores, if it had a store of the same name as one of these."""
    earlier = []
    for path in folder.glob("*.json"):
        if match := _FILE_NAME.fullmatch(path.name):
            with suppress(InputError):
                ranking = Ranking.read(path)
                if ranking.method == match["method"] and ranking.words and ranking.run != run:
                    earlier.append((ranking, {match["store"], *ranking.against}))
    clashing = set(names).union(*(stores for _, stores in earlier if not stores.isdisjoint(names)))
    return [name for ranking, stores in earlier if stores & clashing for name in ranking.files()]


@dataclass(frozen=True, eq=False)
class _Ranker:
    stores: list[Store]
    names: list[str]
    run: str
    covariances: Covariances
    settings: RankSettings

    def by(self, method: str) -> Iterator[Ranking]:
        if method == "svcca":
            for first, second in itertools.combinations(range(len(self.stores)), 2):
                yield from self._svcca(first, second)
        else:
            for model in range(len(self.stores)):
                yield self._pca(model) if method == "pca" else self._neurons(model, method)

    @cached_property
    def _scorer(self) -> NeuronScorer:
        return NeuronScorer(self.covariances, self.settings.seed)

    @cached_property
    def _components(self) -> list[Components]:
        return [principal_components(self.covariances, model, self.settings) for model in range(len(self.stores))]

    def _neurons(self, model: int, method: str) -> Ranking:
        scores = getattr(self._scorer, method)(model)
        partners = self._scorer.partners[model]
        return self._ranking(
            model,
            list(partners),
            name=f"{self.names[model]}.{method}",
            method=method,
            neurons=scores.order,
            scores=scores.scores,
            chance=scores.chance,
            partners={
                self.names[other]: Partners(found.neurons[scores.order], found.correlations[scores.order])
                for other, found in partners.items()
            },
            settings=self.settings.deciding(method),
        )

    def _pca(self, model: int) -> Ranking:
        """The components that SVCCA starts from, in their own order."""
        return self._ranking(
            model,
            [],
            name=f"{self.names[model]}.pca",
            method="pca",
            directions=self._components[model].whitener,
            scores=self._components[model].variances,
            settings=self.settings.deciding("pca"),
        )

    def _svcca(self, first: int, second: int) -> Iterator[Ranking]:
        cross = self.covariances.covariance(first, second)
        pair = canonical(cross, self._components[first], self._components[second], self.covariances.words)
        for (model, other), weights in zip([(first, second), (second, first)], pair.weights, strict=True):
            counts = {"components": len(self._components[model]), "other_components": len(self._components[other])}
            yield self._ranking(
                model,
                [other],
                name=f"{self.names[model]}.svcca.{self.names[other]}",
                method="svcca",
                directions=weights,
                scores=pair.correlations,
                chance=pair.chance,
                settings=self.settings.deciding("svcca") | counts,
            )

    def _ranking(self, model: int, others: list[int], **fields: Any) -> Ranking:
        store = self.stores[model]
        against = {self.names[other]: self.stores[other].origin for other in others}
        return Ranking(
            width=store.width, words=store.words, origin=store.origin, against=against, run=self.run, **fields
        )


def _check_comparable(stores: list[Store], cross_model: list[str]) -> None:
    if cross_model and len(stores) == 1:
        raise InputError(
            f"{stores[0].path} is only one store, and {cross_model[0]} compares models: "
            "give at least two (checkpoints of one run will do), or use --method pca,variance,random"
        )
    try:
        check_same_text(stores)
    except InputError as error:
        models = {store.origin.model for store in stores}
        hint = (
            "; or for what is specific to each text, use only --method specific"
            if len(models) == 1 and all(models)
            else ""
        )
        raise InputError(f"{error}{hint}") from None
    for store in stores:
        if store.origin.edits:
            logger.warning(f"{store.path} is of an edited model: {store.origin.edits[0]}")
    for first, second in itertools.combinations(stores, 2):
        same_weights = first.origin.model and first.origin.model == second.origin.model
        if first.path.samefile(second.path) or (same_weights and not _other_direction(first, second)):
            raise InputError(
                f"{first.path} and {second.path} come from the same model, which agrees with itself: "
                "give one store a checkpoint or a language pair, or compare its layers with fairseq-neurons-similarity"
            )


def _other_direction(first: Store, second: Store) -> bool:
    """A language's name alone does not make one: the model must have read or written other tags."""
    tags = {store.origin.settings.get("tags") for store in (first, second)}
    return len(tags) == 2 and None not in tags
