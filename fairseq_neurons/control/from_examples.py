"""A controller from a user's own examples: fit on most of them, choose settings on some, and score on the rest."""

import logging
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from statistics import mean
from typing import Any

import numpy as np
from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons.control.examples.example import Example
from fairseq_neurons.control.examples.given import GivenExamples, split
from fairseq_neurons.control.examples.trials import ThreeWays
from fairseq_neurons.control.fitting import rules
from fairseq_neurons.control.fitting.methods import Candidate, Fits, best
from fairseq_neurons.control.fitting.simple import random_vectors
from fairseq_neurons.control.fitting.sites import SitePlan
from fairseq_neurons.control.fitting.states import states_after_differences, word_states
from fairseq_neurons.control.judging.by_example import share_differing
from fairseq_neurons.control.judging.held_out import UNTOUCHED, HeldOutExamples
from fairseq_neurons.control.judging.outcomes import Rates
from fairseq_neurons.control.model_checks import checked_plan
from fairseq_neurons.control.picking import picked_in
from fairseq_neurons.control.scores import MethodScores, SteeringScores, Tried
from fairseq_neurons.control.settings import ExampleSettings
from fairseq_neurons.interventions.controller import Controller, WordPicker
from fairseq_neurons.model.identity import languages
from fairseq_neurons.model.provenance import origin_of, resumable_on
from fairseq_neurons.model.running.decoding import Decoding
from fairseq_neurons.model.state import working
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import AnyPath
from fairseq_neurons.runtime.folders import claim, writes
from fairseq_neurons.runtime.jobs import Parts
from fairseq_neurons.scoring.metrics.bleu import bleu_interval
from fairseq_neurons.text.examples import Examples
from fairseq_neurons.text.reading import canonical

logger = logging.getLogger(__name__)

_FAR_APART = 0.5  # of the words, if they differ between the wanted and the unwanted translations


@writes()
def learn_controller(
    model: GeneratorHubInterface,
    examples: Examples,
    name: str,
    output: AnyPath | None = None,
    *,
    words: Sequence[Sequence[int] | int] | None = None,
    site: Sequence[str] | str | None = None,
    methods: Sequence[str] | str = ExampleSettings.methods,
    neurons: Sequence[int] = ExampleSettings.neurons,
    betas: Sequence[float] = ExampleSettings.betas,
    strengths: Sequence[float] = ExampleSettings.strengths,
    budget: float = ExampleSettings.budget,
    held_out: float = ExampleSettings.held_out,
    curve: Sequence[int] = (),
    updates: int | None = None,
    rank: int | None = None,
    seed: int = ExampleSettings.seed,
    overwrite: bool = False,
    progress: bool = False,
    **generation: Any,
) -> SteeringScores:
    """Learn a controller from examples of the translations that you want. It needs no tagger and no aligner.

    Args:
        model: What `load_model` returned.
        examples: A table's file, or a list of rows. Each has a source, the wanted translation and optionally the
            unwanted one, which is otherwise the model's own. A row whose two are equal shows what to leave alone.
        name: Of what is wanted, such as "informal". The controller is called to-NAME.
        output: A folder for the controller and its scores.
        words: For each example, the source words that it is about, from 0. By default they are found.
        site: The sites to edit. By default the dev examples choose them.
        methods: Among "neurons", "mean-difference", "vector" and "learned". The controller holds the last of these
            that is named.
        neurons: How many neurons to set.
        betas: How far to set them.
        strengths: The factors to try on a learned edit.
        budget: The share of other words that may change.
        held_out: The share of the examples to keep back, half for dev and half for test.
        curve: Also learn from only so many examples, to see how few are enough.
        updates: Of gradient descent. By default they make four passes over the examples.
        rank: Of the learned map. By default it grows with the number of examples.
        seed: Of every random choice.
        overwrite: Replace a different result, or a file of yours, of the same name.
        progress: Show progress bars.
        **generation: fairseq's settings of the search, such as `beam=1`.
    """
    name = checked_name(name)
    settings = ExampleSettings(
        site=site,
        methods=methods,
        neurons=neurons,
        betas=betas,
        strengths=strengths,
        budget=budget,
        held_out=held_out,
        curve=curve,
        updates=updates,
        rank=rank,
        seed=seed,
    )
    claim(f"to-{name}.json", *(f"steering.{name}.{ending}" for ending in ("json", "csv", "tried.csv")))
    plan = checked_plan(model, settings)
    if not settings.learns and not plan.simple(in_the_encoder=False):
        raise InputError(
            "the encoder reads one source for both translations, so only a learned edit can act there: add --method "
            "learned, or name a site in the decoder"
        )
    given = GivenExamples.read(model, examples, words)
    decoding = Decoding(model, **generation)
    folder = None if output is None else Path(output, f".steering.{name}.parts")
    with working(model), resumable_on(model, folder, decoding.settings) as parts:
        sets = split(given.completed(decoding, parts, progress=progress), settings.held_out, seed, given.rows.name)
        if max(settings.curve, default=0) >= len(sets.train):
            raise InputError(f"--curve: {len(sets.train):,} examples are left to learn from, so give smaller numbers")
        scores = _Study(decoding, settings, plan, sets, parts, progress).run(name, given)
        if output is not None:
            scores.save(output)
    return scores


