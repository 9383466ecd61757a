"""Properties that can be read off the spelling. A pattern labels the words of a sentence; None leaves one out."""

import bisect
import functools
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence

from fairseq_neurons.text.words import unescape

Pattern = Callable[[Sequence[str]], Sequence[str | None]]
YES = "yes"
NO = "no"

_PARENTHESES = {"(": ")", "（": "）"}
_BRACKETS = {"[": "]", "{": "}", "【": "】", "［": "］"}
_QUOTES = {'"': '"', "“": "”", "„": "“”", "«": "»", "‘": "’", "‚": "‘’", "'": "'"}
_QUOTES |= {"‹": "›", "「": "」", "『": "』", "《": "》"}
_GERMAN_GUILLEMETS = re.compile(r"(^|[^«]*?\s)»[^«»]*«([^«»]*»[^«»]*«)*[^«»]*")  # which point inwards: »so«
_TURNED = str.maketrans("«»‹›", "»«›‹")
_APOSTROPHES = "'’"
_CONJUNCTIONS = {"and", "or", "y", "e", "o", "u", "et", "ou", "und", "oder", "и", "или"}
_CONJUNCTIONS |= {"و", "أو", "和", "或", "及", "以及"}
_COMMAS = (",", "،", "、", "，")
_LONGEST_ITEM = 4  # words
_NUMBER = re.compile(r"[$€£¥]?\d[\d.,:/–٫٬␣-]*[$€£]?")
_MARKER = re.compile(r"\(?(?:\d{1,3}|[^\W\d]|[ivx]{2,5})\)|(?:\d{1,3}|[A-Za-z]|[IVX]{2,5})\.|[-–—•*·]")
_POSITIONS = {0: "0", 1: "1", 2: "2", 3: "3-4", 5: "5-9", 10: "10-19", 20: "20+"}


def bare(word: str) -> str:
    """Without punctuation at its ends, unless that is all there is."""
    if word.isalnum():
        return word
    word = unescape(word)
    inner = [place for place, character in enumerate(word) if unicodedata.category(character)[0] != "P"]
    return word[inner[0] : inner[-1] + 1] if inner else word


def _marks_of(pairs: dict[str, str]) -> str:
    return "".join([*pairs, *pairs.values()])


def _enclosures(line: str, pairs: dict[str, str]) -> Iterator[tuple[int, int]]:
    """Where each pair opens and closes. A mark without its partner encloses nothing."""
    opened: list[int] = []
    for mark in re.finditer(f"[{re.escape(_marks_of(pairs))}]", line):
        at = mark.start()
        apostrophe = mark[0] in _APOSTROPHES
        before = line[at - 1 : at]
        after = line[at + 1 : at + 2]
        if opened and mark[0] in pairs[line[opened[-1]]] and not (apostrophe and after.isalnum()):
            yield opened.pop(), at
        elif mark[0] in pairs and not (apostrophe and (before.strip() or not _closes_later(line, at))):
            opened.append(at)


def _closes_later(line: str, at: int) -> bool:
    """So that the apostrophe of a tokenised "don 't" opens no quotation."""
    return not re.match(r"'(?:s|t|d|m|re|ve|ll)\b", line[at : at + 4]) and line.find("'", at + 1) > 0


def _inside(kinds: Sequence[dict[str, str]], words: Sequence[str]) -> list[str | None]:
    """A word is inside if its last letter is. A mark that stands alone is left out, as it is neither."""
    plain = [unescape(word) for word in words]
    line = " ".join(plain)
    marks = set("".join(map(_marks_of, kinds)))
    if marks.isdisjoint(line):
        return [NO] * len(words)
    if "»" in line and _GERMAN_GUILLEMETS.fullmatch(line):
        line = line.translate(_TURNED)
    found = [span for pairs in kinds for span in _enclosures(line, pairs)]
    opens = sorted(start for start, _ in found)
    closes = sorted(stop for _, stop in found)
    labels: list[str | None] = []
    start = 0
    for word in plain:
        core = bare(word)
        last = start + word.rindex(core) + len(core) - 1
        depth = bisect.bisect_left(opens, last) - bisect.bisect_left(closes, last)
        is_mark = not any(map(str.isalnum, word)) and not marks.isdisjoint(word)
        labels.append(None if is_mark else YES if depth else NO)
        start += len(word) + 1
    return labels


def _list_items(words: Sequence[str]) -> list[str | None]:
    """In "A, B and C": the last word of A, the items between, and the first word of C."""
    labels: list[str | None] = [NO] * len(words)
    commas = [word.endswith(_COMMAS) for word in words]
    for place, word in enumerate(words[:-1]):
        if word.lower() in _CONJUNCTIONS and place > 1:
            ends = [place - 1]  # of each item, going left
            while True:
                near = range(ends[-1] - 1, max(ends[-1] - _LONGEST_ITEM - 2, -1), -1)
                earlier = next((other for other in near if commas[other]), None)
                if earlier is None:
                    break
                ends.append(earlier)
            if len(ends) > 1:
                first = ends[-1] - (len(words[ends[-1]]) == 1 and ends[-1] > 0)  # the comma may stand alone
                for item in (*range(first, place), place + 1):
                    labels[item] = YES if any(map(str.isalnum, words[item])) else NO
    return labels


def _list_markers(words: Sequence[str]) -> list[str | None]:
    """Such as "(a)" or "2." at the start of the line; "(a)" also after a colon or semicolon."""

    def is_marker(place: int, word: str) -> bool:
        may_be = place == 0 or (words[place - 1].endswith((":", ";")) and word.endswith(")"))
        return may_be and _MARKER.fullmatch(word) is not None

    return [YES if is_marker(place, word) else NO for place, word in enumerate(words)]


def _position(words: Sequence[str]) -> list[str | None]:
    starts = list(_POSITIONS)
    return [_POSITIONS[starts[bisect.bisect_right(starts, place) - 1]] for place in range(len(words))]


def matching(expression: re.Pattern[str]) -> Pattern:
    return lambda words: [YES if expression.search(word) else NO for word in words]


NAMED: dict[str, Pattern] = {
    "parentheses": functools.partial(_inside, [_PARENTHESES]),
    "brackets": functools.partial(_inside, [_BRACKETS]),
    "quotes": functools.partial(_inside, [_QUOTES]),
    "enclosed": functools.partial(_inside, [_PARENTHESES, _BRACKETS, _QUOTES]),
    "numbers": lambda words: [YES if _NUMBER.fullmatch(bare(word)) else NO for word in words],
    "list-items": _list_items,
    "list-markers": _list_markers,
    "position": _position,
    "last-word": lambda words: [NO] * (len(words) - 1) + [YES],
}
