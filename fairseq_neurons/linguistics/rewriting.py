"""An English sentence with another tense, number or gender at one word. The lists are model-written."""

import re
from collections.abc import Callable

from fairseq_neurons.linguistics.agreement import SUBJECTS
from fairseq_neurons.linguistics.parses import Parse
from fairseq_neurons.text.tags import Token

Forms = dict[int, str]  # new spellings, by token


def _pairs(text: str) -> dict[str, str]:
    return dict(entry.split("/") for entry in text.split())


_PASTS = _pairs(
    """become/became begin/began bend/bent bet/bet bite/bit blow/blew break/broke bring/brought build/built buy/bought
    can/could catch/caught choose/chose come/came cost/cost cut/cut deal/dealt dig/dug do/did draw/drew drink/drank
    drive/drove eat/ate fall/fell feed/fed feel/felt fight/fought find/found fit/fit fly/flew forget/forgot
    forgive/forgave freeze/froze get/got give/gave go/went grow/grew hang/hung have/had hear/heard hide/hid hit/hit
    hold/held hurt/hurt keep/kept know/knew lay/laid lead/led leave/left lend/lent let/let light/lit lose/lost make/made
    mean/meant meet/met pay/paid prefer/preferred put/put quit/quit read/read regret/regretted ride/rode ring/rang
    rise/rose run/ran say/said see/saw seek/sought sell/sold send/sent set/set shake/shook shine/shone shoot/shot
    shut/shut sing/sang sink/sank sit/sat sleep/slept speak/spoke spend/spent stand/stood steal/stole stick/stuck
    strike/struck swear/swore swim/swam take/took teach/taught tear/tore tell/told think/thought throw/threw
    understand/understood wake/woke wear/wore win/won write/wrote"""
)
_PLURALS = _pairs(
    """child/children fish/fish foot/feet goose/geese half/halves hero/heroes knife/knives leaf/leaves life/lives
    man/men mouse/mice person/people policeman/policemen potato/potatoes sheep/sheep shelf/shelves thief/thieves
    tomato/tomatoes tooth/teeth wife/wives wolf/wolves woman/women"""
)
_SINGULARS = {plural: singular for singular, plural in _PLURALS.items()}
_DETERMINERS = {
    "plural": _pairs("a/ an/ one/ this/these that/those another/other much/many"),
    "singular": _pairs("these/this those/that some/a many/much"),
}
_PRONOUNS = {
    "feminine": _pairs("he/she him/her his/her himself/herself"),
    "masculine": _pairs("she/he her/him hers/his herself/himself"),
}
_FINITE = {"VBD", "VBP", "VBZ", "MD"}


def rewritten(parse: Parse, word: int, wanted: str) -> str | None:
    """None if English does not mark the value there, or if no rule here can change it."""
    rewrite = _REWRITERS.get(wanted)
    own = [token for token, place in zip(parse.tokens, parse.word_of, strict=True) if place == word]
    forms = rewrite(parse, own, wanted) if rewrite else {}
    line = parse.with_forms(forms) if forms else None
    if line is None or line == " ".join(parse.words):
        return None
    return line.replace("amn't", "am not").replace("cann't", "can't")


def _tense(parse: Parse, own: list[Token], wanted: str) -> Forms:
    heads = [head for head in map(parse.head, own) if head]
    finite = next(filter(None, (_finite_verb(parse, token) for token in [*own, *heads])), None)
    if finite is None:
        return {}
    main = parse.head(finite) if finite.dep.startswith("aux") else None
    subject = _subject(parse, main or finite)
    plural = subject is not None and _takes_plural_verb(parse, subject)
    first_person = subject is not None and subject.text.lower() == "i"
    if finite.tag == "MD":
        is_can = finite.text.lower() in ("can", "ca", "could")
        return {finite.index: "could" if wanted == "past" else "can"} if is_can else {}
    if wanted == "present" and finite.dep == "aux" and finite.lemma == "have" and main and main.tag == "VBN":
        if finite.index < (subject or finite).index or any(child.dep == "neg" for child in parse.children(main)):
            return {finite.index: _verb("do", wanted, plural, first_person), main.index: main.lemma}
        return {finite.index: "", main.index: _verb(main.lemma, wanted, plural, first_person)}
    return {finite.index: _verb(finite.lemma.lower(), wanted, plural, first_person)}


