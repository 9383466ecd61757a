"""Properties that need tagged words. A rule gives a word its label, or None to leave it out."""

import re
from collections.abc import Callable

from fairseq_neurons.text.tags import Token, Word

Rule = Callable[[Word], str | None]
YES, NO = "yes", "no"

_TENSES = {"Past": "past", "Imp": "past", "Pqp": "past", "Pres": "present", "Fut": "future"}
NUMBERS = {"Sing": "singular", "Plur": "plural", "Ptan": "plural", "Dual": "dual"}
GENDERS = {"Masc": "masculine", "Fem": "feminine", "Neut": "neuter", "Com": "common"}
_COLUMNS = {"pos": "pos", "upos": "pos", "tag": "tag", "xpos": "tag", "dep": "dep", "deprel": "dep"}
_COLUMNS |= {"lemma": "lemma", "entity": "entity"}
# English pipelines and older treebanks give these no feature.
_NEGATIVE = {"not", "never", "no", "nobody", "nothing", "nowhere", "none", "neither", "nor"}


def _content(word: Word) -> Word:
    """Without the punctuation that clings to it."""
    return [token for token in word if token.pos != "PUNCT"] or word


def _first(value: Callable[[Token], str | None], otherwise: str | None = None) -> Rule:
    return lambda word: next(filter(None, map(value, _content(word))), otherwise)


def _any(test: Callable[[Token], bool]) -> Rule:
    return lambda word: YES if any(map(test, _content(word))) else NO


def finite_tense(token: Token) -> str | None:
    return _TENSES.get(token.features.get("Tense", "")) if token.features.get("VerbForm") == "Fin" else None


def _of_nouns(feature: str, names: dict[str, str]) -> Rule:
    return _first(lambda token: names.get(token.features.get(feature, "")) if token.pos == "NOUN" else None)


def _negates(token: Token) -> bool:
    marked = "Neg" in (token.features.get("Polarity"), token.features.get("PronType")) or token.dep == "neg"
    return token.pos != "INTJ" and (marked or token.lemma.lower() in _NEGATIVE)


NAMED: dict[str, Rule] = {
    "tense": _first(finite_tense),
    "number": _of_nouns("Number", NUMBERS),
    "gender": _of_nouns("Gender", GENDERS),
    "past": _any(lambda token: finite_tense(token) == "past"),
    "plural-nouns": _any(lambda token: token.pos == "NOUN" and token.features.get("Number") in ("Plur", "Ptan")),
    "pos": _first(lambda token: token.pos),
    "noun-phrase": _first(lambda token: token.noun_phrase),
    "dates": _any(lambda token: token.entity == "DATE"),
    "entities": _any(lambda token: bool(token.entity)),
    "negation": _any(_negates),
}


def _field(name: str) -> Callable[[Token], str | None]:
    name = name.strip().lower()
    if name in _COLUMNS:
        return lambda token: getattr(token, _COLUMNS[name])
    return lambda token: next((value for key, value in token.features.items() if key.lower() == name), None)


def rule_for(name: str) -> Rule | None:
    """A named property; a column or feature, whose values are the labels; or tests such as pos=NOUN+Number=Plur."""
    if name in NAMED:
        return NAMED[name]
    if "=" in name:
        tests = [
            (_field(field), value.strip().lower())
            for field, _, value in (part.partition("=") for part in name.split("+"))
        ]
        return _any(lambda token: all(value in (field(token) or "").lower().split(",") for field, value in tests))
    is_feature = re.fullmatch(r"[A-Z]\w*(\[\w+\])?", name)
    return _first(_field(name)) if is_feature or name in _COLUMNS else None