def checked_name(name: str) -> str:
    name = canonical(str(name)).strip()
    if not re.fullmatch(r"[\w+-]{1,80}", name):
        raise InputError(f"--name cannot be '{name[:40]}': give one word for what is wanted, such as informal")
    return name


@dataclass(frozen=True)
class _Study:
    decoding: Decoding
    settings: ExampleSettings
    plan: SitePlan
    sets: ThreeWays[Example]
    parts: Parts
    progress: bool

    def run(self, name: str, given: GivenExamples) -> SteeringScores:
        model = self.decoding.model
        train = self.sets.train
        fits, picker = self._fit(train, self.settings, self.plan)
        logger.info("scoring on the held-out examples")
        dev, test = (HeldOutExamples(self.decoding, own, self.parts) for own in (self.sets.dev, self.sets.test))
        methods = [self._scores(test, UNTOUCHED, 0, test.untouched)]
        described = {"name": f"to-{name}", "property": name, "from_value": f"not {name}", "to_value": name}
        made = {}
        for method in fits.methods:
            chosen, on_dev = self._choose(dev, fits.candidates(method), picker)
            steered = test.translate(chosen)
            methods.append(self._scores(test, chosen, len(train), steered))
            notes = {"method": method, "budget": self.settings.budget, "dev": asdict(on_dev), "sites": fits.pilots}
            made[method] = chosen.as_controller(model, **described, tuning=notes)
        controller = made.pop(chosen.method)
        if not chosen.setting:
            draws = random_vectors(model, chosen.draws[0], self._placed(dev.examples, picker), self.settings.seed)
            at_random = replace(chosen, method="random-vector", draws=draws)
            methods.append(self._scores(test, at_random, 0, test.translate(at_random)))
            made[at_random.method] = at_random.as_controller(model, **described, tuning={"method": at_random.method})
        recorded = self.settings.saved() | {
            "examples": {part: len(own) for part, own in self.sets.items()},
            "left_out": given.rows.left_out.counts,
            "rule": picker and picker.site,
            "generation_settings": self.decoding.settings,
        }
        return SteeringScores(
            name=name,
            methods=methods,
            curve=[self._with_fewer(count, chosen, dev, test) for count in sorted(self.settings.curve)],
            tried=self._tried(test, controller, steered),
            cautions=[*controller.findings(), *self._cautions(picker, fits)],
            settings=recorded,
            controller=controller,
            baselines=made,
            origin=origin_of(model, given.source, controller.origin.site),
        )

    def _fit(
        self, examples: Sequence[Example], settings: ExampleSettings, plan: SitePlan
    ) -> tuple[Fits, WordPicker | None]:
        model = self.decoding.model
        by_word = all(each.words is not None for each in examples)
        choices = plan.to_learn(by_word=by_word)
        logger.info(f"finding the words that {len(examples):,} examples are about")
        picker = rules.picker_of_examples(model, examples, plan.to_read(choices[0]))
        fits = Fits(settings)
        if sites := plan.simple(in_the_encoder=False):
            asking = [each for each in examples if each.asks_for_change]
            fits.add_simple(partial(states_after_differences, model, sites, asking))
        if settings.learns:
            train, dev = (self._placed(own, picker) for own in (examples, self.sets.dev))
            fits.add_learned(model, train, dev, choices, self.parts, progress=self.progress)
        return fits, picker

    def _placed(self, examples: Sequence[Example], picker: WordPicker | None) -> list[Example]:
        """At the words that the rule picks, or else at its best guess; or dropped, if they ask for no change."""
        if picker is None or picker.site is None or all(each.words is not None for each in examples):
            return list(examples)
        states = word_states(self.decoding.model, [picker.site], [each.source for each in examples])[picker.site]
        placed = []
        for example, own in zip(examples, states, strict=True):
            scores = rules.scores_of(picker, own)
            picked = np.flatnonzero(scores > 0).tolist()
            if picked or example.asks_for_change:
                placed.append(replace(example, words=tuple(picked or [int(scores.argmax())])))
        return placed

    def _choose(
        self, dev: HeldOutExamples, choices: list[list[Candidate]], picker: WordPicker | None
    ) -> tuple[Candidate, Rates]:
        """No strength is tried beyond the first that is over the budget."""
        tried = []
        for rising in choices:
            for candidate in rising:
                candidate = replace(candidate, picker=picker)
                rates = dev.rates(dev.translate(candidate))
                tried.append((candidate, rates))
                if rates.collateral.value > self.settings.budget:
                    break
        return tried[best([rates for _, rates in tried], self.settings.budget)]

    def _with_fewer(self, count: int, chosen: Candidate, dev: HeldOutExamples, test: HeldOutExamples) -> MethodScores:
        """The same method at the same sites, with a rule, a strength and a number of updates of its own."""
        settings = replace(self.settings, methods=[chosen.method], updates=None)
        fits, picker = self._fit(self.sets.train[:count], settings, replace(self.plan, named=chosen.sites))
        candidate, _ = self._choose(dev, fits.candidates(chosen.method), picker)
        return self._scores(test, candidate, count, test.translate(candidate))

    def _scores(
        self, test: HeldOutExamples, candidate: Candidate, examples: int, translations: list[str]
    ) -> MethodScores:
        references = [[each.wanted.line for each in test.examples]]
        language = languages(self.decoding.model)[1]
        return MethodScores(
            method=candidate.method,
            sites=candidate.sites,
            strength=candidate.strength,
            neurons=len(candidate.setting.neurons) if candidate.setting else None,
            examples=examples,
            likelihood=test.likelihood(candidate),
            rates=test.rates(translations),
            bleu=bleu_interval(translations, references, language, self.settings.seed).value,
            disturbed=test.disturbed(translations),
        )

    def _tried(self, test: HeldOutExamples, controller: Controller, steered: list[str]) -> list[Tried]:
        picked = picked_in(self.decoding.model, controller, [each.source for each in test.examples])
        rows = zip(test.examples, picked, test.untouched, steered, test.outcomes(steered), strict=True)
        return [
            Tried(
                each.source.line,
                words,
                each.wanted.line,
                each.unwanted.line,
                before,
                after,
                outcome.kind if outcome else None,
            )
            for each, words, before, after, outcome in rows
        ]

    def _cautions(self, picker: WordPicker | None, fits: Fits) -> list[str]:
        found = []
        asking = [each for each in self.sets.train if each.asks_for_change]
        apart = mean(share_differing(each.wanted.line, each.unwanted.line) for each in asking)
        if apart > _FAR_APART:
            found.append(
                f"The wanted and the unwanted translations differ in {apart:.0%} of their words, so the controller "
                "learns, and is scored on, more than one thing: give unwanted ones that differ only in what matters."
            )
        if picker is None:
            found.append("Nothing shows which words the examples are about, so the controller edits every sentence.")
        if skipped := [method for method in self.settings.methods if method not in fits.methods]:
            found.append(f"Left out, for want of a site in the decoder: {', '.join(skipped)}.")
        return found
