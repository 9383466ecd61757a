"""Translate, tag and align; edit one word; translate, tag and align again."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons.control.outcomes import Outcome, judge
from fairseq_neurons.control.properties import Property
from fairseq_neurons.interventions.edits import Edit
from fairseq_neurons.interventions.hook import intervene
from fairseq_neurons.linguistics.alignment import Links
from fairseq_neurons.linguistics.grammar import Mark
from fairseq_neurons.linguistics.parses import Parse, Parser
from fairseq_neurons.linguistics.patterns import bare
from fairseq_neurons.model.batches import Batch, as_sentence, make_batches
from fairseq_neurons.model.decoding import Decoding
from fairseq_neurons.model.encoder_cache import encoding_once
from fairseq_neurons.runtime.jobs import Parts
from fairseq_neurons.text.words import Sentence


@dataclass(frozen=True, eq=False)
class Pair:
    """A sentence with the untouched model's translation."""

    line: int
    source: Sentence
    translation: Sentence
    parse: Parse
    links: Links


@dataclass(frozen=True, eq=False)
class Trial:
    pair: Pair
    word: int | None  # of the source; None for all of them
    mark: Mark

    @property
    def words(self) -> Sequence[int]:
        return range(len(self.pair.source.spans)) if self.word is None else [self.word]


# For new translations of these pairs.
Realign = Callable[[Sequence[Pair], Sequence[Sentence], Sequence[Parse]], list[Links]]
Translations = list[list[tuple[str, list[str]]]]  # as plain data: by batch and row, the text and the pieces
EditAt = Callable[..., Edit]  # takes `words` and `lines`


def trials_of(pairs: Iterable[Pair], subject: Property) -> list[Trial]:
    """One for each source word whose translation has exactly one value; or for each such sentence."""
    trials = []
    for pair in pairs:
        marks = list(subject.find(pair.parse))
        if subject.whole_sentence:
            if len({mark.value for mark in marks}) == 1:
                trials.append(Trial(pair, None, Mark(marks[0].value, None, sum((x.words for x in marks), ()))))
            continue
        by_word: dict[int, Mark] = {}
        for mark in marks:
            for word in [source for target in mark.words for source in pair.links[target]][:1]:
                by_word.setdefault(word, mark)
        for word, mark in by_word.items():
            spelled = bare(pair.source.line.split()[word]).lower()
            if len({each.value for each in _aligned(marks, pair.links, word)}) == 1 and spelled not in subject.not_from:
                trials.append(Trial(pair, word, mark))
    return trials


def _aligned(marks: Iterable[Mark], links: Links, word: int | None) -> list[Mark]:
    return [mark for mark in marks if word is None or any(word in links[target] for target in mark.words)]


def edits_for(trials: Sequence[Trial], numbers: Iterable[int], edit_at: EditAt) -> list[Edit]:
    """Each trial is a line of its own, so one sentence can be tried at several words."""
    lines: dict[tuple[int, ...], list[int]] = defaultdict(list)
    for number in numbers:
        lines[tuple(trials[number].words)].append(number)
    return [edit_at(words=words, lines=own) for words, own in lines.items()]


@dataclass(frozen=True)
class Protocol:
    model: GeneratorHubInterface
    decoding: Decoding
    parser: Parser
    realign: Realign
    parts: Parts


def searched(decoding: Decoding, batches: Sequence[Batch]) -> Translations:
    return [[(each.line, each.pieces) for each in decoding.search(batch)] for batch in batches]


def key_of(batches: Sequence[Batch]) -> list[Any]:
    return [[(each.line, each.pieces) for each in batch.sentences] for batch in batches]


def by_line(model: GeneratorHubInterface, batches: Sequence[Batch], found: Translations) -> dict[int, Sentence]:
    return {
        line: as_sentence(model, text, f"the translation of {source.where}", pieces)
        for batch, rows in zip(batches, found, strict=True)
        for line, source, (text, pieces) in zip(batch.lines, batch.sentences, rows, strict=True)
    }


class Bench:
    """The trials of one direction, batched once and edited many times."""

    def __init__(self, protocol: Protocol, subject: Property, trials: Sequence[Trial], wanted: str) -> None:
        self.trials, self._protocol, self._subject, self._wanted = trials, protocol, subject, wanted
        self._batches = make_batches(protocol.model, enumerate(trial.pair.source for trial in trials))
        self._encoded: dict[Any, Any] = {}
        self._judged: dict[tuple[int, str], Outcome] = {}

    def run(self, edits: Sequence[Edit], site: str, key: object) -> tuple[list[str], list[Outcome]]:
        """The edits' lines are the numbers of the trials, and `key` stands for what they do there."""
        model = self._protocol.model

        def translate() -> Translations:
            with encoding_once(model, self._encoded, edited=site), intervene(model, edits):
                return searched(self._protocol.decoding, self._batches)

        key = [key, site, key_of(self._batches), [(trial.pair.line, trial.word) for trial in self.trials]]
        found = by_line(model, self._batches, self._protocol.parts.kept(key, translate))
        translations = [found[number] for number in range(len(self.trials))]
        return [each.line for each in translations], self.judge(translations)

    def judge(self, translations: Sequence[Sentence]) -> list[Outcome]:
        new = [number for number, each in enumerate(translations) if (number, each.line) not in self._judged]
        parses = self._protocol.parser.parse([translations[number].line for number in new])
        aligned = self._protocol.realign([self.trials[n].pair for n in new], [translations[n] for n in new], parses)
        for number, parse, links in zip(new, parses, aligned, strict=True):
            trial = self.trials[number]
            marks = _aligned(self._subject.find(parse), links, trial.word)
            outcome = judge(trial.pair.parse, trial.mark, parse, marks, self._wanted)
            self._judged[number, translations[number].line] = outcome
        return [self._judged[number, each.line] for number, each in enumerate(translations)]
