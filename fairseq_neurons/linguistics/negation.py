"""Words that negate, without a tagger. The lists are model-written."""

import re
from collections.abc import Iterable, Sequence

from fairseq_neurons.linguistics.patterns import bare

_PATTERNS = {
    "ar": "[وف]?(لا|لم|لن|ليس|ليست|غير|دون|عدم)",
    "de": "nicht|nichts|nie|niemals|niemand(e[mn])?|nirgendwo|nirgends|kein(e[mnrs]?)?|weder|ohne",
    "en": r"not|no|never|nobody|nothing|nowhere|none|neither|nor|cannot|without|\w+n['’]t",
    "es": "no|nunca|jamás|nadie|nada|ningún|ningun[oa]s?|ni|tampoco|sin",
    "fr": r"ne|n['’]\w+|pas|non|jamais|rien|aucune?|ni|sans",
    "ru": "не|нет|ни|никогда|никто|никого|ничто|ничего|нигде|нельзя|без",
    "zh": ".*[不没未无非].*",
}
LANGUAGES = tuple(_PATTERNS)


def negating(words: Sequence[str], language: str | None, more: Iterable[str] = ()) -> list[int]:
    """The places of the words that negate in `language`, or are among `more`."""
    pattern, listed = _PATTERNS.get(str(language).lower()[:2], "(?!)"), {word.lower() for word in more}
    spelled = (bare(word).lower() for word in words)
    return [place for place, word in enumerate(spelled) if word in listed or re.fullmatch(pattern, word)]
