"""Choosing each method's settings on the dev trials, and scoring them on the test trials."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from fairseq_neurons.control.examples.rewritten_source import Rewrites
from fairseq_neurons.control.examples.trials import Trial, edits_for
from fairseq_neurons.control.fitting.labelled_states import at_random, top
from fairseq_neurons.control.judging.outcomes import Outcome, Rates
from fairseq_neurons.control.judging.trial_runner import TrialRunner
from fairseq_neurons.control.measurements import Measurement
from fairseq_neurons.control.settings import ControlSettings
from fairseq_neurons.interventions.controller import NeuronSetting, Shift, WordPicker
from fairseq_neurons.interventions.edits import Edit, Transform
from fairseq_neurons.interventions.steering import Steering
from fairseq_neurons.runtime.intervals import Interval
from fairseq_neurons.runtime.team import team
from fairseq_neurons.text.words import Sentence

_RANDOM_DRAWS = 20


@dataclass(frozen=True)
class Candidate:
    """One method at one strength."""

    method: str
    edits: Sequence[NeuronSetting | Shift]  # the trials take turns among them
    strength: float
    picker: WordPicker | None = None  # chooses the words, in place of each trial's own

    def measured(self, outcomes: Sequence[Outcome]) -> Measurement:
        count = alpha = None
        if self.edits and isinstance(edit := self.edits[0], NeuronSetting):
            count = len(edit.neurons)
            alpha = float(edit.values(self.strength)[0]) if self.method == "neurons" else None
        return Measurement(self.method, count, self.strength, alpha, Rates.of(outcomes))


def best(rates: Sequence[Rates], budget: float | None) -> int:
    """Without a budget, the most successes, as in the paper. With one, the most clean successes within it.

    If nothing is within it, the gentlest: its controller is then marked as over its budget.
    """
    places = range(len(rates))
    if budget is None:
        return max(places, key=lambda place: rates[place].success.value)
    within = [place for place in places if rates[place].collateral.value <= budget]
    if not within:
        return min(places, key=lambda place: rates[place].collateral.value)
    return max(within, key=lambda place: (rates[place].clean or rates[place].success).value)


class Tuning:
    """Of one goal. `bleu` scores a translation for each test trial."""

    def __init__(
        self, dev: TrialRunner, test: TrialRunner, bleu: Callable[[Sequence[str]], Interval], settings: ControlSettings
    ) -> None:
        self._dev = dev
        self._test = test
        self._bleu = bleu
        self._settings = settings
        self._random = np.random.default_rng(settings.seed)
        self.on_dev: list[Measurement] = []
        self.on_test: list[Measurement] = []
        self.trials = [_described(trial) for trial in test.trials]
        self._score([Candidate("untouched", [], 0)], chosen_strength=0)

    def rewritten(self, rewrites: Rewrites) -> None:
        """A trial whose source has no rewrite keeps its translation, and so fails."""
        if not rewrites:
            return
        translations = [trial.sentence.translation for trial in self._test.trials]
        for number, (_, target) in rewrites.items():
            translations[number] = target
        measurement, results = self._measure(Candidate("rewritten", [], 0), translations)
        self.on_test.append(replace(measurement, chosen=True))
        for number, (source, _) in rewrites.items():
            self.trials[number]["after"]["rewritten"] = results[number] | {"source": source.line}

    def picking(self, chosen: Candidate, picker: WordPicker) -> None:
        """The controller as it is mostly used. Every word of the sentence that has the old value is then to change."""
        self._score([replace(chosen, method="picked", picker=picker)], chosen.strength)

    def neurons(self, ranked: NeuronSetting, *, within_budget: bool) -> tuple[Candidate, Measurement]:
        """The chosen number of neurons is scored at every β, and so are as many random ones."""
        betas = self._settings.betas
        candidates = [
            Candidate("neurons", [top(ranked, count)], beta) for count in self._settings.neurons for beta in betas
        ]
        chosen, on_dev = self._choose(candidates, within_budget=within_budget)
        drawn = [at_random(ranked, on_dev.neurons or 0, self._random) for _ in range(_RANDOM_DRAWS)]
        scored = [Candidate("neurons", chosen.edits, beta) for beta in betas]
        scored += [Candidate("random", drawn, beta) for beta in betas]
        self._score(scored, chosen.strength)
        return chosen, on_dev

    def learned(self, shift: Shift) -> tuple[Candidate, Measurement]:
        candidates = [Candidate("learned", [shift], strength) for strength in self._settings.strengths]
        chosen, on_dev = self._choose(candidates, within_budget=True)
        self._score(candidates, chosen.strength)
        return chosen, on_dev

    def _choose(self, candidates: Sequence[Candidate], *, within_budget: bool) -> tuple[Candidate, Measurement]:
        def measure(candidate: Candidate) -> Measurement:
            return candidate.measured(self._dev.judge(self._translate(self._dev, candidate)))

        measurements = team().map(measure, candidates)
        budget = self._settings.budget if within_budget and self._settings.choose_by == "clean" else None
        chosen = best([each.rates for each in measurements], budget)
        self.on_dev += [replace(each, chosen=place == chosen) for place, each in enumerate(measurements)]
        return candidates[chosen], measurements[chosen]

    def _score(self, candidates: Sequence[Candidate], chosen_strength: float) -> None:
        def measure(candidate: Candidate) -> tuple[Measurement, list[dict[str, Any]]]:
            return self._measure(candidate, self._translate(self._test, candidate))

        for measurement, results in team().map(measure, candidates):
            chosen = measurement.strength == chosen_strength
            self.on_test.append(replace(measurement, chosen=chosen))
            if chosen and measurement.method != "untouched":
                for trial, result in zip(self.trials, results, strict=True):
                    trial["after"][measurement.method] = result

    def _measure(self, candidate: Candidate, translations: list[Sentence]) -> tuple[Measurement, list[dict[str, Any]]]:
        """On test, with what became of each trial."""
        everywhere = candidate.picker is not None
        outcomes = self._test.judge(translations, everywhere=everywhere)
        lines = [translation.line for translation in translations]
        results = []
        for number, (line, outcome) in enumerate(zip(lines, outcomes, strict=True)):
            marked = [min(mark.words) for mark in self._test.marks(number, everywhere=everywhere) if mark.words]
            judged = {"outcome": outcome.kind, "faithful": outcome.faithful, "verdict": outcome.verdict}
            results.append({"translation": line, "marked": marked, **judged})
        return replace(candidate.measured(outcomes), bleu=self._bleu(lines)), results

    def _translate(self, runner: TrialRunner, candidate: Candidate) -> list[Sentence]:
        if not candidate.edits:
            return [trial.sentence.translation for trial in runner.trials]
        site = self._settings.edited_site
        edits: list[Edit] = []
        for turn, edit in enumerate(candidate.edits):
            edit_at = partial(Transform, Steering.of(edit, candidate.strength, candidate.picker), site=site)
            numbers = range(turn, len(runner.trials), len(candidate.edits))
            edits += [edit_at()] if candidate.picker else edits_for(runner.trials, numbers, edit_at)
        return runner.translate(edits, site, key=asdict(candidate))


def _described(trial: Trial) -> dict[str, Any]:
    sentence = trial.sentence
    shown = {"source": sentence.source.line, "word": trial.word, "before": sentence.translation.line}
    return shown | {"line": sentence.line, "lemma": trial.mark.lemma, "after": {}}
