"""Edit one word of each trial; then translate, tag and align again, and judge the outcome."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons.control.examples.properties import Property
from fairseq_neurons.control.examples.trials import Trial, marks_aligned_to, numbered_sources
from fairseq_neurons.control.judging.aligning import Aligner
from fairseq_neurons.control.judging.outcomes import Outcome, judge
from fairseq_neurons.interventions.edits import Edit
from fairseq_neurons.interventions.intervention import intervene
from fairseq_neurons.linguistics.grammar import Mark
from fairseq_neurons.linguistics.parses import SentenceParser
from fairseq_neurons.model.running.decoding import Decoding
from fairseq_neurons.model.running.encoder_cache import encoding_once
from fairseq_neurons.model.running.translation import translate_batches
from fairseq_neurons.runtime.jobs import Parts
from fairseq_neurons.text.words import Sentence


@dataclass(frozen=True)
class Apparatus:
    """What translates, tags and aligns, and where finished work is kept."""

    decoding: Decoding
    parser: SentenceParser
    aligner: Aligner
    parts: Parts

    @property
    def model(self) -> GeneratorHubInterface:
        return self.decoding.model


class TrialRunner:
    """Trials that are to get the value `wanted`, batched once and edited many times."""

    def __init__(self, apparatus: Apparatus, subject: Property, trials: Sequence[Trial], wanted: str) -> None:
        self.trials = trials
        self._apparatus = apparatus
        self._subject = subject
        self._wanted = wanted
        self._batches = apparatus.decoding.batches(numbered_sources(trials))
        self._encoded: dict[Any, Any] = {}
        self._judged: dict[tuple[int, str, bool], Outcome] = {}  # by the trial's number, its translation and its aim

    def translate(self, edits: Sequence[Edit], sites: Sequence[str], key: object) -> list[Sentence]:
        """The edits' lines are the numbers of the trials, and `key` stands for what they do there."""
        apparatus = self._apparatus

        @contextmanager
        def editing() -> Iterator[None]:
            with encoding_once(apparatus.model, self._encoded, edited=sites), intervene(apparatus.model, edits):
                yield

        key = [key, sites, [(trial.sentence.line, trial.word) for trial in self.trials]]
        found = translate_batches(apparatus.decoding, self._batches, apparatus.parts, editing=editing, key=key)
        return [found[number] for number in range(len(self.trials))]

    def marks(self, number: int, *, everywhere: bool) -> list[Mark]:
        """What is to change in a trial: its own mark, and with `everywhere` all others that have the same value."""
        trial = self.trials[number]
        others = self._subject.find(trial.sentence.parse) if everywhere else ()
        return [trial.mark, *(mark for mark in others if mark.value == trial.mark.value and mark != trial.mark)]

    def judge(self, translations: Sequence[Sentence], *, everywhere: bool = False) -> list[Outcome]:
        keys = [(number, each.line, everywhere) for number, each in enumerate(translations)]
        new = [number for number, key in enumerate(keys) if key not in self._judged]
        targets = [translations[number] for number in new]
        parses = self._apparatus.parser.parse([target.line for target in targets])
        aligned = self._apparatus.aligner.edited([self.trials[number].sentence for number in new], targets, parses)
        for number, parse, links in zip(new, parses, aligned, strict=True):
            trial = self.trials[number]
            marks = self.marks(number, everywhere=everywhere)
            found = marks_aligned_to(trial.word, self._subject.find(parse), links)
            self._judged[keys[number]] = judge(self._subject, trial.sentence.parse, marks, parse, found, self._wanted)
        return [self._judged[key] for key in keys]
