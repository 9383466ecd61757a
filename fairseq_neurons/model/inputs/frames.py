"""What a task puts around every sentence: a prompt, language tags, or both. None of it is a word."""

from collections.abc import Sequence
from dataclasses import dataclass

from fairseq.data import Dictionary

_FRAME = "_neuron_frame"
_OTHER_FRAMES = "_neuron_other_frames"


@dataclass(frozen=True)
class Frame:
    """Of one side, as token ids."""

    before: tuple[int, ...] = ()  # in a target, after the token that the decoder starts from
    after: tuple[int, ...] = ()  # follows end-of-sentence
    tags: frozenset[int] = frozenset()  # the symbols that are no text, wherever they stand

    def around(self, row: Sequence[int]) -> list[int]:
        """`row` ends with end-of-sentence. Data that was binarised with the frame does not get it twice."""
        before = () if self.starts(row) else self.before
        after = () if tuple(row[len(row) - len(self.after) :]) == self.after else self.after
        return [*before, *row, *after]

    def starts(self, row: Sequence[int]) -> bool:
        return tuple(row[: len(self.before)]) == self.before


def note_frame(frame: Frame, dictionary: Dictionary) -> None:
    """For `frame_of`: a model that is running knows its dictionaries, but not its task."""
    setattr(dictionary, _FRAME, frame)


def frame_of(dictionary: Dictionary) -> Frame:
    return getattr(dictionary, _FRAME, Frame())


def share_frames(source: Dictionary, receiver: Dictionary) -> None:
    """For a model that serves several directions: its dictionary then meets the rows of each."""
    setattr(receiver, _OTHER_FRAMES, getattr(receiver, _OTHER_FRAMES, frozenset()) | {frame_of(source)})


def possible_frames(dictionary: Dictionary) -> list[Frame]:
    """Those that a row may have, with the longest prompt first."""
    frames = {frame_of(dictionary), *getattr(dictionary, _OTHER_FRAMES, ())}
    return sorted(frames, key=lambda frame: -len(frame.before))
