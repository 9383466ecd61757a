"""One goal: fit on train, tune on dev, score on test."""

import logging
import random
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any, TypeVar

import numpy as np

from fairseq_neurons.activations.ranking import Ranking
from fairseq_neurons.control import defaults
from fairseq_neurons.control.examples.goals import Goal
from fairseq_neurons.control.examples.rewritten_source import SourceRewriter
from fairseq_neurons.control.examples.targets import from_the_beam, inflected, taught
from fairseq_neurons.control.examples.trials import LEMMAS_NEEDED, ThreeWays, Translated, Trial, drawn, with_value
from fairseq_neurons.control.fitting import labelled_states
from fairseq_neurons.control.fitting.learning import learn_shift
from fairseq_neurons.control.fitting.tuning import Tuning
from fairseq_neurons.control.judging.trial_runner import Apparatus, TrialRunner
from fairseq_neurons.control.measurements import Conversion
from fairseq_neurons.control.settings import ControlSettings
from fairseq_neurons.control.texts import TooLittleText
from fairseq_neurons.interventions.controller import Controller, NeuronSetting, Shift, WordPicker
from fairseq_neurons.linguistics.inflection import Inflector
from fairseq_neurons.model.provenance import origin_of
from fairseq_neurons.runtime.intervals import Interval
from fairseq_neurons.scoring.metrics.bleu import bleu_interval
from fairseq_neurons.text.reading import Text
from fairseq_neurons.text.words import Sentence

logger = logging.getLogger(__name__)

_SENTENCES_READ = 2000  # for each value, and as many again at random
_TRIALS_REWRITTEN = 3000  # each costs a translation and two parses
_Item = TypeVar("_Item")


@dataclass(frozen=True)
class Fitted:
    ranked: NeuronSetting
    shift: Shift | None
    picker: WordPicker | None
    notes: dict[str, Any]  # for the controller's `tuning`


