"""Whether the lines of two files translate each other, judged without a model and in any pair of languages.

A line and its translation are alike in length, numbers, names and punctuation. Each source line is compared with the
target lines around its own, so that only what sets one of them apart counts: in a list of similar lines, little does.
"""

import math
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

import numpy as np

_REACH = 8  # lines on either side with which a line is compared
_OFFSETS = (1, -1, 2, -2, 3, -3)
_LOOSE = 0.03  # the share of translations that look like none
_BLOCK = 2000  # lines whose traits are held at once
_CHARACTERS = 2000  # of a line

# Evidence is the natural logarithm of a likelihood ratio.
_AGAINST_THE_ORDER_GIVEN = 7.0
_AGAINST_CHANCE = 2.0
_LINES_TO_CORRELATE = 30

_ACCENTS = re.compile("[\u0300-\u036f]")
_STEM = re.compile(r"\b[^\W\d_]{3,4}")
_NUMBER = re.compile(r"\d+")
_MARKS = {"(": "([", '"': '"«»“”„「」', ":": ":", ";": ";؛", ",": ",،、", "%": "%٪"}
_ENDINGS = {".": ".", "。": ".", "।": ".", "۔": ".", "?": "?", "؟": "?", "!": "!", ":": ":", ";": ";", "؛": ";"}


class _Traits(NamedTuple):
    length: int
    stems: set[str]  # names, and words that the languages share
    numbers: set[str]
    marks: set[str]
    ending: str

    @classmethod
    def of(cls, line: str) -> "_Traits":
        plain = _ACCENTS.sub("", unicodedata.normalize("NFKD", line[:_CHARACTERS])).lower()
        marks = {mark for mark, forms in _MARKS.items() if any(form in plain for form in forms)}
        ending = _ENDINGS.get(plain.rstrip(" \"'»”“」)")[-1:], "")
        return cls(len(line), set(_STEM.findall(plain)), set(_NUMBER.findall(plain)), marks, ending)


@dataclass(frozen=True)
class LineShift:
    line: int  # the first of the source, from 0, whose translation is not beside it
    offset: int  # how many lines further down its translation stands

    def describe(self, place: Callable[[int], str]) -> str:
        """`place` says where a line of the source is in its file."""
        lines = "one line" if abs(self.offset) == 1 else f"{abs(self.offset)} lines"
        side = "below" if self.offset > 0 else "above"
        return f"from about {place(self.line)} on, each translation stands {lines} {side} its source"


def find_shift(sources: Sequence[str], targets: Sequence[str]) -> LineShift | None:
    """The first stretch of lines whose translations clearly stand a few lines away. The texts may differ in length."""
    if not any(sources) or not any(targets):
        return None
    evidence = _evidence(sources, targets)
    found = []
    for offset in _OFFSETS:
        shifted = evidence[:, _REACH + offset]
        gains = shifted - evidence[:, _REACH]
        for stretch, chances in _likeliest_stretches(gains, offset):
            gain = gains[stretch].sum()
            if min(gain - _AGAINST_THE_ORDER_GIVEN, shifted[stretch].sum() - _AGAINST_CHANCE) > math.log(chances):
                found.append((stretch.start, gain, offset))
    if not found:
        return None
    first = min(start for start, _, _ in found)
    _, start, offset = max((gain, start, offset) for start, gain, offset in found if start <= first + _REACH)
    return LineShift(start, offset)


def are_unrelated(sources: Sequence[str], targets: Sequence[str]) -> bool:
    """Whether the sources differ much in length, and their targets do not follow them."""
    pairs = {(source, target) for source, target in zip(sources, targets, strict=True) if source and target}
    if len(pairs) < _LINES_TO_CORRELATE:
        return False
    lengths = np.log([(len(source), len(target)) for source, target in pairs]).T
    spread = lengths.std(axis=1).min()
    if spread < 0.15:
        return False
    expected = spread / math.hypot(spread, 0.25)  # of free translations
    return bool(np.corrcoef(lengths)[0, 1] < min(0.3, expected - 2.5 / math.sqrt(len(pairs))))


def _likeliest_stretches(gains: np.ndarray, offset: int) -> Iterator[tuple[slice, float]]:
    """The consecutive lines with the greatest sum, each with the chances that luck had to make one like it.

    Those are fewer for a shift by one line that runs to the end, which is what a single slip leaves.
    """
    totals = np.concatenate([[0], gains.cumsum()])
    stop = int((totals - np.minimum.accumulate(totals)).argmax())
    yield slice(stop - int(totals[stop::-1].argmin()), stop), len(gains)
    if abs(offset) == 1:
        tail = int(totals[-2::-1].argmin()) + 1
        yield slice(len(gains) - tail, None), tail / 3


def _evidence(sources: Sequence[str], targets: Sequence[str]) -> np.ndarray:
    """Sources × offsets from -_REACH to _REACH: that the target there is its translation, rather than a neighbour's."""
    ratio = fmean(map(len, filter(None, targets))) / fmean(map(len, filter(None, sources)))
    margin = [""] * _REACH
    padded = [*margin, *targets, *[""] * len(sources[len(targets) :]), *margin]
    blocks = []
    for start in range(0, len(sources), _BLOCK):
        likeness = _likenesses(sources[start : start + _BLOCK], padded[start : start + _BLOCK + 2 * _REACH], ratio)
        compared = np.isfinite(likeness).sum(axis=1, keepdims=True)
        odds = np.exp(likeness - likeness.max(axis=1, keepdims=True, initial=-1e9))
        times_chance = compared * odds / odds.sum(axis=1, keepdims=True).clip(min=1)
        blocks.append(np.where(compared > 0, np.log(_LOOSE + (1 - _LOOSE) * times_chance), 0))
    return np.concatenate(blocks)


def _likenesses(sources: Sequence[str], targets: Sequence[str], ratio: float) -> np.ndarray:
    """`targets` start _REACH lines before `sources`. A blank line is like no other."""
    traits = [_Traits.of(line) for line in targets]
    likeness = np.full((len(sources), 2 * _REACH + 1), -np.inf)
    for row, source in enumerate(map(_Traits.of, sources)):
        for column, target in enumerate(traits[row : row + 2 * _REACH + 1]):
            if source.length and target.length:
                likeness[row, column] = _likeness(source, target, ratio)
    return likeness


def _likeness(source: _Traits, target: _Traits, ratio: float) -> float:
    """Targets are `ratio` times as long as sources. The weights are rounded from a fit to nine corpora."""
    length = target.length / ratio
    variance = 0.03 + 4 / (source.length + length)
    return (
        -5.5 * math.log1p(math.log(length / source.length) ** 2 / variance / 4)
        + 5 * math.sqrt(len(source.stems & target.stems))
        + 6 * math.sqrt(len(source.numbers & target.numbers))
        - 2.5 * math.sqrt(len(source.numbers ^ target.numbers))
        - 1.5 * len(source.marks ^ target.marks)
        - 4 * (source.ending != target.ending)
    )
