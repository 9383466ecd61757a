"""The texts of a control sweep, translated by the untouched model, tagged, aligned and split three ways."""

import logging
import random
from collections.abc import Sequence

from fairseq_neurons.control.examples.trials import ThreeWays, Translated
from fairseq_neurons.control.judging.aligning import Aligner
from fairseq_neurons.control.judging.trial_runner import Apparatus, Translations, by_line, key_of, searched
from fairseq_neurons.control.plan import Texts
from fairseq_neurons.linguistics.parses import Parser
from fairseq_neurons.linguistics.tagging import Tagger
from fairseq_neurons.model.inputs.batches import Batch, tokenise
from fairseq_neurons.model.running.decoding import Decoding
from fairseq_neurons.runtime.jobs import Parts
from fairseq_neurons.runtime.progress import progress_bar
from fairseq_neurons.runtime.team import team
from fairseq_neurons.text.words import Sentence

logger = logging.getLogger(__name__)

_BATCHES_A_PART = 8
ByLine = dict[int, Sentence]


def prepare(
    decoding: Decoding, texts: Texts, tagger: Tagger | None, parts: Parts, progress: bool
) -> tuple[Apparatus, list[list[Translated]]]:
    """With the sentences of each text."""
    model = decoding.model
    sources = [dict(tokenise(model, text)) for text in texts.sources]
    targets = _translate(decoding, sources, parts, progress)
    pairs = [(own[line], targets[number][line]) for number, own in enumerate(sources) for line in own]
    aligner = Aligner(decoding, texts, pairs)
    links = [aligner.untouched(number, own, targets[number]) for number, own in enumerate(sources)]
    lines = [target.line for own in targets for target in own.values()]
    parser = Parser(tagger, lines, model.tgt_dict.unk_word)
    parser.parse_together(lines, parts)
    translated = []
    for own_sources, own_targets, own_links in zip(sources, targets, links, strict=True):
        parses = parser.parse([target.line for target in own_targets.values()])
        columns = (own_sources, own_sources.values(), own_targets.values(), parses, own_links)
        translated.append([Translated(*row) for row in zip(*columns, strict=True)])
    return Apparatus(decoding, parser, aligner, parts), translated


def _translate(decoding: Decoding, texts: Sequence[ByLine], parts: Parts, progress: bool) -> list[ByLine]:
    def translate(batches: list[Batch]) -> Translations:
        found = parts.kept(key_of(batches), lambda: searched(decoding, batches))
        bar.update(len(batches) * team().size)
        return found

    batched = [decoding.batches(text.items()) for text in texts]
    translations = []
    with progress_bar("translating", sum(map(len, batched)), "batches", wanted=progress) as bar:
        for text, batches in zip(texts, batched, strict=True):
            runs = [batches[start : start + _BATCHES_A_PART] for start in range(0, len(batches), _BATCHES_A_PART)]
            found = [rows for run in team().map(translate, runs) for rows in run]
            targets = by_line(decoding.model, batches, found)
            translations.append({line: targets[line] for line in text})
    return translations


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
