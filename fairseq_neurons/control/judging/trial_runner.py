"""Edit one word of each trial; then translate, tag and align again, and judge the outcome."""

from collections.abc import Mapping, Sequence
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
from fairseq_neurons.linguistics.parses import Parser
from fairseq_neurons.model.inputs.batches import Batch, as_sentence
from fairseq_neurons.model.running.decoding import Decoding
from fairseq_neurons.model.running.encoder_cache import encoding_once
from fairseq_neurons.runtime.jobs import Parts
from fairseq_neurons.text.words import Sentence

Translations = list[list[tuple[str, list[str]]]]  # as plain data: by batch and row, the text and the pieces


@dataclass(frozen=True)
class Apparatus:
    """What translates, tags and aligns, and where finished work is kept."""

    decoding: Decoding
    parser: Parser
    aligner: Aligner
    parts: Parts

    @property
    def model(self) -> GeneratorHubInterface:
        return self.decoding.model


def searched(decoding: Decoding, batches: Sequence[Batch]) -> Translations:
    return [_as_data(decoding.search(batch)) for batch in batches]


def translated(decoding: Decoding, parts: Parts, sources: Mapping[int, Sentence]) -> dict[int, Sentence]:
    """With no edit of ours."""
    batches = decoding.batches(sources.items())
    return by_line(decoding.model, batches, parts.kept(key_of(batches), lambda: searched(decoding, batches)))


def key_of(batches: Sequence[Batch]) -> Translations:
    return [_as_data(batch.sentences) for batch in batches]


def _as_data(sentences: Sequence[Sentence]) -> list[tuple[str, list[str]]]:
    return [(sentence.line, sentence.pieces) for sentence in sentences]


def by_line(model: GeneratorHubInterface, batches: Sequence[Batch], found: Translations) -> dict[int, Sentence]:
    translations = {}
    for batch, rows in zip(batches, found, strict=True):
        for line, source, (text, pieces) in zip(batch.lines, batch.sentences, rows, strict=True):
            translations[line] = as_sentence(model, text, f"the translation of {source.where}", pieces, target=True)
    return translations


class Bench:
    """Trials that are to get the value `wanted`, batched once and edited many times."""

    def __init__(self, apparatus: Apparatus, subject: Property, trials: Sequence[Trial], wanted: str) -> None:
        self.trials = trials
        self._apparatus = apparatus
        self._subject = subject
        self._wanted = wanted
        self._batches = apparatus.decoding.batches(numbered_sources(trials))
        self._encoded: dict[Any, Any] = {}
        self._judged: dict[tuple[int, str, bool], Outcome] = {}  # by the trial's number, its translation and its aim

    def translate(self, edits: Sequence[Edit], site: str, key: object) -> list[Sentence]:
        """The edits' lines are the numbers of the trials, and `key` stands for what they do there."""
        model = self._apparatus.model

        def search() -> Translations:
            with encoding_once(model, self._encoded, edited=site), intervene(model, edits):
                return searched(self._apparatus.decoding, self._batches)

        places = [(trial.sentence.line, trial.word) for trial in self.trials]
        found = self._apparatus.parts.kept([key, site, key_of(self._batches), places], search)
        translations = by_line(model, self._batches, found)
        return [translations[number] for number in range(len(self.trials))]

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
