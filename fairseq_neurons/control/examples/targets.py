"""The translation that a perfect edit would give, made from the model's own."""

from collections.abc import Iterator, Sequence

from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons.control.examples.goals import Goal
from fairseq_neurons.control.examples.properties import Property
from fairseq_neurons.control.examples.rewritten_source import Rewrites
from fairseq_neurons.control.examples.trials import Trial, numbered_sources
from fairseq_neurons.control.judging.trial_runner import Apparatus
from fairseq_neurons.control.judging.verdicts import verdict_on
from fairseq_neurons.linguistics.inflection import Inflector
from fairseq_neurons.model.inputs.batches import as_sentence, make_batches
from fairseq_neurons.model.running.decoding import Decoding
from fairseq_neurons.text.words import Sentence

_CANDIDATES = 20
_SENTENCES_A_BATCH = 16


def taught(
    apparatus: Apparatus, goal: Goal, trials: Sequence[Trial], rewrites: Rewrites
) -> Iterator[tuple[Trial, Sentence]]:
    """The model's own translation of the rewritten source, wherever that is a clean success."""
    lines = [target.line for _, target in rewrites.values()]
    apparatus.parser.parse_kept(lines, apparatus.parts)
    for (number, (_, target)), parse in zip(rewrites.items(), apparatus.parser.parse(lines), strict=True):
        trial = trials[number]
        if verdict_on(goal.subject, trial.sentence.parse, [trial.mark], parse, goal.to_value) == "clean":
            yield trial, target


def inflected(
    model: GeneratorHubInterface, inflector: Inflector, trials: Sequence[Trial], wanted: str
) -> Iterator[tuple[Trial, Sentence]]:
    """The same lemma's other form, with the words that agree with it, wherever the model can write them."""
    for trial in trials:
        old = trial.sentence.translation
        line = inflector.inflect(trial.sentence.parse, trial.mark, wanted)
        if line is None:
            continue
        spans = dict(zip(old.line.split()[1:], old.spans[1:], strict=True))
        pieces: list[str] = []
        for word in line.split():
            if pieces and word in spans:  # in the pieces that the model chose
                pieces += old.pieces[spans[word].start : spans[word].stop]
            else:
                pieces += _pieces_of(model, word, first=not pieces)
        if all(piece in model.tgt_dict for piece in pieces):
            yield trial, as_sentence(model, line, old.where, pieces, target=True)


def _pieces_of(model: GeneratorHubInterface, word: str, *, first: bool) -> list[str]:
    """Some subword codes, such as GPT-2's, spell a word differently after a space."""
    if first:
        return as_sentence(model, word, "", target=True).pieces
    after_another = as_sentence(model, f"a {word}", "", target=True)
    return after_another.pieces[after_another.spans[1].start :]


def from_the_beam(
    apparatus: Apparatus, subject: Property, trials: Sequence[Trial], wanted: str
) -> Iterator[tuple[Trial, Sentence]]:
    """For a property of whole sentences: the model's best translation that has the wanted value, and only that."""
    wide = Decoding(apparatus.model, beam=_CANDIDATES)
    for batch in make_batches(apparatus.model, numbered_sources(trials), _SENTENCES_A_BATCH):
        for number, candidates in zip(batch.lines, wide.candidates(batch, _CANDIDATES), strict=True):
            parses = apparatus.parser.parse([each.line for each in candidates])
            for candidate, parse in zip(candidates, parses, strict=True):
                if {mark.value for mark in subject.find(parse)} == {wanted}:
                    yield trials[number], candidate
                    break
