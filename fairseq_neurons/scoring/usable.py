"""Which lines and contrastive examples a model can be scored on. The others are left out, and counted."""

from collections.abc import Sequence
from dataclasses import replace

from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons.model.inputs.parallel import ParallelText
from fairseq_neurons.model.inputs.tokens import token_ids
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.scoring.metrics.base import Material, Metric
from fairseq_neurons.text.contrastive import ContrastiveSet
from fairseq_neurons.text.left_out import LeftOut
from fairseq_neurons.text.words import Sentence

SentencePairs = dict[int, tuple[Sentence, Sentence]]  # by line: a source, and the target that the decoder follows

_TOO_LONG = "a sentence is too long for the model"
_UNKNOWN = "the translations differ only in words that the model does not know"


def pairs_of(text: ParallelText) -> SentencePairs:
    return {line: (source, text.given[line]) for line, source in text.sources.items()}


def usable_lines(
    model: GeneratorHubInterface, material: Material, metrics: Sequence[Metric]
) -> tuple[Material, dict[int, Sentence], list[SentencePairs]]:
    """The material with every other line blank, its sources, and if a metric follows them, each reference's pairs.

    A reference that the decoder follows must fit the model's limit too. One that is only followed may be tokenised.
    """
    if any(metric.compares_translations for metric in metrics):
        text = ParallelText(model, material.translated, references=material.references, gaps=True)
    else:
        text = ParallelText(model, material.translated.keeping(set(material.translated_lines("a score"))))
    sources = text.sources
    by_reference = []
    for reference in material.references if any(metric.follows_references for metric in metrics) else ():
        pairs = pairs_of(ParallelText(model, material.translated.keeping(sources), reference, gaps=True))
        sources = {line: source for line, source in sources.items() if line in pairs or not reference.lines[line]}
        by_reference.append(pairs)
    if not sources:
        raise InputError(f"{text.source.name} has no line that can be scored: give shorter sentences")
    usable = replace(
        material,
        source=text.source.keeping(sources),
        references=[reference.keeping(sources) for reference in text.references or material.references],
        left_out=LeftOut().adding(_reasons(material, sources)),
    )
    return usable, sources, [{line: pairs[line] for line in sources if line in pairs} for pairs in by_reference]


def _reasons(material: Material, read: dict[int, Sentence]) -> dict[str, str]:
    reasons = {}
    for line, source in enumerate(material.translated.lines):
        has_reference = any(reference.lines[line] for reference in material.references)
        if line not in read and (source or has_reference):
            blank = "the reference is blank" if source else "the source is blank"
            complete = source and (has_reference or not material.references)
            reasons[material.translated.place(line)] = _TOO_LONG if complete else blank
    return reasons


def usable_examples(model: GeneratorHubInterface, given: ContrastiveSet) -> tuple[ContrastiveSet, SentencePairs]:
    """Without the wrong translations that the model reads as the same tokens as the right one."""
    pairs = pairs_of(ParallelText(model, given.sources, given.translations, gaps=True))
    rows = []
    reasons = {}
    kept: list[int] = []
    for row, start in zip(given.examples.rows, given.starts, strict=True):
        lines = range(start, start + len(row.translations))
        if not all(line in pairs for line in lines):
            reasons[row.place] = _TOO_LONG
        elif rivals := _rivals(model, [pairs[line][1] for line in lines]):
            row = replace(row, translations=tuple(row.translations[place] for place in (0, *rivals)))
            kept += [lines[place] for place in (0, *rivals)]
        else:
            reasons[row.place] = _UNKNOWN
        rows.append(row)
    examples = replace(given.examples, rows=tuple(rows)).without(lambda row: reasons.get(row.place))
    return replace(given, examples=examples), dict(enumerate(pairs[line] for line in kept))


def _rivals(model: GeneratorHubInterface, translations: Sequence[Sentence]) -> list[int]:
    """The places of those whose tokens differ from the first one's."""
    tokens = [token_ids(each.pieces, model.tgt_dict) for each in translations]
    return [place for place, own in enumerate(tokens) if own != tokens[0]]
