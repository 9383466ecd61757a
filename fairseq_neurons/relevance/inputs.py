"""From the user's texts to pairs of sentences. All that can be checked is checked before the model runs."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from fairseq.data import Dictionary
from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons.model.inputs.batches import as_sentence, nothing_to_read, token_limit
from fairseq_neurons.model.inputs.checks import check_fit
from fairseq_neurons.model.inputs.tokens import token_ids
from fairseq_neurons.relevance.pairs import Pair, Rival
from fairseq_neurons.relevance.settings import MAX_SENTENCES, MAX_TOKENS
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.text.reading import Text, TextLike, as_parallel, as_text
from fairseq_neurons.text.words import Sentence

logger = logging.getLogger(__name__)

Sentences = dict[int, Sentence]  # by line
_LINES_NAMED = 10


@dataclass(frozen=True)
class Texts:
    source: Text
    target: Text | None  # None for the model's own translations
    contrast: Text | None  # in which a blank line asks for no contrast

    @classmethod
    def read(cls, source: TextLike, target: TextLike | None, contrast: TextLike | None) -> "Texts":
        if target is None:
            source = as_text(source)
        else:
            source, target = as_parallel(source, target, blanks_must_match=True)
        if (count := sum(map(bool, source.lines))) > MAX_SENTENCES:
            raise InputError(
                f"{source.name} has {count:,} sentences, and the limit is {MAX_SENTENCES:,}: use a part of it"
            )
        if contrast is not None:
            contrast = as_text(contrast, "the contrast")
            _check_lined_up(source, contrast)
        return cls(source, target, contrast)


class Corpus:
    """The sentences as the model splits them. Blank lines are left out, and over-long ones if the user said so."""

    def __init__(self, model: GeneratorHubInterface, texts: Texts) -> None:
        self._dictionary = model.tgt_dict
        sources = _sentences(model, texts.source, target=False)
        self.targets = None if texts.target is None else _sentences(model, texts.target, target=True)
        self._contrasts = {} if texts.contrast is None else _sentences(model, texts.contrast, target=True)
        self.sources = {line: each for line, each in sources.items() if self.targets is None or line in self.targets}
        if not self.sources:
            raise nothing_to_read(texts.source)

    def pairs(self, targets: Mapping[int, Sentence]) -> list[Pair]:
        """`targets` are those that were given, or the model's own."""
        if too_long := [each for each in targets.values() if len(each.pieces) > MAX_TOKENS]:
            raise InputError(f"{_too_long(too_long[0], MAX_TOKENS)}: lower --max-len-b")
        pairs = []
        for line, source in self.sources.items():
            other = self._contrasts.get(line)
            rival = None if other is None else _rival(targets[line], other, self._dictionary)
            pairs.append(Pair(line, source, targets[line], rival))
        if same := [pair.line for pair in pairs if pair.line in self._contrasts and pair.rival is None]:
            where = self._contrasts[same[0]].where
            logger.warning(f"{where} is the translation itself, so it has no contrast ({len(same):,} such)")
        return pairs


def _check_lined_up(source: Text, contrast: Text) -> None:
    if any(contrast.lines[len(source.lines) :]) or any(source.lines[len(contrast.lines) :]):
        raise InputError(
            f"{source.name} has {len(source.lines):,} lines but {contrast.name} has {len(contrast.lines):,}: "
            "give a line for each, blank where there is no contrast"
        )
    for line, (sentence, other) in enumerate(zip(source.lines, contrast.lines, strict=False)):
        if other and not sentence:
            raise InputError(f"{source.where(line)} is blank, but not in {contrast.name}: make the files line up")


def _sentences(model: GeneratorHubInterface, text: Text, *, target: bool) -> Sentences:
    check_fit(model, text, target=target)
    limit = min(MAX_TOKENS, token_limit(model, target=target))
    fitting: Sentences = {}
    too_long: Sentences = {}
    for line, words in enumerate(text.lines):
        if words:
            sentence = as_sentence(model, words, text.where(line), target=target)
            fits = words.count(" ") < limit and len(sentence.pieces) <= limit  # counting words is much the quicker
            (fitting if fits else too_long)[line] = sentence
    if too_long:
        first, *others = too_long
        problem = _too_long(too_long[first], limit) + _likewise(others)
        if not model.cfg.dataset.skip_invalid_size_inputs_valid_test:
            raise InputError(f"{problem}: split it, or pass --skip-invalid-size-inputs-valid-test to treat it as blank")
        logger.warning(f"{problem}, and is treated as blank")
    for sentence in fitting.values():
        sentence.spans  # noqa: B018  (it raises if the pieces cannot be traced back to the words)
    return fitting


def _too_long(sentence: Sentence, limit: int) -> str:
    return f"{sentence.where} is longer than relevance's limit of {limit} tokens"


def _likewise(lines: Sequence[int]) -> str:
    named = [str(line + 1) for line in lines[:_LINES_NAMED]]
    if len(lines) > _LINES_NAMED:
        named.append(f"and {len(lines) - _LINES_NAMED:,} more")
    return f" (likewise line{'s' * (len(lines) > 1)} {', '.join(named)})" if lines else ""


def _rival(target: Sentence, other: Sentence, dictionary: Dictionary) -> Rival | None:
    ours = [*token_ids(target.pieces, dictionary), dictionary.eos()]
    theirs = [*token_ids(other.pieces, dictionary), dictionary.eos()]
    for piece, (token, instead) in enumerate(zip(ours, theirs, strict=False)):
        if token != instead:
            word = _word_at(other, piece)
            spelled = " ".join(other.line.split()[word : word + 1])
            if instead == dictionary.unk() and dictionary.unk_word not in spelled:
                raise InputError(f"{other.where}: the model cannot write '{spelled[:40]}'; contrast another word")
            return Rival(piece, instead, _word_at(target, piece), spelled)
    return None


def _word_at(sentence: Sentence, piece: int) -> int:
    return sum(span.stop <= piece for span in sentence.spans)
