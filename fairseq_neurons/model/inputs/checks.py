"""Whether a text is prepared as its model expects. What is certainly wrong is refused, and the rest gets a warning."""

import logging
import re
from collections.abc import Callable, Sequence
from functools import cached_property

from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons.model.identity import languages, preprocessing
from fairseq_neurons.model.inputs.vocabulary import BYTES, splitter, vocabulary_of
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.text.reading import Text
from fairseq_neurons.text.words import CONTINUES, WORD_START, is_binarised

logger = logging.getLogger(__name__)

_LINES_SAMPLED = 200  # of a text
_CHARACTERS_SAMPLED = 1000  # of a line
_ENOUGH_LINES = 10  # to be certain
_ENOUGH_PIECES = 30  # to be certain
_CLINGING = re.compile(r"[^\W\d_]{2}(?:[,;?!](?: |$)|\.$)")  # punctuation that no tokenizer has split off
_ESCAPE = re.compile(r"(?:^| )&(?:apos|quot);")
_FLAGS = {
    CONTINUES: "--bpe subword_nmt --bpe-codes FILE",
    WORD_START: "--bpe sentencepiece --sentencepiece-model FILE",
    BYTES: "--bpe gpt2",
}


def check_fit(model: GeneratorHubInterface, text: Text, *, target: bool = False) -> None:
    """For a text that the encoder is to read, or with `target` the decoder. One cause is named: the likeliest."""
    if is_binarised(text.lines):  # it has the model's own pieces
        return
    sample = _Sample(model, text, target)
    for check in (_split_twice, _tokenised_twice, _not_tokenised, _not_split, _other_language, _many_unknown):
        if sample.lines and check(sample):
            return


def check_scorable(model: GeneratorHubInterface, references: Sequence[Text] = ()) -> None:
    """The model's translations, and any references, must be plain text."""
    vocabulary = vocabulary_of(model, target=True)
    if vocabulary.mark and model.bpe is None and not model.cfg.common_eval.post_process:
        raise InputError(
            "the model writes subword pieces, which would be scored as words: "
            f"give plain text with {_FLAGS[vocabulary.mark]} and any --tokenizer, or add --remove-bpe"
        )
    for reference in references:
        sample = _Sample(model, reference, target=True)
        if not sample.lines:
            continue
        if len(sample.marked) >= 3 and sample.share_of_lines(_in_pieces) >= 0.2:
            raise InputError(f"{reference.name} is in subword pieces, such as {sample.marked[0]!r}: give plain text")
        detokenises = preprocessing(model)["tokenizer"] == "moses"
        if detokenises and sample.share_of_lines(_ESCAPE.search) >= 0.02 and sample.looks_tokenised:
            logger.warning(f"{reference.name} is tokenised, and the translations are not: give it as plain text")
        elif model.tokenizer is None and vocabulary.escaped and sample.share_of_lines(_CLINGING.search) >= 0.5:
            logger.warning(
                f"the translations stay tokenised, and {reference.name} is not: give plain text with --tokenizer moses"
            )


class _Sample:
    def __init__(self, model: GeneratorHubInterface, text: Text, target: bool) -> None:
        self.model = model
        self.name = text.name
        self.target = target
        self.vocabulary = vocabulary_of(model, target=target)
        filled = [line for line in text.lines if line]
        step = len(filled) // _LINES_SAMPLED + 1
        self.lines = [line[:_CHARACTERS_SAMPLED] for line in filled[::step]]

    def share_of_lines(self, test: Callable[[str], object]) -> float:
        return sum(bool(test(line)) for line in self.lines) / len(self.lines)

    @cached_property
    def marked(self) -> list[str]:
        return [word for word in " ".join(self.lines).split() if _in_pieces(word)]

    @cached_property
    def looks_tokenised(self) -> bool:
        return self.share_of_lines(_CLINGING.search) < 0.05

    @cached_property
    def pieces(self) -> list[str]:
        return " ".join(map(splitter(self.model, target=self.target), self.lines)).split()

    @cached_property
    def unknown(self) -> list[str]:
        return [piece for piece in self.pieces if not self.vocabulary.knows(piece)]

    @property
    def unknown_share(self) -> float:
        return len(self.unknown) / max(len(self.pieces), 1)


