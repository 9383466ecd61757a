"""The control experiment of Bau et al. (2019) beside a learned edit: fit on train, tune on dev, score on test."""

import logging
import math
import random
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons.activations.origin import Origin
from fairseq_neurons.architectures import in_decoder, site_named
from fairseq_neurons.control import defaults, fitting
from fairseq_neurons.control.controller import Controller, Shift
from fairseq_neurons.control.learning import learn_shift
from fairseq_neurons.control.properties import Property, property_named
from fairseq_neurons.control.protocol import Bench, Pair, Protocol, Trial, trials_of
from fairseq_neurons.control.results import ControlSweep, Direction
from fairseq_neurons.control.targets import from_the_beam, inflected
from fairseq_neurons.control.texts import Aligner, in_three, prepare, read_texts
from fairseq_neurons.control.tuning import Tuning
from fairseq_neurons.decoding import Decoding
from fairseq_neurons.errors import InputError
from fairseq_neurons.experiments.scoring import Scorer
from fairseq_neurons.files import AnyPath, numbered_apart
from fairseq_neurons.interventions.edits import Steer
from fairseq_neurons.interventions.operations import Operations
from fairseq_neurons.linguistics.inflection import Inflector
from fairseq_neurons.linguistics.tagging import Tagger
from fairseq_neurons.models import checkpoint_name, languages, only_member, preprocessing
from fairseq_neurons.ranking.study import chosen_methods
from fairseq_neurons.text.reading import Text, TextLike, as_parallel, as_text

logger = logging.getLogger(__name__)

_SENTENCES_READ = 2000  # for each value, and as many again at random
_Item = TypeVar("_Item")


class TooFewTrials(InputError):
    pass


def control_sweep(
    model: GeneratorHubInterface,
    properties: str | Property | Sequence[str | Property],
    text: TextLike,
    output: AnyPath | None = None,
    *,
    reference: TextLike | None = None,
    dev: TextLike | None = None,
    train: TextLike | None = None,
    values: Sequence[str] | None = None,
    corpus: tuple[TextLike, TextLike] | None = None,
    alignments: Sequence[AnyPath] = (),
    language: str | None = None,
    site: str = "encoder",
    methods: Sequence[str] | str = defaults.METHODS,
    controllers: Sequence[Controller | AnyPath] = (),
    neurons: Sequence[int] = defaults.NEURONS,
    betas: Sequence[float] = defaults.BETAS,
    strengths: Sequence[float] = defaults.STRENGTHS,
    budget: float = defaults.BUDGET,
    trials: int = defaults.TRIALS,
    updates: int = defaults.UPDATES,
    seed: int = 1,
    progress: bool = False,
    **generation: Any,
) -> ControlSweep:
    """Steer each property between two values, both ways, and make a controller for each direction.

    Without `dev` and `train`, `text` is split in three. A learned edit among `controllers` is tuned and scored in place
    of a new one. Other keywords are fairseq's generation settings, such as beam=1.
    """
    checks = Operations(only_member(model.models))
    width, methods = site_named(checks.sites, site).width, chosen_methods(methods, list(defaults.METHODS), "control")
    plan = _Plan(site, methods, sorted({*neurons}), sorted({*betas}), sorted({*strengths}), budget, trials, updates)
    plan.check(width, seed)
    given = {}
    for steer in (Steer(each, site=site) for each in controllers):  # type: ignore[arg-type]
        checks.of(steer)
        given[steer.controller.property, steer.controller.from_value, steer.controller.to_value] = steer.controller
    test, wanted = (as_text(text), None) if reference is None else as_parallel(text, reference)
    texts, target = read_texts(test, dev, train), languages(model)[1]
    named = properties.split(",") if isinstance(properties, str) else properties
    named = [named] if isinstance(named, Property) else named
    tagger = None
    if not all(isinstance(each, Property) and each.whole_sentence for each in named):
        tagger = Tagger(language or target)
    subjects = [property_named(x, tagger.language if tagger else None) if isinstance(x, str) else x for x in named]
    for subject in subjects:
        if subject.values:
            _two_values(subject, values, subject.values)
    decoding = Decoding(model, **generation)
    aligner = Aligner(decoding, corpus, alignments, len(texts))
    logger.info("translating, tagging and aligning")
    protocol, pairs = prepare(model, texts, tagger, decoding, aligner, progress)
    parts, tasks = in_three(pairs, seed), []
    for subject in subjects:  # all are checked before any is fitted
        found = [trials_of(part, subject) for part in parts]
        seen = Counter(trial.mark.value for trial in found[2])
        first, second = _two_values(subject, values, subject.values or [value for value, _ in seen.most_common()])
        _check_enough(subject, found, (first, second), [each.name for each in (texts * 3)[:3]])
        tasks += [(subject, found, both) for both in ((first, second), (second, first))]
    for unused in given.keys() - {(subject.name, *both) for subject, _, both in tasks}:
        raise InputError(f"{given[unused].name}.json steers {unused[0]} to {unused[2]}: add that, or leave it out")
    origin = Origin(checks.fingerprint, checkpoint_name(model), site=site, settings=preprocessing(model))
    study = _Study(protocol, plan, parts, wanted, origin, seed, progress)
    names = numbered_apart(["to-" + re.sub(r"[^\w+-]", "_", both[1])[:80] for *_, both in tasks])
    done = [
        study.steer(name, subject, found, both, given.get((subject.name, *both)))
        for name, (subject, found, both) in zip(names, tasks, strict=True)
    ]
    settings = asdict(plan) | {"origin": asdict(origin), "aligner": aligner.name, "tagger": tagger and tagger.name}
    settings |= {"sentences": dict(zip(("test", "dev", "train"), map(len, parts), strict=True)), "seed": seed}
    settings |= {"reference": wanted is not None, "generation_settings": decoding.settings}
    sweep = ControlSweep([direction for direction, _ in done], settings, {each.name: each for _, each in done})
    if output is not None:
        sweep.save(Path(output))
    return sweep


