"""The erasure experiment of Bau et al. (2019): erase more and more from either end of a ranking, and score."""

import logging
from collections import ChainMap, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons.activations.ranking import Amount, Ranking
from fairseq_neurons.activations.ranking_files import load_ranking
from fairseq_neurons.erasure.erasing import SweepEdits, mean_states
from fairseq_neurons.erasure.placing import Placed, place
from fairseq_neurons.erasure.plan import Erasure, plan_baselines, plan_erasures
from fairseq_neurons.erasure.points import POINT_FIELDS, Point, Score
from fairseq_neurons.erasure.results import Sweep
from fairseq_neurons.erasure.settings import Replacement, SweepSettings
from fairseq_neurons.interventions.operations import Operations
from fairseq_neurons.model.identity import only_member
from fairseq_neurons.model.inputs.settings import text_settings
from fairseq_neurons.model.provenance import origin_of, resumable_on
from fairseq_neurons.model.state import working
from fairseq_neurons.runtime.calls import AtLeast
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import AnyPath, distinct_names, write_text
from fairseq_neurons.runtime.folders import claim, replacing, writes
from fairseq_neurons.runtime.intervals import RESAMPLES, Interval
from fairseq_neurons.runtime.jobs import Parts
from fairseq_neurons.runtime.progress import progress_bar
from fairseq_neurons.runtime.tables import fixed
from fairseq_neurons.runtime.team import team
from fairseq_neurons.scoring.evaluation import read_material
from fairseq_neurons.scoring.examiner import Examiner, ModelOutputs
from fairseq_neurons.scoring.metrics import Metrics
from fairseq_neurons.scoring.scale import Scale
from fairseq_neurons.text.examples import Examples
from fairseq_neurons.text.reading import Text, TextLike
from fairseq_neurons.text.references import References

logger = logging.getLogger(__name__)

_OutputsOf = Callable[[Erasure], ModelOutputs]


@writes()
def erasure_sweep(
    model: GeneratorHubInterface,
    rankings: Sequence[Ranking | AnyPath],
    source: TextLike | None,
    reference: References | None,
    output: AnyPath,
    *,
    site: str | Sequence[str] | None = None,
    amounts: Sequence[Amount] = SweepSettings.amounts,
    replacement: Replacement = SweepSettings.replacement,
    decoder_start: bool = SweepSettings.decoder_start,
    random_rankings: int = SweepSettings.random_rankings,
    metrics: Metrics | None = None,
    contrastive: Examples | None = None,
    bleu_tokenizer: str | None = SweepSettings.bleu_tokenizer,
    seed: int = SweepSettings.seed,
    overwrite: bool = False,
    progress: bool = False,
    **generation: Any,
) -> Sweep:
    """Erase more and more from each end of each ranking, and score the model each time, beside random baselines.

    Args:
        model: What `load_model` returned.
        rankings: Of this model's neurons, heads or directions, or their files. Each is erased at its own site.
        source: A file, or a list of sentences. It may be None if only `contrastive` is scored.
        reference: Its translation, not tokenised. Several are a list of `Path`s, or of lists.
        output: A folder for the result and the translations. Finished work that is there is reused.
        site: For a ranking that names none: one site, several to erase together ("a,b"), or a list to compare.
        amounts: Counts, or shares of the site such as "10%". For directions, shares are of those ranked.
        replacement: "zero", or the "mean" over the words of `source` (in the decoder, of its translation).
        decoder_start: Also erase in the states from which an LSTM's decoder starts.
        random_rankings: How many random orders make the baseline.
        metrics: As for `evaluate`.
        contrastive: As for `evaluate`.
        bleu_tokenizer: sacreBLEU's. By default it chooses one for the target language.
        seed: Of the random orders and the intervals.
        overwrite: Replace a different result, or a file of yours, of the same name.
        progress: Show a progress bar.
        **generation: fairseq's settings of the search, such as `beam=1`.
    """
    if output is None:
        raise InputError("a sweep keeps its translations in a folder: give one as its output")
    settings = SweepSettings(amounts, replacement, decoder_start, random_rankings, bleu_tokenizer, seed)  # type: ignore[arg-type]
    material = read_material(model, source, reference, contrastive, bleu_tokenizer)
    placed = place(_loaded(rankings), site)
    seen = _made_from(material.translated, placed)
    if seen and not text_settings(model).skip_text_checks:
        raise InputError(
            f"{seen[0]} was made from {material.translated.name}, which would flatter it: score on other text, "
            "or pass --skip-text-checks"
        )
    with working(model):
        run = _SweepRun(Examiner(model, material, metrics, **generation), placed, settings, seen)
        return run.into(Path(output), progress=progress)


