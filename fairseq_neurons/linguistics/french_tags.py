"""French tags, mended. A finite verb is tagged again by a dictionary and the pronouns beside it.

spaCy's pipeline learned from news, and has seldom seen "je" or "vous". It takes "savais" for a present, and "pouviez"
for a conditional.
"""

from collections.abc import Sequence
from dataclasses import replace

from fairseq_neurons.linguistics.french_forms import IMPERFECT, PRESENT, SIMPLE_PAST, WordForm, readings
from fairseq_neurons.text.tags import Token, features_of

THIRD = {"s": 2, "p": 5}  # the dictionary's persons, by number
_PERSONS = {"je": 0, "j'": 0, "tu": 1, "nous": 3, "vous": 4}
_ONLY_SUBJECTS = {"je", "j'", "tu", "il", "ils", "on"}
_CLITICS = {"ne", "n'", "me", "m'", "te", "t'", "se", "s'", "le", "la", "l'", "les", "lui", "leur", "y", "en"}
_CLITICS |= {"nous", "vous"}
_MOODS_AND_TENSES = {  # the likeliest first
    PRESENT: ("Ind", "Pres"),
    IMPERFECT: ("Ind", "Imp"),
    "f": ("Ind", "Fut"),
    "c": ("Cnd", "Pres"),
    "s": ("Sub", "Pres"),
    SIMPLE_PAST: ("Ind", "Past"),
}


def retagged(tokens: Sequence[Token]) -> list[Token]:
    """A form that the dictionary lacks keeps its tags."""
    return [_retagged(tokens, token) for token in tokens]


def persons_of(tokens: Sequence[Token], verb: Token) -> set[int]:
    """Those that its subject may have. "Nous" and "vous" may be objects."""
    following = "".join(token.text.lower() for token in tokens[verb.index + 1 : verb.index + 3])
    if inverted := {person for pronoun, person in _PERSONS.items() if following.startswith(f"-{pronoun}")}:
        return inverted
    clitics, first = _words_before(tokens, verb)
    if first in _PERSONS:
        return {_PERSONS[first]}
    return {_PERSONS[each] for each in clitics if each in _PERSONS} | set(THIRD.values())


def _words_before(tokens: Sequence[Token], verb: Token) -> tuple[list[str], str]:
    """Its clitics, and the word before those, if any."""
    texts = [token.text.lower() for token in reversed(tokens[: verb.index])]
    count = next((place for place, text in enumerate(texts) if text not in _CLITICS), len(texts))
    return texts[:count], "".join(texts[count : count + 1])


def _retagged(tokens: Sequence[Token], token: Token) -> Token:
    if token.text.lower() in ("elle", "elles"):  # spaCy has "lui", and so they could never become "il" and "ils"
        return replace(token, lemma="il")
    known = readings(token.text, "finite")
    if not known:
        return token
    has_subject = _words_before(tokens, token)[1] in _ONLY_SUBJECTS
    if not (has_subject or token.features.get("VerbForm") == "Fin"):
        return token
    persons = persons_of(tokens, token)
    fitting = [each for each in known if each.cell[1] in persons]
    if not fitting:
        is_command = not has_subject and all(each.cell[1] in (1, 3, 4) for each in known)
        return replace(token, features=features_of("Mood=Imp|Tense=Pres|VerbForm=Fin")) if is_command else token
    if not any(each.text.lower() in ("que", "qu'") for each in tokens[: token.index]):  # which a subjunctive needs
        fitting = [each for each in fitting if each.cell[0] != "s"] or fitting
    reading = min(fitting, key=lambda each: _doubts(each, token))
    mood, tense = _MOODS_AND_TENSES[reading.cell[0]]
    is_plural, person = divmod(int(reading.cell[1]), 3)
    features = f"Mood={mood}|Number={'Plur' if is_plural else 'Sing'}|Person={person + 1}|Tense={tense}|VerbForm=Fin"
    pos = "AUX" if token.pos == "AUX" else "VERB"
    return replace(token, lemma=reading.lemma, pos=pos, features=features_of(features))


def _doubts(reading: WordForm, token: Token) -> tuple[bool, int, bool, bool]:
    """The tagger decides what the spelling leaves open: the tense of "finit", and the verb of "suis"."""
    tense = reading.cell[0]
    return (
        _MOODS_AND_TENSES[tense][1] != token.features.get("Tense"),
        list(_MOODS_AND_TENSES).index(tense),
        reading.lemma != token.lemma,
        reading.lemma != "être",
    )
