"""The sentence's translation with and without the edits, and the words behind each of its words."""

import functools
import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from fairseq_neurons.explorer.edits import editing
from fairseq_neurons.explorer.explored_model import ExploredModel
from fairseq_neurons.explorer.requests import AttributionRequest, SentenceRequest
from fairseq_neurons.relevance.run import trace_relevance
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.scoring.likelihood import score_translations
from fairseq_neurons.text.differences import changed_words
from fairseq_neurons.text.words import joined_spans

_ALTERNATIVES = 5
_TRANSLATIONS_REMEMBERED = 256


@dataclass(frozen=True)
class Piece:
    token: str  # as in the dictionary
    text: str
    alternatives: list[tuple[str, float]]  # the likeliest tokens in its place, with their probabilities


@dataclass(frozen=True)
class Word:
    text: str
    probability: float
    pieces: list[Piece]
    numbers: list[int]  # by which an edit names it: the search sees no text, so "París." counts as two words


@dataclass(frozen=True)
class Translation:
    line: str
    words: list[Word]
    idle: list[int]  # the places of the edits that were never applied

    def shown(self, changed: Sequence[bool]) -> dict[str, Any]:
        words = [asdict(word) | {"changed": own} for word, own in zip(self.words, changed, strict=True)]
        return {"line": self.line, "words": words}


def compare(explored: ExploredModel, request: SentenceRequest) -> dict[str, Any]:
    """If the edits cannot be applied, the untouched translation still stands, beside the reason."""
    untouched = translate(explored, request.text, ())
    answer = {"source": request.text.split(), "untouched": untouched.shown([False] * len(untouched.words))}
    if not request.edits:
        return answer
    try:
        edited = translate(explored, request.text, request.edits)
    except InputError as error:
        return answer | {"problem": as_sentence_case(error)}
    replaced, changed = changed_words(untouched.line.split(), edited.line.split())
    return answer | {"untouched": untouched.shown(replaced), "edited": edited.shown(changed), "idle": edited.idle}


@functools.lru_cache(_TRANSLATIONS_REMEMBERED)
def translate(explored: ExploredModel, text: str, edits: tuple[str, ...]) -> Translation:
    with editing(explored, edits) as idle:
        (scored,) = score_translations(explored.model, [text], alternatives=_ALTERNATIVES)
    spans = joined_spans(scored.pieces[:-1])
    words = []
    for own, spelled in enumerate(scored.words):
        places = [place for place, word in enumerate(scored.word_of) if word == own]
        pieces = [_piece(explored, scored.pieces[place], scored.alternatives[place]) for place in places]
        probability = math.exp(sum(scored.log_probabilities[place] for place in places))
        numbers = [number for number, span in enumerate(spans) if any(place in span for place in places)]
        words.append(Word(spelled, probability, pieces, numbers))
    return Translation(" ".join(scored.words), words, idle)


def _piece(explored: ExploredModel, token: str, alternatives: Sequence[tuple[str, float]]) -> Piece:
    likeliest = [(explored.readable(other), math.exp(score)) for other, score in alternatives]
    return Piece(token, explored.readable(token), likeliest)


def attribute(explored: ExploredModel, request: AttributionRequest) -> dict[str, Any]:
    with editing(explored, request.edits):
        (trace,) = trace_relevance(explored.model, [request.text], method=request.method).traces
    shares = trace.shown().output
    rows = zip(shares.source.tolist(), shares.target.tolist(), strict=True)
    return {"translation": trace.target, "words": [{"source": source, "target": target} for source, target in rows]}


def as_sentence_case(error: InputError) -> str:
    """A message that begins with a site's or a file's name keeps its spelling."""
    message = str(error).replace("the text, line 1", "the sentence")
    begins_with_a_word = message.partition(" ")[0].isalpha() and not message.startswith(("encoder", "decoder"))
    return f"{message[0].upper() if begins_with_a_word else message[0]}{message[1:]}."
