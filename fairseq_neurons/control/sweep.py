"""The control experiment of Bau et al. (2019) beside a learned edit: fit on train, tune on dev, score on test."""

import logging
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons.control import defaults
from fairseq_neurons.control.directions import Study, Task
from fairseq_neurons.control.plan import Plan, check_enough, two_values
from fairseq_neurons.control.properties import Property, property_named
from fairseq_neurons.control.protocol import Pair, trials_of
from fairseq_neurons.control.results import ControlSweep
from fairseq_neurons.control.texts import Aligner, in_three, prepare, read_texts
from fairseq_neurons.interventions.controller import Controller
from fairseq_neurons.interventions.edits import Steer
from fairseq_neurons.interventions.operations import Operations
from fairseq_neurons.linguistics.tagging import Tagger
from fairseq_neurons.model.architectures import site_named
from fairseq_neurons.model.decoding import Decoding
from fairseq_neurons.model.identity import checkpoint_name, computation_key, languages, only_member, preprocessing
from fairseq_neurons.ranking.rank import chosen_methods
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import AnyPath, numbered_apart
from fairseq_neurons.runtime.jobs import resumable
from fairseq_neurons.runtime.origin import Origin
from fairseq_neurons.runtime.team import team
from fairseq_neurons.text.reading import TextLike, as_parallel, as_text

logger = logging.getLogger(__name__)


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
    plan = Plan(site, methods, sorted({*neurons}), sorted({*betas}), sorted({*strengths}), budget, trials, updates)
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
            two_values(subject, values, subject.values)
    decoding = Decoding(model, **generation)
    aligner = Aligner(decoding, corpus, alignments, len(texts))
    folder = None if output is None else Path(output, ".control.parts")
    with resumable(folder, [computation_key(model), decoding.settings]) as parts:
        logger.info("translating, tagging and aligning")
        protocol, pairs = prepare(model, texts, tagger, decoding, aligner, parts, progress)
        splits = in_three(pairs, seed)
        tasks = _tasks(subjects, values, splits, [each.name for each in (texts * 3)[:3]], given)
        origin = Origin(checks.fingerprint, checkpoint_name(model), site=site, settings=preprocessing(model))
        study = Study(protocol, plan, splits, wanted, origin, seed, progress)
        directions, made = zip(*map(study.tune, tasks, team().map(study.fit, tasks)), strict=True)
        settings = asdict(plan) | {"origin": asdict(origin), "aligner": aligner.name, "tagger": tagger and tagger.name}
        settings |= {"sentences": dict(zip(("test", "dev", "train"), map(len, splits), strict=True)), "seed": seed}
        settings |= {"reference": wanted is not None, "generation_settings": decoding.settings}
        sweep = ControlSweep(list(directions), settings, {each.name: each for each in made})
        if output is not None and team().leads:
            sweep.save(Path(output))
    return sweep


def _tasks(
    subjects: Sequence[Property],
    values: Sequence[str] | None,
    splits: list[list[Pair]],
    texts: Sequence[str],
    given: dict[tuple[str, str, str], Controller],
) -> list[Task]:
    """All are checked before any is fitted."""
    tasks, unused = [], dict(given)
    for subject in subjects:
        found = [trials_of(split, subject) for split in splits]
        seen = Counter(trial.mark.value for trial in found[2])
        first, second = two_values(subject, values, subject.values or [value for value, _ in seen.most_common()])
        check_enough(subject, found, (first, second), texts)
        for both in ((first, second), (second, first)):
            name = "to-" + re.sub(r"[^\w+-]", "_", both[1])[:80]
            tasks.append(Task(name, subject, found, both, unused.pop((subject.name, *both), None)))
    for controller in unused.values():
        raise InputError(
            f"{controller.name}.json steers {controller.property} to {controller.to_value}: add that, or leave it out"
        )
    names = numbered_apart([task.name for task in tasks])
    return [replace(task, name=name) for task, name in zip(tasks, names, strict=True)]
