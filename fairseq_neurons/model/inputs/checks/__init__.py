"""Whether a text is what its model expects. One that would give a wrong result is refused, with the likeliest cause.

Each check is a function of a sample of the text, which returns the problem with its cure, or None.
"""

from collections.abc import Callable, Iterable, Sequence

from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons.model.inputs.checks import language, preparation, references, subwords
from fairseq_neurons.model.inputs.checks.sample import TextSample
from fairseq_neurons.model.inputs.settings import text_settings
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.text.correspondence import are_unrelated, find_shift
from fairseq_neurons.text.reading import Text
from fairseq_neurons.text.words import is_binarised

Check = Callable[[TextSample], str | None]

_OF_WHAT_IS_READ: list[Check] = [
    preparation.tagged,
    preparation.prompted,
    subwords.split_twice,
    preparation.tokenised_twice,
    language.other_language,
    preparation.not_tokenised,
    preparation.read_in_capitals,
    subwords.not_split,
    language.fits_the_other_dictionary,
    subwords.too_few_merges,
    subwords.unknown_pieces,
    preparation.unknown_words,
]
_OF_WHAT_IS_SCORED: list[Check] = [references.in_pieces, language.other_language, preparation.in_capitals]


def check_fit(model: GeneratorHubInterface, text: Text, *, target: bool = False) -> None:
    """For a text that the encoder is to read, or with `target` the decoder."""
    if not is_binarised(text.lines):  # it has the model's own pieces
        sample = TextSample(model, text, target)
        _refuse(model, (check(sample) for check in _OF_WHAT_IS_READ if sample.lines))


def check_scorable(model: GeneratorHubInterface, source: Text, texts: Sequence[Text], *, whole: bool) -> None:
    """The model's translations must be plain text, and so must the `texts` that they are compared with.

    References must also be `whole`. A translation that the model wrote need not: it may have <unk>.
    """
    _refuse(model, [references.translations_in_pieces(model)])
    read = TextSample(model, source, target=False)
    for text in texts:
        sample = TextSample(model, text, target=True)
        if whole:
            _refuse(model, [references.lost_words(text)])
        if sample.lines and not is_binarised(text.lines):
            _refuse(model, (check(sample) for check in _OF_WHAT_IS_SCORED))
            _refuse(model, [references.tokenised_otherwise(sample, read), references.source_tokenised(sample, read)])


def check_lined_up(model: GeneratorHubInterface, source: Text, translation: Text) -> None:
    """For two texts of one length."""
    if text_settings(model).skip_text_checks:
        return
    rows = _first_of_each_row(source)
    sources, targets = ([text.lines[row] for row in rows] for text in (source, translation))
    files = source.name if source.name == translation.name else f"{source.name} and {translation.name}"
    if shift := find_shift(sources, targets):
        _refuse(model, [f"{files}: {shift.describe(lambda line: source.place(rows[line]))}; make them line up"])
    if language.translates(model) and are_unrelated(sources, targets):
        problem = "the lengths of the translations have nothing to do with those of their sources"
        _refuse(model, [f"{files}: {problem}; give each beside its own"])


def _first_of_each_row(text: Text) -> Sequence[int]:
    """A table with several translations in a row gives a text with several lines from one place."""
    places = text.places
    return [line for line in range(len(text.lines)) if not 0 < line < len(places) or places[line] != places[line - 1]]


def _refuse(model: GeneratorHubInterface, problems: Iterable[str | None]) -> None:
    """With the first of them, unless the user has chosen to go on."""
    if not text_settings(model).skip_text_checks and (problem := next(filter(None, problems), None)):
        raise InputError(f"{problem} (--skip-text-checks goes on regardless)")
