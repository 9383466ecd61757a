"""From stores to every model's rankings."""

import itertools
import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from fairseq_neurons.activations.ranking import Partners, Ranking
from fairseq_neurons.activations.store import Store, as_store, check_same_text
from fairseq_neurons.ranking.covariances import Covariances, is_large
from fairseq_neurons.ranking.neurons import NeuronScorer
from fairseq_neurons.ranking.svcca import canonical, principal_components
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import AnyPath, distinct_names, fingerprint
from fairseq_neurons.runtime.folders import owning, replacing
from fairseq_neurons.runtime.jobs import resumable
from fairseq_neurons.runtime.team import team
from fairseq_neurons.runtime.threads import using_threads

logger = logging.getLogger(__name__)

CROSS_MODEL = ("maxcorr", "mincorr", "linreg", "svcca")
METHODS = (*CROSS_MODEL, "pca", "variance", "random")
_FILE_NAME = re.compile(rf"(?P<store>.+)\.(?P<method>{'|'.join(METHODS)})(?:\..+)?\.json")
_OF_DIRECTIONS = ("svcca", "pca")
_ROWS_SAMPLED = 8
ENOUGH_WORDS_A_NEURON = 20  # below this, noise alone has a top canonical correlation above 0.43


def rank(
    stores: Sequence[Store | AnyPath],
    output: AnyPath | None = None,
    *,
    methods: Sequence[str] | str = METHODS,
    kept_variance: float = 0.99,
    standardize: bool = False,
    seed: int = 1,
    progress: bool = False,
) -> dict[str, Ranking]:
    """Rank every store against the others, in one pass over them.

    The keys, such as "model1.maxcorr" and "model1.svcca.model2", are the stems of the files written to `output`.
    `kept_variance` and `standardize` are for PCA and SVCCA, and `seed` is for the random baseline.
    """
    methods = chosen_methods(methods, METHODS, "ranking method")
    check_kept_variance(kept_variance)
    if seed < 0:
        raise InputError(f"the seed cannot be {seed}: give a whole number from 0")
    opened = list(map(as_store, stores))
    _check_comparable(opened, [method for method in methods if method in CROSS_MODEL])
    files = [(str(store.path.resolve()), store.words, store.path.stat().st_mtime_ns) for store in opened]
    parts_folder = None if output is None else Path(output, ".ranking.parts")
    with owning(output), using_threads(large=is_large(opened)), resumable(parts_folder, files) as parts:
        ranker = _Ranker(opened, Covariances.over(opened, parts, progress=progress))
        if set(methods) & set(CROSS_MODEL):
            warn_if_few_words(opened)
        rankings: list[Ranking] = []
        for name in methods:
            if name in _OF_DIRECTIONS:
                rankings += getattr(ranker, name)(kept_variance, standardize)
            else:
                rankings += ranker.neurons(name, seed)
        if output is not None and team().leads:
            with replacing(output, _superseded(Path(output), ranker)) as staging:
                for ranking in rankings:
                    ranking.write(staging)
    return {ranking.name: ranking for ranking in rankings}


def _superseded(folder: Path, ranker: "_Ranker") -> list[str]:
    """The files of an earlier run on other stores, if it had a store of the same name as one of these."""
    earlier = []
    for path in folder.glob("*.json"):
        if match := _FILE_NAME.fullmatch(path.name):
            with suppress(InputError):
                ranking = Ranking.read(path)
                if ranking.method == match["method"] and ranking.words and ranking.run != ranker.run:
                    earlier.append((ranking, {match["store"], *ranking.against}))
    names = set(ranker.names)
    clashing = names.union(*(stores for _, stores in earlier if stores & names))
    return [name for ranking, stores in earlier if stores & clashing for name in ranking.files()]