def _in_pieces(text: str) -> bool:
    return re.search(rf"\w{CONTINUES}(?: |$)|(?:^| ){WORD_START}\w", text) is not None


def _report(problem: str, *, certain: bool) -> bool:
    if certain:
        raise InputError(problem)
    logger.warning(problem)
    return True


def _split_twice(sample: _Sample) -> bool:
    if sample.share_of_lines(_in_pieces) < 0.2:
        return False
    found = f"{sample.name} is in subword pieces, such as {sample.marked[0][:20]!r}"
    certain = len(sample.marked) >= 3
    if sample.model.bpe is not None:
        return _report(f"{found}, and --bpe would split them again: give plain text", certain=certain)
    if sample.vocabulary.mark is None:
        return _report(f"{found}, and the model reads whole words: give plain text", certain=certain)
    if preprocessing(sample.model)["tokenizer"] == "moses":
        return _report(f"{found}, which --tokenizer would break up: give plain text and add --bpe", certain=certain)
    return False


def _tokenised_twice(sample: _Sample) -> bool:
    if preprocessing(sample.model)["tokenizer"] != "moses" or not sample.looks_tokenised:
        return False
    escaped = sum(_ESCAPE.search(line) is not None for line in sample.lines)
    return bool(escaped) and _report(
        f"{sample.name} is tokenised already, and Moses would escape its &apos; and &quot; again: "
        "give plain text, or leave out --tokenizer",
        certain=escaped >= 3,
    )


def _not_tokenised(sample: _Sample) -> bool:
    if sample.model.tokenizer is not None or not sample.vocabulary.tokenised:
        return False
    if sample.share_of_lines(_CLINGING.search) < 0.3:
        return False
    also = f" and {_FLAGS[CONTINUES]}" if sample.vocabulary.mark and sample.model.bpe is None else ""
    return _report(
        f"the model was trained on tokenised text, and in {sample.name} punctuation clings to the words: "
        f"add --tokenizer moses{also} (or --tokenizer space, to read it as it is)",
        certain=sample.vocabulary.escaped and len(sample.lines) >= _ENOUGH_LINES,
    )


def _not_split(sample: _Sample) -> bool:
    mark = sample.vocabulary.mark
    if mark is None or sample.model.bpe is not None or sample.marked or not sample.unknown:
        return False
    if mark == BYTES and sample.unknown_share < 0.5:
        return False
    return _report(
        f"the model reads subword pieces, and {sample.name} has none, so {sample.unknown_share:.0%} of its words are "
        f"unknown: add {_FLAGS[mark]}",
        certain=len(sample.unknown) >= 5 and sample.unknown_share >= 0.02,
    )


def _other_language(sample: _Sample) -> bool:
    """Only separate dictionaries can tell."""
    other = vocabulary_of(sample.model, target=not sample.target)
    if sample.unknown_share < 0.25 or len(sample.pieces) < _ENOUGH_PIECES:
        return False
    unknown_there = sum(not other.knows(piece) for piece in sample.pieces) / len(sample.pieces)
    if unknown_there > sample.unknown_share / 2:
        return False
    source, target = languages(sample.model)
    side = "source" if sample.target else "target"
    return _report(
        f"{sample.name} seems to be in the {side} language ({sample.unknown_share:.0%} of its tokens are unknown, and "
        f"{unknown_there:.0%} to the {side} dictionary): the model translates {source}-{target}, so swap the files",
        certain=unknown_there < sample.unknown_share / 4 and len(sample.lines) >= _ENOUGH_LINES,
    )


def _many_unknown(sample: _Sample) -> bool:
    """A vocabulary of words lacks up to a third of a text from another field, and one of pieces next to nothing."""
    limit = 0.5 if sample.vocabulary.mark is None else 0.1
    if len(sample.pieces) < _ENOUGH_PIECES or sample.unknown_share <= limit:
        return False
    return _report(
        f"{sample.unknown_share:.0%} of the tokens of {sample.name} are unknown to the model, such as "
        f"{sample.unknown[0][:20]!r}: check its language, --tokenizer, and the codes given to --bpe",
        certain=False,
    )
