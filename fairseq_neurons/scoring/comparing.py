"""Scoring a model untouched and under each of several edits, on the same sentences and the same resamples."""

import logging
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons.interventions.edits import Edit
from fairseq_neurons.interventions.intervention import Intervention, intervene
from fairseq_neurons.model.provenance import origin_of, reading_settings, resumable_on
from fairseq_neurons.model.state import working
from fairseq_neurons.runtime.calls import AtLeast
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import AnyPath
from fairseq_neurons.runtime.folders import claim, writes
from fairseq_neurons.runtime.intervals import RESAMPLES, Interval
from fairseq_neurons.runtime.jobs import Parts
from fairseq_neurons.runtime.progress import progress_bar
from fairseq_neurons.runtime.tables import fixed
from fairseq_neurons.runtime.team import team
from fairseq_neurons.scoring.comparison import Comparison
from fairseq_neurons.scoring.evaluation import read_material
from fairseq_neurons.scoring.examiner import Examiner, ModelOutputs
from fairseq_neurons.scoring.metrics import Metrics
from fairseq_neurons.scoring.metrics.base import Material
from fairseq_neurons.scoring.named_edits import NamedEdits, named_edits, translation_files
from fairseq_neurons.scoring.scale import Scale
from fairseq_neurons.scoring.settings import UNTOUCHED, ComparisonSettings
from fairseq_neurons.text.examples import Examples
from fairseq_neurons.text.reading import TextLike
from fairseq_neurons.text.references import References

logger = logging.getLogger(__name__)


@writes()
def compare_edits(
    model: GeneratorHubInterface,
    edits: NamedEdits,
    source: TextLike | None = None,
    reference: References | None = None,
    output: AnyPath | None = None,
    *,
    metrics: Metrics | None = None,
    contrastive: Examples | None = None,
    baseline: str = ComparisonSettings.baseline,
    bleu_tokenizer: str | None = ComparisonSettings.bleu_tokenizer,
    seed: int = ComparisonSettings.seed,
    overwrite: bool = False,
    progress: bool = False,
    **generation: Any,
) -> Comparison:
    """Score the untouched model and each of several edits, with paired intervals of the differences.

    Args:
        model: What `load_model` returned.
        edits: By name: an edit, a list of them, or the file of edits, of a controller or of a concept eraser. A list
            of files takes its names from theirs.
        source: A file, or a list of sentences. The contrastive metrics need none.
        reference: As for `evaluate`.
        output: A folder for the result's files. A later run reuses the work there, and may add edits and metrics.
        metrics: As for `evaluate`.
        contrastive: As for `evaluate`.
        baseline: The name of the edit that changes are measured from, such as a random one.
        bleu_tokenizer: sacreBLEU's. By default it chooses one for the target language.
        seed: Of the intervals.
        overwrite: Replace a different result, or a file of yours, of the same name.
        progress: Show a progress bar.
        **generation: fairseq's settings of the search, such as `beam=1`.
    """
    settings = ComparisonSettings(baseline, bleu_tokenizer, seed)
    named = {UNTOUCHED: [], **named_edits(edits)}
    if settings.baseline not in named:
        raise InputError(f"--baseline {settings.baseline}: no edit has that name; choose from {', '.join(named)}")
    material = read_material(model, source, reference, contrastive, bleu_tokenizer)
    with working(model):
        rows = [_Row.checked(model, name, own, material) for name, own in named.items()]
        examiner = Examiner(model, material, metrics, **generation)
        _claim(examiner, rows)
        folder = None if output is None else Path(output, ".comparison.parts")
        job = [examiner.material.translated.lines, examiner.decoding.settings]
        with resumable_on(model, folder, job, lasting=True) as parts:
            comparison = _result(examiner, rows, _measure_all(examiner, rows, parts, seed, progress), settings)
            if output is not None:
                comparison.save(output)
    return comparison


@dataclass(frozen=True)
class _Row:
    name: str
    edits: list[Edit]
    descriptions: list[str]
    key: object  # equal for two rows only if they do the same

    @classmethod
    def checked(cls, model: GeneratorHubInterface, name: str, edits: list[Edit], material: Material) -> "_Row":
        """An edit that does not fit the model is refused here, before any is scored."""
        with _blaming(name, edits):
            editors = Intervention(list(model.models), edits, partial(reading_settings, model)).editors
            _check_lines(edits, material)
        descriptions = [description for editor in editors for description in editor.descriptions]
        repeatable = all(editor.repeatable for editor in editors)
        return cls(name, edits, descriptions, descriptions if repeatable else team().gather(uuid.uuid4().hex))

    @contextmanager
    def editing(self, model: GeneratorHubInterface) -> Iterator[None]:
        with _blaming(self.name, self.edits), intervene(model, self.edits):
            yield


