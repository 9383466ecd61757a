"""The sentences of a run with their translations, given or the model's own. A translation may be empty."""

from collections.abc import Mapping

from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons.model.inputs.parallel import ParallelText
from fairseq_neurons.relevance.settings import MAX_TOKENS
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.text.reading import Text, TextLike
from fairseq_neurons.text.words import Sentence


def read_text(model: GeneratorHubInterface, source: TextLike, target: TextLike | None) -> ParallelText:
    """Every line that has a source is `filled`."""
    text = ParallelText(model, source, target, gaps=True, limit=MAX_TOKENS)
    if text.target is not None:
        check_has_sources(text.source, text.target)
    return text.part(line for line, sentence in enumerate(text.source.lines) if sentence)


def check_has_sources(source: Text, translations: Text) -> None:
    for line, (sentence, translation) in enumerate(zip(source.lines, translations.lines, strict=False)):
        if translation and not sentence:
            raise InputError(f"{source.where(line)} is blank, but not in {translations.name}: make the files line up")


def check_short_enough(translations: Mapping[int, Sentence]) -> None:
    """For the model's own. Given ones are checked as they are read."""
    for translation in translations.values():
        if len(translation.pieces) > MAX_TOKENS:
            raise InputError(
                f"{translation.where} is longer than this command's limit of {MAX_TOKENS} tokens: lower --max-len-b"
            )
