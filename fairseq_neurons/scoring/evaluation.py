"""Scoring a model once, under whatever edits are active."""

from typing import Any

from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons.model.identity import languages
from fairseq_neurons.model.state import working
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.intervals import Interval
from fairseq_neurons.scoring.counts import RowCounts
from fairseq_neurons.scoring.examiner import Examiner, ModelOutputs
from fairseq_neurons.scoring.metrics import Metrics
from fairseq_neurons.scoring.metrics.base import Material
from fairseq_neurons.text.contrastive import read_contrastive
from fairseq_neurons.text.examples import Examples
from fairseq_neurons.text.reading import Text, TextLike, as_text
from fairseq_neurons.text.references import References, read_references


class Evaluation(dict[str, Interval]):
    """Each metric with its 95% interval, by its name."""

    sentences: RowCounts  # of the source: how many were `scored`, and by reason how many were `left_out`
    examples: RowCounts  # the same of the contrastive set


def evaluate(
    model: GeneratorHubInterface,
    source: TextLike | None = None,
    reference: References | None = None,
    *,
    metrics: Metrics | None = None,
    contrastive: Examples | None = None,
    bleu_tokenizer: str | None = None,
    seed: int = 1,
    **generation: Any,
) -> Evaluation:
    """Score the model once, under whatever edits are active. Every metric scores the same lines.

    Args:
        model: What `load_model` returned.
        source: A file, or a list of sentences. The contrastive metrics need none.
        reference: Its translation, not tokenised. Several are a list of `Path`s, or of lists. "off-target" needs none.
        metrics: Names such as "bleu", "chrf", "loss" and "off-target", or functions of the sources, outputs and
            references.
        contrastive: A table's file, or a list of (source, right translation, wrong ones...).
        bleu_tokenizer: sacreBLEU's. By default it chooses one for the target language.
        seed: Of the intervals.
        **generation: fairseq's settings of the search, such as `beam=1`.

    Returns:
        A dict by metric of 95% intervals, each with `value`, `low` and `high`. Its `sentences` and `examples` say how
        many were `scored` and `left_out`.
    """
    material = read_material(model, source, reference, contrastive, bleu_tokenizer)
    with working(model):
        examiner = Examiner(model, material, metrics, **generation)
        outputs = ModelOutputs(examiner)
        scores = Evaluation({x.name: Interval.of_resamples(x.resampled(outputs, seed)) for x in examiner.metrics})
    scores.sentences = examiner.material.sentences
    scores.examples = examiner.material.examples
    return scores


def read_material(
    model: GeneratorHubInterface,
    source: TextLike | None,
    reference: References | None,
    contrastive: Examples | None = None,
    bleu_tokenizer: str | None = None,
) -> Material:
    """As the files have it. An `Examiner` checks it against the model."""
    if source is None and reference is not None:
        raise InputError("a source and its reference go together: give both")
    text = None
    references = list[Text]()
    if source is not None and reference is not None:
        text, references = read_references(as_text(source, "the source", as_written=True), reference)
    elif source is not None:
        text = as_text(source, "the source")
    examples = None if contrastive is None else read_contrastive(contrastive)
    return Material(text, references, examples, languages(model)[1], bleu_tokenizer)
