"""One goal: fit on train, tune on dev, score on test."""

import logging
import random
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cache, partial
from typing import Any, TypeVar

from fairseq_neurons.activations.ranking import Ranking
from fairseq_neurons.control import defaults
from fairseq_neurons.control.examples.example import Example
from fairseq_neurons.control.examples.goals import Goal
from fairseq_neurons.control.examples.rewritten_source import SourceRewriter
from fairseq_neurons.control.examples.targets import examples_of
from fairseq_neurons.control.examples.trials import LEMMAS_NEEDED, ThreeWays, Translated, Trial, drawn, with_value
from fairseq_neurons.control.fitting import rules
from fairseq_neurons.control.fitting.labelled_words import LabelledWords
from fairseq_neurons.control.fitting.methods import Candidate, Fits
from fairseq_neurons.control.fitting.simple import random_vectors
from fairseq_neurons.control.fitting.sites import SitePlan
from fairseq_neurons.control.fitting.states import TwoSides, states_after_differences
from fairseq_neurons.control.fitting.tuning import Tuning
from fairseq_neurons.control.judging.trial_runner import Apparatus, TrialRunner
from fairseq_neurons.control.measurements import Conversion
from fairseq_neurons.control.picking import picked_in
from fairseq_neurons.control.settings import ControlSettings
from fairseq_neurons.control.texts import TooLittleText
from fairseq_neurons.interventions.controller import Controller, WordPicker
from fairseq_neurons.model.architectures import in_decoder
from fairseq_neurons.runtime.intervals import Interval
from fairseq_neurons.scoring.metrics.bleu import bleu_interval
from fairseq_neurons.text.reading import Text

logger = logging.getLogger(__name__)

_SENTENCES_READ = 2000  # for each value, and as many again at random
_FEWEST_TRIED = 240  # training trials, since not all yield an example
_MOST_HELD_OUT = 60  # of the training examples, to choose the sites on
_Item = TypeVar("_Item")


