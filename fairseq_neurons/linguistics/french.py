"""A French sentence with another tense, number or gender, in the forms of a dictionary."""

from collections.abc import Iterable

from fairseq_neurons.linguistics.agreement import agreeing_with
from fairseq_neurons.linguistics.french_forms import (
    GENDERS_AND_NUMBERS,
    IMPERFECT,
    PRESENT,
    SIMPLE_PAST,
    Kind,
    WordForm,
    finite_form,
    readings,
)
from fairseq_neurons.linguistics.french_tags import THIRD, persons_of
from fairseq_neurons.linguistics.grammar import Language, Mark
from fairseq_neurons.linguistics.inflection import with_inflections
from fairseq_neurons.linguistics.parses import Parse
from fairseq_neurons.text.tags import Token

Forms = dict[int, str | None]  # new spellings, by token; None where one is not known

_NUMBERS = ("singular", "plural")
_CLOSED = """le,la,les,les un,une,des,des au,à_la,aux,aux du,de_la,des,des ce,cette,ces,ces mon,ma,mes,mes
    ton,ta,tes,tes son,sa,ses,ses notre,notre,nos,nos votre,votre,vos,vos leur,leur,leurs,leurs tout,toute,tous,toutes
    quel,quelle,quels,quelles il,elle,ils,elles -il,-elle,-ils,-elles"""
_ROWS = [
    dict(zip(GENDERS_AND_NUMBERS, [form.replace("_", " ") for form in row.split(",")], strict=True))
    for row in _CLOSED.split()
]
_OF_EITHER_GENDER = {"chaque", "quelque", "quelques", "plusieurs", "de", "d'"}
_UNELIDED = {"l'": "le", "cet": "ce"}
_BEFORE_A_VOWEL = {"beau": "bel", "nouveau": "nouvel", "vieux": "vieil"}


class FrenchInflector:
    """The past that it writes is the imperfect, which every verb has, and which moves no other word."""

    def __init__(self, language: Language) -> None:
        self._language = language

    def inflect(self, parse: Parse, mark: Mark, value: str) -> str | None:
        """None if a form is not known, or if the result would break the rules of spelling."""
        if value in ("past", "present", "future"):
            forms = _conjugated(parse, mark, value)
        else:
            forms = self._declined(parse, mark, value)
        return with_inflections(parse, forms, self._language)

    def _declined(self, parse: Parse, mark: Mark, value: str) -> Forms:
        (noun,) = mark.tokens
        if value in _NUMBERS:
            old = [each for each in _likeliest(readings(noun.text, "noun"), mark.lemma) if each.cell[1] != value[0]]
            tagged = noun.features.get("Gender", "M")[0].lower()
            reading = min(old, key=lambda each: each.cell[0] != tagged, default=None)
            if reading is None:
                return {noun.index: None}
            cell = (reading.cell[0], value[0])
            form = reading.forms.get(cell)
        else:
            plural = noun.features.get("Number") == "Plur"
            cell = (value[0], "p" if plural else "s")
            form = self._language.singulars[mark.lemma or "", value] + "s" * plural
        forms = {token.index: _agreeing(parse, token, noun, cell, value) for token in _followers(parse, mark, value)}
        return forms | {noun.index: form} | _with_des(parse, forms)


def _likeliest(found: Iterable[WordForm], lemma: str | None) -> list[WordForm]:
    """Those of the tagger's lemma, if there are any."""
    found = list(found)
    return [each for each in found if each.lemma == lemma] or found


def _conjugated(parse: Parse, mark: Mark, value: str) -> Forms:
    verb, *participles = mark.tokens
    unknown: Forms = {verb.index: None}
    tenses = (PRESENT, IMPERFECT) if participles else (IMPERFECT, SIMPLE_PAST) if mark.value == "past" else (PRESENT,)
    persons = persons_of(parse.tokens, verb)
    found = [each for each in readings(verb.text, "finite") if each.cell[0] in tenses and each.cell[1] in persons]
    if not found or value == "future" or mark.value == "future":
        return unknown
    reading = _likeliest(found, verb.lemma)[0]
    lemma = reading.lemma
    if participles:
        lemmas = [each.lemma for each in _likeliest(readings(participles[0].text, "participle"), mark.lemma)]
        if not lemmas:
            return unknown
        lemma = lemmas[0]
    elif lemma == "avoir" and _has_participle(parse, verb):
        return unknown
    form = finite_form(lemma, (IMPERFECT if value == "past" else PRESENT, reading.cell[1]))
    return {verb.index: form} | {token.index: "" for token in participles}


