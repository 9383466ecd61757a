"""Some lines of a text, and what the checks want to know about them."""

import re
from collections.abc import Callable
from functools import cached_property

from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons.model.identity import preprocessing
from fairseq_neurons.model.inputs.pieces import splitter
from fairseq_neurons.model.inputs.vocabulary import codes_of, vocabulary_of
from fairseq_neurons.text.reading import Text
from fairseq_neurons.text.words import CONTINUES, WORD_START

_LINES = 200
_CHARACTERS = 1000  # of a line
_PIECE = re.compile(rf"\w{CONTINUES}$|^{WORD_START}\w")
_CLINGING = re.compile(r"\S*[^\W\d_]{2}(?:[,;?!](?= |$)|\.$)")
_DETACHED = re.compile(r"\w (?:,(?= )|\.$)")  # French puts a space before the other marks
_ESCAPE = re.compile(r"&(?:apos|quot);(?= |$)|(?:^| )&apos;\w+| @-@ ")


class TextSample:
    def __init__(self, model: GeneratorHubInterface, text: Text, target: bool) -> None:
        self.model = model
        self.name = text.name
        self.target = target
        self.vocabulary = vocabulary_of(model, target=target)
        self.codes = codes_of(model, target=target)
        filled = [line for line in text.lines if line]
        step = len(filled) // _LINES + 1
        self.lines = [line[:_CHARACTERS] for line in filled[::step]]

    def share_of_lines(self, test: Callable[[str], object]) -> float:
        return sum(bool(test(line)) for line in self.lines) / len(self.lines)

    @property
    def by_moses(self) -> bool:
        return preprocessing(self.model)["tokenizer"] == "moses"

    @property
    def has_own_codes(self) -> bool:
        """Those of an imported model, which read raw text and are always the right ones."""
        return self.codes is not None and not type(self.codes).__module__.startswith("fairseq.")

    @cached_property
    def marked(self) -> list[str]:
        """Its words that are subword pieces, if there are more than the odd one."""
        found = [list(filter(_PIECE.search, line.split())) for line in self.lines]
        return [word for words in found for word in words] if sum(map(bool, found)) >= len(found) / 10 else []

    @cached_property
    def clinging(self) -> list[str]:
        """Its words with punctuation that a tokenizer would split off. An abbreviation that the model knows is none."""
        words = (word for line in self.lines for word in _CLINGING.findall(line))
        return [word for word in words if not (self.vocabulary.tokenised and self.vocabulary.knows(word))]

    @cached_property
    def detached(self) -> int:
        """The number of its commas and full stops that a tokenizer has split off."""
        return sum(len(_DETACHED.findall(line)) for line in self.lines)

    @cached_property
    def escapes(self) -> list[str]:
        """What only Moses writes. Text from the web may have such escapes too, but its punctuation clings."""
        found = [escape.strip() for line in self.lines for escape in _ESCAPE.findall(line)]
        return found if len(self.clinging) <= self.detached / 10 else []

    @property
    def looks_tokenised(self) -> bool:
        return bool(self.escapes) or self.detached >= max(len(self.lines) / 2, 10 * len(self.clinging))

    @property
    def looks_untokenised(self) -> bool:
        return len(self.clinging) >= 0.3 * len(self.lines) and len(self.clinging) > self.detached

    @cached_property
    def split_lines(self) -> list[list[str]]:
        return [pieces.split() for pieces in map(splitter(self.model, target=self.target), self.lines)]

    @cached_property
    def pieces(self) -> list[str]:
        return [piece for line in self.split_lines for piece in line]

    @cached_property
    def unknown(self) -> list[str]:
        written_so = self.vocabulary.dictionary.unk_word
        return [piece for piece in self.pieces if not self.vocabulary.knows(piece) and piece != written_so]

    @property
    def unknown_share(self) -> float:
        return len(self.unknown) / max(len(self.pieces), 1)
