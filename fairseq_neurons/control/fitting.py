"""What can be read off the source words' states: the paper's neurons, and the rule that picks words."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from fairseq.hub_utils import GeneratorHubInterface
from sklearn.linear_model import LogisticRegression

from fairseq_neurons.activations.states import StateReader
from fairseq_neurons.activations.store import Store
from fairseq_neurons.control.protocol import Pair, Trial
from fairseq_neurons.interventions.controller import NeuronSetting, Rule
from fairseq_neurons.model.batches import make_batches
from fairseq_neurons.probing.gaussian import ClassMoments, classify
from fairseq_neurons.probing.split import Split


def labelled_states(
    model: GeneratorHubInterface, site: str, pairs: Sequence[Pair], trials: Sequence[Trial], values: Sequence[str]
) -> tuple[np.ndarray, np.ndarray]:
    """The state of each word of `pairs`, and the place in `values` of its translation's value, or -1."""
    reader, states = StateReader(model, [site]), dict[int, np.ndarray]()
    for batch in make_batches(model, enumerate(pair.source for pair in pairs)):
        states.update(zip(batch.lines, reader.read(batch)[site], strict=True))
    codes = {pair: np.full(len(states[number]), -1) for number, pair in enumerate(pairs)}
    for trial in trials:
        if trial.pair in codes and trial.mark.value in values:
            codes[trial.pair][list(trial.words)] = values.index(trial.mark.value)
    return np.vstack([states[number] for number in range(len(pairs))]), np.concatenate(list(codes.values()))


def ranked_neurons(states: np.ndarray, codes: np.ndarray) -> NeuronSetting:
    """All neurons, best first by the balanced accuracy of their Gaussians. Code 0 is `from`, and 1 is `to`."""
    with tempfile.TemporaryDirectory() as folder:
        np.save(Path(folder, "states.npy"), states[codes >= 0])
        store, codes = Store(Path(folder, "states.npy")), codes[codes >= 0]
        moments = ClassMoments.over(store, codes, 2)
        tally = classify(store, moments, Split(2, codes, codes, codes < 0), None, equal_priors=True).whole
    order = np.argsort(-tally.score("balanced_accuracy"), kind="stable")
    before, after = moments.means[:, order]
    return NeuronSetting(order, after, after - before)


def top(ranked: NeuronSetting, count: int) -> NeuronSetting:
    return NeuronSetting(ranked.neurons[:count], ranked.means[:count], ranked.differences[:count])


def at_random(ranked: NeuronSetting, count: int, random: np.random.Generator) -> NeuronSetting:
    """Other neurons, moved from their own `from` means just as far as the top ones are."""
    drawn, best = count + random.choice(len(ranked.neurons) - count, count, replace=False), top(ranked, count)
    starts = (ranked.means - ranked.differences)[drawn]
    return NeuronSetting(ranked.neurons[drawn], starts + best.differences, best.differences)


def fit_rule(states: np.ndarray, wanted: np.ndarray) -> Rule | None:
    if wanted.all():
        return None
    centre, unit = states.mean(axis=0), states.std(axis=0) + 1e-6
    fitted = LogisticRegression(C=0.1, max_iter=1000, tol=1e-3).fit((states - centre) / unit, wanted)
    weights = (fitted.coef_[0] / unit).astype(float).round(3)
    return Rule(weights, np.array(fitted.intercept_[0] - centre @ weights).round(3))


def rule_scores(rule: Rule, states: np.ndarray, wanted: np.ndarray) -> dict[str, float]:
    picked = states @ rule.weights + rule.bias > 0
    hits = int((picked & wanted).sum())
    return {"precision": hits / max(int(picked.sum()), 1), "recall": hits / max(int(wanted.sum()), 1)}
