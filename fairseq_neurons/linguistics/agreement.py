"""Which words of a parsed sentence must have a noun's number or gender."""

from collections.abc import Container, Iterator

from fairseq_neurons.linguistics.parses import Parse
from fairseq_neurons.linguistics.verbs import hides_its_person, verb_form
from fairseq_neurons.text.tags import Token

CODES = {"singular": "Sing", "plural": "Plur", "masculine": "Masc", "feminine": "Fem"}
OF_PREDICATE = {"cop", "aux", "aux:pass", "aux:tense", "pd"}
SUBJECTS = {"nsubj", "nsubj:pass", "sb"}
_MODIFIERS = {"det", "det:poss", "amod", "case", "nk", "nummod"}
_HAVE = {"haber", "avoir", "haben"}  # after which a participle does not agree
_RELATIVE_SUBJECTS = {"que", "qui"}


def agreeing_with(parse: Parse, noun: Token, feature: str, people: Container[str] = ()) -> tuple[Token, ...]:
    """Its determiners and adjectives, a subject's verb and predicate, and a predicate's copula and subject.

    Another noun shares its gender only if it is one of `people`.
    """

    def can_agree(token: Token) -> bool:
        if token.pos != "NOUN":
            return True
        return token.text.lower() in people if feature == "Gender" else not _has_preposition(parse, token)

    found = list(_modifiers(parse, noun))
    head = parse.head(noun)
    children = parse.children(noun)
    linked = []
    if head and noun.dep in SUBJECTS and not any(child.dep == "conj" for child in children):
        linked += _predicate(parse, head)
    if any(child.dep == "cop" for child in children) and not _has_preposition(parse, noun):
        linked += [child for child in children if child.dep in OF_PREDICATE | SUBJECTS]
    for token in filter(can_agree, linked):
        found += [token, *_modifiers(parse, token)] if token.pos == "NOUN" else [token]
    distinct = {token.index: token for token in found if feature in token.features and token.pos != "PROPN"}
    return tuple(distinct.values())


def agrees_with_its_subject(parse: Parse, verb: Token) -> bool | None:
    """Of a finite verb. None unless a subject stands before it and shows its number: a later one may be an object."""
    head = parse.head(verb) if verb.dep in OF_PREDICATE else None
    subjects = [each for each in parse.children(head or verb) if each.dep in SUBJECTS and each.index < verb.index]
    if len(subjects) != 1 or not {"Number", "Person"} <= verb.features.keys():
        return None
    (subject,) = subjects
    if any(child.dep == "conj" for child in parse.children(subject)):
        return verb.features["Number"] == "Plur"
    is_personal = subject.pos == "PRON" and subject.features.get("Person") == "3"
    if "Number" not in subject.features or not (subject.pos == "NOUN" or is_personal):
        return None
    third = verb.features["Person"] == "3" or hides_its_person(verb)
    return third and verb.features["Number"] == subject.features["Number"]


def _modifiers(parse: Parse, noun: Token) -> Iterator[Token]:
    for child in parse.children(noun):
        if child.dep in _MODIFIERS:
            yield child
            yield from (other for other in parse.children(child) if other.dep == "det" or _is_joined(other))
        elif child.dep.startswith("acl"):
            subjects = [other.text.lower() for other in parse.children(child) if other.dep in SUBJECTS]
            if len(subjects) == 1 and subjects[0] in _RELATIVE_SUBJECTS:
                yield from _predicate(parse, child)


def _is_joined(token: Token) -> bool:
    return token.dep == "conj" and token.pos == "ADJ"


def _predicate(parse: Parse, head: Token) -> list[Token]:
    """All that agrees with the subject of `head`. Nothing, if the verb shows that no noun can be its subject."""
    children = parse.children(head)
    verbs = [child for child in children if child.dep in OF_PREDICATE]
    if any(token.features.get("Person", "3") != "3" for token in (head, *verbs) if verb_form(token) == "Fin"):
        return []
    found = [head, *verbs]
    if any(verb.lemma.lower() in _HAVE for verb in verbs):
        perfect = next((token for token in (*verbs, head) if verb_form(token) == "Part"), head)
        found = [token for token in found if token is not perfect]
    for child in children:
        if child.pos == "ADJ" and child.dep in ("obj", "xcomp"):
            found.append(child)
        elif child.dep == "conj" and not any(other.dep in SUBJECTS for other in parse.children(child)):
            found += _predicate(parse, child)
    return found


def _has_preposition(parse: Parse, noun: Token) -> bool:
    return any(child.dep == "case" for child in parse.children(noun))