@dataclass(frozen=True)
class _Plan:
    site: str
    methods: Sequence[str]
    neurons: Sequence[int]
    betas: Sequence[float]
    strengths: Sequence[float]
    budget: float
    trials: int
    updates: int

    def check(self, width: int, seed: int) -> None:
        if in_decoder(self.site):
            raise InputError(f"a controller edits source words, and {self.site} is in the decoder: use another site")
        if not (self.neurons and all(0 < count <= width // 2 for count in self.neurons)):
            raise InputError(f"--neurons: give counts from 1 to {width // 2}, which is half of the site")
        if not (self.betas and self.strengths and all(map(math.isfinite, (*self.betas, *self.strengths)))):
            raise InputError("--betas and --strengths: give finite numbers, such as 1,2,4")
        if not 0 <= self.budget <= 1:
            raise InputError(f"the budget cannot be {self.budget}: give a share of the words, such as 0.15")
        if self.trials < defaults.MIN_TRIALS or self.updates < 1 or seed < 0:
            raise InputError(f"give --trials from {defaults.MIN_TRIALS}, --updates from 1 and --seed from 0")


def _two_values(subject: Property, asked: Sequence[str] | None, known: Sequence[str]) -> Sequence[str]:
    if len(known) < 2:
        raise TooFewTrials(f"{subject.name} has under two values in the translations: check its name, or add text")
    spelled = {value.casefold(): value for value in known}
    for value in asked or ():
        if value.strip().casefold() not in spelled:
            raise InputError(f"{subject.name} has no value '{value}': choose two of {', '.join(known[:20])}")
    chosen = list(dict.fromkeys(spelled[value.strip().casefold()] for value in asked)) if asked else known[:2]
    if len(chosen) != 2:
        raise InputError(f"--values takes two different values, such as {known[0]},{known[1]}")
    return chosen


def _check_enough(subject: Property, found: list[list[Trial]], values: Sequence[str], names: Sequence[str]) -> None:
    for part, trials, name in zip(("test", "dev", "train"), found, names, strict=True):
        for value in values:
            if (count := sum(trial.mark.value == value for trial in trials)) < defaults.MIN_TRIALS:
                raise TooFewTrials(
                    f"{name} gives {count} {part} trials whose {subject.name} is {value}, and "
                    f"{defaults.MIN_TRIALS} are needed: use more text"
                )


@dataclass(frozen=True)
class _Study:
    protocol: Protocol
    plan: _Plan
    parts: list[list[Pair]]  # test, dev, train
    reference: Text | None
    origin: Origin
    seed: int
    progress: bool

    def steer(
        self, name: str, subject: Property, found: list[list[Trial]], values: Sequence[str], given: Controller | None
    ) -> tuple[Direction, Controller]:
        plan, model, (before, after) = self.plan, self.protocol.model, values
        logger.info(f"{subject.name}: {before} to {after}")
        test, dev, train = ([trial for trial in part if trial.mark.value == before] for part in found)
        test, dev = self._some(test, plan.trials), self._some(dev, plan.trials)
        read = self._some(self.parts[2], _SENTENCES_READ)
        for value in values:
            read += self._some([trial.pair for trial in found[2] if trial.mark.value == value], _SENTENCES_READ)
        states, codes = fitting.labelled_states(model, plan.site, list(dict.fromkeys(read)), found[2], values)
        ranked = fitting.ranked_neurons(states, codes)
        dev_bench, test_bench = (Bench(self.protocol, subject, own, after) for own in (dev, test))
        tuning = Tuning(dev_bench, test_bench, self._scorer(test), plan.site, self.seed)
        if "neurons" in plan.methods:
            budget = None if "learned" in plan.methods else plan.budget
            chosen, point = tuning.neurons(ranked, plan.neurons, plan.betas, budget)
        if "learned" in plan.methods:
            shift = given.edit if given else self._learn(subject, train, after, states)
            if not isinstance(shift, Shift):
                raise InputError(f"the controller to {after} sets neurons, which are always ranked anew: leave it out")
            chosen, point = tuning.learned(shift, plan.strengths, plan.budget)
        notes: dict[str, Any] = {"budget": plan.budget, "dev": asdict(point.rates)}
        rule = None if subject.whole_sentence else fitting.fit_rule(states, codes == 0)
        if rule:
            pairs = self._some(self.parts[1], _SENTENCES_READ)
            held_out, truth = fitting.labelled_states(model, plan.site, pairs, found[1], values)
            notes["rule"] = fitting.rule_scores(rule, held_out, truth == 0)
        controller = Controller(
            name=name,
            property=subject.name,
            from_value=before,
            to_value=after,
            edit=chosen.edits[0],
            strength=chosen.strength,
            rule=rule,
            width=states.shape[1],
            origin=self.origin,
            tuning=notes,
        )
        results = ranked.neurons[: max(plan.neurons)].tolist(), tuning.test_points, tuning.dev_points, tuning.examples
        return Direction(subject.name, before, after, *results), controller

    def _some(self, items: list[_Item], count: int) -> list[_Item]:
        return random.Random(self.seed).sample(items, min(count, len(items)))

    def _scorer(self, trials: Sequence[Trial]) -> Scorer:
        pairs, reference = [trial.pair for trial in trials], self.reference
        source = Text("the trials", tuple(pair.source.line for pair in pairs))
        wanted = tuple(reference.lines[pair.line] if reference else pair.translation.line for pair in pairs)
        language = languages(self.protocol.model)[1]
        return Scorer(source, Text("their references", wanted), language=language, tokenizer=None, seed=self.seed)

    def _learn(self, subject: Property, trials: list[Trial], wanted: str, states: np.ndarray) -> Shift:
        model = self.protocol.model
        if subject.whole_sentence:
            examples = list(from_the_beam(self.protocol, subject, self._some(trials, _SENTENCES_READ), wanted))
        else:
            marked = ((pair.parse, list(subject.find(pair.parse))) for pair in self.parts[2])
            examples = list(inflected(model, Inflector(marked, subject.feature), trials, wanted))
        if len(examples) < defaults.MIN_TRIALS:
            raise TooFewTrials(
                f"only {len(examples)} training translations have a known form whose {subject.name} is {wanted}, and "
                f"{defaults.MIN_TRIALS} are needed: use more text, or --method neurons"
            )
        options: dict[str, Any] = {"updates": self.plan.updates, "seed": self.seed, "progress": self.progress}
        return learn_shift(model, examples, states, site=self.plan.site, rank=defaults.RANK, **options)
