"""A pair as one model reads it: the choice that its translations pose, and which piece stands for which."""

from dataclasses import dataclass
from functools import cached_property

from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons.model.inputs.batches import as_sentence
from fairseq_neurons.model.inputs.parallel import ParallelText
from fairseq_neurons.model.inputs.tokens import token_ids
from fairseq_neurons.patching.counterparts import counterparts, shared_start
from fairseq_neurons.text.examples import ExampleRow, ExampleSet
from fairseq_neurons.text.words import Sentence


@dataclass(frozen=True)
class TokenisedPair:
    line: int  # of its file or list, from 0
    sentences: tuple[str, ...]  # the two sources and the two translations
    source: Sentence
    other_source: Sentence
    prefix: Sentence  # the pieces with which both translations begin
    prefix_words: list[range]  # the pieces of each of its words; the last word may be unfinished
    choice: tuple[int, int]  # each translation's next token, which may be end-of-sentence
    readable_choice: tuple[str, str]

    @cached_property
    def counterparts(self) -> list[int | None]:
        """For each piece of the source, that of the other source whose states it takes."""
        return counterparts(self.source, self.other_source)

    @property
    def changed_word(self) -> int:
        """The first at which the sources differ."""
        return shared_start(self.source.line.split(), self.other_source.line.split())

    @property
    def lines_up(self) -> bool:
        """Whether each piece takes the states of the piece in its own place, and none is left over."""
        return self.counterparts == list(range(len(self.other_source.pieces)))


def tokenised_pairs(model: GeneratorHubInterface, pairs: ExampleSet) -> tuple[ExampleSet, list[TokenisedPair]]:
    """The pairs that pose a choice to this model. The others are left out of the set, and counted there."""
    text = ParallelText(model, pairs.text(lambda row: row.sources), pairs.text(lambda row: row.translations))
    found = {row: _tokenised(text, row, (2 * place, 2 * place + 1)) for place, row in enumerate(pairs.rows)}
    obstacles = {row: pair for row, pair in found.items() if isinstance(pair, str)}
    return pairs.without(obstacles.get), [pair for pair in found.values() if isinstance(pair, TokenisedPair)]


def _tokenised(text: ParallelText, row: ExampleRow, lines: tuple[int, int]) -> TokenisedPair | str:
    """Or else the reason why the pair is of no use."""
    model = text.model
    if not all(line in text.sources for line in lines):
        return "a sentence is too long for the model"
    source, other_source = (text.sources[line] for line in lines)
    if model.binarize(" ".join(source.pieces)).tolist() == model.binarize(" ".join(other_source.pieces)).tolist():
        return "the model reads the two sources alike"
    translation, other_translation = (text.given[line] for line in lines)
    tokens = [*token_ids(translation.pieces, model.tgt_dict), model.tgt_dict.eos()]
    other_tokens = [*token_ids(other_translation.pieces, model.tgt_dict), model.tgt_dict.eos()]
    shared = shared_start(tokens, other_tokens)
    if shared == min(len(tokens), len(other_tokens)):
        return "the model reads the two translations alike"
    choice = tokens[shared], other_tokens[shared]
    if model.tgt_dict.unk() in choice:
        return "the translations part at a word that the model does not know"
    return TokenisedPair(
        line=row.number - 1,
        sentences=row.sources + row.translations,
        source=source,
        other_source=other_source,
        prefix=as_sentence(model, translation.line, translation.where, translation.pieces[:shared], target=True),
        prefix_words=[range(span.start, min(span.stop, shared)) for span in translation.spans if span.start < shared],
        choice=choice,
        readable_choice=(_piece_at(model, translation, shared), _piece_at(model, other_translation, shared)),
    )


def _piece_at(model: GeneratorHubInterface, sentence: Sentence, place: int) -> str:
    return [*sentence.readable, model.tgt_dict.eos_word][place]
