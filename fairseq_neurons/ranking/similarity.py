"""How alike whole layers are, from the covariances that the rankings use.

SVCCA is by Raghu et al. (2017), PWCCA by Morcos et al. (2018), and linear CKA by Kornblith et al. (2019).
"""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from fairseq_neurons.activations.store import Stores, as_stores, check_same_text
from fairseq_neurons.ranking.covariances import Covariances, check_determined, is_large, warn_if_few_words
from fairseq_neurons.ranking.settings import MEASURES, ComponentSettings, SimilaritySettings
from fairseq_neurons.ranking.svcca import principal_components
from fairseq_neurons.runtime.calls import AtLeast
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.figures import Drawing
from fairseq_neurons.runtime.files import AnyPath, distinct_names
from fairseq_neurons.runtime.folders import claim, writes
from fairseq_neurons.runtime.origin import Origin
from fairseq_neurons.runtime.results import Floats, Result
from fairseq_neurons.runtime.tables import Table
from fairseq_neurons.runtime.threads import using_threads

MAX_STORES = 200


@dataclass(frozen=True, eq=False)
class Similarity(Result):
    """How alike whole layers are. `similarity` makes it.

    Attributes:
        names: Of the stores.
        scores: For each method, a matrix of stores × stores.
        origins: Of the stores.
        words: The length of the text.
        settings: The options that made it.
        origin: Of the text.
        chance: For each method that has one, about the most that noise would score.
    """

    kind = "similarity"
    noun = "a table of similarities"
    command = "similarity"

    names: tuple[str, ...]
    # By method: stores × stores. PWCCA is weighted by the row's neurons.
    scores: Annotated[dict[str, Floats], Field(alias="similarity")]
    origins: tuple[Origin, ...]
    words: int
    settings: dict[str, Any] = field(default_factory=dict)
    origin: Origin = field(default_factory=Origin)
    chance: dict[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if any(scores.shape != (len(self.names),) * 2 for scores in self.scores.values()):
            raise ValueError("a matrix does not have a row and a column for each store; make the file again")

    def table(self, method: str) -> list[list[str]]:
        """For people to read. The columns carry the numbers of the rows."""
        digits = len(str(len(self.names) - 1))
        rows = [[method, *map(str, range(len(self.names)))]]
        for number, (name, scores) in enumerate(zip(self.names, self.scores[method], strict=True)):
            rows.append([f"{number:{digits}} {name}", *(f"{score:.2f}" for score in scores)])
        return rows

    def tables(self) -> list[Table]:
        return [
            Table(MEASURES.get(method, method), self.table(method), note=self._note(method)) for method in self.scores
        ]

    def _note(self, method: str) -> str:
        noise = f" Noise would score up to about {self.chance[method]:.2f}." if method in self.chance else ""
        return f"From 0 to 1, over {self.words:,} words. The columns carry the numbers of the rows.{noise}"

    def findings(self) -> list[str]:
        method, scores = next(iter(self.scores.items()))
        pairs = sorted(itertools.combinations(range(len(self.names)), 2), key=lambda pair: scores[pair])
        least, most = (f"{self.names[a]} and {self.names[b]} ({scores[a, b]:.2f})" for a, b in (pairs[0], pairs[-1]))
        title = MEASURES.get(method, method)
        if len(pairs) == 1:
            return [f"By {title}, where 1 means identical, the similarity is: {most}."]
        return [f"By {title}, where 1 means identical, the most alike are {most}, and the least alike {least}."]

    def figures(self) -> list[Drawing]:
        def draw() -> Any:
            from fairseq_neurons.ranking.figure import plot_similarity

            return plot_similarity(self)

        return [Drawing("similarity", "How alike each pair of layers is", draw)]

    def records(self) -> list[dict[str, Any]]:
        rows = []
        for a, b in itertools.permutations(range(len(self.names)), 2):
            scores = {method: float(matrix[a, b]) for method, matrix in self.scores.items()}
            rows.append({"store": self.names[a], "other": self.names[b], **scores})
        return rows


@writes()
def similarity(
    stores: Stores,
    output: AnyPath | None = None,
    *,
    methods: Sequence[str] | str = SimilaritySettings.methods,
    kept_variance: float = SimilaritySettings.kept_variance,
    standardize: bool = SimilaritySettings.standardize,
    overwrite: bool = False,
    progress: bool = False,
) -> Similarity:
    """Compare every store with every other, in one pass. They may be layers of one model.

    Args:
        stores: Of one text: a list of stores or files, or the dict of `extract_sites`.
        output: A folder for the result's files.
        methods: Of "svcca", "pwcca" and "cka".
        kept_variance: The share that SVCCA's PCA keeps.
        standardize: Give each neuron unit variance first.
        overwrite: Replace a different result, or a file of yours, of the same name.
        progress: Show a progress bar.
    """
    settings = SimilaritySettings(kept_variance, standardize, methods)
    opened = as_stores(stores)
    if not 2 <= len(opened) <= MAX_STORES:
        raise InputError(f"similarity compares 2 to {MAX_STORES} stores, not {len(opened)}: give that many")
    check_same_text(opened)
    claim("similarity.json", "similarity.csv", stores=opened, methods=AtLeast(settings.methods))
    scores = {}
    chance = {}
    with using_threads(large=is_large(opened)):
        covariances = Covariances.over(opened, progress=progress)
        for method in settings.methods:
            if method == "cka":
                scores[method] = _cka(covariances, settings.standardize)
            else:
                scores[method], chance[method] = _cca(covariances, settings, weighted=method == "pwcca")
    if chance:
        warn_if_few_words(opened)
    origins = tuple(store.origin for store in opened)
    edits = list(dict.fromkeys(edit for origin in origins for edit in origin.edits))
    result = Similarity(
        names=tuple(distinct_names([store.path for store in opened])),
        scores=scores,
        origins=origins,
        words=covariances.words,
        settings=settings.of_components(),
        origin=Origin(text=origins[0].text, text_name=origins[0].text_name, edits=edits),
        chance=chance,
    )
    if output is not None:
        result.save(output)
    return result


def _cka(covariances: Covariances, standardize: bool) -> np.ndarray:
    block = covariances.correlation if standardize else covariances.covariance
    count = len(covariances.columns)
    norms = [np.linalg.norm(block(store, store)) for store in range(count)]
    scores = np.eye(count)
    for a, b in itertools.combinations(range(count), 2):
        scores[a, b] = scores[b, a] = np.linalg.norm(block(a, b)) ** 2 / (norms[a] * norms[b])
    return scores.clip(max=1)


def _cca(covariances: Covariances, settings: ComponentSettings, *, weighted: bool) -> tuple[np.ndarray, float]:
    """The mean canonical correlation; if weighted, by how much of the row's neurons each canonical variable holds.

    With it comes what noise would score in the pair of most components: the root of its mean squared correlation.
    """
    count = len(covariances.columns)
    # Without a cut, CCA does not depend on the neurons' scales, and standardising keeps small ones above the noise.
    cut = ComponentSettings(1, standardize=True) if weighted or settings.kept_variance == 1 else settings
    whiteners = [principal_components(covariances, store, cut).whitener for store in range(count)]
    second, most = sorted(whitener.shape[1] for whitener in whiteners)[-2:]
    check_determined("pwcca" if weighted else "svcca", most + second, covariances.words)
    loadings = [covariances.covariance(store, store) @ whiteners[store] for store in range(count)] if weighted else []
    scores = np.eye(count)
    for a, b in itertools.combinations(range(count), 2):
        cross = whiteners[a].T @ covariances.covariance(a, b) @ whiteners[b]
        if not weighted:
            scores[a, b] = scores[b, a] = np.linalg.svd(cross, compute_uv=False).mean()
            continue
        left, correlations, right = np.linalg.svd(cross, full_matrices=False)
        for row, column, rotation in ((a, b, left), (b, a, right.T)):
            held = np.abs(loadings[row] @ rotation)
            weights = covariances.inverse_deviation(row) @ held if settings.standardize else held.sum(axis=0)
            scores[row, column] = np.average(correlations, weights=weights)
    return scores.clip(max=1), math.sqrt(most / (covariances.words - 1))