@dataclass(frozen=True, kw_only=True)
class Experiment:
    apparatus: Apparatus
    rewriter: SourceRewriter
    settings: ControlSettings
    plan: SitePlan
    ranking: Ranking | None  # of the neurons to set; without one, their Gaussians rank them
    sentences: ThreeWays[Translated]
    references: list[Text]
    language: str  # of the translations
    doubt: str | None  # about the alignments, where the user has chosen to go on
    progress: bool
    _words: dict[str, LabelledWords] = field(default_factory=dict)  # by property

    def fit(self, goal: Goal) -> Fits:
        logger.info(f"fitting {goal}")
        model = self.apparatus.model
        model.to(model.device)  # drops cached word vectors, whose last bits depend on what this process did before
        examples = cache(partial(self._examples, goal))
        fits = Fits(self.settings)
        fits.add_simple(partial(self._two_sides, goal, examples), self.ranking)
        if goal.given and "learned" in self.settings.methods:
            fits.shifts["learned"] = [goal.given.edits]
        elif self.settings.learns:
            choices = self.plan.to_learn(by_word=not goal.subject.whole_sentence)
            shuffled = self._some(examples(), len(examples()))
            held_out = min(len(shuffled) // 5, _MOST_HELD_OUT) if len(choices) > 1 else 0
            train, dev = shuffled[held_out:], shuffled[:held_out]
            fits.add_learned(model, train, dev, choices, self.apparatus.parts, progress=self.progress)
        if not fits.methods:
            raise TooLittleText(
                f"the model seldom writes {goal.to_value}, so no encoder state shows it: add --method learned, or name "
                "a site in the decoder"
            )
        return fits

    def tune(self, goal: Goal, fits: Fits) -> tuple[Conversion, Controller]:
        logger.info(f"sweeping {goal}")
        model = self.apparatus.model
        dev = self._runner(goal, goal.trials.dev)
        test = self._runner(goal, goal.trials.test)
        tuning = Tuning(dev, test, self._bleu(test.trials), self.settings)
        tuning.rewritten(self.rewriter.rewrites(goal, test.trials))
        for method in fits.methods:
            chosen, on_dev = tuning.tune(fits, method)
        if not chosen.setting:
            untouched = [trial.example(trial.sentence.translation) for trial in dev.trials]
            draws = random_vectors(model, chosen.draws[0], untouched, self.settings.seed)
            tuning.score(Candidate("random-vector", draws, chosen.strength))
        picker, notes = self._rule(goal, chosen.sites)
        chosen = replace(chosen, picker=picker)
        notes |= {"method": chosen.method, "budget": self.settings.budget, "dev": asdict(on_dev.rates)}
        notes |= {name: note for name, note in {"alignments": self.doubt, "sites": fits.pilots}.items() if note}
        values = {"property": goal.subject.name, "from_value": goal.from_value, "to_value": goal.to_value}
        controller = chosen.as_controller(model, name=goal.name, **values, tuning=notes)
        if picker:
            tuning.picking(chosen, picked_in(model, controller, [trial.sentence.source for trial in test.trials]))
        conversion = Conversion(
            property=goal.subject.name,
            from_value=goal.from_value,
            to_value=goal.to_value,
            neurons=fits.ranked[1].neurons[: max(self.settings.neurons)].tolist() if fits.ranked else [],
            test=tuning.on_test,
            dev=tuning.on_dev,
            examples=tuning.trials[: defaults.EXAMPLES],
            trials=tuning.trials,
            cautions=[*controller.findings(), *_of_few_lemmas(goal)],
        )
        return conversion, controller

    def _some(self, items: list[_Item], count: int) -> list[_Item]:
        return random.Random(self.settings.seed).sample(items, min(count, len(items)))

    def _training_words(self, goal: Goal) -> LabelledWords:
        """At every encoder site that may be asked for. A property's two directions share them."""
        name = goal.subject.name
        if name not in self._words:
            read = self._some(self.sentences.train, _SENTENCES_READ)
            for value in sorted((goal.from_value, goal.to_value)):
                read += self._some([trial.sentence for trial in with_value(goal.trials.train, value)], _SENTENCES_READ)
            sites = [site for site in self.plan.simple(in_the_encoder=True) if not in_decoder(site)]
            sites += map(self.plan.to_read, self.plan.to_learn(by_word=True))
            self._words[name] = LabelledWords.read(
                self.apparatus.model, sites, list(dict.fromkeys(read)), goal.trials.train
            )
        return self._words[name]

    def _two_sides(self, goal: Goal, examples: Callable[[], list[Example]]) -> dict[str, TwoSides]:
        """The encoder shows the wanted value only in sentences that the model translates so by itself."""
        shown = len(with_value(goal.trials.train, goal.to_value)) >= defaults.MIN_TRIALS
        sites = self.plan.simple(in_the_encoder=shown)
        if "mean-difference" not in self.settings.methods:
            sites = sites[-1:]
        sides = {}
        if of_encoder := [site for site in sites if not in_decoder(site)]:
            words = self._training_words(goal)
            sides = {site: words.sides(site, goal.from_value, goal.to_value) for site in of_encoder}
        if of_decoder := list(filter(in_decoder, sites)):
            sides |= states_after_differences(self.apparatus.model, of_decoder, examples())
        return sides

    def _rule(self, goal: Goal, edited: Sequence[str]) -> tuple[WordPicker | None, dict[str, Any]]:
        """With its scores on dev, for the controller's `tuning`."""
        if goal.subject.whole_sentence:
            return None, {}
        if goal.given and list(goal.given.edits) == edited:
            picker = goal.given.rule
            site = (picker and picker.site) or edited[0]
        else:
            site = self.plan.to_read(edited)
            words = self._training_words(goal)
            picker = rules.fit_picker(words.states[site], words.values == goal.from_value, site)
        if picker is None:
            return None, {}
        sentences = self._some(self.sentences.dev, _SENTENCES_READ)
        words = LabelledWords.read(self.apparatus.model, [site], sentences, goal.trials.dev)
        return picker, {"rule": rules.picker_scores(picker, words.states[site], words.values == goal.from_value)}

    def _runner(self, goal: Goal, trials: list[Trial]) -> TrialRunner:
        own = with_value(trials, goal.from_value)
        chosen = drawn(own, self.settings.trials, self.settings.seed)
        if len(chosen) < defaults.MIN_TRIALS:
            chosen = self._some(own, self.settings.trials)
        return TrialRunner(self.apparatus, goal.subject, chosen, goal.to_value)

    def _bleu(self, trials: Sequence[Trial]) -> Callable[[Sequence[str]], Interval]:
        """Of a translation for each trial. Without references, the untouched translations stand in for them."""
        sentences = [trial.sentence for trial in trials]
        references = [[text.lines[each.line] for each in sentences] for text in self.references]
        references = references or [[each.translation.line for each in sentences]]
        return partial(bleu_interval, references=references, language=self.language, seed=self.settings.seed)

    def _examples(self, goal: Goal) -> list[Example]:
        """From training trials, with no lemma in the lead unless that would cost most of them."""
        trials = with_value(goal.trials.train, goal.from_value)
        seen = (self.settings.updates or defaults.MOST_UPDATES) * defaults.EXAMPLES_AN_UPDATE
        most = min(max(seen, _FEWEST_TRIED), len(trials))  # no target is made and never used
        balanced = drawn(trials, most, self.settings.seed)
        trials = balanced if 2 * len(balanced) >= most else self._some(trials, most)
        return examples_of(self.apparatus, self.rewriter, goal, trials, self.sentences.train)


def _of_few_lemmas(goal: Goal) -> list[str]:
    lemmas = len({trial.mark.lemma for trial in with_value(goal.trials.test, goal.from_value)})
    if lemmas >= LEMMAS_NEEDED or goal.subject.whole_sentence:
        return []
    return [f"The test trials of {goal.name} have only {lemmas} lemmas, so its rates tell of those few words."]
