"""The batches of a text, each with the translations that the decoder is to follow: given ones, or the model's own."""

from typing import Any

from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons.model.inputs.batches import Batch, make_batches, tokenise
from fairseq_neurons.model.running.decoding import Decoding
from fairseq_neurons.model.running.pairs import targets_of
from fairseq_neurons.text.reading import Text, TextLike, as_parallel, as_text
from fairseq_neurons.text.words import Sentence


def read_sides(source: TextLike, target: TextLike | None) -> tuple[Text, Text | None]:
    if target is None:
        return as_text(source, "the source"), None
    return as_parallel(source, target, blanks_must_match=True)


class Following:
    """Unlike `paired`, it searches only when asked, so a resumed job does not pay for its finished batches."""

    def __init__(self, model: GeneratorHubInterface, source: Text, target: Text | None, **generation: Any) -> None:
        self.decoding = Decoding(model, **generation)
        sources = dict(tokenise(model, source))
        self._given = None if target is None else targets_of(model, target, sources)
        self.batches = make_batches(model, sources.items())
        self.sentences = len(sources)

    def targets(self, batch: Batch) -> list[Sentence]:
        return self.decoding.search(batch) if self._given is None else [self._given[line] for line in batch.lines]
