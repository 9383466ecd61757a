"""What a metric is, what it is given, and what it may ask of the model."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.intervals import resampled_sums
from fairseq_neurons.scoring.counts import RowCounts
from fairseq_neurons.text.contrastive import ContrastiveSet
from fairseq_neurons.text.left_out import LeftOut
from fairseq_neurons.text.reading import Text


@dataclass(frozen=True)
class Material:
    """What a model is scored on. The source and the references are of one length."""

    source: Text | None = None
    references: Sequence[Text] = ()
    contrastive: ContrastiveSet | None = None
    language: str | None = None  # of the translations
    bleu_tokenizer: str | None = None
    left_out: LeftOut = field(default_factory=LeftOut)  # lines that were made blank

    @property
    def translated(self) -> Text:
        """The source, or without one, the sources of the contrastive examples."""
        text = self.source or (self.contrastive and self.contrastive.sources)
        if not text:
            raise InputError("there is nothing to score: give a source and its reference, or a contrastive set")
        return text

    @property
    def sentences(self) -> RowCounts:
        return RowCounts(len(self.translated_lines("a score")), self.left_out.counts) if self.source else RowCounts()

    @property
    def examples(self) -> RowCounts:
        examples = self.contrastive and self.contrastive.examples
        return RowCounts(len(examples.rows), examples.left_out.counts) if examples else RowCounts()

    def described(self) -> dict[str, Any]:
        """For a result's settings."""
        return {
            "source": _described(self.translated),
            "references": list(map(_described, self.references)),
            "contrastive": self.contrastive and _described(self.contrastive.translations),
        }

    def notes(self) -> list[str]:
        """A line for each file of which something is left out."""
        notes = []
        if self.source and self.left_out:
            notes.append(
                f"{self.source.name}: scoring {self.sentences.scored:,} lines, and leaving out {self.left_out}"
            )
        if self.contrastive and (examples := self.contrastive.examples).left_out:
            notes.append(
                f"{examples.name}: scoring {len(examples.rows):,} examples, and leaving out {examples.left_out}"
            )
        return notes

    def translated_lines(self, metric: str) -> list[int]:
        """For a metric that needs no reference: the `scored_lines`, or without references all that have a source."""
        if self.source is None:
            raise InputError(f"{metric} needs a text to translate: give --source")
        if self.references:
            return self.scored_lines(metric)
        return [line for line, source in enumerate(self.source.lines) if source]

    def scored_lines(self, metric: str) -> list[int]:
        """Those with a source and a reference."""
        if self.source is None or not self.references:
            raise InputError(f"{metric} needs a source and its translation: give --source and --reference")
        rows = zip(self.source.lines, *(reference.lines for reference in self.references), strict=True)
        lines = [line for line, (source, *references) in enumerate(rows) if source and any(references)]
        if not lines:
            raise InputError(f"no line of {self.source.name} has a reference: make the files line up")
        return lines

    def references_of(self, line: int) -> list[str]:
        """One of several references may be blank."""
        return [reference.lines[line] for reference in self.references if reference.lines[line]] or [""]


def _described(text: Text) -> dict[str, str]:
    return {"name": Path(text.name).name, "text": text.fingerprint}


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
    compares_translations = True  # with the references, which must then be plain text
    needs_references = True  # if there is a source
    follows_references = False  # it asks for their likelihoods, so they must fit the model

    def __init__(self, material: Material) -> None:
        self.material = material

    @property
    def identity(self) -> object:
        """What tells its scores from another metric's."""
        return self.name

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
