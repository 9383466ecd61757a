"""What can be guessed without the activations, from the same training words and under the same priors as a probe."""

import numpy as np

from fairseq_neurons.probing.labels.classes import Labels
from fairseq_neurons.probing.probes.scores import Predictions
from fairseq_neurons.probing.probes.split import Split

_TIE = 1e-9  # of a class's votes: too little to outweigh one word


def baselines(labels: Labels, split: Split, *, equal_priors: bool) -> dict[str, Predictions]:
    held_out = split.test >= 0
    counts = split.counts(split.train)
    majority = np.full(len(held_out), counts.argmax())
    guessed = {"majority": majority}
    if labels.positive is not None:  # the better guess for F1, where the majority scores 0
        guessed["always_positive"] = np.full_like(majority, labels.positive)
    if labels.corpus.text is not None:
        # The model saw "Dogs)" with its capital and its bracket, so the baseline does too. Failing that, it has "dogs".
        weights = 1 / counts.clip(min=1) if equal_priors else np.ones(split.classes)
        by_type = _usual_classes(labels.corpus.types, split, weights, otherwise=majority)
        guessed["word_identity"] = _usual_classes(labels.corpus.forms, split, weights, otherwise=by_type)
    return {name: Predictions(each[held_out], split.test[held_out], split.classes) for name, each in guessed.items()}


def _usual_classes(kinds: np.ndarray, split: Split, weights: np.ndarray, otherwise: np.ndarray) -> np.ndarray:
    """For each word, the class that its kind most often had in training. A tie goes to the commoner class."""
    learned = split.train >= 0
    pairs = kinds[learned].astype(np.int64) * split.classes + split.train[learned]
    pairs, times = np.unique(pairs, return_counts=True)
    seen, classes = np.divmod(pairs, split.classes)
    counts = split.counts(split.train)
    votes = times * weights[classes] * (1 + _TIE * counts[classes] / counts.sum())
    order = np.lexsort((-votes, seen))
    _, starts = np.unique(seen[order], return_index=True)
    winners = order[starts]
    usual = np.full(kinds.max() + 1, -1)
    usual[seen[winners]] = classes[winners]
    return np.where(usual[kinds] >= 0, usual[kinds], otherwise)
