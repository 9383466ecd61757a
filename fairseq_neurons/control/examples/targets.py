"""From a property's trials to examples: the translation that a perfect edit would give, made from the model's own."""

import logging
from collections.abc import Iterator, Sequence

from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons.control import defaults
from fairseq_neurons.control.examples.english import is_known
from fairseq_neurons.control.examples.example import Example
from fairseq_neurons.control.examples.goals import Goal
from fairseq_neurons.control.examples.properties import Property
from fairseq_neurons.control.examples.rewritten_source import Rewrites, SourceRewriter
from fairseq_neurons.control.examples.trials import Translated, Trial, numbered_sources
from fairseq_neurons.control.judging.trial_runner import Apparatus
from fairseq_neurons.control.judging.verdicts import verdict_on
from fairseq_neurons.control.texts import TooLittleText
from fairseq_neurons.linguistics.french import FrenchInflector
from fairseq_neurons.linguistics.grammar import language_named
from fairseq_neurons.linguistics.inflection import Inflector
from fairseq_neurons.model.inputs.batches import as_sentence, make_batches
from fairseq_neurons.model.running.decoding import Decoding
from fairseq_neurons.text.words import Sentence

logger = logging.getLogger(__name__)

_CANDIDATES = 20
_SENTENCES_A_BATCH = 16
_TRIALS_SEARCHED = 2000
_TRIALS_REWRITTEN = 3000  # each costs a translation and two parses


def examples_of(
    apparatus: Apparatus, rewriter: SourceRewriter, goal: Goal, trials: Sequence[Trial], corpus: Sequence[Translated]
) -> list[Example]:
    """For those trials that can be given a target. `corpus` holds the forms of words that may be used."""
    subject = goal.subject
    if subject.whole_sentence:
        targets = list(from_the_beam(apparatus, subject, trials[:_TRIALS_SEARCHED], goal.to_value))
    else:
        inflector = _inflector(subject, corpus)
        if isinstance(inflector, FrenchInflector):  # whose forms are surer than the model's, and than their tags
            own = {}
        else:
            own = dict(taught(apparatus, goal, trials, rewriter.rewrites(goal, trials[:_TRIALS_REWRITTEN])))
        others = [trial for trial in trials if trial not in own]
        made = list(inflected(apparatus.model, inflector, others, goal.to_value))
        logger.info(f"{len(own):,} targets are the model's own translations, and {len(made):,} are inflected")
        targets = [*own.items(), *made]
    if len(targets) < defaults.MIN_TRIALS:
        raise TooLittleText(
            f"the model seldom writes a form whose {subject.name} is {goal.to_value}: it gave {len(targets)} to learn "
            f"from in {len(trials):,} trials, and {defaults.MIN_TRIALS} are needed; write some yourself and give them "
            "as --examples, or use more text"
        )
    return [trial.example(target) for trial, target in targets]


def _inflector(subject: Property, corpus: Sequence[Translated]) -> Inflector | FrenchInflector:
    if subject.language is language_named("fr") and is_known(subject):
        return FrenchInflector(subject.language)
    marked = ((each.parse, list(subject.find(each.parse))) for each in corpus)
    return Inflector(marked, subject.feature, subject.language)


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
    model: GeneratorHubInterface, inflector: Inflector | FrenchInflector, trials: Sequence[Trial], wanted: str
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
