"""LEACE (Belrose et al. 2023): the smallest affine edit after which no linear classifier can read a concept."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fairseq_neurons.activations.store import Store, as_store
from fairseq_neurons.interventions.concept import ConceptEraser
from fairseq_neurons.probing.labels.classes import Labels, check_labels, file_safe
from fairseq_neurons.probing.labels.files import one_labelling
from fairseq_neurons.probing.probes.gaussian import check_finite
from fairseq_neurons.probing.probes.split import check_two_classes
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import AnyPath, write_text
from fairseq_neurons.runtime.folders import owning, replacing

MAX_WIDTH = 16_384  # the covariance is held in memory: 2 GB at this width
_NUMBERS_A_BLOCK = 1 << 21
_NEGLIGIBLE = 1e-6  # a correlation of whitened states with the classes, below which there is only rounding


def fit_eraser(
    store: Store | AnyPath,
    labels: Labels | Sequence[Labels] | AnyPath,
    output: AnyPath | None = None,
    *,
    name: str | None = None,
    shrinkage: bool = True,
) -> ConceptEraser:
    """The edit that gives all classes of `labels` the same mean state. Words without a label are left out of the fit.

    It reads the store once. `shrinkage` steadies the covariance of a small store, as concept-erasure does by default.
    `output` is a folder, for NAME.concept.json and an edits file that applies it, NAME.edits.jsonl.
    """
    store = as_store(store)
    labels = one_labelling(store, labels)
    check_labels(store, labels)
    check_two_classes(labels)
    with owning(output):
        moments = ConceptMoments.over(store, labels.codes, len(labels.classes))
        eraser = moments.eraser(shrinkage=shrinkage)
        if not len(eraser.right):
            raise InputError(
                f"{labels.source}: its classes already have one mean in {store.path}, so there is nothing to erase"
            )
        settings = labels.settings | {"concept": labels.title, "classes": labels.counts, "shrinkage": shrinkage}
        eraser = replace(
            eraser,
            name=f"{file_safe(name) if name else store.path.stem + labels.file_ending}.concept",
            origin=store.origin,
            settings=settings | {"variance_changed": moments.share_changed(eraser)},
        )
        if output is not None:
            _save(eraser, output)
    return eraser


def edits_file_name(eraser: ConceptEraser) -> str:
    return f"{eraser.name.removesuffix('.concept')}.edits.jsonl"


def _save(eraser: ConceptEraser, folder: AnyPath) -> None:
    edit = {"op": "concept", "file": eraser.file_name}
    if eraser.origin.site is not None:
        edit["site"] = eraser.origin.site
    with replacing(folder) as staging:
        eraser.write(staging)
        write_text(staging / edits_file_name(eraser), json.dumps(edit) + "\n")


@dataclass(frozen=True, eq=False)
class ConceptMoments:
    words: int
    mean: np.ndarray
    covariance: np.ndarray  # neurons × neurons
    with_classes: np.ndarray  # neurons × classes: the covariance with the one-hot labels

    @classmethod
    @np.errstate(over="ignore", invalid="ignore")
    def over(cls, store: Store, codes: np.ndarray, classes: int) -> "ConceptMoments":
        """Sums are of the distance from the first block's mean, which keeps them accurate under any offset."""
        if store.width > MAX_WIDTH:
            raise InputError(
                f"{store.path} has {store.width:,} neurons, and the limit is {MAX_WIDTH:,}: use another site"
            )
        products = np.zeros((store.width, store.width))
        class_sums = np.zeros((classes, store.width))
        centre = None
        size = max(_NUMBERS_A_BLOCK // store.width, 1024)
        for number, block in enumerate(store.blocks(size)):
            own = codes[number * size : (number + 1) * size]
            rows = np.asarray(block[own >= 0], dtype=float)
            if len(rows):
                centre = rows.mean(axis=0) if centre is None else centre
                rows -= centre
                products += rows.T @ rows
                class_sums += (own[own >= 0] == np.arange(classes)[:, None]) @ rows
        check_finite(store, products)
        counts = np.bincount(codes[codes >= 0], minlength=classes)
        words = int(counts.sum())
        shift = class_sums.sum(axis=0) / words
        covariance = products / words - np.outer(shift, shift)
        with_classes = (class_sums - np.outer(counts, shift)).T / words
        return cls(words, centre + shift, covariance, with_classes)

    def eraser(self, *, shrinkage: bool) -> ConceptEraser:
        """Whiten, find the directions that covary with the classes, and remove them there."""
        variances, axes = np.linalg.eigh(self.covariance)
        if shrinkage:
            variances = _shrunk(variances, self.words)
        kept = variances > variances.max() * len(variances) * np.finfo(float).eps
        deviations = np.sqrt(variances[kept])
        whitening = (axes[:, kept] / deviations).T
        unwhitening = axes[:, kept] * deviations
        directions, strengths, _ = np.linalg.svd(whitening @ self.with_classes, full_matrices=False)
        directions = directions[:, strengths > _NEGLIGIBLE]
        return ConceptEraser(name="", left=unwhitening @ directions, right=directions.T @ whitening, mean=self.mean)

    def share_changed(self, eraser: ConceptEraser) -> float:
        """The mean squared change of a state, as a share of the states' variance."""
        removed = eraser.right @ self.covariance @ eraser.right.T
        return float(np.sum(eraser.left.T @ eraser.left * removed) / np.trace(self.covariance))


def _shrunk(variances: np.ndarray, words: int) -> np.ndarray:
    """A covariance's eigenvalues, moved towards their mean by optimal linear shrinkage."""
    mean = np.full_like(variances, variances.mean())
    spread = np.sum((variances - mean) ** 2)
    if not spread:
        return variances
    pull = variances.sum() ** 2 / words / spread
    shrunk = variances + pull * (mean - variances)
    return shrunk if shrunk.min() > 0 else mean  # with very few words it overshoots
