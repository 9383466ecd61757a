"""One direction of one property: fit on train, tune on dev, score on test."""

import logging
import random
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, TypeVar

import numpy as np

from fairseq_neurons.control import defaults, fitting
from fairseq_neurons.control.learning import learn_shift
from fairseq_neurons.control.plan import Plan, TooFewTrials
from fairseq_neurons.control.properties import Property
from fairseq_neurons.control.protocol import Bench, Pair, Protocol, Trial
from fairseq_neurons.control.results import Direction
from fairseq_neurons.control.targets import from_the_beam, inflected
from fairseq_neurons.control.tuning import Tuning
from fairseq_neurons.erasure.scoring import Scorer
from fairseq_neurons.interventions.controller import Controller, NeuronSetting, Rule, Shift
from fairseq_neurons.linguistics.inflection import Inflector
from fairseq_neurons.model.identity import languages
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.origin import Origin
from fairseq_neurons.text.reading import Text

logger = logging.getLogger(__name__)

_SENTENCES_READ = 2000  # for each value, and as many again at random
_Item = TypeVar("_Item")


@dataclass(frozen=True)
class Task:
    name: str  # of its controller
    subject: Property
    trials: list[list[Trial]]  # test, dev and train, of every value
    values: tuple[str, str]  # from and to
    given: Controller | None


@dataclass(frozen=True)
class Fitted:
    ranked: NeuronSetting
    shift: Shift | None
    rule: Rule | None
    notes: dict[str, Any]


@dataclass(frozen=True)
class Study:
    protocol: Protocol
    plan: Plan
    splits: list[list[Pair]]  # test, dev, train
    reference: Text | None
    origin: Origin
    seed: int
    progress: bool

    def fit(self, task: Task) -> Fitted:
        logger.info(f"fitting {task.subject.name}: {' to '.join(task.values)}")
        model, site, (_, dev, train) = self.protocol.model, self.plan.site, task.trials
        model.to(model.device)  # drops cached word vectors, whose last bits depend on what this process did before
        read = self._some(self.splits[2], _SENTENCES_READ)
        for value in task.values:
            read += self._some([trial.pair for trial in train if trial.mark.value == value], _SENTENCES_READ)
        states, codes = fitting.labelled_states(model, site, list(dict.fromkeys(read)), train, task.values)
        shift, notes = None, {}
        if "learned" in self.plan.methods:
            shift = task.given.edit if task.given else self._learn(task, states)
        if isinstance(shift, NeuronSetting):
            raise InputError(f"the controller to {task.values[1]} sets neurons, which are ranked anew: leave it out")
        if task.given:
            rule = task.given.rule
        else:
            rule = None if task.subject.whole_sentence else fitting.fit_rule(states, codes == 0)
        if rule:
            pairs = self._some(self.splits[1], _SENTENCES_READ)
            held_out, truth = fitting.labelled_states(model, site, pairs, dev, task.values)
            notes["rule"] = fitting.rule_scores(rule, held_out, truth == 0)
        return Fitted(fitting.ranked_neurons(states, codes), shift, rule, notes)

    def tune(self, task: Task, fitted: Fitted) -> tuple[Direction, Controller]:
        logger.info(f"sweeping {task.subject.name}: {' to '.join(task.values)}")
        plan, (before, after) = self.plan, task.values
        test, dev = (self._some([x for x in own if x.mark.value == before], plan.trials) for own in task.trials[:2])
        dev_bench, test_bench = (Bench(self.protocol, task.subject, own, after) for own in (dev, test))
        tuning = Tuning(dev_bench, test_bench, self._scorer(test), plan.site, self.seed)
        if "neurons" in plan.methods:
            budget = None if fitted.shift else plan.budget
            chosen, point = tuning.neurons(fitted.ranked, plan.neurons, plan.betas, budget)
        if fitted.shift:
            chosen, point = tuning.learned(fitted.shift, plan.strengths, plan.budget)
        controller = Controller(
            name=task.name,
            property=task.subject.name,
            from_value=before,
            to_value=after,
            edit=chosen.edits[0],
            strength=chosen.strength,
            rule=fitted.rule,
            width=len(fitted.ranked.neurons),
            origin=self.origin,
            tuning={"budget": plan.budget, "dev": asdict(point.rates), **fitted.notes},
        )
        best, points = fitted.ranked.neurons[: max(plan.neurons)].tolist(), (tuning.test_points, tuning.dev_points)
        return Direction(task.subject.name, before, after, best, *points, tuning.examples), controller

    def _some(self, items: list[_Item], count: int) -> list[_Item]:
        return random.Random(self.seed).sample(items, min(count, len(items)))

    def _scorer(self, trials: Sequence[Trial]) -> Scorer:
        pairs, reference = [trial.pair for trial in trials], self.reference
        source = Text("the trials", tuple(pair.source.line for pair in pairs))
        wanted = tuple(reference.lines[pair.line] if reference else pair.translation.line for pair in pairs)
        language = languages(self.protocol.model)[1]
        return Scorer(source, Text("their references", wanted), language=language, tokenizer=None, seed=self.seed)

    def _learn(self, task: Task, states: np.ndarray) -> Shift:
        model, subject, (before, wanted) = self.protocol.model, task.subject, task.values
        trials = [trial for trial in task.trials[2] if trial.mark.value == before]
        if subject.whole_sentence:
            examples = list(from_the_beam(self.protocol, subject, self._some(trials, _SENTENCES_READ), wanted))
        else:
            marked = ((pair.parse, list(subject.find(pair.parse))) for pair in self.splits[2])
            examples = list(inflected(model, Inflector(marked, subject.feature, subject.singulars), trials, wanted))
        if len(examples) < defaults.MIN_TRIALS:
            raise TooFewTrials(
                f"only {len(examples)} training translations have a known form whose {subject.name} is {wanted}, and "
                f"{defaults.MIN_TRIALS} are needed: use more text, or --method neurons"
            )
        options: dict[str, Any] = {"site": self.plan.site, "updates": self.plan.updates, "seed": self.seed}
        key = [options, states, [(trial.pair.source.pieces, trial.word, target.pieces) for trial, target in examples]]
        if (arrays := self.protocol.parts.find(key)) is None:
            arrays = vars(learn_shift(model, examples, states, rank=defaults.RANK, progress=self.progress, **options))
            self.protocol.parts.save(key, arrays)
        return Shift(**arrays)