@contextmanager
def _blaming(name: str, edits: list[Edit]) -> Iterator[None]:
    """Says which of many edits a refusal is about. Those of an edits file name it themselves."""
    try:
        yield
    except InputError as error:
        if all(edit.label for edit in edits):
            raise
        raise InputError(f"the edit '{name}': {error}") from None


def _check_lines(edits: list[Edit], material: Material) -> None:
    for edit in edits:
        if edit.lines is not None and material.contrastive:
            raise edit.error("its lines are those of the source, not of the contrastive set: score it without that set")


def _claim(examiner: Examiner, rows: list[_Row]) -> None:
    """A later run into the same folder may add edits, metrics and a contrastive set, and choose another baseline."""
    material = examiner.material
    examples = material.contrastive
    claim(
        "comparison.json",
        "comparison.csv",
        *translation_files([row.name for row in rows]).values(),
        edits=AtLeast((row.name, row.descriptions) for row in rows),
        source=material.source and material.source.lines,
        reference=[reference.lines for reference in material.references],
        contrastive=AtLeast([(examples.sources.lines, examples.translations.lines)] if examples else []),
        metrics=AtLeast(metric.identity for metric in examiner.metrics),
        baseline=None,
    )


@dataclass(frozen=True)
class _Measured:
    resampled: dict[str, np.ndarray]  # by metric: the score, and that of each resample
    extras: dict[str, float]
    translations: list[str] | None


def _measure_all(examiner: Examiner, rows: list[_Row], parts: Parts, seed: int, progress: bool) -> dict[str, _Measured]:
    def measure(row: _Row) -> _Measured:
        outputs = ModelOutputs(examiner, partial(row.editing, examiner.model), parts, row.key)
        resampled = {metric.name: metric.resampled(outputs, seed) for metric in examiner.metrics}
        extras = {name: value for metric in examiner.metrics for name, value in metric.extras(outputs).items()}
        first = examiner.metrics[0]
        reused = "" if outputs.computed else " (reused)"
        logger.info(f"{row.name}: {first.title} {fixed(resampled[first.name][0], first.digits)}{reused}")
        bar.update(team().size)
        return _Measured(resampled, extras, outputs.translations if outputs.translated else None)

    with progress_bar("scoring", len(rows), "edits", wanted=progress) as bar:
        return dict(zip((row.name for row in rows), team().map(measure, rows), strict=True))


def _result(
    examiner: Examiner, rows: list[_Row], measured: dict[str, _Measured], settings: ComparisonSettings
) -> Comparison:
    material = examiner.material
    baseline = measured[settings.baseline].resampled
    scores = {}
    changes = {}
    for name, own in measured.items():
        scores[name] = {metric: Interval.of_resamples(values) for metric, values in own.resampled.items()}
        changes[name] = {each: Interval.of_resamples(values - baseline[each]) for each, values in own.resampled.items()}
    translations = {name: own.translations for name, own in measured.items() if own.translations is not None}
    return Comparison(
        scores=scores,
        changes=changes,
        baseline=settings.baseline,
        extras={name: own.extras for name, own in measured.items()},
        changed={name: _changed(own, translations[settings.baseline], material) for name, own in translations.items()},
        edits={row.name: row.descriptions for row in rows},
        translations=translations,
        translation_files=translation_files(list(translations)),
        metrics=tuple(Scale(metric.name, metric.title, metric.digits) for metric in examiner.metrics),
        signatures={metric.name: metric.signature for metric in examiner.metrics if metric.signature},
        sentences=material.sentences,
        examples=material.examples,
        origin=origin_of(examiner.model, material.translated),
        settings={
            **settings.saved(),
            **material.described(),
            "generation_settings": examiner.decoding.settings,
            "resamples": RESAMPLES,
        },
    )


def _changed(translations: list[str], baseline: list[str], material: Material) -> float:
    lines = material.translated_lines("a translation")
    return 100 * sum(translations[line] != baseline[line] for line in lines) / len(lines)
