"""Scoring a model on the same texts many times, under one edit after another."""

import logging
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from typing import Any

import numpy as np
import sacrebleu
import torch
from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons.model.identity import languages
from fairseq_neurons.model.inputs.batches import Batch, make_batches, tokenise
from fairseq_neurons.model.inputs.checks import check_scorable
from fairseq_neurons.model.running.decoding import Decoding
from fairseq_neurons.model.running.pairs import targets_of
from fairseq_neurons.model.running.translation import Translator
from fairseq_neurons.model.state import working
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.intervals import Interval
from fairseq_neurons.runtime.jobs import Parts
from fairseq_neurons.scoring.metrics import Metrics, make_metrics
from fairseq_neurons.scoring.metrics.base import Material
from fairseq_neurons.text.contrastive import read_contrastive
from fairseq_neurons.text.examples import Examples
from fairseq_neurons.text.reading import Text, TextLike, as_text
from fairseq_neurons.text.references import References, read_references
from fairseq_neurons.text.words import Sentence

logger = logging.getLogger(__name__)

_LINES_COMPARED = 200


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
) -> dict[str, Interval]:
    """Each metric with its 95% interval, under whatever edits are active. Other keywords are such as beam=1."""
    material = read_material(model, source, reference, contrastive, bleu_tokenizer)
    chosen = make_metrics(metrics, material)
    with working(model):
        outputs = ModelOutputs(Examiner(model, material, generation))
        return {metric.name: Interval.of_resamples(metric.resampled(outputs, seed)) for metric in chosen}


def read_material(
    model: GeneratorHubInterface,
    source: TextLike | None,
    reference: References | None,
    contrastive: Examples | None,
    bleu_tokenizer: str | None,
) -> Material:
    if (source is None) != (reference is None):
        raise InputError("a source and its reference go together: give both")
    text = None
    references = list[Text]()
    if source is not None and reference is not None:
        text, references = read_references(as_text(source, "the source", as_written=True), reference)
    examples = None if contrastive is None else read_contrastive(contrastive)
    return Material(text, references, examples, languages(model)[1], bleu_tokenizer)


class Examiner:
    """Holds the batches, which are made once."""

    def __init__(self, model: GeneratorHubInterface, material: Material, generation: dict[str, Any]) -> None:
        self.model = model
        self.material = material
        source = material.source
        if source is None and material.contrastive is not None:
            source = material.contrastive.sources
        assert source is not None
        self.source = source
        self.translator = Translator(model, source, **generation)
        self._paired: dict[tuple[Text, Text], list[tuple[Batch, list[Sentence]]]] = {}
        self._checked = False

    def translate(self) -> list[str]:
        if not self._checked:
            check_scorable(self.model, self.material.references)
            self._checked = True
        return self.translator.translate()

    @torch.no_grad()
    def likelihoods(self, source: Text, target: Text) -> np.ndarray:
        decoding: Decoding = self.translator.decoding
        found = np.zeros((len(source.lines), 2))
        for batch, targets in self._pairs(source, target):
            totals = decoding.follow(batch, targets).log_probabilities().double().sum(dim=1).cpu().numpy()
            found[batch.lines, 0] = totals
            found[batch.lines, 1] = [len(each.pieces) + 1 for each in targets]
        if not np.isfinite(found).all():
            line = int(np.isfinite(found[:, 0]).argmin())
            raise InputError(f"{source.where(line)}: its score is not finite; check the edits, or drop --fp16")
        return found

    def _pairs(self, source: Text, target: Text) -> list[tuple[Batch, list[Sentence]]]:
        if (source, target) not in self._paired:
            sources = {line: sentence for line, sentence in tokenise(self.model, source) if target.lines[line]}
            targets = targets_of(self.model, target, sources)
            batches = make_batches(self.model, sources.items())
            self._paired[source, target] = [(batch, [targets[line] for line in batch.lines]) for batch in batches]
        return self._paired[source, target]


class ModelOutputs:
    """What the model does inside `editing`, which `key` stands for. `parts` keeps it."""

    def __init__(
        self,
        examiner: Examiner,
        editing: Callable[[], AbstractContextManager[Any]] = nullcontext,
        parts: Parts | None = None,
        key: object = None,
    ) -> None:
        self._examiner = examiner
        self._editing = editing
        self._parts = parts or Parts(None, None)
        self._key = key
        self._likelihoods: dict[tuple[Text, Text], np.ndarray] = {}
        self.computed = False  # as against reused

    @cached_property
    def translations(self) -> list[str]:
        return self._kept("translations", self._examiner.translate)

    @property
    def translated(self) -> bool:
        return "translations" in vars(self)

    def likelihoods(self, source: Text, target: Text) -> np.ndarray:
        if (source, target) not in self._likelihoods:
            found = self._kept(
                [source.lines, target.lines], lambda: self._examiner.likelihoods(source, target).tolist()
            )
            self._likelihoods[source, target] = np.array(found)
        return self._likelihoods[source, target]

    def _kept(self, what: object, work: Callable[[], Any]) -> Any:
        def edited() -> Any:
            self.computed = True
            with self._editing():
                return work()

        return self._parts.kept([self._key, what], edited)


def warn_if_swapped(material: Material, translations: Sequence[str]) -> None:
    """A model with one dictionary for both languages mostly copies a text that is in its target language."""
    if material.source is None:
        return
    ours = list(translations[:_LINES_COMPARED])
    source = material.source
    reference = material.references[0]
    to_source, to_reference = (sacrebleu.corpus_chrf(ours, [text.lines[: len(ours)]]) for text in (source, reference))
    if to_source.score > to_reference.score + 5:
        logger.warning(
            f"the translations are closer to {source.name} (chrF {to_source.score:.0f}) than to {reference.name} "
            f"({to_reference.score:.0f}): check that --source and --reference are not swapped, and that they line up"
        )