def _finite_verb(parse: Parse, token: Token) -> Token | None:
    auxiliaries = [child for child in parse.children(token) if child.dep.startswith("aux")]
    return next((each for each in (*auxiliaries, token) if each.tag in _FINITE), None)


def _subject(parse: Parse, verb: Token) -> Token | None:
    children = parse.children(verb)
    labels = {"attr"} if any(child.dep == "expl" for child in children) else {*SUBJECTS, "nsubjpass"}
    found = next((child for child in children if child.dep in labels), None)
    head = parse.head(verb)
    return _subject(parse, head) if found is None and head and verb.dep == "conj" else found


def _takes_plural_verb(parse: Parse, subject: Token) -> bool:
    joined = any(child.dep == "conj" for child in parse.children(subject))
    return joined or subject.text.lower() == "you" or subject.features.get("Number") == "Plur"


def _verb(lemma: str, tense: str, plural: bool, first_person: bool) -> str:
    if lemma == "be" and tense == "past":
        return "were" if plural else "was"
    if lemma == "be":
        return "are" if plural else "am" if first_person else "is"
    if tense == "past":
        return _PASTS.get(lemma) or _regular_past(lemma)
    if plural or first_person:
        return lemma
    return {"have": "has", "do": "does", "go": "goes"}.get(lemma) or _with_s(lemma)


def _regular_past(lemma: str) -> str:
    if re.fullmatch(r"[^aeiou]+[aeiou][bdgmnpt]", lemma):
        return lemma + lemma[-1] + "ed"
    return re.sub(r"(?<=[^aeiou])y$", "i", lemma).removesuffix("e") + "ed"


def _with_s(lemma: str) -> str:
    if re.search(r"[^aeiou]y$", lemma):
        return lemma[:-1] + "ies"
    return lemma + ("es" if lemma.endswith(("s", "x", "z", "ch", "sh")) else "s")


def _number(parse: Parse, own: list[Token], wanted: str) -> Forms:
    plural = wanted == "plural"
    noun = next((token for token in own if token.tag == ("NN" if plural else "NNS")), None)
    if noun is None:
        return {}
    text = noun.text.lower()
    form = _PLURALS.get(text) or _with_s(text) if plural else _SINGULARS.get(text, noun.lemma.lower())
    forms = {noun.index: form}
    modifiers = [child for child in parse.children(noun) if child.index < noun.index]
    for child in modifiers:
        if child.text.lower() in _DETERMINERS[wanted]:
            forms[child.index] = _DETERMINERS[wanted][child.text.lower()]
    if not plural and all(child.dep in ("amod", "compound") for child in modifiers) and len(forms) == 1:
        start = modifiers[0] if modifiers else noun
        spelled = forms.get(start.index, start.text.lower())
        forms[start.index] = f"{'an' if spelled[0] in 'aeiou' else 'a'} {spelled}"
    return forms | _agreeing_verb(parse, noun, plural)


def _agreeing_verb(parse: Parse, noun: Token, plural: bool) -> Forms:
    """With the subject that a predicate noun has, if that is "this" or "that"."""
    verb = parse.head(noun)
    subject = verb and _subject(parse, verb)
    finite = verb and _finite_verb(parse, verb)
    if not (subject and finite) or finite.tag == "MD":
        return {}
    forms = {}
    if subject is not noun:
        pronouns = _DETERMINERS["plural" if plural else "singular"]
        if noun.dep != "attr" or not pronouns.get(subject.text.lower(), "").startswith("th"):
            return {}
        forms[subject.index] = pronouns[subject.text.lower()]
    tense = "past" if finite.tag == "VBD" else "present"
    if tense == "present" or finite.lemma == "be":
        forms[finite.index] = _verb(finite.lemma.lower(), tense, plural, first_person=False)
    return forms


def _gender(parse: Parse, own: list[Token], wanted: str) -> Forms:
    """English shows it only in pronouns, and all of the sentence's are changed."""
    forms = {}
    for token in parse.tokens:
        if form := _PRONOUNS[wanted].get(token.text.lower()):
            forms[token.index] = "his" if (form, token.tag) == ("him", "PRP$") else form
    return forms


_REWRITERS: dict[str, Callable[[Parse, list[Token], str], Forms]] = {
    "past": _tense,
    "present": _tense,
    "singular": _number,
    "plural": _number,
    "masculine": _gender,
    "feminine": _gender,
}
VALUES = frozenset(_REWRITERS)
