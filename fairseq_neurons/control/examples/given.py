"""A user's own examples: read, checked against the model, and split three ways."""

import logging
import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons.control.examples.example import Example
from fairseq_neurons.control.examples.trials import ThreeWays
from fairseq_neurons.interventions import allowed
from fairseq_neurons.model.inputs.parallel import ParallelText
from fairseq_neurons.model.running.decoding import Decoding
from fairseq_neurons.model.running.translation import translate_sentences
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.jobs import Parts
from fairseq_neurons.text.examples import ExampleRow, Examples, ExampleSet, RowShape, read_examples
from fairseq_neurons.text.reading import Text
from fairseq_neurons.text.words import Sentence

logger = logging.getLogger(__name__)

MAX_EXAMPLES = 20_000
FEWEST_SOURCES = 8  # of examples that ask for a change
_FEWEST_HELD_OUT = 2  # of those, for dev and again for test
_MOST_HELD_OUT = 200
_SHAPE = RowShape(
    "the examples",
    "a source, the wanted translation and optionally the unwanted one",
    sources=1,
    translations=1,
    more_translations=True,
)


@dataclass(frozen=True)
class GivenExamples:
    """By the row's place among those that are used."""

    rows: ExampleSet
    source: Text
    sources: dict[int, Sentence]
    wanted: dict[int, Sentence]
    unwanted: dict[int, Sentence]  # where they are given
    words: dict[int, tuple[int, ...]]  # likewise

    @classmethod
    def read(
        cls, model: GeneratorHubInterface, examples: Examples, words: Sequence[Sequence[int] | int] | None
    ) -> "GivenExamples":
        rows = read_examples(examples, _SHAPE)
        _check_size(rows)
        named = {} if words is None else _named_words(rows, words)
        source = rows.text(lambda row: row.sources)
        wanted = ParallelText(model, source, rows.text(lambda row: row.translations[:1]))
        with_both = [number for number, row in enumerate(rows.rows) if row.translations[1:]]
        unwanted = {}
        readable = set(wanted.sources)
        if with_both:
            unwanted = ParallelText(model, source, rows.text(lambda row: row.translations[-1:])).given
            readable &= set(unwanted)
        too_long = {row.place: "it is too long" for number, row in enumerate(rows.rows) if number not in readable}
        rows = replace(rows, left_out=rows.left_out.adding(too_long))
        if rows.left_out:
            logger.warning(f"{rows.name}: {len(rows.left_out):,} of the examples are left out: {rows.left_out}")
        sources = {number: wanted.sources[number] for number in sorted(readable)}
        given = {number: unwanted[number] for number in with_both if number in readable}
        return cls(rows, source, sources, wanted.given, given, named)

    def completed(self, decoding: Decoding, parts: Parts, *, progress: bool) -> list[Example]:
        """Where no unwanted translation is given, it is the model's own."""
        lacking = {number: source for number, source in self.sources.items() if number not in self.unwanted}
        unwanted = self.unwanted | translate_sentences(decoding, lacking, parts, shared=True, progress=progress)
        return [
            Example(source, self.wanted[number], unwanted[number], self.words.get(number))
            for number, source in self.sources.items()
        ]


def _check_size(rows: ExampleSet) -> None:
    if len(rows.rows) > MAX_EXAMPLES:
        raise InputError(f"{rows.name} has {len(rows.rows):,} examples, and the limit is {MAX_EXAMPLES:,}: use fewer")
    for row in rows.rows:
        if len(row.translations) > 2:
            raise InputError(f"{rows.where(row)} has {len(row.translations)} translations: give {_SHAPE.wanted}")


def _named_words(rows: ExampleSet, words: Sequence[Sequence[int] | int]) -> dict[int, tuple[int, ...]]:
    def checked(row: ExampleRow, given: Sequence[int] | int) -> tuple[int, ...]:
        numbers = allowed.indices(given, "words")
        count = len(row.sources[0].split())
        if not numbers or max(numbers) >= count:
            raise InputError(f"{rows.where(row)} has {count} source words: name some of them, counting from 0")
        return numbers

    if rows.left_out or len(words) != len(rows.rows):
        raise InputError(
            f"`words` has {len(words):,} entries, and {rows.name} has {len(rows.rows):,} whole examples: give one for "
            "each, and leave out those that lack a sentence"
        )
    return dict(enumerate(map(checked, rows.rows, words)))


def split(examples: Sequence[Example], held_out: float, seed: int, name: str) -> ThreeWays[Example]:
    """The examples of one source stay together. Those that ask for no change are shared out like the others."""
    by_source = defaultdict(list)
    for example in examples:
        by_source[example.source.line].append(example)
    groups = random.Random(seed).sample(list(by_source.values()), len(by_source))
    asking = [group for group in groups if any(each.asks_for_change for each in group)]
    others = [group for group in groups if not any(each.asks_for_change for each in group)]
    if len(asking) < FEWEST_SOURCES:
        raise InputError(
            f"{name} has {len(asking)} sources whose wanted translation differs from the unwanted one, or from the "
            f"model's own, and {FEWEST_SOURCES} are needed: add examples"
        )
    parts = ThreeWays[Example]([], [], [])
    for own, fewest in ((asking, _FEWEST_HELD_OUT), (others, 0)):
        count = min(max(int(held_out * len(own) / 2), fewest), _MOST_HELD_OUT)
        for place, group in enumerate(own):
            (parts.test if place < count else parts.dev if place < 2 * count else parts.train).extend(group)
    return parts
