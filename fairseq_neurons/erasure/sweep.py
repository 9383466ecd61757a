"""The erasure experiment of Bau et al. (2019): erase more and more from either end of a ranking, and score."""

import logging
from collections import ChainMap, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons.activations.ranking import Amount, Ranking
from fairseq_neurons.activations.ranking_files import load_ranking
from fairseq_neurons.activations.states import StateReader
from fairseq_neurons.erasure.journal import Journal
from fairseq_neurons.erasure.plan import DEFAULT_AMOUNTS, Trial, plan_trials
from fairseq_neurons.erasure.results import Point, Sweep
from fairseq_neurons.erasure.scoring import RESAMPLES, Resampled, Scorer
from fairseq_neurons.interventions.edits import Erase
from fairseq_neurons.interventions.hook import intervene
from fairseq_neurons.interventions.operations import Operations
from fairseq_neurons.model.architectures import has_decoder_start
from fairseq_neurons.model.encoder_cache import encoding_once
from fairseq_neurons.model.identity import checkpoint_name, languages, only_member, preprocessing
from fairseq_neurons.model.translation import Translator
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import AnyPath, distinct_names, lines_fingerprint
from fairseq_neurons.runtime.progress import progress_bar
from fairseq_neurons.runtime.team import team
from fairseq_neurons.text.reading import Text, TextLike, as_parallel

logger = logging.getLogger(__name__)

MAX_RANDOM_RANKINGS = 1000


def erasure_sweep(
    model: GeneratorHubInterface,
    rankings: Sequence[Ranking | AnyPath],
    source: TextLike,
    reference: TextLike,
    output: AnyPath,
    *,
    site: str | None = None,
    amounts: Sequence[Amount] = DEFAULT_AMOUNTS,
    replacement: Literal["zero", "mean"] = "zero",
    decoder_start: bool = False,
    random_rankings: int = 5,
    bleu_tokenizer: str | None = None,
    seed: int = 1,
    overwrite: bool = False,
    progress: bool = False,
    **generation: Any,
) -> Sweep:
    """Translate `source` once for each ranking, end and amount, and write the results to the folder `output`.

    Translations already there are reused. `site` is that of the rankings, if they say. The mean is that of the words of
    `source`, or in the decoder of its translation. Other keywords are fairseq's generation settings, such as beam=1.
    """
    if replacement not in ("zero", "mean"):
        raise InputError(f"there is no replacement '{replacement}': use zero or mean")
    if not 0 <= random_rankings <= MAX_RANDOM_RANKINGS:
        raise InputError(f"{random_rankings} random rankings: give a number from 0 to {MAX_RANDOM_RANKINGS:,}")
    source, reference = as_parallel(source, reference)
    member = only_member(model.models)
    loaded, checks = _load(rankings, source), Operations(member)
    site = site or next(filter(None, (ranking.origin.site for ranking in loaded)), "encoder")
    for ranking in loaded:
        checks.check_ranking(ranking, site)
    asked = list(dict.fromkeys(str(amount).strip() for amount in amounts))
    trials = plan_trials(loaded, asked, checks.sites[site].width, random_rankings, seed)
    translator = Translator(model, source, **generation)
    run = {
        "model": checks.fingerprint,
        "source_text": lines_fingerprint(source.lines),  # blank lines too: they shift rows
        "preprocessing": {**preprocessing(model), "post_process": model.cfg.common_eval.post_process},
        "tokens": _tokens_fingerprint(translator),
        "precision": str(next(member.parameters()).dtype),
        "generation_settings": translator.settings,
        "replacement": replacement,
        "decoder_start": decoder_start,
        # None for the plain case, which is how a record without these fields reads.
        "site": None if site == "encoder" else site,
        "language_tags": translator.tags or None,
    }
    mean = _mean_state(translator, site) if replacement == "mean" else None
    scorer = Scorer(source, reference, language=languages(model)[1] or "", tokenizer=bleu_tokenizer, seed=seed)
    # After every check of the input, because with `overwrite` this discards the earlier sweep.
    journal = Journal(Path(output), run, overwrite=overwrite)

    starts, encoded = decoder_start and has_decoder_start(checks.sites, site), dict[Any, Any]()

    def translate(trial: Trial) -> list[str]:
        erase = Erase(trial.selection, site=site, mean=mean, decoder_start=starts)
        with encoding_once(model, encoded, edited=site), intervene(model, [] if trial.end == "none" else erase):
            return translator.translate()

    untouched, *points = _run(trials, translate, journal, scorer, progress)
    settings = {
        **run,
        "checkpoint": checkpoint_name(model),
        "site": site,
        "source": {"name": Path(source.name).name, "text": source.fingerprint},
        "reference": {"name": Path(reference.name).name, "text": reference.fingerprint},
        "sentences": scorer.sentences,
        "rankings": {ranking.name: asdict(ranking.origin) for ranking in loaded},
        "amounts": asked,
        "random_rankings": random_rankings,
        "resamples": RESAMPLES,
        "seed": seed,
    }
    sweep = Sweep(untouched, tuple(points), scorer.signatures, settings)
    team().once(lambda: sweep.save(Path(output)))
    return sweep


