"""Which language a text is in, by CLD2. It is told what to expect, so a close call goes that way."""

from collections import Counter
from functools import cache
from typing import NamedTuple

import pycld2

from fairseq_neurons.text.languages import language_code
from fairseq_neurons.text.words import CONTINUES, WORD_START


class Identified(NamedTuple):
    language: str | None
    name: str  # in English
    size: int  # the bytes of the letters that tell


def is_identifiable(language: str | None) -> bool:
    """`language` is a code as `language_code` gives it."""
    return language in _cld2_codes()


def readable(text: str) -> str:
    """With subword pieces joined, and without the control characters that CLD2 refuses."""
    text = text.replace(f"{CONTINUES} ", "")
    if WORD_START in text:
        text = text.replace(" ", "").replace(WORD_START, " ")
    return "".join(filter(str.isprintable, " ".join(text.split())))


def language_of_text(text: str, expected: str) -> Identified:
    """That of nearly all of it, where CLD2 is sure."""
    reliable, size, found = pycld2.detect(readable(text), isPlainText=True, hintLanguage=_cld2_codes()[expected])
    language, share = _commonest(found)
    return Identified(language if reliable and share >= 90 else None, found[0][0].title(), size)


def language_of_sentence(sentence: str, expected: str) -> str | None:
    """That of most of it, by the best guess: CLD2 would otherwise pass on half of all sentences of up to three words.

    None if nothing in it tells, as in a number or an empty line.
    """
    hint = _cld2_codes()[expected]
    _, _, found = pycld2.detect(readable(sentence), isPlainText=True, hintLanguage=hint, bestEffort=True)
    language, _ = _commonest(found)
    return language


def _commonest(found: list[tuple[str, str, int, float]]) -> tuple[str | None, int]:
    shares = Counter[str | None]()
    for _, code, percent, _ in found:  # Chinese comes in two scripts
        shares[language_code(code)] += percent
    return shares.most_common(1)[0]


@cache
def _cld2_codes() -> dict[str | None, str]:
    """CLD2's code for each of its languages, by the usual one."""
    codes = [code for name, code in pycld2.LANGUAGES if name in pycld2.DETECTED_LANGUAGES]
    return {usual: code for code in sorted(codes, reverse=True) if (usual := language_code(code))}
