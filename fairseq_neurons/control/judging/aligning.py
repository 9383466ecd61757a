"""Which source word each word of a translation came from, before and after an edit."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from fairseq_neurons.control.examples.trials import Translated
from fairseq_neurons.control.judging.attention_alignment import AttentionReading, attention_links
from fairseq_neurons.control.texts import ControlTexts
from fairseq_neurons.linguistics.alignment import STEM, FastAlign, Links, carried_over
from fairseq_neurons.linguistics.parses import Parse
from fairseq_neurons.model.running.decoding import Decoding
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.text.reading import Text
from fairseq_neurons.text.words import Sentence

ENOUGH_FOR_FAST_ALIGN = 3000  # sentences, from which it errs less than attention on both bundled models
_SENTENCES_COMPARED = 300
_LEAST_AGREEMENT = 0.6
Pairs = Sequence[tuple[Sentence, Sentence]]


class Aligner:
    """Pharaoh files or a corpus if given. Otherwise it depends on how many `pairs` there are to learn from.

    `pairs` are all the sweep's sentences, with their untouched translations. If it is not `needed`, it links nothing.
    """

    def __init__(self, decoding: Decoding, texts: ControlTexts, pairs: Pairs, *, needed: bool = True) -> None:
        self._decoding = decoding
        self._pairs = pairs
        self._files = texts.alignments if needed else ()
        self._given = bool(texts.alignments or texts.corpus)
        self._plain = texts.aligner == "plain"
        self._fast = None
        self._reading = None
        stem = None if self._plain else STEM
        fast_name = "plain fast_align" if self._plain else "fast_align"
        if not needed:
            self.name = "none"
        elif self._files:
            self.name = "files"
        elif texts.corpus:
            self._fast = FastAlign.cached(*texts.corpus, stem)
            self.name = fast_name
        elif texts.aligner == "attention" or (texts.aligner is None and len(pairs) < ENOUGH_FOR_FAST_ALIGN):
            self._reading = self._best_reading()
            self.name = str(self._reading)
        else:
            self._fast = _trained_on(pairs, stem)
            self.name = f"{fast_name}, trained on the text"

    def doubt(self, links: Sequence[Links]) -> str | None:
        """Why these links of the `pairs` cannot be trusted, if so: no aligner of another kind finds much the same."""
        well_trained = self._fast and not self._given and len(self._pairs) >= ENOUGH_FOR_FAST_ALIGN
        if well_trained or self.name == "none":
            return None
        best = 0.0
        for opinion in self._second_opinions():
            best = max(best, _agreement(links[:_SENTENCES_COMPARED], opinion))
            if best >= _LEAST_AGREEMENT:
                return None
        return f"no other aligner agrees with them on more than {best:.0%} of the words"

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
        if self._fast is None:
            return self._by_attention([old.source for old in before], targets)
        lines = [target.line for target in targets]
        if not self._plain:  # fast_align has never seen "is" with "fue", and would count a perfect edit as unaligned
            lines = [parse.in_the_forms_of(old.parse) for old, parse in zip(before, parses, strict=True)]
        return self._fast.align([old.source.line for old in before], lines)

    def _by_attention(self, sources: Sequence[Sentence], targets: Sequence[Sentence]) -> list[Links]:
        if self._reading is None:
            return [[[] for _ in target.line.split()] for target in targets]
        return attention_links(self._decoding, sources, targets)[self._reading] if sources else []

    def _best_reading(self) -> AttentionReading:
        """The layer and step that agree most with fast_align. Little text makes that weak, but it tells them apart."""
        readings = self._sample_by_attention
        if not readings:
            raise InputError("this model has no attention by which to align words: give a --corpus")
        return max(readings, key=lambda reading: _agreement(readings[reading], self._sample_by_fast_align))

    def _second_opinions(self) -> Iterator[list[Links]]:
        if self._reading is None:
            yield from self._sample_by_attention.values()
        if self._reading is not None or self._given:
            yield self._sample_by_fast_align

    @cached_property
    def _sample_by_attention(self) -> dict[AttentionReading, list[Links]]:
        sources, targets = zip(*self._pairs[:_SENTENCES_COMPARED], strict=True)
        return attention_links(self._decoding, sources, targets)

    @cached_property
    def _sample_by_fast_align(self) -> list[Links]:
        sample = self._pairs[:_SENTENCES_COMPARED]
        aligner = _trained_on(self._pairs[:ENOUGH_FOR_FAST_ALIGN], STEM)
        return aligner.align([source.line for source, _ in sample], [target.line for _, target in sample])


def _trained_on(pairs: Pairs, stem: int | None) -> FastAlign:
    source = Text("the text", tuple(source.line for source, _ in pairs))
    target = Text("its translation", tuple(target.line for _, target in pairs))
    return FastAlign.trained(source, target, stem)


def _agreement(found: Sequence[Links], other: Sequence[Links]) -> float:
    """Over the target words that both link."""
    words = [pair for ours, theirs in zip(found, other, strict=True) for pair in zip(ours, theirs, strict=True)]
    same = [not set(ours).isdisjoint(theirs) for ours, theirs in words if ours and theirs]
    return sum(same) / max(len(same), 1)
