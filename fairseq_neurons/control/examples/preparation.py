"""The texts of a control sweep, translated by the untouched model, tagged, aligned and split three ways."""

import logging
import random

from fairseq_neurons.control.examples.trials import ThreeWays, Translated
from fairseq_neurons.control.judging.aligning import Aligner
from fairseq_neurons.control.judging.trial_runner import Apparatus
from fairseq_neurons.control.texts import ControlTexts
from fairseq_neurons.linguistics.parses import SentenceParser
from fairseq_neurons.linguistics.tagging import Tagger
from fairseq_neurons.model.running.decoding import Decoding
from fairseq_neurons.model.running.translation import translate_sentences
from fairseq_neurons.runtime.jobs import Parts

logger = logging.getLogger(__name__)


def prepare(
    decoding: Decoding, texts: ControlTexts, tagger: Tagger | None, parts: Parts, *, by_word: bool, progress: bool
) -> tuple[Apparatus, list[list[Translated]]]:
    """With the sentences of each text. They are aligned only if some property is `by_word`."""
    sources = [side.sources for side in texts.sides]
    targets = [translate_sentences(decoding, own, parts, shared=True, progress=progress) for own in sources]
    pairs = [(own[line], targets[number][line]) for number, own in enumerate(sources) for line in own]
    aligner = Aligner(decoding, texts, pairs, needed=by_word)
    links = [aligner.untouched(number, own, targets[number]) for number, own in enumerate(sources)]
    lines = [target.line for _, target in pairs]
    parser = SentenceParser(tagger, lines, decoding.model.tgt_dict.unk_word)
    parser.parse_together(lines, parts)
    translated = []
    for own_sources, own_targets, own_links in zip(sources, targets, links, strict=True):
        parses = parser.parse([target.line for target in own_targets.values()])
        columns = (own_sources, own_sources.values(), own_targets.values(), parses, own_links)
        translated.append([Translated(*row) for row in zip(*columns, strict=True)])
    return Apparatus(decoding, parser, aligner, parts), translated


def three_ways(texts: list[list[Translated]], seed: int) -> ThreeWays[Translated]:
    """The three share no sentence."""
    if len(texts) == 1:
        return _split(texts[0], seed)
    kept = []
    taken: set[str] = set()
    for sentences in texts:
        kept.append([each for each in sentences if each.source.line not in taken])
        if repeated := [each for each in sentences if each.source.line in taken]:
            logger.warning(f"{repeated[0].source.where} is also held out, so it is left out ({len(repeated):,} such)")
        taken |= {each.source.line for each in sentences}
    return ThreeWays(*kept)


def _split(sentences: list[Translated], seed: int) -> ThreeWays[Translated]:
    """A fifth for test, a fifth for dev, and the rest for train."""
    distinct = list(dict.fromkeys(each.source.line for each in sentences))
    random.Random(seed).shuffle(distinct)
    split = ThreeWays[Translated]([], [], [])
    in_turn = (split.test, split.dev, split.train, split.train, split.train)
    destinations = {line: in_turn[place % len(in_turn)] for place, line in enumerate(distinct)}
    for sentence in sentences:
        destinations[sentence.source.line].append(sentence)
    return split
