"""The three texts of a study, translated, tagged and aligned."""

import logging
import random
from collections.abc import Sequence
from typing import Any

from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons.control.protocol import Pair, Protocol, Translations, by_line, key_of, searched
from fairseq_neurons.linguistics.alignment import FastAlign, Links, carried_over, read_pharaoh
from fairseq_neurons.linguistics.parses import Parse, Parser
from fairseq_neurons.linguistics.tagging import Tagger
from fairseq_neurons.model.batches import Batch, make_batches, tokenise
from fairseq_neurons.model.decoding import Decoding
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import AnyPath
from fairseq_neurons.runtime.jobs import Parts
from fairseq_neurons.runtime.progress import progress_bar
from fairseq_neurons.runtime.team import team
from fairseq_neurons.text.reading import Text, TextLike, as_parallel, as_text
from fairseq_neurons.text.words import Sentence

logger = logging.getLogger(__name__)

MAX_SENTENCES = 300_000  # over all texts; each is held with its tags
_BATCHES_A_PART = 8


def read_texts(test: Text, dev: TextLike | None, train: TextLike | None) -> list[Text]:
    if (dev is None) != (train is None):
        raise InputError("--train and --dev go together: give both, or neither to have the input split in three")
    texts = [test] if dev is None or train is None else [test, as_text(dev, "dev"), as_text(train, "train")]
    count = sum(bool(line) for text in texts for line in text.lines)
    if count > MAX_SENTENCES:
        raise InputError(f"there are {count:,} sentences, and the limit is {MAX_SENTENCES:,}: use a part of them")
    return texts


def in_three(pairs: list[list[Pair]], seed: int) -> list[list[Pair]]:
    """Test, dev and train, which share no sentence. One text gives a fifth to each of the first two."""
    if len(pairs) == 1:
        lines = list(dict.fromkeys(pair.source.line for pair in pairs[0]))
        random.Random(seed).shuffle(lines)
        part = {line: min(place % 5, 2) for place, line in enumerate(lines)}
        return [[pair for pair in pairs[0] if part[pair.source.line] == number] for number in range(3)]
    parts, taken = [], set[str]()
    for own in pairs:
        parts.append([pair for pair in own if pair.source.line not in taken])
        if repeated := [pair for pair in own if pair.source.line in taken]:
            logger.warning(f"{repeated[0].source.where} is also held out, so it is left out ({len(repeated):,} such)")
        taken |= {pair.source.line for pair in own}
    return parts


class Aligner:
    """fast_align if there is a corpus, Pharaoh files if given, and else the untouched model's attention."""

    def __init__(
        self, decoding: Decoding, corpus: tuple[TextLike, TextLike] | None, files: Sequence[AnyPath], texts: int
    ) -> None:
        if corpus and files:
            raise InputError("--corpus and --alignments are two ways to align: give one")
        if files and len(files) != texts:
            raise InputError(f"--alignments needs {texts} here: a file for the input, then for any dev and train text")
        self._decoding, self._files = decoding, files
        self._fast = FastAlign(*as_parallel(*corpus, blanks_must_match=True)) if corpus else None
        self.name = "fast_align" if corpus else "files" if files else "attention"

    def first(self, number: int, text: Text, translated: dict[int, tuple[Sentence, Sentence]]) -> list[Links]:
        if self._files:
            lines = [translated[line][1].line if line in translated else "" for line in range(len(text.lines))]
            links = read_pharaoh(self._files[number], text, lines)
            return [links[line] for line in translated]
        sources, targets = zip(*translated.values(), strict=True)
        if self._fast:
            return self._fast.align([each.line for each in sources], [each.line for each in targets])
        return self._by_attention(sources, targets)

    def again(self, pairs: Sequence[Pair], targets: Sequence[Sentence], parses: Sequence[Parse]) -> list[Links]:
        if self._files:
            both = zip(pairs, targets, strict=True)
            return [carried_over(pair.links, pair.translation.line, target.line) for pair, target in both]
        if self._fast:  # which has never seen "is" with "fue", and would count a perfect edit as unaligned
            respelled = [parse.in_the_forms_of(pair.parse) for pair, parse in zip(pairs, parses, strict=True)]
            return self._fast.align([pair.source.line for pair in pairs], respelled)
        return self._by_attention([pair.source for pair in pairs], targets)

    def _by_attention(self, sources: Sequence[Sentence], targets: Sequence[Sentence]) -> list[Links]:
        found: dict[int, Links] = {}
        for batch in make_batches(self._decoding.model, enumerate(sources)):
            _, matrices = self._decoding.attended(batch, [targets[line] for line in batch.lines])
            found |= zip(batch.lines, (each.argmax(axis=1)[:, None].tolist() for each in matrices), strict=True)
        return [found[number] for number in range(len(sources))]


def prepare(
    model: GeneratorHubInterface,
    texts: Sequence[Text],
    tagger: Tagger | None,
    decoding: Decoding,
    aligner: Aligner,
    parts: Parts,
    progress: bool,
) -> tuple[Protocol, list[list[Pair]]]:
    def translate(batches: list[Batch]) -> Translations:
        bar.update(len(batches) * team().size)
        return parts.kept(key_of(batches), lambda: searched(decoding, batches))

    batched = [make_batches(model, tokenise(model, text)) for text in texts]
    translated: list[dict[int, Any]] = []
    with progress_bar("translating", sum(map(len, batched)), "batches", wanted=progress) as bar:
        for batches in batched:
            runs = [batches[start : start + _BATCHES_A_PART] for start in range(0, len(batches), _BATCHES_A_PART)]
            targets = by_line(model, batches, [rows for run in team().map(translate, runs) for rows in run])
            sources = {line: sentence for batch in batches for line, sentence in batch.rows}
            translated.append({line: (sources[line], targets[line]) for line in sorted(sources)})
    links = [aligner.first(number, texts[number], own) for number, own in enumerate(translated)]
    lines = [target.line for own in translated for _, target in own.values()]
    parser = Parser(tagger, lines, model.tgt_dict.unk_word)
    parser.parse_together(lines, parts)
    pairs = []
    for own, aligned in zip(translated, links, strict=True):
        rows = zip(own.items(), parser.parse([target.line for _, target in own.values()]), aligned, strict=True)
        pairs.append([Pair(line, source, target, parse, links) for (line, (source, target)), parse, links in rows])
    return Protocol(model, decoding, parser, aligner.again, parts), pairs
