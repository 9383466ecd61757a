"""A model with the texts that it is scored on. They are checked and batched once, for one edit after another."""

import logging
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import torch
from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons.model.inputs.batches import Batch, make_batches
from fairseq_neurons.model.inputs.parallel import ParallelText
from fairseq_neurons.model.running.decoding import Decoding
from fairseq_neurons.model.running.translation import translate_batches
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.jobs import Parts
from fairseq_neurons.scoring.ensemble import EnsemblePass
from fairseq_neurons.scoring.metrics import Metrics, make_metrics
from fairseq_neurons.scoring.metrics.base import Material
from fairseq_neurons.scoring.usable import SentencePairs, pairs_of, usable_examples, usable_lines
from fairseq_neurons.text.reading import Text
from fairseq_neurons.text.words import Sentence

logger = logging.getLogger(__name__)

_Followable = list[tuple[Batch, list[Sentence]]]  # batches with their targets


class Examiner:
    """Its `material` holds only what the model can be scored on, and its `metrics` all read that."""

    def __init__(
        self, model: GeneratorHubInterface, material: Material, metrics: Metrics | None = None, **generation: Any
    ) -> None:
        asked = make_metrics(metrics, material)
        self.model = model
        self.decoding = Decoding(model, **generation)
        self._followable: dict[tuple[Text, Text], _Followable] = {}
        self._sources: dict[int, Sentence] = {}
        if material.contrastive:
            examples, pairs = usable_examples(model, material.contrastive)
            material = replace(material, contrastive=examples)
            self._followable[examples.sources, examples.translations] = self._batched(pairs)
            self._sources = {line: pairs[line][0] for line in examples.starts}
        if material.source:
            material, self._sources, by_reference = usable_lines(model, material, asked)
            for reference, pairs in zip(material.references, by_reference, strict=False):
                self._followable[material.translated, reference] = self._batched(pairs)
        self.material = material
        self.metrics = make_metrics(metrics, material)
        for note in material.notes():
            logger.warning(note)

    @cached_property
    def batches(self) -> list[Batch]:
        """Of the source, or without one, of the contrastive examples' sources."""
        return self.decoding.batches(self._sources.items())

    @torch.no_grad()
    def likelihoods(self, source: Text, target: Text) -> np.ndarray:
        """As `Outputs.likelihoods`, under whatever edits are active."""
        if (source, target) not in self._followable:
            pairs = pairs_of(ParallelText(self.model, source, target, gaps=True))
            self._followable[source, target] = self._batched(pairs)
        found = np.zeros((len(source.lines), 2))
        for batch, targets in self._followable[source, target]:
            scores = EnsemblePass(self.decoding, batch, targets).log_probabilities()
            found[batch.lines, 0] = scores.double().sum(dim=1).cpu().numpy()
            found[batch.lines, 1] = [len(each.pieces) + 1 for each in targets]
        if not np.isfinite(found).all():
            line = int(np.isfinite(found[:, 0]).argmin())
            raise InputError(f"{source.where(line)}: its score is not finite; check the edits, or drop --fp16")
        return found

    def _batched(self, pairs: SentencePairs) -> _Followable:
        batches: Sequence[Batch] = make_batches(self.model, [(line, source) for line, (source, _) in pairs.items()])
        return [(batch, [pairs[line][1] for line in batch.lines]) for batch in batches]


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
        examiner = self._examiner
        found = translate_batches(examiner.decoding, examiner.batches, self._parts, editing=self._edited, key=self._key)
        return [found[line].line if line in found else "" for line in range(len(examiner.material.translated.lines))]

    @property
    def translated(self) -> bool:
        return "translations" in vars(self)

    def likelihoods(self, source: Text, target: Text) -> np.ndarray:
        def compute() -> np.ndarray:
            with self._edited():
                return self._examiner.likelihoods(source, target)

        if (source, target) not in self._likelihoods:
            self._likelihoods[source, target] = self._parts.kept([self._key, source.lines, target.lines], compute)
        return self._likelihoods[source, target]

    def _edited(self) -> AbstractContextManager[Any]:
        self.computed = True
        return self._editing()