def _run(
    trials: list[Trial], translate: Callable[[Trial], list[str]], journal: Journal, scorer: Scorer, progress: bool
) -> list[Point]:
    alike: dict[str, list[int]] = defaultdict(list)  # one process takes all the trials that erase the same thing
    for number, trial in enumerate(trials):
        alike[trial.key].append(number)

    def run(number: int) -> tuple[Resampled, str]:
        trial, found = trials[number], journal.find(trials[number].key)
        translations = found or translate(trial)
        file = journal.keep(trial.file_name, trial.key, translations)
        resampled, reused = scorer.resample(translations), " (reused)" if found else ""
        logger.info(f"[{number + 1}/{len(trials)}] {trial}: BLEU {resampled.bleu[0]:.1f}{reused}")
        bar.update(team().size)
        return resampled, file

    with progress_bar("erasing", len(trials), "translations", wanted=progress) as bar:
        done = ChainMap(*team().map(lambda numbers: {number: run(number) for number in numbers}, [*alike.values()]))
    team().once(journal.collect)
    return [trial.point(done[n][0].against(done[0][0]), done[n][1]) for n, trial in enumerate(trials)]


def _load(given: Sequence[Ranking | AnyPath], source: Text) -> list[Ranking]:
    if not given:
        raise InputError("there is nothing to erase: give at least one ranking")
    rankings = [each if isinstance(each, Ranking) else load_ranking(each) for each in given]
    if source.fingerprint in {ranking.origin.text for ranking in rankings}:
        logger.warning(f"the rankings were made from {source.name} itself: for a fair test, score on other text")
    names = distinct_names([Path(f"{each.name}.json" if isinstance(each, Ranking) else each) for each in given])
    return [replace(ranking, name=name) for ranking, name in zip(rankings, names, strict=True)]


def _tokens_fingerprint(translator: Translator) -> str:
    """Of what the model reads and can write, whichever flags and dictionaries led to it."""
    pieces = {
        line: " ".join(sentence.pieces)
        for batch in translator.batches
        for line, sentence in zip(batch.lines, batch.sentences, strict=True)
    }
    return lines_fingerprint([*(pieces[line] for line in sorted(pieces)), *translator.model.tgt_dict.symbols])


def _mean_state(translator: Translator, site: str) -> np.ndarray:
    total, words, reader = np.zeros(1), 0, StateReader(translator.model, [site])
    for batch in translator.batches:
        targets = translator.decoding.search(batch) if reader.needs_targets else ()
        states = np.concatenate(reader.read(batch, translator.decoding, targets)[site])
        total, words = total + states.sum(axis=0, dtype=float), words + len(states)
    return total / words
