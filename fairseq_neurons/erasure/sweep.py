"""The erasure experiment of Bau et al. (2019): erase more and more from either end of a ranking, and score."""

import logging
from collections import ChainMap, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np
from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons.activations.ranking import Amount, Ranking
from fairseq_neurons.activations.ranking_files import load_ranking
from fairseq_neurons.erasure import record
from fairseq_neurons.erasure.erasing import Eraser, principal_directions
from fairseq_neurons.erasure.plan import DEFAULT_AMOUNTS, Erasure, Placed, Plan, place, plan_baselines, plan_erasures
from fairseq_neurons.erasure.results import POINT_FIELDS, Point, Scale, Score, Sweep
from fairseq_neurons.interventions.operations import Operations
from fairseq_neurons.model.identity import edit_descriptions, only_member, origin_of, preprocessing, resumable_on
from fairseq_neurons.model.state import working
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import AnyPath, distinct_names, lines_fingerprint, write_text
from fairseq_neurons.runtime.folders import owning, replacing
from fairseq_neurons.runtime.intervals import RESAMPLES, Interval
from fairseq_neurons.runtime.jobs import Parts
from fairseq_neurons.runtime.progress import progress_bar
from fairseq_neurons.runtime.tables import fixed
from fairseq_neurons.runtime.team import team
from fairseq_neurons.scoring.evaluation import Examiner, ModelOutputs, read_material, warn_if_swapped
from fairseq_neurons.scoring.metrics import Metrics, make_metrics
from fairseq_neurons.scoring.metrics.base import Material, Metric
from fairseq_neurons.text.examples import Examples
from fairseq_neurons.text.reading import Text, TextLike
from fairseq_neurons.text.references import References

logger = logging.getLogger(__name__)

_Outputs = Callable[[Erasure], ModelOutputs]


def erasure_sweep(
    model: GeneratorHubInterface,
    rankings: Sequence[Ranking | AnyPath],
    source: TextLike | None,
    reference: References | None,
    output: AnyPath,
    *,
    site: str | Sequence[str] | None = None,
    amounts: Sequence[Amount] = DEFAULT_AMOUNTS,
    replacement: Literal["zero", "mean"] = "zero",
    decoder_start: bool = False,
    random_rankings: int = 5,
    metrics: Metrics | None = None,
    contrastive: Examples | None = None,
    bleu_tokenizer: str | None = None,
    seed: int = 1,
    overwrite: bool = False,
    progress: bool = False,
    **generation: Any,
) -> Sweep:
    """Score the model once for each ranking, end and amount, and write the results to the folder `output`.

    Finished work that is there is reused. A ranking is erased at its own site. For one that names none, `site` is one
    site, several to erase together ("a,b"), or a list to compare. The mean is that of the words of `source`, or in the
    decoder of its translation. Other keywords are fairseq's generation settings, such as beam=1.
    """
    asked = list(dict.fromkeys(str(amount).strip() for amount in amounts))
    plan = Plan(asked, replacement, decoder_start, random_rankings, seed)
    material = read_material(model, source, reference, contrastive, bleu_tokenizer)
    chosen = _checked(make_metrics(metrics, material))
    placed = place(_load(rankings, material.source), site)
    with working(model), owning(output):
        run = _Run(Examiner(model, material, generation), placed, plan, chosen)
        return run.into(Path(output), overwrite=overwrite, progress=progress)


@dataclass(frozen=True)
class _Measured:
    resampled: dict[str, np.ndarray]  # by metric: the score, and that of each resample
    extras: dict[str, float]
    translated: bool


