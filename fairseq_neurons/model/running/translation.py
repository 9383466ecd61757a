"""Translating many sentences, so that a killed run carries on where it stopped."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons.model.inputs.batches import Batch, as_sentence, empty_batch
from fairseq_neurons.model.inputs.parallel import ParallelText
from fairseq_neurons.model.running.decoding import Decoding
from fairseq_neurons.runtime.jobs import Parts
from fairseq_neurons.runtime.progress import progress_bar
from fairseq_neurons.runtime.team import team
from fairseq_neurons.text.reading import Text
from fairseq_neurons.text.words import Sentence

_Spelled = list[tuple[str, Sequence[str]]]  # sentences as plain data: the text and the pieces


def translate_sentences(
    decoding: Decoding,
    sources: Mapping[int, Sentence],
    parts: Parts | None = None,
    *,
    shared: bool = False,
    progress: bool = False,
) -> dict[int, Sentence]:
    """Each source's translation, in their order. `parts` keeps them batch by batch.

    `shared` splits the work among torchrun's processes, which must then all make this call.
    """

    def translate(batch: Batch) -> _Spelled:
        found = _searched(decoding, [batch], parts, None, nullcontext)
        bar.update(team().size if shared else 1)
        return found

    batches = decoding.batches(sources.items())
    with progress_bar("translating", len(batches), "batches", wanted=progress) as bar:
        by_batch = team().map(translate, batches) if shared else list(map(translate, batches))
    translations = _by_line(decoding.model, batches, [row for rows in by_batch for row in rows])
    return {line: translations[line] for line in sources}


def translate_batches(
    decoding: Decoding,
    batches: Sequence[Batch],
    parts: Parts | None = None,
    *,
    editing: Callable[[], AbstractContextManager[Any]] = nullcontext,
    key: object = None,
) -> dict[int, Sentence]:
    """By line, for batches that are translated again and again, each time inside another `editing()`.

    `key` stands for what that does. The translations are one of the `parts`, kept only if the block ends well.
    """
    return _by_line(decoding.model, batches, _searched(decoding, batches, parts, key, editing))


def _searched(
    decoding: Decoding,
    batches: Sequence[Batch],
    parts: Parts | None,
    key: object,
    editing: Callable[[], AbstractContextManager[Any]],
) -> _Spelled:
    def search() -> _Spelled:
        with editing():
            return [row for batch in batches for row in _spelled(decoding.search(batch))]

    if parts is None:
        return search()
    rows = [(batch.lines, _spelled(batch.sentences)) for batch in batches]
    return parts.kept(["translations", decoding.settings, key, rows], search)


def _spelled(sentences: Sequence[Sentence]) -> _Spelled:
    return [(sentence.line, sentence.pieces) for sentence in sentences]


def _by_line(model: GeneratorHubInterface, batches: Sequence[Batch], found: _Spelled) -> dict[int, Sentence]:
    sources = [row for batch in batches for row in zip(batch.lines, batch.sentences, strict=True)]
    return {
        line: as_sentence(model, text, f"the translation of {source.where}", pieces, target=True)
        for (line, source), (text, pieces) in zip(sources, found, strict=True)
    }


class Translator:
    """Of one text, which is tokenised and batched once."""

    def __init__(self, model: GeneratorHubInterface, text: Text, **generation: Any) -> None:
        self.model = model
        self._lines = len(text.lines)
        self.decoding = Decoding(model, **generation)
        self.settings = self.decoding.settings
        self.batches = self.decoding.batches(ParallelText(model, text).sources.items())

    @property
    def tags(self) -> list[str]:
        """The language tags that the task gives the encoder and the decoder."""
        empty = empty_batch(self.model)
        source = self.model.src_dict
        target = self.model.tgt_dict
        symbols = [source[token] for token in empty.sample["net_input"]["src_tokens"][0].tolist()]
        symbols += [target[token] for token in self.decoding.start(empty)]
        return [symbol for symbol in symbols if symbol not in (source.bos_word, source.eos_word)]

    def translate(self) -> list[str]:
        """A line for each line of the text, as fairseq-interactive's D- lines; blank where the text is."""
        found = translate_batches(self.decoding, self.batches)
        return [found[line].line if line in found else "" for line in range(self._lines)]
