"""Which source word each word of a translation came from, before and after an edit."""

from collections.abc import Mapping, Sequence

from fairseq_neurons.control.plan import Texts
from fairseq_neurons.control.trials import Translated
from fairseq_neurons.linguistics.alignment import FastAlign, Links, carried_over
from fairseq_neurons.linguistics.parses import Parse
from fairseq_neurons.model.batches import make_batches
from fairseq_neurons.model.decoding import Decoding
from fairseq_neurons.text.words import Sentence


class Aligner:
    """fast_align if there is a corpus, Pharaoh files if given, and else the untouched model's attention."""

    def __init__(self, decoding: Decoding, texts: Texts) -> None:
        self._decoding = decoding
        self._files = texts.alignments
        self._fast = FastAlign(*texts.corpus) if texts.corpus else None
        self.name = "fast_align" if self._fast else "files" if self._files else "attention"

    def untouched(self, number: int, sources: Mapping[int, Sentence], targets: Mapping[int, Sentence]) -> list[Links]:
        """For text `number`, whose sentences and translations are given by their lines."""
        if self._files:
            return [self._files[number].links(line, targets[line].line) for line in sources]
        translations = [targets[line] for line in sources]
        if self._fast:
            return self._fast.align([each.line for each in sources.values()], [each.line for each in translations])
        return self._by_attention(list(sources.values()), translations)

    def edited(self, before: Sequence[Translated], targets: Sequence[Sentence], parses: Sequence[Parse]) -> list[Links]:
        """For new translations of these sentences."""
        if self._files:
            both = zip(before, targets, strict=True)
            return [carried_over(old.links, old.translation.line, new.line) for old, new in both]
        if self._fast:  # which has never seen "is" with "fue", and would count a perfect edit as unaligned
            respelled = [parse.in_the_forms_of(old.parse) for old, parse in zip(before, parses, strict=True)]
            return self._fast.align([old.source.line for old in before], respelled)
        return self._by_attention([old.source for old in before], targets)

    def _by_attention(self, sources: Sequence[Sentence], targets: Sequence[Sentence]) -> list[Links]:
        found: dict[int, Links] = {}
        for batch in make_batches(self._decoding.model, enumerate(sources)):
            _, matrices = self._decoding.attended(batch, [targets[line] for line in batch.lines])
            for line, matrix in zip(batch.lines, matrices, strict=True):
                found[line] = [[int(source)] for source in matrix.argmax(axis=1)]
        return [found[number] for number in range(len(sources))]
