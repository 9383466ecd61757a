"""Which piece of one sentence stands for which piece of another."""

from collections.abc import Sequence

from fairseq_neurons.text.words import Sentence


def shared_start(first: Sequence[object], second: Sequence[object]) -> int:
    """How many items the two begin with alike."""
    differing = (place for place, (one, other) in enumerate(zip(first, second, strict=False)) if one != other)
    return next(differing, min(len(first), len(second)))


def adds_words(source: str, other: str) -> bool:
    """Either way round. The states of an added word can be neither put in nor taken out."""
    return len(source.split()) != len(other.split())


def counterparts(source: Sentence, other: Sentence) -> list[int | None]:
    """Words stand for words, and their pieces are matched from the last backwards.

    Pieces left over in `source` take the other word's first piece, and those left over in `other` are not used.
    """
    found: list[int | None] = []
    for pieces, other_pieces in _matching_stretches(source, other):
        for from_end in range(len(pieces), 0, -1):
            found.append(other_pieces[max(len(other_pieces) - from_end, 0)] if other_pieces else None)
    return found


def _matching_stretches(source: Sentence, other: Sentence) -> list[tuple[range, range]]:
    """Word by word. If the numbers of words differ, all between the shared start and the shared end is one stretch."""
    words = source.line.split()
    other_words = other.line.split()
    if len(words) == len(other_words):
        return list(zip(source.spans, other.spans, strict=True))
    start = shared_start(words, other_words)
    end = shared_start(words[start:][::-1], other_words[start:][::-1])

    def stretches(sentence: Sentence) -> list[range]:
        before = sentence.spans[:start]
        after = sentence.spans[len(sentence.spans) - end :]
        middle = range(before[-1].stop if before else 0, after[0].start if after else len(sentence.pieces))
        return [*before, middle, *after]

    return list(zip(stretches(source), stretches(other), strict=True))
