"""Steer, then check: keep the weakest strength that succeeds cleanly, or else the untouched translation."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons.control.examples.properties import Property, is_known_by_name, property_named
from fairseq_neurons.control.examples.trials import Translated, marks_aligned_to
from fairseq_neurons.control.judging.attention_alignment import usual_links
from fairseq_neurons.control.judging.verdicts import MEANINGS, verdict_on
from fairseq_neurons.control.picking import in_words, picked_in
from fairseq_neurons.interventions.controller import Controller
from fairseq_neurons.interventions.edits import Steer
from fairseq_neurons.interventions.intervention import intervene
from fairseq_neurons.interventions.operations import Operations
from fairseq_neurons.linguistics.grammar import Mark
from fairseq_neurons.linguistics.parses import SentenceParser
from fairseq_neurons.linguistics.tagging import Tagger, target_tagger
from fairseq_neurons.model.identity import languages
from fairseq_neurons.model.inputs.parallel import ParallelText
from fairseq_neurons.model.running.decoding import Decoding
from fairseq_neurons.model.running.translation import translate_sentences
from fairseq_neurons.model.state import working
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import AnyPath
from fairseq_neurons.runtime.progress import progress_bar
from fairseq_neurons.text.reading import TextLike, as_text
from fairseq_neurons.text.words import Sentence

MAX_LINES = 100_000
MULTIPLES = (0.8, 1, 1.25, 1.5)  # of a controller's own strength


@dataclass(frozen=True)
class Checked:
    """One line of `steer_and_check`.

    Attributes:
        source: The line.
        untouched: Its translation without the edit.
        translation: The one to use. It is `untouched` where no strength succeeded.
        strength: The weakest that succeeded, or None.
        note: Which of the two it is, and why.
        words: The source words that were picked or named, from 0.
    """

    source: str
    untouched: str
    translation: str
    strength: float | None
    note: str
    words: tuple[int, ...] = ()


def steer_and_check(
    model: GeneratorHubInterface,
    controller: Controller | AnyPath,
    text: TextLike,
    *,
    words: Sequence[int] | None = None,
    strengths: Sequence[float] | None = None,
    language: str | None = None,
    progress: bool = False,
    **generation: Any,
) -> list[Checked]:
    """Steer each line, and keep the weakest edit that succeeds cleanly.

    Args:
        model: What `load_model` returned.
        controller: A `Controller`, or its file.
        text: A file, or a list of sentences.
        words: The source words to steer, from 0. By default the controller picks them, and every word of the
            translation that has its old value must change.
        strengths: To try. By default they are multiples of the controller's own.
        language: Of the translations, or a spaCy pipeline. By default it is the model's.
        progress: Show a progress bar.
        **generation: fairseq's settings of the search, such as `beam=1`.

    Returns:
        An item for each line.
    """
    edit = Steer(controller, words=words)  # type: ignore[arg-type]
    Operations.for_model(model).of(edit)
    own_strengths = [round(multiple * edit.controller.strength, 6) for multiple in MULTIPLES]
    edits = [replace(edit, strength=strength) for strength in sorted(set(strengths or own_strengths), key=abs)]
    source = as_text(text, as_written=True)
    if len(source.lines) > MAX_LINES:
        raise InputError(f"{source.name} has over {MAX_LINES:,} lines: check it in parts")
    tagger, subject = _what_to_check(edit.controller, language or languages(model)[1])
    results = [Checked(line, "", "", None, "untouched: there is nothing to translate") for line in source.lines]
    with working(model), progress_bar("steering", len(edits) + 1, "passes", wanted=progress) as bar:
        decoding = Decoding(model, **generation)
        sources = ParallelText(model, source).sources
        targets = translate_sentences(decoding, sources)
        parser = SentenceParser(tagger, [target.line for target in targets.values()], model.tgt_dict.unk_word)
        pending = {}
        for sentence, words, marks, obstacle in _aims(decoding, parser, subject, edit, sources, targets):
            untouched = sentence.translation.line
            results[sentence.line] = Checked(
                sentence.source.line, untouched, untouched, None, f"untouched: {obstacle}", tuple(words)
            )
            if not obstacle:
                pending[sentence.line] = (sentence.parse, marks)
        bar.update()
        for each in edits:
            if not pending:
                break
            with intervene(model, each):
                steered = translate_sentences(decoding, {line: sources[line] for line in pending})
            parses = parser.parse([target.line for target in steered.values()])
            for (line, target), parse in zip(steered.items(), parses, strict=True):
                verdict = verdict_on(subject, *pending[line], parse, edit.controller.to_value)
                where = in_words(results[line].source, results[line].words)
                note = f"untouched: no strength succeeds on {where}; at {each.strength:.3g}, {MEANINGS[verdict]}"
                results[line] = replace(results[line], note=note)
                if verdict == "clean":
                    note = f"steered at strength {each.strength:.3g}, on {where}"
                    results[line] = replace(results[line], translation=target.line, strength=each.strength, note=note)
                    del pending[line]
            bar.update()
    return results


def _what_to_check(controller: Controller, language: str | None) -> tuple[Tagger, Property]:
    tagger = target_tagger(language)
    if not is_known_by_name(controller.property):
        raise InputError(
            f"{controller.name}.json steers '{controller.property}', and only a built-in property or a feature can be "
            "checked: leave out --check"
        )
    return tagger, property_named(controller.property, tagger.language)


def _aims(
    decoding: Decoding,
    parser: SentenceParser,
    subject: Property,
    edit: Steer,
    sources: dict[int, Sentence],
    targets: dict[int, Sentence],
) -> list[tuple[Translated, list[int], list[Mark], str]]:
    """Each sentence, with its words to edit and the marks that are to change; or else why nothing can."""
    value = edit.controller.from_value
    sides = list(sources.values()), list(targets.values())
    parses = parser.parse([target.line for target in sides[1]])
    if edit.words is None:
        chosen = picked_in(decoding.model, edit.controller, sides[0])
        aligned: list[Any] = [[] for _ in parses]
    else:
        chosen = [[word for word in edit.words if word < len(source.spans)] for source in sides[0]]
        aligned = usual_links(decoding, *sides)
    aims = []
    for row, words in zip(zip(sources, *sides, parses, aligned, strict=True), chosen, strict=True):
        sentence = Translated(*row)
        marks = [mark for mark in subject.find(sentence.parse) if mark.value == value]
        obstacle = "" if marks else f"no word of the translation is {value}"
        if marks and not words:
            obstacle = "the controller picks no word" if edit.words is None else "the sentence has no such word"
        elif marks and edit.words is not None:
            marks = [mark for mark in marks if any(marks_aligned_to(word, [mark], sentence.links) for word in words)]
            obstacle = "" if marks else f"the translation of the named word is not {value}"
        aims.append((sentence, words, marks, obstacle))
    return aims