class _Run:
    def __init__(self, examiner: Examiner, rankings: list[Placed], plan: Plan, metrics: list[Metric]) -> None:
        self._examiner = examiner
        self._model = examiner.model
        self._rankings = rankings
        self._plan = plan
        self._metrics = metrics
        checks = Operations(only_member(self._model.models))
        for placed in rankings:
            for site in placed.sites:
                checks.check_ranking(placed.ranking, site)
        self._sites = {site: checks.sites[site] for placed in rankings for site in placed.sites}
        self._erasures = plan_erasures(rankings, self._sites, plan)
        self._origin = origin_of(self._model, examiner.source, ",".join(self._sites))

    def into(self, folder: Path, *, overwrite: bool, progress: bool) -> Sweep:
        run = self._identity()
        if not overwrite:
            record.check_same_run(folder, run)
        eraser = Eraser(self._examiner.translator, self._sites, self._plan)
        with resumable_on(self._model, folder / "progress", run | {"site": None}, lasting=True) as parts:
            principal = partial(principal_directions, self._examiner.translator, parts)
            self._erasures += plan_baselines(self._rankings, self._sites, self._plan, principal)
            outputs = partial(self._outputs, eraser, parts)
            # First, because it meets whatever is wrong with the texts.
            (untouched,) = team().map(lambda erasure: self._measure(outputs(erasure), 0), self._erasures[:1])
            team().once(lambda: record.write_record(folder, run))
            measured = self._measure_the_rest(outputs, progress) | {0: untouched}
            points = [_point(erasure, measured[number], untouched) for number, erasure in enumerate(self._erasures)]
            signatures = {metric.name: metric.signature for metric in self._metrics if metric.signature}
            scales = tuple(Scale(metric.name, metric.title, metric.digits) for metric in self._metrics)
            sweep = Sweep(points[0], tuple(points[1:]), signatures, self._settings(run), self._origin, scales)
            team().once(lambda: self._save(sweep, folder, run, outputs))
        return sweep

    def _outputs(self, eraser: Eraser, parts: Parts, erasure: Erasure) -> ModelOutputs:
        return ModelOutputs(self._examiner, partial(eraser.erasing, erasure), parts, erasure.key)

    def _measure_the_rest(self, outputs: _Outputs, progress: bool) -> dict[int, _Measured]:
        alike = defaultdict(list)  # one process takes all the erasures of the same thing
        for number, erasure in enumerate(self._erasures[1:], 1):
            alike[erasure.key].append(number)

        def measure(numbers: list[int]) -> dict[int, _Measured]:
            found = {number: self._measure(outputs(self._erasures[number]), number) for number in numbers}
            bar.update(team().size)
            return found

        with progress_bar("erasing", len(alike), "points", wanted=progress) as bar:
            return dict(ChainMap(*team().map(measure, list(alike.values()))))

    def _measure(self, outputs: ModelOutputs, number: int) -> _Measured:
        resampled = {}
        extras: dict[str, float] = {}
        for metric in self._metrics:
            resampled[metric.name] = metric.resampled(outputs, self._plan.seed)
            extras |= metric.extras(outputs)
        if outputs.translated and not number:
            warn_if_swapped(self._examiner.material, outputs.translations)
        first = self._metrics[0]
        score = f"{first.title} {fixed(resampled[first.name][0], first.digits)}"
        reused = "" if outputs.computed else " (reused)"
        logger.info(f"[{number + 1}/{len(self._erasures)}] {self._erasures[number]}: {score}{reused}")
        return _Measured(resampled, extras, outputs.translated)

    def _save(self, sweep: Sweep, folder: Path, run: dict[str, Any], outputs: _Outputs) -> None:
        listed = [f"translations/{name}" for name in record.listed_translations(folder)]
        with replacing(folder, [*sweep.superseded_in(folder), *listed]) as staging:
            for erasure, point in zip(self._erasures, (sweep.untouched, *sweep.points), strict=True):
                if point.translations:
                    lines = outputs(erasure).translations
                    write_text(staging / point.translations, "".join(f"{line}\n" for line in lines))
            record.write_record(staging, run)
            sweep.write(staging)

    def _identity(self) -> dict[str, Any]:
        """What two sweeps must share for the second to take the first one's folder."""
        model = self._model
        translator = self._examiner.translator
        pieces: dict[int, str] = {}
        for batch in translator.batches:
            pieces |= {line: " ".join(sentence.pieces) for line, sentence in batch.rows if sentence}
        return {
            "model": self._origin.model,
            "edits": edit_descriptions(model) or None,
            "source_text": lines_fingerprint(self._examiner.source.lines),  # blank lines too: they shift rows
            "preprocessing": {**preprocessing(model), "post_process": model.cfg.common_eval.post_process},
            "tokens": lines_fingerprint([*(pieces[line] for line in sorted(pieces)), *model.tgt_dict.symbols]),
            "precision": str(next(model.models[0].parameters()).dtype),
            "generation_settings": translator.settings,
            "replacement": self._plan.replacement,
            "decoder_start": self._plan.decoder_start,
            "site": None if self._origin.site == "encoder" else self._origin.site,
            "language_tags": translator.tags or None,
        }

    def _settings(self, run: dict[str, Any]) -> dict[str, Any]:
        material: Material = self._examiner.material
        references = [_described(reference) for reference in material.references]
        examples = material.contrastive
        return {
            **run,
            "checkpoint": self._origin.checkpoint,
            "site": self._origin.site,
            "source": _described(self._examiner.source),
            "reference": references[0] if references else None,
            "references": references,
            "contrastive": examples and _described(examples.translations) | {"examples": len(examples.starts)},
            "sentences": len(material.scored_lines("")) if references else len(examples.starts if examples else ()),
            "rankings": {placed.ranking.name: asdict(placed.ranking.origin) for placed in self._rankings},
            "amounts": list(self._plan.amounts),
            "random_rankings": self._plan.random_rankings,
            "resamples": RESAMPLES,
            "seed": self._plan.seed,
        }


def _point(erasure: Erasure, measured: _Measured, untouched: _Measured) -> Point:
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
        total=len(ranking),
        score=Score(figures | measured.extras),
        translations=f"translations/{erasure.file_name}" if measured.translated else None,
        pool=erasure.placed.pool,
    )


def _described(text: Text) -> dict[str, Any]:
    return {"name": Path(text.name).name, "text": text.fingerprint}


def _checked(metrics: list[Metric]) -> list[Metric]:
    for metric in metrics:
        if metric.name in POINT_FIELDS | {"figures", "interval"}:
            raise InputError(f"a metric cannot be called {metric.name}, which a sweep uses: rename the function")
    return metrics


def _load(given: Sequence[Ranking | AnyPath], source: Text | None) -> list[Ranking]:
    if not given:
        raise InputError("there is nothing to erase: give at least one ranking")
    rankings = [each if isinstance(each, Ranking) else load_ranking(each) for each in given]
    if source and source.fingerprint in {ranking.origin.text for ranking in rankings}:
        logger.warning(f"the rankings were made from {source.name} itself: for a fair test, score on other text")
    names = distinct_names([Path(f"{each.name}.json" if isinstance(each, Ranking) else each) for each in given])
    return [replace(ranking, name=name) for ranking, name in zip(rankings, names, strict=True)]
