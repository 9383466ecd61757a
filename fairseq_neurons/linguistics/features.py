"""Properties that need tagged words. A labeller gives a word its label, or None to leave it out."""

import re
from collections.abc import Callable

from fairseq_neurons.linguistics import negation
from fairseq_neurons.linguistics.patterns import NO, YES
from fairseq_neurons.linguistics.pieces import TaggedWord
from fairseq_neurons.linguistics.verbs import finite_tense
from fairseq_neurons.text.tags import Token

Labeller = Callable[[TaggedWord], str | None]
ValueOf = Callable[[Token], str | None]

NUMBERS = {"Sing": "singular", "Plur": "plural", "Ptan": "plural", "Dual": "dual"}
GENDERS = {"Masc": "masculine", "Fem": "feminine", "Neut": "neuter", "Com": "common"}
FEATURE_NAME = re.compile(r"[A-Z]\w*(\[\w+\])?")  # as in Universal Dependencies: Mood, Number[psor]
_COLUMNS = {"pos": "pos", "upos": "pos", "tag": "tag", "xpos": "tag", "dep": "dep", "deprel": "dep"}
_COLUMNS |= {"lemma": "lemma", "entity": "entity"}


def _of_piece(value_of: ValueOf) -> Labeller:
    """For what every token has, such as a part of speech: that of the piece that the row stands for."""
    return lambda word: next(filter(None, map(value_of, word.own)), None)


def _of_word(value_of: ValueOf) -> Labeller:
    """For what few tokens have: "didn't" is past, whichever of its pieces the row stands for."""
    return lambda word: next(filter(None, map(value_of, word.tokens)), None)


def _whether(test: Callable[[Token], bool]) -> Labeller:
    return lambda word: YES if any(map(test, word.tokens)) else NO


def _of_nouns(feature: str, names: dict[str, str]) -> ValueOf:
    return lambda token: names.get(token.features.get(feature, "")) if token.pos == "NOUN" else None


number_of_noun = _of_nouns("Number", NUMBERS)

NAMED: dict[str, Labeller] = {
    "tense": _of_word(finite_tense),
    "number": _of_word(number_of_noun),
    "gender": _of_word(_of_nouns("Gender", GENDERS)),
    "past": _whether(lambda token: finite_tense(token) == "past"),
    "plural-nouns": _whether(lambda token: number_of_noun(token) == "plural"),
    "pos": _of_piece(lambda token: token.pos),
    "noun-phrase": _of_piece(lambda token: token.noun_phrase),
    "dates": _whether(lambda token: token.entity == "DATE"),
    "entities": _whether(lambda token: bool(token.entity)),
    "negation": _whether(negation.is_negation),
}


def labeller_for(name: str, language: str | None = None) -> Labeller | None:
    """A named property; a column or feature, whose values are the labels; or tests such as pos=NOUN+Number=Plur."""
    if name == "negation" and language is not None and not negation.has_list(language):
        return _whether(negation.tagged_as_negation)  # the lists would find Swedish "ni", which means "you"
    if name in NAMED:
        return NAMED[name]
    if "=" in name:
        return _passing(conditions_of(name))
    if name.lower() in _COLUMNS:
        return _of_piece(_field(name))
    return _of_word(_field(name)) if FEATURE_NAME.fullmatch(name) else None


def conditions_of(name: str) -> list[tuple[str, str]]:
    """Each field and value of "pos=NOUN+Number=Plur", in lower case."""
    parts = (part.lower().partition("=") for part in name.split("+"))
    return [(field.strip(), value.strip()) for field, _, value in parts]


def _passing(conditions: list[tuple[str, str]]) -> Labeller:
    wanted = [(_field(field), value) for field, value in conditions]

    def passes(token: Token) -> bool:
        return all(value in (value_of(token) or "").lower().split(",") for value_of, value in wanted)

    if any(field in _COLUMNS for field, _ in conditions):
        return lambda word: YES if any(map(passes, word.own)) else NO
    return _whether(passes)


def _field(name: str) -> ValueOf:
    name = name.lower()
    if name in _COLUMNS:
        return lambda token: getattr(token, _COLUMNS[name])
    return lambda token: next((value for key, value in token.features.items() if key.lower() == name), None)
