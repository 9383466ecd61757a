"""A pair as one model reads it: the choice that its translations pose, and which piece stands for which."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons.model.inputs.batches import as_sentence, token_limit
from fairseq_neurons.model.inputs.checks import check_fit
from fairseq_neurons.model.inputs.tokens import token_ids
from fairseq_neurons.patching.pairs import Pair, Pairs
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.text.reading import Text
from fairseq_neurons.text.words import Sentence

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Contrast:
    pair: Pair
    source: Sentence
    other_source: Sentence
    prefix: Sentence  # the pieces with which both translations begin
    prefix_words: list[range]  # the pieces of each of its words; the last word may be unfinished
    choice: tuple[int, int]  # each translation's next token, which may be end-of-sentence
    readable_choice: tuple[str, str]
    counterparts: list[int | None]  # for each piece of the source, that of the other source whose states it takes

    @property
    def changed_word(self) -> int:
        """The first at which the sources differ."""
        return shared_start(self.pair.source.split(), self.pair.other_source.split())

    @property
    def lines_up(self) -> bool:
        """Whether each piece takes the states of the piece in its own place, and none is left over."""
        return self.counterparts == list(range(len(self.other_source.pieces)))


def contrasts_of(model: GeneratorHubInterface, pairs: Pairs) -> list[Contrast]:
    sources, other_sources, translations, other_translations = zip(
        *(pair.sentences for pair in pairs.pairs), strict=True
    )
    check_fit(model, Text(f"the sources' half of {pairs.name}", sources + other_sources))
    check_fit(model, Text(f"the translations' half of {pairs.name}", translations + other_translations), target=True)
    limits = token_limit(model), token_limit(model, target=True)
    return [_contrast(model, pair, *limits) for pair in pairs.pairs]


def _contrast(model: GeneratorHubInterface, pair: Pair, source_limit: int, target_limit: int) -> Contrast:
    source, other_source = (as_sentence(model, line, pair.where) for line in pair.sentences[:2])
    translation, other_translation = (as_sentence(model, line, pair.where, target=True) for line in pair.sentences[2:])
    _check_lengths([source, other_source], source_limit)
    _check_lengths([translation, other_translation], target_limit)
    if model.binarize(" ".join(source.pieces)).tolist() == model.binarize(" ".join(other_source.pieces)).tolist():
        raise InputError(f"{pair.where}: the two sources are equal as the model reads them; use words that it knows")
    tokens = [*token_ids(translation.pieces, model.tgt_dict), model.tgt_dict.eos()]
    other_tokens = [*token_ids(other_translation.pieces, model.tgt_dict), model.tgt_dict.eos()]
    shared = shared_start(tokens, other_tokens)
    if shared == min(len(tokens), len(other_tokens)):
        raise InputError(
            f"{pair.where}: the two translations are equal as the model reads them; use words that it knows"
        )
    choice = tokens[shared], other_tokens[shared]
    if model.tgt_dict.unk() in choice:
        logger.warning(
            f"{pair.where}: the translations part at a word that the model does not know, so <unk> is scored"
        )
    return Contrast(
        pair=pair,
        source=source,
        other_source=other_source,
        prefix=as_sentence(model, pair.translation, pair.where, translation.pieces[:shared], target=True),
        prefix_words=[range(span.start, min(span.stop, shared)) for span in translation.spans if span.start < shared],
        choice=choice,
        readable_choice=(_piece_at(model, translation, shared), _piece_at(model, other_translation, shared)),
        counterparts=counterparts(source, other_source),
    )


def _check_lengths(sentences: Sequence[Sentence], limit: int) -> None:
    for sentence in sentences:
        if len(sentence.pieces) > limit:
            raise InputError(f"{sentence.where} is longer than the model's limit of {limit:,} tokens: shorten it")


def _piece_at(model: GeneratorHubInterface, sentence: Sentence, place: int) -> str:
    return [*sentence.readable, model.tgt_dict.eos_word][place]


def shared_start(first: Sequence[object], second: Sequence[object]) -> int:
    """How many items the two begin with alike."""
    differing = (place for place, (one, other) in enumerate(zip(first, second, strict=False)) if one != other)
    return next(differing, min(len(first), len(second)))


def counterparts(source: Sentence, other: Sentence) -> list[int | None]:
    """Words stand for words, and their pieces are matched from the last backwards.

    Pieces left over in `source` take the other word's first piece, and those left over in `other` are not used.
    """
    found: list[int | None] = []
    for pieces, other_pieces in _matching_stretches(source, other):
        for from_end in range(len(pieces), 0, -1):
            found.append(other_pieces[max(len(other_pieces) - from_end, 0)] if other_pieces else None)
    return found


def _matching_stretches(source: Sentence, other: Sentence) -> list[tuple[range, range]]:
    """Word by word. If the numbers of words differ, all between the shared start and the shared end is one stretch."""
    words = source.line.split()
    other_words = other.line.split()
    if len(words) == len(other_words):
        return list(zip(source.spans, other.spans, strict=True))
    start = shared_start(words, other_words)
    end = shared_start(words[start:][::-1], other_words[start:][::-1])

    def stretches(sentence: Sentence) -> list[range]:
        before = sentence.spans[:start]
        after = sentence.spans[len(sentence.spans) - end :]
        middle = range(before[-1].stop if before else 0, after[0].start if after else len(sentence.pieces))
        return [*before, middle, *after]

    return list(zip(stretches(source), stretches(other), strict=True))
