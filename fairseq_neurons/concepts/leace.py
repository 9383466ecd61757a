"""LEACE (Belrose et al. 2023): the smallest affine edit after which no linear classifier can read a concept."""

import json
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fairseq_neurons.activations.moments import Moments
from fairseq_neurons.activations.store import Store, as_store
from fairseq_neurons.concepts.settings import ConceptSettings
from fairseq_neurons.interventions.concept import ConceptEraser
from fairseq_neurons.probing.labels.classes import Labels, file_safe
from fairseq_neurons.probing.labels.files import one_labelling
from fairseq_neurons.probing.probes.split import check_two_classes
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import AnyPath, write_text
from fairseq_neurons.runtime.folders import claim, replacing, writes
from fairseq_neurons.runtime.team import team

MAX_WIDTH = 16_384  # the covariance is held in memory: 2 GB at this width
_NEGLIGIBLE = 1e-6  # a correlation of whitened states with the classes, below which there is only rounding


@writes()
def fit_eraser(
    store: Store | AnyPath,
    labels: Labels | Sequence[Labels] | AnyPath,
    output: AnyPath | None = None,
    *,
    name: str | None = None,
    shrinkage: bool = ConceptSettings.shrinkage,
    overwrite: bool = False,
) -> ConceptEraser:
    """Fit the smallest edit that gives all classes the same mean state (LEACE). It reads the store once.

    Args:
        store: A `Store`, or its file.
        labels: `Labels`, or a file with one label a word. Words without a label are left out of the fit.
        output: A folder, for NAME.concept.json and an edits file that applies it, NAME.edits.jsonl.
        name: That NAME. By default it is made of the store's and the property's.
        shrinkage: Shrink the covariance, which steadies a small store, as concept-erasure does by default.
        overwrite: Replace a different result, or a file of yours, of the same name.
    """
    store = as_store(store)
    labels = one_labelling(store, labels)
    check_two_classes(labels)
    stem = file_safe(name) if name else store.path.stem + labels.file_ending
    claim(f"{stem}.concept.json", f"{stem}.edits.jsonl", name=None, labels=[labels.fingerprint, labels.settings])
    moments = concept_moments(store, labels.codes, len(labels.classes))
    eraser = eraser_of(moments, shrinkage=shrinkage)
    if not len(eraser.right):
        raise InputError(
            f"{labels.source}: its classes already have one mean in {store.path}, so there is nothing to erase"
        )
    settings = labels.settings | {"concept": labels.title, "classes": labels.counts, "shrinkage": shrinkage}
    settings["variance_changed"] = _share_changed(eraser, moments.covariance)
    eraser = replace(eraser, name=f"{stem}.concept", origin=store.origin, settings=settings)
    if output is not None and team().leads:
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


def concept_moments(store: Store, codes: np.ndarray, classes: int) -> Moments:
    if store.width > MAX_WIDTH:
        raise InputError(f"{store.path} has {store.width:,} neurons, and the limit is {MAX_WIDTH:,}: use another site")
    return Moments.over(store, codes, classes, covariance=True)


def eraser_of(moments: Moments, *, shrinkage: bool) -> ConceptEraser:
    """Whiten, find the directions that covary with the classes, and remove them there."""
    variances, axes = np.linalg.eigh(moments.covariance)
    if shrinkage:
        variances = _shrunk(variances, moments.words)
    kept = variances > variances.max() * len(variances) * np.finfo(float).eps
    deviations = np.sqrt(variances[kept])
    whitening = (axes[:, kept] / deviations).T
    unwhitening = axes[:, kept] * deviations
    with_classes = (moments.means - moments.mean).T * moments.counts / moments.words  # of the one-hot labels
    directions, strengths, _ = np.linalg.svd(whitening @ with_classes, full_matrices=False)
    directions = directions[:, strengths > _NEGLIGIBLE]
    return ConceptEraser(name="", left=unwhitening @ directions, right=directions.T @ whitening, mean=moments.mean)


def _share_changed(eraser: ConceptEraser, covariance: np.ndarray) -> float:
    """The mean squared change of a state, as a share of the states' variance."""
    removed = eraser.right @ covariance @ eraser.right.T
    return float(np.sum(eraser.left.T @ eraser.left * removed) / np.trace(covariance))


def _shrunk(variances: np.ndarray, words: int) -> np.ndarray:
    """A covariance's eigenvalues, moved towards their mean by optimal linear shrinkage."""
    mean = np.full_like(variances, variances.mean())
    spread = np.sum((variances - mean) ** 2)
    if not spread:
        return variances
    pull = variances.sum() ** 2 / words / spread
    shrunk = variances + pull * (mean - variances)
    return shrunk if shrunk.min() > 0 else mean  # with very few words it overshoots
