"""Which source word each word of a translation came from, before and after an edit."""

import logging
from collections.abc import Mapping, Sequence

from fairseq_neurons.control.examples.trials import Translated
from fairseq_neurons.control.judging.attention_alignment import Reading, attention_links
from fairseq_neurons.control.plan import Texts
from fairseq_neurons.linguistics.alignment import STEM, FastAlign, Links, carried_over
from fairseq_neurons.linguistics.parses import Parse
from fairseq_neurons.model.running.decoding import Decoding
from fairseq_neurons.text.reading import Text
from fairseq_neurons.text.words import Sentence

logger = logging.getLogger(__name__)

ENOUGH_FOR_FAST_ALIGN = 3000  # sentences, from which it errs less than attention on both bundled models
_SENTENCES_COMPARED = 300
_LEAST_AGREEMENT = 0.6
Pairs = Sequence[tuple[Sentence, Sentence]]


class Aligner:
    """Pharaoh files or a corpus if given. Otherwise it depends on how many `pairs` there are to learn from.

    `pairs` are all the sweep's sentences, with their untouched translations.
    """

    def __init__(self, decoding: Decoding, texts: Texts, pairs: Pairs) -> None:
        self._decoding = decoding
        self._files = texts.alignments
        self._plain = texts.aligner == "plain"
        self._fast = None
        self._reading = None
        stem = None if self._plain else STEM
        fast_name = "plain fast_align" if self._plain else "fast_align"
        if self._files:
            self.name = "files"
        elif texts.corpus:
            self._fast = FastAlign.cached(*texts.corpus, stem)
            self.name = fast_name
        elif texts.aligner == "attention" or (texts.aligner is None and len(pairs) < ENOUGH_FOR_FAST_ALIGN):
            self._reading = best_reading(decoding, pairs)
            self.name = str(self._reading)
        else:
            self._fast = _trained_on(pairs, stem)
            self.name = f"{fast_name}, trained on the text"
            if len(pairs) < ENOUGH_FOR_FAST_ALIGN:
                logger.warning(f"fast_align is unreliable on only {len(pairs):,} sentences: give a --corpus")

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
        assert self._reading is not None
        return attention_links(self._decoding, sources, targets)[self._reading] if sources else []


def _trained_on(pairs: Pairs, stem: int | None) -> FastAlign:
    source = Text("the text", tuple(source.line for source, _ in pairs))
    target = Text("its translation", tuple(target.line for _, target in pairs))
    return FastAlign.trained(source, target, stem)


def best_reading(decoding: Decoding, pairs: Pairs) -> Reading:
    """The layer and step that agree most with fast_align. Little text makes that weak, but still tells them apart."""
    sources, targets = zip(*pairs[:_SENTENCES_COMPARED], strict=True)
    second_opinion = _trained_on(pairs, STEM).align([each.line for each in sources], [each.line for each in targets])
    readings = attention_links(decoding, sources, targets)
    agreement = {reading: _agreement(links, second_opinion) for reading, links in readings.items()}
    best = max(agreement, key=agreement.__getitem__)
    if agreement[best] < _LEAST_AGREEMENT:
        logger.warning(
            f"the alignments are unreliable: attention and fast_align agree on only {agreement[best]:.0%} of the "
            "words; give a --corpus, or more text"
        )
    return best


def _agreement(found: Sequence[Links], other: Sequence[Links]) -> float:
    """Over the target words that `other` links."""
    words = [pair for ours, theirs in zip(found, other, strict=True) for pair in zip(ours, theirs, strict=True)]
    same = [ours[0] in theirs for ours, theirs in words if theirs]
    return sum(same) / max(len(same), 1)
