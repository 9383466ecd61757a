"""Choosing each method's settings on the dev trials, and scoring them on the test trials."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from fairseq_neurons.control.examples.example import edits_at
from fairseq_neurons.control.examples.rewritten_source import Rewrites
from fairseq_neurons.control.examples.trials import Trial
from fairseq_neurons.control.fitting.methods import Candidate, Fits, best
from fairseq_neurons.control.fitting.simple import RANDOM_DRAWS, random_neurons
from fairseq_neurons.control.judging.outcomes import Outcome, Rates
from fairseq_neurons.control.judging.trial_runner import TrialRunner
from fairseq_neurons.control.measurements import Measurement
from fairseq_neurons.control.settings import ControlSettings
from fairseq_neurons.interventions.edits import Edit, Transform
from fairseq_neurons.runtime.intervals import Interval
from fairseq_neurons.runtime.team import team
from fairseq_neurons.text.words import Sentence


def measured(candidate: Candidate, outcomes: Sequence[Outcome]) -> Measurement:
    count = alpha = None
    if setting := candidate.setting:
        count = len(setting.neurons)
        alpha = float(setting.values(candidate.strength)[0]) if candidate.method == "neurons" else None
    return Measurement(candidate.method, count, candidate.strength, alpha, Rates.of(outcomes), sites=candidate.sites)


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

    def picking(self, controller: Candidate, picked: Sequence[Sequence[int]]) -> None:
        """The controller as it is mostly used. Every word of the sentence that has the old value is then to change."""
        self.score(replace(controller, method="picked"))
        for trial, words in zip(self.trials, picked, strict=True):
            trial["after"]["picked"]["picked"] = list(words)

    def tune(self, fits: Fits, method: str) -> tuple[Candidate, Measurement]:
        """With how the chosen candidate did on dev. Only that one is scored on test, except in the paper's protocol."""
        candidates = list(itertools.chain.from_iterable(fits.candidates(method)))
        within_budget = method != "neurons" or fits.methods == ["neurons"]
        chosen, on_dev = self._choose(candidates, within_budget=within_budget)
        if method == "neurons":
            self._score_at_every_beta(fits, chosen, on_dev.neurons or 0)
        else:
            self.score(chosen)
        return chosen, on_dev

    def score(self, candidate: Candidate) -> None:
        self._score([candidate], candidate.strength)

    def _score_at_every_beta(self, fits: Fits, chosen: Candidate, count: int) -> None:
        """Beside as many random neurons."""
        assert fits.ranked is not None
        site, ranked = fits.ranked
        drawn = [{site: random_neurons(ranked, count, self._random)} for _ in range(RANDOM_DRAWS)]
        scored = [replace(chosen, strength=beta) for beta in self._settings.betas]
        scored += [Candidate("random", drawn, beta) for beta in self._settings.betas]
        self._score(scored, chosen.strength)

    def _choose(self, candidates: Sequence[Candidate], *, within_budget: bool) -> tuple[Candidate, Measurement]:
        def measure(candidate: Candidate) -> Measurement:
            return measured(candidate, self._dev.judge(self._translate(self._dev, candidate)))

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
        return replace(measured(candidate, outcomes), bleu=self._bleu(lines)), results

    def _translate(self, runner: TrialRunner, candidate: Candidate) -> list[Sentence]:
        if not candidate.draws:
            return [trial.sentence.translation for trial in runner.trials]
        steerings = candidate.steerings()
        edits: list[Edit] = []
        for turn, steering in enumerate(steerings):
            named = [(number, trial.words) for number, trial in enumerate(runner.trials)][turn :: len(steerings)]
            edits += [Transform(steering)] if candidate.picker else edits_at(steering, named)
        return runner.translate(edits, steerings[0].sites, key=asdict(candidate))


def _described(trial: Trial) -> dict[str, Any]:
    sentence = trial.sentence
    shown = {"source": sentence.source.line, "word": trial.word, "before": sentence.translation.line}
    return shown | {"line": sentence.line, "lemma": trial.mark.lemma, "after": {}}
