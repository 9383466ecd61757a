"""Words that negate, by their spelling alone or by their tags too. The lists are model-written."""

import re
from collections.abc import Iterable, Sequence

from fairseq_neurons.linguistics.patterns import bare
from fairseq_neurons.text.languages import language_code
from fairseq_neurons.text.tags import Token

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

# Taggers and treebanks give many negations no feature. The tokens of all the languages above share two lists, so a
# treebank need not name its language. The first list always negates.
_NEGATIVE = re.compile(
    "لا|لم|لن|ليس|ليست"
    "|nicht|nichts|nie|niemals|niemand(e[mn])?|nirgendwo|nirgends|kein(e[mnrs]?|erlei|eswegs)?|weder"
    "|n['’]t|never|nobody|nothing|nowhere|neither|nor|cannot"
    "|nunca|jamás|nadie|ningún|ningun[oa]s?|ni|tampoco"
    "|ne|n['’]|jamais|rien|aucune?|nullement|guère"
    "|не|нет|ни|никогда|никто|никого|никому|никем|ничто|ничего|ничем|нигде|никуда|никак(ой|ая|ое|ие|их|ого)?|нельзя"
    "|不|不是|不能|不会|不會|没|沒|没有|沒有|未|无|無|无法|無法"
)
# The second has words that are also something else: "die Not", "el no", "un pas", "une personne", "él nada".
_NEGATIVE_UNLESS = {
    "not": ("NOUN",),
    "no": ("NOUN",),
    "none": ("ADJ",),
    "nada": ("VERB",),
    "non": ("NOUN",),
    "pas": ("NOUN",),
    "personne": ("NOUN",),
    "nul": ("NOUN", "ADJ"),
    "nulle": ("NOUN", "ADJ"),
}


def negating(words: Sequence[str], language: str | None, more: Iterable[str] = ()) -> list[int]:
    """The places of the words that negate in `language`, or are among `more`."""
    pattern = _PATTERNS.get(language_code(language) or "", "(?!)")
    listed = {word.lower() for word in more}
    spelled = (bare(word).lower() for word in words)
    return [place for place, word in enumerate(spelled) if word in listed or re.fullmatch(pattern, word)]


def has_list(language: str | None) -> bool:
    return language_code(language) in LANGUAGES


def tagged_as_negation(token: Token) -> bool:
    """By Universal Dependencies' features, or by the labels of spaCy's English and German. "No!" negates nothing."""
    by_feature = "Neg" in (token.features.get("Polarity"), token.features.get("PronType"))
    by_label = token.dep in ("neg", "ng", "advmod:neg") or token.tag == "PTKNEG"
    return token.pos != "INTJ" and (by_feature or by_label)


def is_negation(token: Token) -> bool:
    """By its tags, or by the lists of the languages that have one."""
    if tagged_as_negation(token):
        return True
    if token.pos in ("INTJ", "PROPN") or token.tag == "PTKANT":
        return False
    spelled = token.text.lower()
    if spelled in _NEGATIVE_UNLESS:
        return token.pos not in _NEGATIVE_UNLESS[spelled]
    return _NEGATIVE.fullmatch(spelled) is not None or token.lemma == "not"