@dataclass(frozen=True)
class _Scores:
    resampled: dict[str, np.ndarray]  # by metric: the score, and that of each resample
    extras: dict[str, float]
    translated: bool


class _SweepRun:
    """`seen` names the rankings that were made from the scored text."""

    def __init__(self, examiner: Examiner, rankings: list[Placed], settings: SweepSettings, seen: list[str]) -> None:
        for metric in examiner.metrics:
            if metric.name in POINT_FIELDS | {"figures", "interval"}:
                raise InputError(f"a metric cannot be called {metric.name}, which a sweep uses: rename the function")
        self._examiner = examiner
        self._material = examiner.material
        self._model = examiner.model
        self._rankings = rankings
        self._settings = settings
        self._seen = seen
        checks = Operations(only_member(self._model.models))
        for placed in rankings:
            for site in placed.sites:
                checks.check_ranking(placed.ranking, site)
        self._sites = {site: checks.sites[site] for placed in rankings for site in placed.sites}
        self._erasures = plan_erasures(rankings, self._sites, settings) + plan_baselines(
            rankings, self._sites, settings
        )
        self._origin = origin_of(self._model, self._material.translated, ",".join(self._sites))

    def into(self, folder: Path, *, progress: bool) -> Sweep:
        self._claim()
        settings = self._settings
        source = self._material.translated
        job = [source.lines, self._examiner.decoding.settings, settings.replacement, settings.decoder_start]
        with resumable_on(self._model, folder / ".erasure.parts", job, lasting=True) as parts:
            edits = SweepEdits(self._model, self._sites, self._means(parts), decoder_start=settings.decoder_start)

            def outputs(erasure: Erasure) -> ModelOutputs:
                return ModelOutputs(self._examiner, partial(edits.erasing, erasure), parts, erasure.key)

            sweep = self._result(self._measure_all(outputs, progress))
            team().once(lambda: self._save(sweep, folder, outputs))
        return sweep

    def _claim(self) -> None:
        """A later run into the same folder may add rankings, amounts, metrics and a contrastive set."""
        material = self._material
        examples = material.contrastive
        claim(
            "erasure.json",
            "erasure.csv",
            *(erasure.translations_file for erasure in self._erasures),
            rankings=AtLeast(each.ranking for each in self._rankings),
            site=AtLeast(dict.fromkeys(each.sites for each in self._rankings)),
            source=material.source and material.source.lines,
            reference=[reference.lines for reference in material.references],
            contrastive=AtLeast([(examples.sources.lines, examples.translations.lines)] if examples else []),
            amounts=AtLeast(self._settings.amounts),
            random_rankings=AtLeast(range(self._settings.random_rankings)),
            metrics=AtLeast(metric.identity for metric in self._examiner.metrics),
        )

    def _means(self, parts: Parts) -> dict[str, np.ndarray]:
        if self._settings.replacement != "mean":
            return {}
        (means,) = parts.map(
            partial(mean_states, self._examiner), [list(self._sites)], key=lambda sites: ["means", sites]
        )
        return means

    def _measure_all(self, outputs: _OutputsOf, progress: bool) -> dict[int, _Scores]:
        alike = defaultdict(list)  # one process takes all the erasures of the same thing
        for number, erasure in enumerate(self._erasures):
            alike[erasure.key].append(number)

        def measure(numbers: list[int]) -> dict[int, _Scores]:
            found = {number: self._measure(outputs(self._erasures[number]), number) for number in numbers}
            bar.update(team().size)
            return found

        with progress_bar("erasing", len(alike), "points", wanted=progress) as bar:
            return dict(ChainMap(*team().map(measure, list(alike.values()))))

    def _measure(self, outputs: ModelOutputs, number: int) -> _Scores:
        resampled = {}
        extras: dict[str, float] = {}
        for metric in self._examiner.metrics:
            resampled[metric.name] = metric.resampled(outputs, self._settings.seed)
            extras |= metric.extras(outputs)
        first = self._examiner.metrics[0]
        score = f"{first.title} {fixed(resampled[first.name][0], first.digits)}"
        reused = "" if outputs.computed else " (reused)"
        logger.info(f"[{number + 1}/{len(self._erasures)}] {self._erasures[number]}: {score}{reused}")
        return _Scores(resampled, extras, outputs.translated)

    def _result(self, measured: dict[int, _Scores]) -> Sweep:
        metrics = self._examiner.metrics
        untouched, *points = (_point(each, measured[number], measured[0]) for number, each in enumerate(self._erasures))
        signatures = {metric.name: metric.signature for metric in metrics if metric.signature}
        scales = tuple(Scale(metric.name, metric.title, metric.digits) for metric in metrics)
        counts = self._material.sentences, self._material.examples
        return Sweep(untouched, tuple(points), signatures, self._saved_settings(), self._origin, scales, *counts)

    def _saved_settings(self) -> dict[str, Any]:
        listing_part = [each for each in self._rankings if len(each.ranking) < each.total(self._sites)]
        return {
            **self._settings.saved(),
            "generation_settings": self._examiner.decoding.settings,
            "site": self._origin.site,
            **self._material.described(),
            "rankings": {each.ranking.name: asdict(each.ranking.origin) for each in self._rankings},
            "listed": {each.ranking.name: len(each.ranking) for each in listing_part},
            "made_from_the_source": self._seen,
            "resamples": RESAMPLES,
        }

    def _save(self, sweep: Sweep, folder: Path, outputs: _OutputsOf) -> None:
        with replacing(folder, sweep.superseded_in(folder)) as staging:
            for erasure, point in zip(self._erasures, (sweep.untouched, *sweep.points), strict=True):
                if point.translations:
                    lines = outputs(erasure).translations
                    write_text(staging / point.translations, "".join(f"{line}\n" for line in lines))
            sweep.write(staging)


