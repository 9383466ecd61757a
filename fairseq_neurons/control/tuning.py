"""Choosing each method's settings on the dev trials, and scoring them on the test trials."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from fairseq_neurons.control.bench import Bench
from fairseq_neurons.control.fitting import at_random, top
from fairseq_neurons.control.outcomes import Outcome, Rates
from fairseq_neurons.control.plan import Plan
from fairseq_neurons.control.results import Measurement
from fairseq_neurons.control.trials import Trial, edits_for
from fairseq_neurons.erasure.scoring import Scorer
from fairseq_neurons.interventions.controller import NeuronSetting, Shift
from fairseq_neurons.interventions.edits import Transform
from fairseq_neurons.interventions.steering import Steering
from fairseq_neurons.runtime.intervals import Interval
from fairseq_neurons.runtime.team import team
from fairseq_neurons.text.words import Sentence

logger = logging.getLogger(__name__)

_RANDOM_DRAWS = 20
_EXAMPLES = 6


@dataclass(frozen=True)
class Candidate:
    """One method at one strength."""

    method: str
    edits: Sequence[NeuronSetting | Shift]  # the trials take turns among them
    strength: float

    def measured(self, outcomes: Sequence[Outcome]) -> Measurement:
        count = alpha = None
        if self.edits and isinstance(edit := self.edits[0], NeuronSetting):
            count = len(edit.neurons)
            alpha = float(edit.values(self.strength)[0]) if self.method == "neurons" else None
        return Measurement(self.method, count, self.strength, alpha, Rates.of(outcomes))


def best(rates: Sequence[Rates], budget: float | None) -> int:
    """Without a budget, the most successes, as in the paper. With one, the most faithful successes within it."""
    places = range(len(rates))
    if budget is None:
        return max(places, key=lambda place: rates[place].success.value)
    within = [place for place in places if rates[place].collateral.value <= budget]
    if not within:
        logger.warning(f"no strength keeps collateral change within {budget:.0%}, so the gentlest one is chosen")
        return min(places, key=lambda place: rates[place].collateral.value)
    return max(within, key=lambda place: (rates[place].faithful or rates[place].success).value)


class Tuning:
    """Of one goal. `scorer` has a line for each test trial."""

    def __init__(self, dev: Bench, test: Bench, scorer: Scorer, plan: Plan) -> None:
        self._dev = dev
        self._test = test
        self._scorer = scorer
        self._plan = plan
        self._random = np.random.default_rng(plan.seed)
        self._shown = self._random.permutation(len(test.trials))[:_EXAMPLES].tolist()
        self.on_dev: list[Measurement] = []
        self.on_test: list[Measurement] = []
        self.examples = [_example(test.trials[number]) for number in self._shown]
        self._score([Candidate("untouched", [], 0)], chosen_strength=0)

    def neurons(self, ranked: NeuronSetting, *, within_budget: bool) -> tuple[Candidate, Measurement]:
        """The chosen number of neurons is scored at every β, and so are as many random ones."""
        betas = self._plan.betas
        candidates = [
            Candidate("neurons", [top(ranked, count)], beta) for count in self._plan.neurons for beta in betas
        ]
        chosen, on_dev = self._choose(candidates, self._plan.budget if within_budget else None)
        drawn = [at_random(ranked, on_dev.neurons or 0, self._random) for _ in range(_RANDOM_DRAWS)]
        scored = [Candidate("neurons", chosen.edits, beta) for beta in betas]
        scored += [Candidate("random", drawn, beta) for beta in betas]
        self._score(scored, chosen.strength)
        return chosen, on_dev

    def learned(self, shift: Shift) -> tuple[Candidate, Measurement]:
        candidates = [Candidate("learned", [shift], strength) for strength in self._plan.strengths]
        chosen, on_dev = self._choose(candidates, self._plan.budget)
        self._score(candidates, chosen.strength)
        return chosen, on_dev

    def _choose(self, candidates: Sequence[Candidate], budget: float | None) -> tuple[Candidate, Measurement]:
        def measure(candidate: Candidate) -> Measurement:
            return candidate.measured(self._dev.judge(self._translate(self._dev, candidate)))

        measurements = team().map(measure, candidates)
        chosen = best([each.rates for each in measurements], budget)
        self.on_dev += [replace(each, chosen=place == chosen) for place, each in enumerate(measurements)]
        return candidates[chosen], measurements[chosen]

    def _score(self, candidates: Sequence[Candidate], chosen_strength: float) -> None:
        for measurement, shown in team().map(self._measure_on_test, candidates):
            chosen = measurement.strength == chosen_strength
            self.on_test.append(replace(measurement, chosen=chosen))
            if chosen and measurement.method in ("neurons", "learned"):
                for example, after in zip(self.examples, shown, strict=True):
                    example["after"][measurement.method] = after

    def _measure_on_test(self, candidate: Candidate) -> tuple[Measurement, list[dict[str, Any]]]:
        """With what became of the trials that are shown as examples."""
        translations = self._translate(self._test, candidate)
        outcomes = self._test.judge(translations)
        lines = [translation.line for translation in translations]
        bleu = Interval.of_resamples(self._scorer.resample(lines).bleu)
        shown = [
            {"translation": lines[number], "outcome": outcomes[number].kind, "faithful": outcomes[number].faithful}
            for number in self._shown
        ]
        return replace(candidate.measured(outcomes), bleu=bleu), shown

    def _translate(self, bench: Bench, candidate: Candidate) -> list[Sentence]:
        if not candidate.edits:
            return [trial.sentence.translation for trial in bench.trials]
        edits = []
        for turn, edit in enumerate(candidate.edits):
            edit_at = partial(Transform, Steering.of(edit, candidate.strength), site=self._plan.site)
            edits += edits_for(bench.trials, range(turn, len(bench.trials), len(candidate.edits)), edit_at)
        return bench.translate(edits, self._plan.site, key=[list(map(vars, candidate.edits)), candidate.strength])


def _example(trial: Trial) -> dict[str, Any]:
    sentence = trial.sentence
    shown = {"source": sentence.source.line, "word": trial.word, "before": sentence.translation.line}
    return shown | {"line": sentence.line, "after": {}}
