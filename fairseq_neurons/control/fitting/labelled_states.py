"""What can be read off the source words' states: the paper's neurons, and which words to edit."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from fairseq.hub_utils import GeneratorHubInterface
from sklearn.linear_model import LogisticRegression

from fairseq_neurons.activations.moments import RunningMoments
from fairseq_neurons.activations.ranking import Ranking
from fairseq_neurons.activations.word_states import StateReader
from fairseq_neurons.control.examples.trials import Translated, Trial
from fairseq_neurons.interventions.controller import Controller, NeuronSetting, WordPicker
from fairseq_neurons.model.inputs.batches import make_batches
from fairseq_neurons.probing.labels.classes import IGNORED
from fairseq_neurons.probing.probes.gaussian import Gaussians
from fairseq_neurons.text.words import Sentence

_FROM = 0  # the code of the value to steer from; the other has 1


@dataclass(frozen=True, eq=False)
class LabelledStates:
    states: np.ndarray  # words × neurons
    codes: np.ndarray  # which of the two values each word's translation has, or IGNORED

    @classmethod
    def read(
        cls,
        model: GeneratorHubInterface,
        site: str,
        sentences: Sequence[Translated],
        trials: Sequence[Trial],
        values: Sequence[str],
    ) -> "LabelledStates":
        states = word_states(model, site, [sentence.source for sentence in sentences])
        codes = {sentence: np.full(len(own), IGNORED) for sentence, own in zip(sentences, states, strict=True)}
        for trial in trials:
            if trial.sentence in codes and trial.mark.value in values:
                codes[trial.sentence][list(trial.words)] = values.index(trial.mark.value)
        return cls(np.vstack(states), np.concatenate(list(codes.values())))


def word_states(model: GeneratorHubInterface, site: str, sentences: Sequence[Sentence]) -> list[np.ndarray]:
    """Words × neurons for each sentence, at each word's last piece."""
    reader = StateReader(model, [site])
    states: dict[int, np.ndarray] = {}
    for batch in make_batches(model, enumerate(sentences)):
        states.update(zip(batch.lines, reader.read(batch)[site], strict=True))
    return [states[number] for number in range(len(sentences))]


def ranked_neurons(words: LabelledStates, ranking: Ranking | None) -> NeuronSetting:
    """All neurons, best first: those of any `ranking`, and then by the balanced accuracy of their Gaussians."""
    labelled = words.codes != IGNORED
    codes = words.codes[labelled]
    rows = words.states[labelled]
    running = RunningMoments(rows.shape[1], groups=2)
    running.add(rows, codes)
    moments = running.result()
    tally = Gaussians(moments, equal_priors=True).tally(rows, codes)
    order = np.argsort(-tally.score("balanced_accuracy"), kind="stable")
    if ranking is not None:
        listed = np.asarray(ranking.neurons)
        order = np.concatenate([listed, order[~np.isin(order, listed)]])
    from_means, to_means = moments.means[:, order]
    return NeuronSetting(order, to_means, to_means - from_means)


def top(ranked: NeuronSetting, count: int) -> NeuronSetting:
    return NeuronSetting(ranked.neurons[:count], ranked.means[:count], ranked.differences[:count])


def at_random(ranked: NeuronSetting, count: int, random: np.random.Generator) -> NeuronSetting:
    """Other neurons, moved from their own `from` means just as far as the top ones are."""
    places = count + random.choice(len(ranked.neurons) - count, count, replace=False)
    from_means = (ranked.means - ranked.differences)[places]
    differences = ranked.differences[:count]
    return NeuronSetting(ranked.neurons[places], from_means + differences, differences)


def fit_picker(words: LabelledStates) -> WordPicker | None:
    """A linear classifier of the words whose translation has the `from` value. None if all have."""
    wanted = words.codes == _FROM
    if wanted.all():
        return None
    centre = words.states.mean(axis=0)
    unit = words.states.std(axis=0) + 1e-6
    fitted = LogisticRegression(C=0.1, max_iter=1000, tol=1e-3).fit((words.states - centre) / unit, wanted)
    weights = np.array([float(f"{weight:.4g}") for weight in fitted.coef_[0] / unit])  # for a short file, at any scale
    return WordPicker(weights, np.array(fitted.intercept_[0] - centre @ weights).round(3))


def picked_by(picker: WordPicker, states: np.ndarray) -> np.ndarray:
    return states @ picker.weights + picker.bias > 0


def picked_words(
    model: GeneratorHubInterface, controller: Controller, sentences: Sequence[Sentence]
) -> list[list[int]]:
    """For each sentence, the words that the controller edits when none are named."""
    if controller.rule is None:
        return [list(range(len(sentence.spans))) for sentence in sentences]
    states = word_states(model, controller.origin.site or "encoder", sentences)
    return [np.flatnonzero(picked_by(controller.rule, own)).tolist() for own in states]


def picker_scores(picker: WordPicker, words: LabelledStates) -> dict[str, float]:
    picked = picked_by(picker, words.states)
    wanted = words.codes == _FROM
    hits = int((picked & wanted).sum())
    return {"precision": hits / max(int(picked.sum()), 1), "recall": hits / max(int(wanted.sum()), 1)}