def _point(erasure: Erasure, measured: _Scores, untouched: _Scores) -> Point:
    figures = {}
    for name, values in measured.resampled.items():
        for ending, each in (("", values), ("_change", values - untouched.resampled[name])):
            interval = Interval.of_resamples(each)
            figures[name + ending] = interval.value
            figures[f"{name}{ending}_low"] = interval.low
            figures[f"{name}{ending}_high"] = interval.high
    ranking = erasure.placed.ranking
    return Point(
        ranking=ranking.name,
        method=ranking.method,
        unit=ranking.unit,
        end=erasure.end,
        amount=erasure.amount,
        count=len(erasure.selection),
        total=erasure.total,
        score=Score(figures | measured.extras),
        translations=erasure.translations_file if measured.translated else None,
        pool=erasure.placed.pool,
    )


def _loaded(given: Sequence[Ranking | AnyPath]) -> list[Ranking]:
    if isinstance(given, Ranking | str | Path):
        given = [given]
    if not given:
        raise InputError("there is nothing to erase: give at least one ranking")
    rankings = [each if isinstance(each, Ranking) else load_ranking(each) for each in given]
    names = distinct_names([Path(f"{each.name}.json" if isinstance(each, Ranking) else each) for each in given])
    return [replace(ranking, name=name) for ranking, name in zip(rankings, names, strict=True)]


def _made_from(source: Text, rankings: Sequence[Placed]) -> list[str]:
    """A random order has learned nothing from its text."""
    fitted = [each.ranking for each in rankings if each.ranking.method != "random"]
    return [ranking.name for ranking in fitted if ranking.origin.text == source.fingerprint]
