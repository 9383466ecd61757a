"""How alike whole layers are, from the covariances that the rankings use.

SVCCA is by Raghu et al. (2017), PWCCA by Morcos et al. (2018), and linear CKA by Kornblith et al. (2019).
"""

import itertools
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from fairseq_neurons.activations.store import Store, as_store, check_same_text
from fairseq_neurons.ranking.moments import Moments
from fairseq_neurons.ranking.rank import check_kept_variance, chosen_methods, warn_if_few_words
from fairseq_neurons.ranking.svcca import principal_components
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import AnyPath, distinct_names, write_csv, write_json
from fairseq_neurons.runtime.origin import Origin
from fairseq_neurons.runtime.team import team

FORMAT = 1
MEASURES = ("svcca", "pwcca", "cka")
MAX_STORES = 200


@dataclass(frozen=True, eq=False)
class Similarity:
    names: tuple[str, ...]
    scores: dict[str, np.ndarray]  # by method: stores × stores; PWCCA is weighted by the row's neurons
    origins: tuple[Origin, ...]
    words: int
    settings: dict[str, Any]

    def table(self, method: str) -> list[list[str]]:
        """For people to read. The columns carry the numbers of the rows."""
        digits = len(str(len(self.names) - 1))
        rows = [[method, *map(str, range(len(self.names)))]]
        for number, (name, scores) in enumerate(zip(self.names, self.scores[method], strict=True)):
            rows.append([f"{number:{digits}} {name}", *(f"{score:.2f}" for score in scores)])
        return rows

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "Similarity":
        count, origins = len(saved["names"]), tuple(map(Origin.from_json, saved["origins"]))
        scores = {method: np.array(rows, float).reshape(count, count) for method, rows in saved["similarity"].items()}
        return cls(tuple(saved["names"]), scores, origins, saved["words"], saved["settings"])

    def save(self, folder: Path) -> None:
        fields = {"format": FORMAT, "names": self.names, "words": self.words, "settings": self.settings}
        scores = {method: matrix.tolist() for method, matrix in self.scores.items()}
        origins = [asdict(origin) for origin in self.origins]
        write_json(folder / "similarity.json", {**fields, "origins": origins, "similarity": scores})
        pairs = itertools.permutations(range(len(self.names)), 2)
        rows = ([self.names[a], self.names[b], *(matrix[a][b] for matrix in scores.values())] for a, b in pairs)
        write_csv(folder / "similarity.csv", [["store", "other", *scores], *rows])


def similarity(
    stores: Sequence[Store | AnyPath],
    output: AnyPath | None = None,
    *,
    methods: Sequence[str] | str = MEASURES,
    kept_variance: float = 0.99,
    standardize: bool = False,
    progress: bool = False,
) -> Similarity:
    """Compare every store with every other, in one pass. They may be layers of one model."""
    methods, opened = chosen_methods(methods, MEASURES, "measure of similarity"), list(map(as_store, stores))
    check_kept_variance(kept_variance)
    if not 2 <= len(opened) <= MAX_STORES:
        raise InputError(f"similarity compares 2 to {MAX_STORES} stores, not {len(opened)}: give that many")
    check_same_text(opened)
    moments = Moments.over(opened, progress=progress)
    if set(methods) != {"cka"}:
        warn_if_few_words(opened)
    scores = {
        method: _cka(moments, standardize)
        if method == "cka"
        else _cca(moments, kept_variance if method == "svcca" else 1, standardize, weighted=method == "pwcca")
        for method in methods
    }
    names, origins = distinct_names([store.path for store in opened]), (store.origin for store in opened)
    settings = {"kept_variance": kept_variance, "standardize": standardize}
    result = Similarity(tuple(names), scores, tuple(origins), moments.words, settings)
    if output is not None and team().leads:
        result.save(Path(output))
    return result


def _cka(moments: Moments, standardize: bool) -> np.ndarray:
    block, count = moments.correlation if standardize else moments.covariance, len(moments.columns)
    norms, scores = [np.linalg.norm(block(store, store)) for store in range(count)], np.eye(count)
    for a, b in itertools.combinations(range(count), 2):
        scores[a, b] = scores[b, a] = np.linalg.norm(block(a, b)) ** 2 / (norms[a] * norms[b])
    return scores.clip(max=1)


def _cca(moments: Moments, kept_variance: float, standardize: bool, *, weighted: bool) -> np.ndarray:
    """The mean canonical correlation; if weighted, by how much of the row's neurons each canonical variable holds."""
    count = len(moments.columns)
    # Without a cut, CCA does not depend on the neurons' scales, and standardising keeps small ones above the noise.
    scaled = standardize or kept_variance == 1
    whiteners = [
        principal_components(moments, store, kept_variance=kept_variance, standardize=scaled).whitener
        for store in range(count)
    ]
    loadings = [moments.covariance(store, store) @ whiteners[store] for store in range(count)] if weighted else []
    scores = np.eye(count)
    for a, b in itertools.combinations(range(count), 2):
        cross = whiteners[a].T @ moments.covariance(a, b) @ whiteners[b]
        if not weighted:
            scores[a, b] = scores[b, a] = np.linalg.svd(cross, compute_uv=False).mean()
            continue
        left, correlations, right = np.linalg.svd(cross, full_matrices=False)
        for row, column, rotation in ((a, b, left), (b, a, right.T)):
            held = np.abs(loadings[row] @ rotation)
            weights = moments.inverse_deviation(row) @ held if standardize else held.sum(axis=0)
            scores[row, column] = np.average(correlations, weights=weights)
    return scores.clip(max=1)
