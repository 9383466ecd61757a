"""Choosing each method's settings on the dev trials, and scoring them on the test trials."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from fairseq_neurons.control.fitting import at_random, top
from fairseq_neurons.control.outcomes import Outcome, Rate, Rates
from fairseq_neurons.control.protocol import Bench, edits_for
from fairseq_neurons.control.results import Point
from fairseq_neurons.erasure.scoring import Scorer
from fairseq_neurons.interventions.controller import NeuronSetting, Shift
from fairseq_neurons.interventions.edits import Transform
from fairseq_neurons.interventions.steering import Steering
from fairseq_neurons.runtime.team import team

logger = logging.getLogger(__name__)

_RANDOM_DRAWS, _EXAMPLES = 20, 6


@dataclass(frozen=True)
class Setting:
    method: str
    edits: Sequence[NeuronSetting | Shift]  # the trials take turns among them
    strength: float


def best(points: Sequence[Point], budget: float | None) -> int:
    """Without a budget, the most successes, as in the paper. With one, the most faithful successes within it."""
    places = range(len(points))
    if budget is None:
        return max(places, key=lambda place: points[place].rates.success.value)
    rates = [point.rates for point in points]
    within = [place for place in places if rates[place].collateral.value <= budget]
    if not within:
        logger.warning(f"no strength keeps collateral change within {budget:.0%}, so the gentlest one is chosen")
        return min(places, key=lambda place: rates[place].collateral.value)
    return max(within, key=lambda place: (rates[place].faithful or rates[place].success).value)


class Tuning:
    """Of one direction. `scorer` has a line for each test trial."""

    def __init__(self, dev: Bench, test: Bench, scorer: Scorer, site: str, seed: int) -> None:
        self._dev, self._test, self._scorer, self._site = dev, test, scorer, site
        self._random = np.random.default_rng(seed)
        self.dev_points: list[Point] = []
        self.test_points: list[Point] = []
        self.examples: list[dict[str, Any]] = []
        self._drawn = self._random.permutation(len(test.trials))[:_EXAMPLES].tolist()
        for trial in (test.trials[number] for number in self._drawn):
            shown = {"source": trial.pair.source.line, "word": trial.word, "before": trial.pair.translation.line}
            self.examples.append(shown | {"line": trial.pair.line, "after": {}})
        self._score([Setting("untouched", [], 0)], chosen=0)

    def neurons(
        self, ranked: NeuronSetting, counts: Sequence[int], betas: Sequence[float], budget: float | None
    ) -> tuple[Setting, Point]:
        settings = [Setting("neurons", [top(ranked, count)], beta) for count in counts for beta in betas]
        chosen, point = self._choose(settings, budget)
        drawn = [at_random(ranked, point.neurons or 0, self._random) for _ in range(_RANDOM_DRAWS)]
        methods = {"neurons": chosen.edits, "random": drawn}
        self._score([Setting(*method, beta) for method in methods.items() for beta in betas], chosen.strength)
        return chosen, point

    def learned(self, shift: Shift, strengths: Sequence[float], budget: float) -> tuple[Setting, Point]:
        settings = [Setting("learned", [shift], strength) for strength in strengths]
        chosen, point = self._choose(settings, budget)
        self._score(settings, chosen.strength)
        return chosen, point

    def _choose(self, settings: Sequence[Setting], budget: float | None) -> tuple[Setting, Point]:
        points = team().map(lambda setting: _point(setting, self._run(self._dev, setting)[1]), settings)
        place = best(points, budget)
        self.dev_points += [replace(point, chosen=point is points[place]) for point in points]
        return settings[place], points[place]

    def _score(self, settings: Sequence[Setting], chosen: float) -> None:
        """`chosen` is a strength."""

        def score(setting: Setting) -> tuple[Point, list[dict[str, Any]]]:
            translations, outcomes = self._run(self._test, setting)
            resampled = self._scorer.resample(translations)
            scores = resampled.against(resampled)
            bleu = Rate(scores.bleu, scores.bleu_low, scores.bleu_high)
            return replace(_point(setting, outcomes), bleu=bleu, chosen=setting.strength == chosen), [
                {"translation": translations[n], "outcome": outcomes[n].kind, "faithful": outcomes[n].faithful}
                for n in self._drawn
            ]

        for point, shown in team().map(score, settings):
            self.test_points.append(point)
            if point.chosen and point.method in ("neurons", "learned"):
                for example, after in zip(self.examples, shown, strict=True):
                    example["after"][point.method] = after

    def _run(self, bench: Bench, setting: Setting) -> tuple[list[str], list[Outcome]]:
        if not setting.edits:
            own = [trial.pair.translation for trial in bench.trials]
            return [each.line for each in own], bench.judge(own)
        edits = []
        for turn, edit in enumerate(setting.edits):
            edit_at = partial(Transform, Steering.of(edit, setting.strength), site=self._site)
            edits += edits_for(bench.trials, range(turn, len(bench.trials), len(setting.edits)), edit_at)
        return bench.run(edits, self._site, [list(map(vars, setting.edits)), setting.strength])


def _point(setting: Setting, outcomes: Sequence[Outcome]) -> Point:
    count, alpha = None, None
    if setting.edits and isinstance(edit := setting.edits[0], NeuronSetting):
        count = len(edit.neurons)
        alpha = float(edit.values(setting.strength)[0]) if setting.method == "neurons" else None
    return Point(setting.method, count, setting.strength, alpha, Rates.of(outcomes))
