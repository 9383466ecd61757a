"""Bau et al.'s (2019) experiment on a property, beside our other methods: fit on train, tune on dev, score on test."""

import logging
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, Literal

from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons.activations.ranking import Ranking
from fairseq_neurons.activations.ranking_files import load_ranking
from fairseq_neurons.control.examples.english import bearers, english_parser
from fairseq_neurons.control.examples.goals import Goal, GoalRequest
from fairseq_neurons.control.examples.preparation import prepare, three_ways
from fairseq_neurons.control.examples.properties import Property, property_named
from fairseq_neurons.control.examples.rewritten_source import SourceRewriter
from fairseq_neurons.control.examples.trials import Translated
from fairseq_neurons.control.experiment import Experiment
from fairseq_neurons.control.judging.trial_runner import Apparatus
from fairseq_neurons.control.model_checks import checked_plan
from fairseq_neurons.control.results import TRIALS_FILE, ControlSweep
from fairseq_neurons.control.settings import AlignerName, ControlSettings
from fairseq_neurons.control.texts import ControlTexts, TooLittleText
from fairseq_neurons.interventions.controller import Controller
from fairseq_neurons.interventions.edits import Steer
from fairseq_neurons.linguistics.tagging import Tagger, target_tagger
from fairseq_neurons.model.identity import languages
from fairseq_neurons.model.inputs.settings import text_settings
from fairseq_neurons.model.provenance import origin_of, resumable_on
from fairseq_neurons.model.running.decoding import Decoding
from fairseq_neurons.model.state import working
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import AnyPath
from fairseq_neurons.runtime.folders import claim, writes
from fairseq_neurons.runtime.team import team
from fairseq_neurons.text.reading import TextLike
from fairseq_neurons.text.references import References

logger = logging.getLogger(__name__)


@writes("control.json", "control.csv", TRIALS_FILE)
def control_sweep(
    model: GeneratorHubInterface,
    properties: str | Property | Sequence[str | Property],
    text: TextLike,
    output: AnyPath | None = None,
    *,
    reference: References | None = None,
    dev: TextLike | None = None,
    train: TextLike | None = None,
    values: Sequence[str] | None = None,
    one_way: bool = False,
    corpus: tuple[TextLike, TextLike] | None = None,
    alignments: Sequence[AnyPath] = (),
    aligner: AlignerName | None = None,
    language: str | None = None,
    site: Sequence[str] | str | None = None,
    methods: Sequence[str] | str = ControlSettings.methods,
    controllers: Sequence[Controller | AnyPath] = (),
    ranking: Ranking | AnyPath | None = None,
    neurons: Sequence[int] = ControlSettings.neurons,
    betas: Sequence[float] = ControlSettings.betas,
    strengths: Sequence[float] = ControlSettings.strengths,
    budget: float = ControlSettings.budget,
    choose_by: Literal["clean", "success"] = ControlSettings.choose_by,
    trials: int = ControlSettings.trials,
    updates: int | None = None,
    rank: int | None = None,
    seed: int = ControlSettings.seed,
    overwrite: bool = False,
    progress: bool = False,
    **generation: Any,
) -> ControlSweep:
    """Steer each property between two values, and make a controller for each direction.

    Args:
        model: What `load_model` returned.
        properties: Built-in names such as "tense", or `Property` objects.
        text: The sources to score on. Without `dev` and `train`, it is split in three.
        output: A folder for the result's files.
        reference: The translation of `text`, for BLEU. By default it is the untouched one.
        dev: Sources to choose settings on.
        train: Sources to rank neurons and learn on.
        values: Steer from the first to the second, and back if the text has trials for that.
        one_way: Do not steer back.
        corpus: A parallel text to train fast_align on.
        alignments: Or Pharaoh files: for `text`, then for `dev` and `train`.
        aligner: "fast_align", "attention", or the paper's "plain".
        language: Of the translations, or a spaCy pipeline. By default it is the model's.
        site: The sites to edit. By default it is the ranking's, or else the dev data choose them.
        methods: Among "neurons", which is the paper's, "mean-difference", "vector" and "learned". A controller holds
            the last of these that is named.
        controllers: Learned edits to tune and score in place of new ones.
        ranking: Its top neurons are the ones to set.
        neurons: How many neurons to set.
        betas: How far to set them.
        strengths: Of a learned edit.
        budget: The share of other words that may change.
        choose_by: The most "clean" successes within the budget, or as in the paper the most "success" at any cost.
        trials: The most for each direction.
        updates: Of gradient descent. By default they make four passes over the examples, and are at most 500.
        rank: Of the learned map. By default it grows with the number of examples.
        seed: Of every random choice.
        overwrite: Replace a different result, or a file of yours, of the same name.
        progress: Show a progress bar.
        **generation: fairseq's settings of the search, such as `beam=1`.
    """
    if ranking is not None and not isinstance(ranking, Ranking):
        ranking = load_ranking(ranking)
    settings = ControlSettings(
        values=values,
        one_way=one_way,
        aligner=aligner,
        language=language,
        site=site or (None if ranking is None else ranking.origin.site),
        methods=methods,
        neurons=neurons,
        betas=betas,
        strengths=strengths,
        budget=budget,
        choose_by=choose_by,
        trials=trials,
        updates=updates,
        rank=rank,
        seed=seed,
    )
    given = [Steer(controller) for controller in controllers]  # type: ignore[arg-type]
    plan = checked_plan(model, settings, ranking, given)
    texts = ControlTexts.read(model, text, dev, train, reference).aligned_by(settings.aligner, corpus, alignments)
    language = language or languages(model)[1]
    subjects, tagger = _subjects(properties, language)
    language = tagger.language if tagger else language
    request = GoalRequest(subjects, settings.values, [edit.controller for edit in given], settings.one_way)
    request.check(settings.methods)
    decoding = Decoding(model, **generation)
    folder = None if output is None else Path(output, ".control.parts")
    with working(model), resumable_on(model, folder, decoding.settings) as parts:
        logger.info("translating, tagging and aligning")
        by_word = not all(subject.whole_sentence for subject in subjects)
        apparatus, translated = prepare(decoding, texts, tagger, parts, by_word=by_word, progress=progress)
        sentences = three_ways(translated, seed)
        english = english_parser(apparatus, subjects, [each.source.line for own in translated for each in own])
        as_published = settings.aligner == "plain"
        goals = request.goals(
            sentences, texts.names, partial(bearers, english) if english and not as_published else None
        )
        claim(*(f"{goal.name}.json" for goal in goals))
        experiment = Experiment(
            apparatus=apparatus,
            rewriter=SourceRewriter(apparatus, english),
            settings=settings,
            plan=plan,
            ranking=ranking,
            sentences=sentences,
            references=texts.references,
            language=language,
            doubt=_check_alignments(apparatus, translated),
            progress=progress,
        )
        sweep = _run(experiment, goals, texts, tagger)
        if output is not None:
            sweep.save(output)
    return sweep