class _Ranker:
    def __init__(self, stores: list[Store], covariances: Covariances) -> None:
        self.stores = stores
        self.covariances = covariances
        self.names = distinct_names([store.path for store in stores])
        self.models = range(len(stores))
        self.scorer = NeuronScorer(covariances)
        self.run = fingerprint(sorted(map(_identity, self.names, stores)))

    def neurons(self, method: str, seed: int) -> Iterator[Ranking]:
        for model in self.models:
            scores = self.scorer.random(model, seed) if method == "random" else getattr(self.scorer, method)(model)
            partners = self.scorer.partners[model]
            yield self._ranking(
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
                settings={"seed": seed} if method == "random" else {},
            )

    def pca(self, kept_variance: float, standardize: bool) -> Iterator[Ranking]:
        """The components that SVCCA starts from, in their own order."""
        for model in self.models:
            components = principal_components(
                self.covariances, model, kept_variance=kept_variance, standardize=standardize
            )
            yield self._ranking(
                model,
                [],
                name=f"{self.names[model]}.pca",
                method="pca",
                directions=components.whitener,
                scores=components.variances,
                settings={"kept_variance": kept_variance, "standardize": standardize},
            )

    def svcca(self, kept_variance: float, standardize: bool) -> Iterator[Ranking]:
        components = [
            principal_components(self.covariances, model, kept_variance=kept_variance, standardize=standardize)
            for model in self.models
        ]
        for first, second in itertools.combinations(self.models, 2):
            cross = self.covariances.covariance(first, second)
            pair = canonical(cross, components[first], components[second], self.covariances.words)
            for (model, other), weights in zip([(first, second), (second, first)], pair.weights, strict=True):
                yield self._ranking(
                    model,
                    [other],
                    name=f"{self.names[model]}.svcca.{self.names[other]}",
                    method="svcca",
                    directions=weights,
                    scores=pair.correlations,
                    chance=pair.chance,
                    settings={
                        "kept_variance": kept_variance,
                        "standardize": standardize,
                        "components": len(components[model].variances),
                        "other_components": len(components[other].variances),
                    },
                )

    def _ranking(self, model: int, others: list[int], **fields: Any) -> Ranking:
        store = self.stores[model]
        against = {self.names[other]: self.stores[other].origin for other in others}
        return Ranking(
            width=store.width, words=store.words, origin=store.origin, against=against, run=self.run, **fields
        )


def _identity(name: str, store: Store) -> bytes:
    """With some of its rows, since a plain array has no origin."""
    rows = store.activations[:: store.words // _ROWS_SAMPLED + 1]
    return f"{name} {store.origin} {store.words}".encode() + rows.tobytes()


def check_kept_variance(share: float) -> None:
    if not 0 < share <= 1:
        raise InputError(f"the kept variance is a share, not {share}: give a number such as 0.99")


def chosen_methods(methods: Sequence[str] | str, known: Sequence[str], kind: str) -> list[str]:
    given = methods.split(",") if isinstance(methods, str) else methods
    names = list(dict.fromkeys(name.strip().lower() for name in given))
    for name in names:
        if name not in known:
            raise InputError(f"there is no {kind} '{name}': choose from {', '.join(known)}")
    return names


def _check_comparable(stores: list[Store], cross_model: list[str]) -> None:
    if not stores:
        raise InputError("there is nothing to rank: give the stores of two or more models")
    if cross_model and len(stores) == 1:
        raise InputError(
            f"{stores[0].path} is only one store, and {cross_model[0]} compares models: "
            "give at least two (checkpoints of one run will do), or use --method pca,variance,random"
        )
    check_same_text(stores)
    for store in stores:
        if store.origin.edits:
            logger.warning(f"{store.path} is of an edited model: {store.origin.edits[0]}")
    for first, second in itertools.combinations(stores, 2):
        if first.path.samefile(second.path) or (first.origin.model and first.origin.model == second.origin.model):
            raise InputError(
                f"{first.path} and {second.path} come from the same model, which agrees with itself: "
                "give one store a checkpoint, or compare its layers with fairseq-neurons-similarity"
            )


def warn_if_few_words(stores: list[Store]) -> None:
    words = stores[0].words
    width = max(store.width for store in stores)
    if words < ENOUGH_WORDS_A_NEURON * width:
        logger.warning(
            f"{words:,} words are too few for {width:,} neurons, so noise alone will score high (see the chance "
            f"level): use at least {ENOUGH_WORDS_A_NEURON * width:,} words"
        )
