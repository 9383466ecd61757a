"""Fitting the rule that picks the source words to edit: a linear classifier of their states."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
from fairseq.hub_utils import GeneratorHubInterface
from sklearn.linear_model import LogisticRegression

from fairseq_neurons.control.examples.example import Example
from fairseq_neurons.control.fitting.states import word_states
from fairseq_neurons.interventions.controller import WordPicker
from fairseq_neurons.linguistics.patterns import bare
from fairseq_neurons.model.inputs.batches import make_batches
from fairseq_neurons.model.running.attention import source_attention
from fairseq_neurons.model.running.decoding import Decoding

_INVERSE_PENALTY = 0.02
_ROUNDS = 4  # of guessing each example's word, and fitting the rule to the guesses
_OFTEN = 0.25  # of the examples that have a spelling: if it is the guess in so many, it counts in all


def fit_picker(states: np.ndarray, wanted: np.ndarray, site: str, *, eager: bool = True) -> WordPicker | None:
    """None if all words are `wanted`. If `eager`, the two classes weigh the same: a missed word cannot be steered."""
    if wanted.all():
        return None
    centre = states.mean(axis=0)
    deviation = states.std(axis=0)
    unit = deviation + 0.1 * deviation.mean() + 1e-12
    weighting = "balanced" if eager else None
    classifier = LogisticRegression(C=_INVERSE_PENALTY, class_weight=weighting, max_iter=1000, tol=1e-3)
    fitted = classifier.fit((states - centre) / unit, wanted)
    weights = np.array([float(f"{weight:.4g}") for weight in fitted.coef_[0] / unit])  # for a short file, at any scale
    return WordPicker(weights, np.array(fitted.intercept_[0] - centre @ weights).round(3), site)


def scores_of(picker: WordPicker, states: np.ndarray) -> np.ndarray:
    """A word is picked if its score is positive."""
    return states @ picker.weights + picker.bias


def picker_scores(picker: WordPicker, states: np.ndarray, wanted: np.ndarray) -> dict[str, float]:
    picked = scores_of(picker, states) > 0
    hits = int((picked & wanted).sum())
    return {"precision": hits / max(int(picked.sum()), 1), "recall": hits / max(int(wanted.sum()), 1)}


def picker_of_examples(model: GeneratorHubInterface, examples: Sequence[Example], site: str) -> WordPicker | None:
    """None if nothing tells which words they are about: they name none, and the model shows no attention."""
    states = word_states(model, [site], [each.source for each in examples])[site]
    stacked = np.vstack(states)
    if all(each.words is not None for each in examples):
        return fit_picker(stacked, _named(examples), site)
    attention = _attention_at_differences(model, examples)
    if not attention:
        return None
    spelled = [[re.split(r"['’]", bare(word).lower())[0] for word in each.source.line.split()] for each in examples]
    evidence = _evidence(spelled, attention)
    picker = None
    for _ in range(_ROUNDS):
        guesses = {}
        for number, weights in evidence.items():
            belief = 0 if picker is None else scores_of(picker, states[number])
            guesses[number] = int(np.argmax(np.log(weights + 1e-12) + belief))
        picker = fit_picker(stacked, _meant(spelled, guesses), site, eager=False)  # or "I've" would pass for "you've"
    return picker


def _meant(spelled: Sequence[Sequence[str]], guesses: dict[int, int]) -> np.ndarray:
    """For each word of each example. "Do you like your car?" has one guess, but "your" is no less meant than "you"."""
    guessed = Counter(spelled[number][place] for number, place in guesses.items())
    present = Counter(word for number in guesses for word in set(spelled[number]))
    usual = {word for word, count in guessed.items() if count >= _OFTEN * present[word]}
    return np.array(
        [
            number in guesses and (place == guesses[number] or word in usual)
            for number, words in enumerate(spelled)
            for place, word in enumerate(words)
        ]
    )


def _evidence(spelled: Sequence[Sequence[str]], attention: dict[int, np.ndarray]) -> dict[int, np.ndarray]:
    """Attention also falls on the verb that is being inflected, but "you" is what all such examples have in common.

    So it is weighted by all that a word gets in any example, and by how rare the word is where nothing is to change.
    """
    total: dict[str, float] = defaultdict(float)
    for number, weights in attention.items():
        for word, weight in zip(spelled[number], weights, strict=True):
            total[word] += weight
    asking = Counter(word for number in attention for word in set(spelled[number]))
    others = Counter(word for number, words in enumerate(spelled) if number not in attention for word in set(words))
    odds = len(attention) / max(len(spelled) - len(attention), 1)
    prior = {word: total[word] * (count / (count + odds * others[word])) ** 2 for word, count in asking.items()}
    return {number: weights * [prior[word] for word in spelled[number]] for number, weights in attention.items()}


def _named(examples: Sequence[Example]) -> np.ndarray:
    """For each word of each example, whether any example with that source asks for a change there."""
    named: dict[str, set[int]] = defaultdict(set)
    for each in examples:
        named[each.source.line].update(each.words or () if each.asks_for_change else ())
    return np.array([word in named[each.source.line] for each in examples for word in range(len(each.source.spans))])


def _attention_at_differences(model: GeneratorHubInterface, examples: Sequence[Example]) -> dict[int, np.ndarray]:
    """For each example that asks for a change: how much each source word is looked at while the change is written."""
    decoding = Decoding(model)
    found = {}
    numbered = ((number, each.source) for number, each in enumerate(examples) if each.asks_for_change)
    for batch in make_batches(model, numbered):
        _, by_site = source_attention(
            decoding, batch, [examples[line].wanted for line in batch.lines], every_layer=True
        )
        for line, *layers in zip(batch.lines, *by_site.values(), strict=True) if by_site else ():
            example = examples[line]
            lettered = [any(map(str.isalnum, piece)) for piece in example.source.surfaces]  # punctuation draws much
            by_piece = np.mean(layers, axis=0)[example.differing].mean(axis=0) * lettered
            found[line] = by_piece @ example.source.membership
    return found
