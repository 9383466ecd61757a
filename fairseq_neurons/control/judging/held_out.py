"""Trying edits on examples that they were not fitted to."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

import torch

from fairseq_neurons.control.examples.example import Example, edits_at
from fairseq_neurons.control.fitting.methods import Candidate
from fairseq_neurons.control.judging.by_example import outcome_of
from fairseq_neurons.control.judging.outcomes import Outcome, Rates
from fairseq_neurons.interventions.intervention import intervene
from fairseq_neurons.model.inputs.batches import make_batches
from fairseq_neurons.model.running.decoding import Decoding
from fairseq_neurons.model.running.encoder_cache import encoding_once
from fairseq_neurons.model.running.translation import translate_batches
from fairseq_neurons.runtime.jobs import Parts

UNTOUCHED = Candidate("untouched", [], 0)


class HeldOutExamples:
    """An example that names no words is steered as a user's sentence would be: at those that the rule picks."""

    def __init__(self, decoding: Decoding, examples: Sequence[Example], parts: Parts) -> None:
        self.examples = examples
        self._decoding = decoding
        self._parts = parts
        self._batches = decoding.batches(enumerate(each.source for each in examples))
        self._encoded: dict[Any, Any] = {}
        self.untouched = self.translate(UNTOUCHED)

    def translate(self, candidate: Candidate) -> list[str]:
        key = [asdict(candidate), [each.words for each in self.examples]]
        lines = range(len(self.examples))
        found = translate_batches(
            self._decoding, self._batches, self._parts, editing=lambda: self._steered(candidate, lines), key=key
        )
        return [found[line].line for line in lines]

    def outcomes(self, translations: Sequence[str]) -> list[Outcome | None]:
        """None for an example that asks for no change."""
        rows = zip(self.examples, self.untouched, translations, strict=True)
        return [
            outcome_of(each.wanted.line, each.unwanted.line, before, after) if each.asks_for_change else None
            for each, before, after in rows
        ]

    def rates(self, translations: Sequence[str]) -> Rates:
        return Rates.of([outcome for outcome in self.outcomes(translations) if outcome])

    def disturbed(self, translations: Sequence[str]) -> int:
        """How many of the examples that ask for no change have been changed."""
        rows = zip(self.examples, self.untouched, translations, strict=True)
        return sum(before != after for each, before, after in rows if not each.asks_for_change)

    @torch.no_grad()
    def likelihood(self, candidate: Candidate) -> float:
        """The geometric mean of the probabilities of the wanted pieces that differ, when the decoder is led to them."""
        asking = {number: each.source for number, each in enumerate(self.examples) if each.asks_for_change}
        scores = []
        with self._steered(candidate, list(asking), keeping=False):
            for batch in make_batches(self._decoding.model, asking.items()):
                own = [self.examples[line] for line in batch.lines]
                found = self._decoding.follow(batch, [each.wanted for each in own]).log_probabilities().tolist()
                for each, row in zip(own, found, strict=True):
                    scores += [score for score, differs in zip(row, each.differing, strict=False) if differs]
        return math.exp(sum(scores) / max(len(scores), 1))

    @contextmanager
    def _steered(self, candidate: Candidate, lines: Sequence[int], *, keeping: bool = True) -> Iterator[None]:
        model = self._decoding.model
        steerings = candidate.steerings()
        edits = []
        for turn, steering in enumerate(steerings):
            edits += edits_at(steering, ((line, self.examples[line].words) for line in lines[turn :: len(steerings)]))
        sites = steerings[0].sites if steerings else []
        with encoding_once(model, self._encoded if keeping else {}, edited=sites), intervene(model, edits):
            yield
