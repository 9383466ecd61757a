"""Translating one text many times with fairseq's generator, tokenising and batching it once."""

from typing import Any

from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons.model.inputs.batches import empty_batch, tokenise
from fairseq_neurons.model.running.decoding import Decoding
from fairseq_neurons.text.reading import Text


class Translator:
    def __init__(self, model: GeneratorHubInterface, text: Text, **generation: Any) -> None:
        self.model = model
        self._lines = len(text.lines)
        self.decoding = Decoding(model, **generation)
        self.settings = self.decoding.settings
        self.batches = self.decoding.batches(tokenise(model, text))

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
        translations = [""] * self._lines
        for batch in self.batches:
            for line, translation in zip(batch.lines, self.decoding.search(batch), strict=True):
                translations[line] = translation.line
        return translations
