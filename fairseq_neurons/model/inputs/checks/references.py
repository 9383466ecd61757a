"""Whether translations and their references are written alike, so that a metric compares what they say."""

from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons.model.inputs.checks.sample import TextSample
from fairseq_neurons.model.inputs.checks.subwords import FLAGS
from fairseq_neurons.model.inputs.vocabulary import vocabulary_of
from fairseq_neurons.text.reading import Text
from fairseq_neurons.text.words import CONTINUES

_LOST = 0.001  # of the words; fewer move BLEU by about a tenth of a point at most


def translations_in_pieces(model: GeneratorHubInterface) -> str | None:
    mark = vocabulary_of(model, target=True).mark
    if mark is None or model.bpe is not None or model.cfg.common_eval.post_process:
        return None
    return (
        "the model writes subword pieces, which would be scored as words: "
        f"give plain text with {FLAGS[mark]} and any --tokenizer, or add --remove-bpe"
    )


def in_pieces(sample: TextSample) -> str | None:
    if not sample.marked:
        return None
    return f"{sample.name} is in subword pieces, such as {sample.marked[0][:20]!r}: give plain text"


def lost_words(text: Text) -> str | None:
    """Binarising turns every word that the dictionary lacks into <unk>."""
    lost = [line.count("<unk>") for line in text.lines]
    if sum(lost) <= _LOST * sum(line.count(" ") + 1 for line in text.lines):
        return None
    first = next(line for line, count in enumerate(lost) if count)
    return (
        f"{text.where(first)} has lost a word to <unk> ({sum(lost):,} in all), as text does when it is binarised: "
        "give the original text as the reference"
    )


def tokenised_otherwise(reference: TextSample, source: TextSample) -> str | None:
    """Where nothing detokenises them, translations are as tokenised as the source and the training text."""
    has_tokenizer = reference.model.tokenizer is not None
    if reference.by_moses or reference.has_own_codes:
        plain = True
    elif reference.vocabulary.tokenised:
        plain = False
    else:
        plain = source.looks_untokenised and not has_tokenizer
    if plain and reference.looks_tokenised:
        return f"{reference.name} is tokenised, and the translations are not: give it as plain text"
    if not plain and not has_tokenizer and reference.vocabulary.tokenised and reference.looks_untokenised:
        return f"the translations stay tokenised, and {reference.name} is not: give plain text with --tokenizer moses"
    return None


def source_tokenised(reference: TextSample, source: TextSample) -> str | None:
    """Codes that see spaces take the one before a full stop for part of the text, and the model copies it."""
    if source.codes is None or source.vocabulary.mark == CONTINUES or source.by_moses:
        return None
    if source.looks_tokenised and reference.looks_untokenised:
        return f"{source.name} is tokenised, and {reference.name} is not: give both as plain text"
    return None
