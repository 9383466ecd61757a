"""Whether a text is in the language of its side of the model."""

import re

from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons.model.identity import languages
from fairseq_neurons.model.inputs.checks.sample import TextSample
from fairseq_neurons.model.inputs.vocabulary import vocabulary_of
from fairseq_neurons.text.identifying import is_identifiable, language_of_text, readable
from fairseq_neurons.text.languages import language_code

# It takes less to tell the model's two languages apart than to be sure of any third.
_BYTES_FOR_THE_OTHER_SIDE = 45
_BYTES_FOR_A_THIRD = 500
_PIECES_FOR_A_DICTIONARY = 30


def translates(model: GeneratorHubInterface) -> bool:
    """From one named language into another. A model that summarises or denoises does not."""
    source, target = map(language_code, languages(model))
    return source != target and is_identifiable(source) and is_identifiable(target)


def other_language(sample: TextSample) -> str | None:
    """By CLD2, where the model's languages have their usual names. One line may be a quotation or a title."""
    source, target = languages(sample.model)
    own, other = map(language_code, (target, source) if sample.target else (source, target))
    lines = list(dict.fromkeys(sample.lines))
    if own is None or not is_identifiable(own) or len(lines) < 2:
        return None
    text = readable(" ".join(lines))
    found, name, size = language_of_text(text, own)
    if found in (None, own):
        return None
    words = dict.fromkeys(re.findall(r"[^\s.,?!]+", text.lower()))
    if (
        language_of_text(" ".join(words), own).language != found
    ):  # it rested on a name or a phrase that the lines repeat
        return None
    seems = f"{sample.name} seems to be in {name}"
    if found == other and size >= _BYTES_FOR_THE_OTHER_SIDE * (1 if len(lines) > 2 else 2):
        return f"{seems}, {_swapped(sample)}"
    if size >= _BYTES_FOR_A_THIRD:
        return f"{seems}, and the model translates {source}-{target}: give another text, or check -s and -t"
    return None


def fits_the_other_dictionary(sample: TextSample) -> str | None:
    """For any languages, where each side has a dictionary of its own."""
    other = vocabulary_of(sample.model, target=not sample.target)
    if sample.unknown_share < 0.25 or len(sample.pieces) < _PIECES_FOR_A_DICTIONARY:
        return None
    unknown_there = sum(not other.knows(piece) for piece in sample.pieces) / len(sample.pieces)
    if unknown_there > sample.unknown_share / 3:
        return None
    return f"{sample.name} has {sample.unknown_share:.0%} unknown tokens, and seems to be in {_swapped(sample)}"


def _swapped(sample: TextSample) -> str:
    source, target = languages(sample.model)
    side = "source" if sample.target else "target"
    return f"the {side} language: the model translates {source}-{target}, so check the order of the files or columns"