@dataclass(frozen=True, kw_only=True)
class Experiment:
    apparatus: Apparatus
    rewriter: SourceRewriter
    settings: ControlSettings
    ranking: Ranking | None  # of the neurons to set; without one, their Gaussians rank them
    sentences: ThreeWays[Translated]
    references: list[Text]
    language: str  # of the translations
    doubt: str | None  # about the alignments, where the user has chosen to go on
    progress: bool

    def fit(self, goal: Goal) -> Fitted:
        logger.info(f"fitting {goal}")
        model = self.apparatus.model
        model.to(model.device)  # drops cached word vectors, whose last bits depend on what this process did before
        read = self._some(self.sentences.train, _SENTENCES_READ)
        for value in (goal.from_value, goal.to_value):
            read += self._some([trial.sentence for trial in with_value(goal.trials.train, value)], _SENTENCES_READ)
        words = self._states(goal, list(dict.fromkeys(read)), goal.trials.train)
        shift = None
        if "learned" in self.settings.methods:
            shift = goal.given.edit if goal.given else self._learn(goal, words.states)
        assert not isinstance(shift, NeuronSetting)
        picker = None
        if goal.given:
            picker = goal.given.rule
        elif not goal.subject.whole_sentence:
            picker = labelled_states.fit_picker(words)
        notes = {}
        if picker:
            held_out = self._states(goal, self._some(self.sentences.dev, _SENTENCES_READ), goal.trials.dev)
            notes["rule"] = labelled_states.picker_scores(picker, held_out)
        return Fitted(labelled_states.ranked_neurons(words, self.ranking), shift, picker, notes)

    def tune(self, goal: Goal, fitted: Fitted) -> tuple[Conversion, Controller]:
        logger.info(f"sweeping {goal}")
        dev = self._runner(goal, goal.trials.dev)
        test = self._runner(goal, goal.trials.test)
        tuning = Tuning(dev, test, self._bleu(test.trials), self.settings)
        tuning.rewritten(self.rewriter.rewrites(goal, test.trials))
        if "neurons" in self.settings.methods:
            chosen, on_dev = tuning.neurons(fitted.ranked, within_budget=fitted.shift is None)
        if fitted.shift:
            chosen, on_dev = tuning.learned(fitted.shift)
        if fitted.picker:
            tuning.picking(chosen, fitted.picker)
        notes = fitted.notes | ({"alignments": self.doubt} if self.doubt else {})
        controller = Controller(
            name=goal.name,
            property=goal.subject.name,
            from_value=goal.from_value,
            to_value=goal.to_value,
            edit=chosen.edits[0],
            strength=chosen.strength,
            rule=fitted.picker,
            width=len(fitted.ranked.neurons),
            origin=origin_of(self.apparatus.model, site=self.settings.edited_site),
            tuning={"budget": self.settings.budget, "dev": asdict(on_dev.rates), **notes},
        )
        conversion = Conversion(
            property=goal.subject.name,
            from_value=goal.from_value,
            to_value=goal.to_value,
            neurons=fitted.ranked.neurons[: max(self.settings.neurons)].tolist(),
            test=tuning.on_test,
            dev=tuning.on_dev,
            examples=tuning.trials[: defaults.EXAMPLES],
            trials=tuning.trials,
            cautions=[*controller.findings(), *_of_few_lemmas(goal)],
        )
        return conversion, controller

    def _some(self, items: list[_Item], count: int) -> list[_Item]:
        return random.Random(self.settings.seed).sample(items, min(count, len(items)))

    def _states(self, goal: Goal, sentences: list[Translated], trials: list[Trial]) -> labelled_states.LabelledStates:
        values = (goal.from_value, goal.to_value)
        return labelled_states.LabelledStates.read(
            self.apparatus.model, self.settings.edited_site, sentences, trials, values
        )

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

    def _learn(self, goal: Goal, states: np.ndarray) -> Shift:
        examples = self._perfect_edits(goal)
        if len(examples) < defaults.MIN_TRIALS:
            raise TooLittleText(
                f"only {len(examples)} training translations have a known form whose {goal.subject.name} is "
                f"{goal.to_value}, and {defaults.MIN_TRIALS} are needed: use more text, or --method neurons"
            )
        settings = self.settings
        learned_from = [(trial.sentence.source.pieces, trial.word, target.pieces) for trial, target in examples]
        key = [settings.edited_site, defaults.RANK, settings.updates, settings.seed, states, learned_from]
        arrays = self.apparatus.parts.find(key)
        if arrays is None:
            arrays = learn_shift(self.apparatus.model, examples, states, settings, progress=self.progress).arrays()
            self.apparatus.parts.save(key, arrays)
        return Shift.of_arrays(arrays)

    def _to_learn_from(self, trials: list[Trial]) -> list[Trial]:
        """With no lemma in the lead, unless that would cost most of them."""
        most = min(self.settings.updates * defaults.TRIALS_AN_UPDATE, len(trials))  # no target is made and never used
        balanced = drawn(trials, most, self.settings.seed)
        return balanced if 2 * len(balanced) >= most else self._some(trials, most)

    def _perfect_edits(self, goal: Goal) -> list[tuple[Trial, Sentence]]:
        """Training trials, each with the translation that it should get."""
        subject = goal.subject
        trials = with_value(goal.trials.train, goal.from_value)
        if subject.whole_sentence:
            return list(from_the_beam(self.apparatus, subject, self._some(trials, _SENTENCES_READ), goal.to_value))
        trials = self._to_learn_from(trials)
        rewrites = self.rewriter.rewrites(goal, trials[:_TRIALS_REWRITTEN])
        own = dict(taught(self.apparatus, goal, trials, rewrites))
        marked = ((each.parse, list(subject.find(each.parse))) for each in self.sentences.train)
        inflector = Inflector(marked, subject.feature, subject.language)
        others = [trial for trial in trials if trial not in own]
        made = list(inflected(self.apparatus.model, inflector, others, goal.to_value))
        logger.info(f"{len(own):,} targets are the model's own translations, and {len(made):,} are inflected")
        return [*own.items(), *made]


def _of_few_lemmas(goal: Goal) -> list[str]:
    lemmas = len({trial.mark.lemma for trial in with_value(goal.trials.test, goal.from_value)})
    if lemmas >= LEMMAS_NEEDED or goal.subject.whole_sentence:
        return []
    return [f"The test trials of {goal.name} have only {lemmas} lemmas, so its rates tell of those few words."]