def _has_participle(parse: Parse, verb: Token) -> bool:
    """Where the tagger has overlooked a compound tense."""
    following = next((token for token in parse.tokens[verb.index + 1 :] if token.pos not in ("ADV", "PRON")), None)
    return following is not None and following.pos != "NOUN" and bool(readings(following.text, "participle"))


def _followers(parse: Parse, mark: Mark, value: str) -> list[Token]:
    """The words that agree with the noun. The tagger leaves some without a gender or a number, or links them amiss."""
    (noun,) = mark.tokens
    linked = [token for feature in ("Number", "Gender") for token in agreeing_with(parse, noun, feature)]
    if value not in _NUMBERS:  # "je" and "un oncle" keep their gender
        linked = [token for token in linked if token.pos in ("ADJ", "VERB") and token.dep != "amod"]
    linked += [child for child in parse.children(noun) if child.dep in ("det", "nummod", "amod")]
    following = next((token for token in parse.tokens[noun.index + 1 :] if token.pos != "ADV"), None)
    if following and _suits(following, noun):
        linked.append(following)
    found = [*mark.agreeing, *(token for token in linked if token.pos not in ("NOUN", "PROPN", "ADP"))]
    return list({token.index: token for token in found}.values())


def _suits(token: Token, noun: Token) -> bool:
    """Whether it is an adjective or a participle, with the gender and number of the noun."""
    if token.pos not in ("ADJ", "VERB") or token.features.get("VerbForm") == "Fin":
        return False
    cells = {each.cell for each in readings(token.text, "adjective") + readings(token.text, "participle")}
    return any(each.cell in cells for each in readings(noun.text, "noun"))


def _agreeing(parse: Parse, token: Token, noun: Token, cell: tuple[str, str], value: str) -> str | None:
    text = _UNELIDED.get(token.text.lower(), token.text.lower())
    by_number = value in _NUMBERS
    if token.pos not in ("NOUN", "ADJ", "VERB", "AUX") or text in ("tout", "toute", "tous", "toutes"):
        is_invariable = text in _OF_EITHER_GENDER or token.pos == "NUM"
        return text if is_invariable and not by_number else _closed_form(parse, token, text, noun, cell)
    if token.features.get("VerbForm") == "Fin" and not by_number:
        return text
    finite = [each for each in _likeliest(readings(text, "finite"), token.lemma) if each.cell[1] in THIRD.values()]
    if finite and token.features.get("VerbForm") == "Fin":
        return finite[0].forms.get((finite[0].cell[0], THIRD[cell[1]]))
    kinds: tuple[Kind, ...] = ("noun",) if token.pos == "NOUN" else ("adjective", "participle")
    for reading in (each for kind in kinds for each in readings(text, kind)):
        own_gender = token.pos == "NOUN" and by_number
        if form := reading.forms.get((reading.cell[0], cell[1]) if own_gender else cell):
            before_a_vowel = token.index + 1 == noun.index and noun.text[0] in "aeéiouh" and cell[1] == "s"
            return _BEFORE_A_VOWEL.get(form, form) if before_a_vowel else form
    return None


def _closed_form(parse: Parse, token: Token, text: str, noun: Token, cell: tuple[str, str]) -> str | None:
    if text in ("c'", "ce") and token.pos == "PRON":
        return "ce"
    if text in ("de", "d'"):  # "pas de chiens" stays, but "de grands chiens" has no singular
        return text if cell[1] == "p" else None
    rows = [row for row in _ROWS if text in row.values()]
    if not rows:
        return None
    row = rows[-1] if token.pos == "ADP" else rows[0]  # "des" is the plural of both "un" and "du"
    form = row[cell]
    starts_with_vowel = parse.tokens[min(token.index + 1, noun.index)].text[0].lower() in "aeéèêiîouh"
    if starts_with_vowel and form in ("au", "du"):
        return row["f", "s"]  # which is then elided
    if token.head not in (noun.index, None) and token.dep == "det" and cell[1] == "s":
        return None  # of another noun, whose gender may differ
    return form


def _with_des(parse: Parse, forms: Forms) -> Forms:
    """The plural of "d'un chien" is "de chiens"."""
    after_de = [index for index in forms if index and parse.tokens[index - 1].text.lower() == "d'"]
    return {index - 1: "de" for index in after_de if forms[index] == "des"}
