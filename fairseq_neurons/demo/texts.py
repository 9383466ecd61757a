"""The demo's text, divided into lines to rank on and lines to score on."""

from dataclasses import dataclass, replace
from typing import Any

from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons.model.inputs.parallel import ParallelText
from fairseq_neurons.model.running.translation import Translator
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.text.reading import Text

_LEAST_RANKED_WORDS = 400  # with fewer, two LSTMs' neurons would predict any neuron of the third
SCORED_WORDS = 1800  # the sweeps translate these some 50 times


@dataclass(frozen=True)
class DemoTexts:
    source: Text
    reference: Text | None
    ranked: frozenset[int]  # lines
    scored: frozenset[int]

    @classmethod
    def divided(cls, model: GeneratorHubInterface, source: Text, reference: Text | None) -> "DemoTexts":
        """The scored lines are spread evenly: at most one in four."""
        lines = list(ParallelText(model, source, references=[reference] if reference else ()).sources)
        words = sum(len(source.lines[line].split()) for line in lines)
        step = min(len(lines), max(4, -(-words // SCORED_WORDS)))
        scored = frozenset(lines[step - 1 :: step] if len(lines) > 1 else ())
        return cls(source, reference, frozenset(lines) - scored, scored)._checked()

    def readable_by(self, model: GeneratorHubInterface) -> "DemoTexts":
        """A model that reads subwords may find a line too long that another could read."""
        lines = set(ParallelText(model, self.source.keeping(self.ranked | self.scored)).sources)
        return replace(self, ranked=self.ranked & lines, scored=self.scored & lines)._checked()

    def _checked(self) -> "DemoTexts":
        if not self.scored or sum(len(self.source.lines[line].split()) for line in self.ranked) < _LEAST_RANKED_WORDS:
            raise InputError(
                f"{self.source.name} is too short: the demo ranks on some lines and scores on others, so give "
                f"{2 * _LEAST_RANKED_WORDS} words or more"
            )
        return self

    def search(self, model: GeneratorHubInterface, lines: frozenset[int]) -> dict[str, Any]:
        """A badly damaged model never ends its sentences. Under one limit for all, any of them can share a batch."""
        sentences = ParallelText(model, self.source.keeping(lines)).sources.values()
        longest = max(len(sentence.pieces) for sentence in sentences)
        return {"max_len_b": longest * 3 // 2 + 5}

    def pair(self, model: GeneratorHubInterface, lines: frozenset[int]) -> tuple[Text, Text]:
        """The lines, and their reference or else the untouched model's own translation."""
        source = self.source.keeping(lines)
        if self.reference is not None:
            return source, self.reference.keeping(lines)
        translations = Translator(model, source, **self.search(model, lines)).translate()
        return source, Text("the untouched translation", tuple(translations))


def first(lines: frozenset[int], count: int) -> frozenset[int]:
    return frozenset(sorted(lines)[:count])
