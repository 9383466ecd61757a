"""Sources in batches, each with a translation for the decoder to follow: a given one, or the model's own."""

from collections.abc import Iterable, Iterator

from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons.model.inputs.batches import Batch, as_sentence, make_batches, token_limit, tokenise
from fairseq_neurons.model.inputs.checks import check_fit
from fairseq_neurons.model.running.decoding import Decoding
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.text.reading import Text, TextLike, as_parallel, as_text
from fairseq_neurons.text.words import Sentence


def sources_of(model: GeneratorHubInterface, text: TextLike) -> tuple[int, dict[int, Sentence]]:
    """The number of lines, and those that the model is to read."""
    source = as_text(text)
    return len(source.lines), dict(tokenise(model, source))


def targets_of(model: GeneratorHubInterface, text: Text, lines: Iterable[int]) -> dict[int, Sentence]:
    check_fit(model, text, target=True)
    limit = token_limit(model, target=True)
    targets = {}
    for line in lines:
        target = as_sentence(model, text.lines[line], text.where(line), target=True)
        if target.line.count(" ") >= limit or len(target.pieces) > limit:
            raise InputError(f"{target.where} is longer than the model's limit of {limit:,} tokens: split it")
        targets[line] = target
    return targets


def paired(
    decoding: Decoding, text: TextLike, target: TextLike | None
) -> tuple[int, Iterator[tuple[Batch, list[Sentence]]]]:
    """The number of lines, and the batches. Every line is checked before the first batch is made."""
    model = decoding.model
    if target is None:
        lines, sources = sources_of(model, text)
        return lines, ((batch, decoding.search(batch)) for batch in decoding.batches(sources.items()))
    source, given = as_parallel(text, target, blanks_must_match=True)
    lines, sources = sources_of(model, source)
    targets = targets_of(model, given, sources)
    batches = make_batches(model, sources.items())
    return lines, ((batch, [targets[line] for line in batch.lines]) for batch in batches)
