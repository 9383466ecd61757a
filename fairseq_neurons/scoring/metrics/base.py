"""What a metric is, what it is given, and what it may ask of the model."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.intervals import resampled_sums
from fairseq_neurons.text.contrastive import ContrastiveSet
from fairseq_neurons.text.reading import Text


@dataclass(frozen=True)
class Material:
    """What a model is scored on. The source and the references are of one length."""

    source: Text | None = None
    references: Sequence[Text] = ()
    contrastive: ContrastiveSet | None = None
    language: str | None = None  # of the translations
    bleu_tokenizer: str | None = None

    def scored_lines(self, metric: str) -> list[int]:
        """Those with a source and a reference."""
        if self.source is None or not self.references:
            raise InputError(f"{metric} needs a source and its translation: give --source and --reference")
        rows = zip(self.source.lines, *(reference.lines for reference in self.references), strict=True)
        return [line for line, (source, *references) in enumerate(rows) if source and any(references)]

    def references_of(self, line: int) -> list[str]:
        """One of several references may be blank."""
        return [reference.lines[line] for reference in self.references if reference.lines[line]] or [""]


class Outputs(Protocol):
    """What the model does under one edit. Nothing is computed until a metric asks, and nothing twice."""

    @property
    def translations(self) -> list[str]:
        """A line for each line of the source."""

    def likelihoods(self, source: Text, target: Text) -> np.ndarray:
        """Lines × 2: the target's natural log-probability, and its number of tokens, with end-of-sentence."""


class Metric(ABC):
    """A figure that is computed from sums over sentences, which makes its bootstrap cheap."""

    name: str  # in files, and after --metric
    title: str  # for people
    digits = 1
    signature: str | None = None

    def __init__(self, material: Material) -> None:
        self.material = material

    @abstractmethod
    def statistics(self, outputs: Outputs) -> np.ndarray:
        """Sentences × whatever numbers `score` needs."""

    @abstractmethod
    def score(self, sums: np.ndarray) -> np.ndarray:
        """A score for each row of summed statistics."""

    def resampled(self, outputs: Outputs, seed: int) -> np.ndarray:
        """The score, and then that of each resample of the sentences."""
        return self.score(resampled_sums(self.statistics(outputs), seed))

    def extras(self, outputs: Outputs) -> dict[str, float]:
        """Other figures to keep beside the score."""
        return {}
