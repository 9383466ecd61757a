"""Where the words lie in a row of token ids, which may also hold language tags and end-of-sentence."""

import re
from collections.abc import Sequence

from fairseq.data import Dictionary

from fairseq_neurons.model.inputs.frames import frame_of, possible_frames
from fairseq_neurons.model.inputs.spelling import spelled
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.text.words import Sentence, joined_spans

DATA_SOURCE_TAGS = ("<MINED_DATA>", "<MMT_BT_DATA>", "<SMT_BT_DATA>")
_TAG = re.compile(r"__[\w:-]+__|\[[\w:-]{2,}\]|<[A-Z_]+_DATA>")  # fairseq's two styles, and NLLB's data sources


def token_ids(pieces: Sequence[str], dictionary: Dictionary) -> list[int]:
    """The word "<pad>" is no padding, so it becomes <unk>."""
    ids = map(dictionary.index, pieces)
    return [dictionary.unk() if token == dictionary.pad() else token for token in ids]


def first_piece(row: Sequence[int], sentence: Sentence, dictionary: Dictionary) -> int:
    """How many tokens the task has put in front of the sentence, in a row without padding."""
    count = len(sentence.pieces)
    if len(row) == count + 1:  # end-of-sentence, or the tag that replaces it
        return 0
    ids = token_ids(sentence.pieces, dictionary)
    for start in range(_after_prompt(row, dictionary, len(row) - count), len(row) - count + 1):
        if list(row[start : start + count]) == ids:
            return start
    raise InputError(f"{sentence.where}: the task has changed its tokens, so its words cannot be found; shorten it")


def word_spans(row: Sequence[int], dictionary: Dictionary, sentence: Sentence | None = None) -> list[range]:
    """The positions of each word's tokens. Without the sentence, a word is a token with its pieces joined."""
    if sentence is not None:
        start = first_piece(row, sentence, dictionary)
        spans = sentence.spans
    else:
        start = _after_prompt(row, dictionary, len(row))
        stop = len(row)
        while start < stop and _is_frame(row[stop - 1], dictionary):
            stop -= 1
        while start < stop and _is_frame(row[start], dictionary):
            start += 1
        spans = joined_spans(spelled(row[start:stop], dictionary))
    return [range(span.start + start, span.stop + start) for span in spans]


def data_source_tags(dictionary: Dictionary) -> frozenset[int]:
    """NLLB may write one after its language tag, though nothing asks it to."""
    return frozenset(dictionary.index(tag) for tag in DATA_SOURCE_TAGS if tag in dictionary)


def _after_prompt(row: Sequence[int], dictionary: Dictionary, latest: int) -> int:
    """A prompt is made of ordinary pieces. A task may put a tag of its own before it."""
    for frame in possible_frames(dictionary):
        for start in range(min(1, latest - len(frame.before)) + 1):
            if frame.before and frame.starts(row[start:]):
                return start + len(frame.before)
    return 0


def _is_frame(token: int, dictionary: Dictionary) -> bool:
    if token in frame_of(dictionary).tags:
        return True
    if token < dictionary.nspecial:
        return token != dictionary.unk()
    # Tasks add their tags with a count of 1, and a fixed dictionary lists them so too.
    return dictionary.count[token] == 1 and _TAG.fullmatch(dictionary[token]) is not None