def _subjects(
    properties: str | Property | Sequence[str | Property], language: str | None
) -> tuple[list[Property], Tagger | None]:
    """With a tagger, unless none of them needs one."""
    if isinstance(properties, str):
        properties = properties.split(",")
    elif isinstance(properties, Property):
        properties = [properties]
    if not properties:
        raise InputError("there is no property to steer: give one, such as tense")
    tagger = None
    if not all(isinstance(each, Property) and each.whole_sentence for each in properties):
        tagger = target_tagger(language)
        language = tagger.language
    return [property_named(each, language) if isinstance(each, str) else each for each in properties], tagger


def _check_alignments(apparatus: Apparatus, texts: list[list[Translated]]) -> str | None:
    """Bad ones would edit the wrong words. Returns what is wrong with them, if the user has chosen to go on."""
    doubt = apparatus.aligner.doubt([sentence.links for text in texts for sentence in text])
    if doubt and not text_settings(apparatus.model).skip_text_checks:
        raise TooLittleText(
            f"the alignments ({apparatus.aligner.name}) are unreliable: {doubt}; give more text, or a larger --corpus "
            "in these languages (--skip-text-checks goes on, and marks the controllers)"
        )
    return doubt


def _run(experiment: Experiment, goals: list[Goal], texts: ControlTexts, tagger: Tagger | None) -> ControlSweep:
    conversions = []
    controllers = {}
    for goal, fitted in zip(goals, team().map(experiment.fit, goals), strict=True):
        conversion, controllers[goal.name] = experiment.tune(goal, fitted)
        conversions.append(conversion)
    apparatus = experiment.apparatus
    sites = list(dict.fromkeys(site for controller in controllers.values() for site in controller.edits))
    origin = origin_of(apparatus.model, texts.sources[0], sites[0])
    recorded = experiment.settings.saved() | {
        "site": ", ".join(sites),
        "ranking": None if experiment.ranking is None else experiment.ranking.name,
        "aligner": apparatus.aligner.name,
        "tagger": tagger and tagger.name,
        "source_rewritten": experiment.rewriter.is_used,
        "sentences": {part: len(sentences) for part, sentences in experiment.sentences.items()},
        "reference": bool(texts.references),
        "references": len(texts.references),
        "generation_settings": apparatus.decoding.settings,
    }
    return ControlSweep(conversions, recorded, controllers, origin)
