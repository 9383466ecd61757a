"""The translation that a perfect edit would give, made from the model's own."""

import itertools
from collections.abc import Iterator, Sequence

from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons.control.properties import Property
from fairseq_neurons.control.protocol import Protocol, Trial
from fairseq_neurons.linguistics.inflection import Inflector
from fairseq_neurons.model.batches import as_sentence, make_batches
from fairseq_neurons.model.decoding import Decoding
from fairseq_neurons.text.words import Sentence

_CANDIDATES = 20


def inflected(
    model: GeneratorHubInterface, inflector: Inflector, trials: Sequence[Trial], wanted: str
) -> Iterator[tuple[Trial, Sentence]]:
    """The same lemma's other form, with the words that agree with it, wherever the model can write them."""
    for trial in trials:
        old = trial.pair.translation
        words = inflector.inflect(trial.pair.parse, trial.mark, wanted)
        if words is None:
            continue
        pieces: list[str] = []
        for word, before, span in zip(words, old.line.split(), old.spans, strict=True):
            own = old.pieces[span.start : span.stop] if word == before else as_sentence(model, word, "").pieces
            pieces += own
        if all(piece in model.tgt_dict for piece in pieces):
            yield trial, as_sentence(model, " ".join(filter(None, words)), old.where, pieces)


def from_the_beam(
    protocol: Protocol, subject: Property, trials: Sequence[Trial], wanted: str
) -> Iterator[tuple[Trial, Sentence]]:
    """For a property of whole sentences: the model's best translation that has the wanted value, and only that."""
    wide = Decoding(protocol.model, beam=_CANDIDATES)
    for batch in make_batches(protocol.model, enumerate(trial.pair.source for trial in trials), 16):
        for number, candidates in zip(batch.lines, wide.candidates(batch, _CANDIDATES), strict=True):
            parses = protocol.parser.parse([each.line for each in candidates])
            fitting = ({mark.value for mark in subject.find(parse)} == {wanted} for parse in parses)
            for target in itertools.islice(itertools.compress(candidates, fitting), 1):
                yield trials[number], target
