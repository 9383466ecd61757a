"""The user's own function of sources, outputs and references."""

import re
from collections.abc import Callable
from functools import partial
from types import FunctionType
from typing import Any

import numpy as np

from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.intervals import draws, resampled_sums
from fairseq_neurons.scoring.metrics.base import Material, Metric, Outputs

Function = Callable[[list[str], list[str], list[Any]], Any]


class FunctionMetric(Metric):
    """It returns a score for each sentence, whose mean counts, or one for all, and is then called on each resample.

    A reference is a string, or where there are several, a list of them.
    """

    digits = 3

    def __init__(self, material: Material, function: Function) -> None:
        super().__init__(material)
        self._function = function
        self.title = getattr(function, "__name__", type(function).__name__).replace("<lambda>", "metric")
        self.name = re.sub(r"\W", "_", self.title)
        self._lines = material.scored_lines(self.title)

    @property
    def identity(self) -> object:
        return self._function if isinstance(self._function, FunctionType | partial) else self.name

    def resampled(self, outputs: Outputs, seed: int) -> np.ndarray:
        scores = self.statistics(outputs)
        if scores.ndim:
            return self.score(resampled_sums(scores, seed))
        lines = np.array(self._lines)
        return np.array([scores, *(self._call(outputs, lines[drawn].tolist()) for drawn in draws(len(lines), seed))])

    def statistics(self, outputs: Outputs) -> np.ndarray:
        return self._call(outputs, self._lines)

    def score(self, sums: np.ndarray) -> np.ndarray:
        return sums / len(self._lines)

    def _call(self, outputs: Outputs, lines: list[int]) -> np.ndarray:
        material = self.material
        sources = [material.translated.lines[line] for line in lines]
        translations = [outputs.translations[line] for line in lines]
        references = [material.references_of(line) for line in lines]
        returned = self._function(sources, translations, references if material.references[1:] else _firsts(references))
        try:
            scores = np.asarray(returned, dtype=float)
        except (TypeError, ValueError):
            scores = np.array(np.nan)
        if scores.shape not in ((), (len(lines),)) or not np.isfinite(scores).all():
            raise InputError(
                f"the metric {self.title} returned {repr(returned)[:40]}: "
                f"return one finite number, or one for each of the {len(lines):,} sentences"
            )
        return scores


def _firsts(references: list[list[str]]) -> list[str]:
    return [first for first, *_ in references]
