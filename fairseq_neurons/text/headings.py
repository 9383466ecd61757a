"""What the names in a header say about their columns, and whether a row is a header at all."""

import re
from collections.abc import Sequence
from typing import Literal

from fairseq_neurons.text.languages import language_code

Holds = Literal["source", "translation", "note"]

_SOURCE = {"source", "src", "input", "prompt"}
_TRANSLATION = {"target", "tgt", "trg", "dst", "translation", "reference", "ref", "output", "hypothesis", "hyp"}
_RIGHT = {"right", "correct", "good", "gold", "true", "wanted", "positive", "chosen", "grammatical"}
_WRONG = {"wrong", "incorrect", "bad", "false", "unwanted", "negative", "rejected", "ungrammatical", "error"}
_WRONG |= {"contrastive", "contrast", "foil", "distractor"}
_FIRST_SOURCE = {"clean", "base", "original"}
_SECOND_SOURCE = {"corrupted", "corrupt", "counterfactual", "perturbed"}
_NOTE = {"id", "idx", "index", "type", "category", "label", "tag", "class", "note", "comment", "score", "domain"}
_NOTE |= {"lang", "language", "origin", "phenomenon", "gender", "url", "unnamed"}
_TEXT = {"text", "sentence", "sent", "segment"}
_KNOWN = _SOURCE | _TRANSLATION | _RIGHT | _WRONG | _FIRST_SOURCE | _SECOND_SOURCE | _NOTE | _TEXT
_LANGUAGES = {"english", "french", "german", "spanish", "italian", "portuguese", "romanian", "dutch", "czech"}
_LANGUAGES |= {"russian", "arabic", "chinese", "japanese", "korean", "hindi", "turkish", "polish", "finnish"}

_NAME = re.compile(r"#? ?[^\W\d][\w .:/()'′-]{0,39}(?<![.:])")
_MOST_WORDS = 3
_NUMBER = re.compile(r"[-+]?\d[\d.,]*")


def holds(heading: str) -> Holds | None:
    """None if the name does not say."""
    words = _words(heading)
    if words & _NOTE:
        return "note"
    if words & _SOURCE:
        return "source"
    if words & (_TRANSLATION | _RIGHT | _WRONG):
        return "translation"
    return "source" if words & (_FIRST_SOURCE | _SECOND_SOURCE) else None


def precedence(heading: str) -> int:
    """Among sources or among translations: the clean or right one sorts first, and the other or wrong one last."""
    words = _words(heading)
    if words & (_WRONG | _SECOND_SOURCE | {"other"}):
        return 1
    return -1 if words & (_RIGHT | _FIRST_SOURCE) else 0


def is_known(heading: str) -> bool:
    words = _words(heading)
    return _is_name(heading) and bool(words & (_KNOWN | _LANGUAGES))


def is_header(cells: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Its cells must all look like names. It must also use a usual name, or be unlike the rows `below`."""
    columns = {place: [row[place] for row in below if row[place:] and row[place]] for place in range(len(cells))}
    named = {place: cell for place, cell in enumerate(cells) if cell}  # pandas gives its index no name
    if not named or not all(map(_is_name, named.values())):
        return False
    if any(cell in columns[place] for place, cell in named.items()):
        return False
    if any(_words(cell) <= _KNOWN | _LANGUAGES for cell in named.values()):
        return True
    if any(columns[place] and all(map(is_number, columns[place])) for place in named):
        return True
    over_sentences = [_are_sentences(columns[place]) for place in named]
    if any(over_sentences) and all(map(_is_identifier, named.values())):
        return True
    one_word_each = all(" " not in cell for cell in named.values())
    return all(over_sentences) and (all(map(is_known, named.values())) or (one_word_each and len(named) > 2))


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def _words(heading: str) -> set[str]:
    """Of "Other source", "src_text", "refA" or "wrong2". A plural counts as its singular, and a lone letter as none."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading).lower()
    words = re.findall(r"[^\W\d_]{2,}", spaced) or [spaced]
    return {word.removesuffix("s") if word.removesuffix("s") in _KNOWN else word for word in words}


def _is_name(cell: str) -> bool:
    return bool(_NAME.fullmatch(cell)) and len(cell.split()) <= _MOST_WORDS


def _is_identifier(cell: str) -> bool:
    """As a program names a column, and as no sentence is written: in lower case, or by a language's code."""
    return " " not in cell and (cell.islower() or "_" in cell or (cell.isupper() and language_code(cell) is not None))


def _are_sentences(cells: Sequence[str]) -> bool:
    sentences = [cell for cell in cells if " " in cell or not cell[-1].isalnum()]
    return bool(cells) and len(sentences) >= 0.9 * len(cells)
