"""Whether an edit was a clean success: the same word in the wanted form, full agreement, and no other change."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from fairseq_neurons.control.examples.properties import Property
from fairseq_neurons.linguistics.agreement import CODES, SUBJECTS, agrees_with_its_subject
from fairseq_neurons.linguistics.grammar import Language, Mark
from fairseq_neurons.linguistics.parses import Parse
from fairseq_neurons.linguistics.verbs import hides_its_person
from fairseq_neurons.text.tags import Token

Verdict = Literal["clean", "lost", "unsteered", "disagreeing", "altered"]
MEANINGS: dict[Verdict, str] = {
    "clean": "a clean success",
    "lost": "the word is lost",
    "unsteered": "the word does not have the wanted form",
    "disagreeing": "the words do not agree",
    "altered": "other words have changed",
}
_OF_A_VERB = ("Person", "Number", "Mood")  # which a change of tense must keep
_MARKED = "<marked>"


class _Unit(NamedTuple):
    """A token, or one half of a contraction."""

    spelling: str
    lemma: str
    token: Token
    agrees: bool  # with a marked word
    optional: bool  # as the "un" of "un perro", which "perros" does without


def verdict_on(subject: Property, before: Parse, marks: Sequence[Mark], after: Parse, wanted: str) -> Verdict:
    """`marks` are those of `before` that are to get the value `wanted`. No aligner is needed: all else stays put.

    Agreement is judged within `after`. The untouched translation may itself disagree, and mending that is no fault.
    """
    found = [mark for mark in subject.find(after) if mark.value == wanted]
    partners = []
    for mark in marks:
        same = [each for each in found if _same_word(subject, mark, each)]
        if not same:
            return "unsteered" if _is_there(subject, mark, after) else "lost"
        partner = min(same, key=lambda each: abs(each.words[0] - mark.words[0]))
        found.remove(partner)
        partners.append(partner)
    if any(_clashes(subject, after, new, wanted) for new in partners):
        return "disagreeing"
    if any(_drifts(subject, after, old, new) for old, new in zip(marks, partners, strict=True)):
        return "altered"
    pairs = _paired(list(_units(subject, before, marks)), list(_units(subject, after, partners)))
    if pairs is None:
        return "altered"
    if not all(_follows(subject, old, new, wanted, partners) for old, new in pairs):
        return "disagreeing"
    return "disagreeing" if _misspelled(subject.language, after) > _misspelled(subject.language, before) else "clean"


def _same_word(subject: Property, old: Mark, new: Mark) -> bool:
    """A regular plural makes up for the tagger's slips in lemmas."""
    is_plural = _is_plural_of(subject.language, old.tokens[-1], new.tokens[-1])
    return old.lemma == new.lemma or (subject.feature == "Number" and is_plural)


def _is_plural_of(language: Language, one: Token, other: Token) -> bool:
    """Either way round."""
    shorter, longer = sorted((one.text.lower(), other.text.lower()), key=len)
    return any(shorter + ending == longer for ending in language.plural_endings)


def _is_there(subject: Property, mark: Mark, parse: Parse) -> bool:
    spelling = mark.tokens[-1].text.lower()
    if any(token.text.lower() == spelling or token.lemma.lower() == mark.lemma for token in parse.tokens):
        return True
    return any(each.lemma == mark.lemma for each in subject.find(parse))


def _clashes(subject: Property, after: Parse, new: Mark, wanted: str) -> bool:
    """Whether the words around it do not agree with it."""
    feature = subject.feature
    if feature is None:
        return False
    if feature == "Tense":
        return agrees_with_its_subject(after, new.tokens[0]) is False
    children = after.children(new.tokens[0])
    is_predicate = any(child.dep == "cop" for child in children) and all(child.dep != "case" for child in children)
    if (feature, wanted) == ("Number", "plural") and is_predicate:
        subjects = [child for child in children if child.dep in SUBJECTS and child.pos == "PROPN"]
        if subjects and all(other.dep != "conj" for other in after.children(subjects[0])):
            return True
    return any(token.features[feature] != CODES.get(wanted, wanted) for token in new.agreeing)


def _drifts(subject: Property, after: Parse, old: Mark, new: Mark) -> bool:
    """Whether the word has changed in some other feature too, with no subject that calls for it."""
    before, now = old.tokens[0], new.tokens[0]
    if subject.feature == "Tense":
        differing = _differences_of_verbs(before, now)
        return "Mood" in differing or bool(differing and not agrees_with_its_subject(after, now))
    kept = [name for name in ("Number", "Gender") if subject.feature and name != subject.feature]
    only_an_ending = subject.feature == "Number" and _is_plural_of(subject.language, before, now)
    return not only_an_ending and any(_differs(before, now, name) for name in kept)


def _differs(old: Token, new: Token, feature: str) -> bool:
    return feature in old.features and feature in new.features and old.features[feature] != new.features[feature]


def _differences_of_verbs(old: Token, new: Token) -> set[str]:
    differing = {name for name in _OF_A_VERB if _differs(old, new, name)}
    persons = {token.features.get("Person") for token in (old, new)}
    if persons == {"1", "3"} and (hides_its_person(old) or hides_its_person(new)):
        differing.discard("Person")
    return differing


def _units(subject: Property, parse: Parse, marks: Sequence[Mark]) -> Iterator[_Unit]:
    """Without punctuation. Each mark is one unit, in the place of its inflected token."""
    language = subject.language
    firsts = {mark.tokens[0].index for mark in marks}
    others = {token.index for mark in marks for token in mark.tokens[1:]}
    agreeing = {token.index for mark in marks for token in mark.agreeing}
    for token in parse.tokens:
        spelling = token.text.lower()
        if token.index in firsts:
            yield _Unit(_MARKED, _MARKED, token, agrees=False, optional=False)
        elif token.index not in others and any(map(str.isalnum, spelling)):
            agrees = token.index in agreeing
            optional = agrees and subject.feature == "Number" and spelling in language.indefinite
            if spelling in language.contractions and not (optional and token.pos == "DET"):
                preposition, article = language.contractions[spelling]
                yield _Unit(preposition, preposition, token, agrees=False, optional=False)
                yield _Unit(article, article.removesuffix("s"), token, agrees, optional=False)
            else:
                yield _Unit(spelling, token.lemma.lower(), token, agrees, optional)


def _paired(old: list[_Unit], new: list[_Unit]) -> list[tuple[_Unit, _Unit]] | None:
    """Each unit with its counterpart. None if any has none."""
    pairs = []
    while old or new:
        if old and new and _correspond(old[0], new[0]):
            pairs.append((old.pop(0), new.pop(0)))
        elif old and old[0].optional:
            old.pop(0)
        elif new and new[0].optional:
            new.pop(0)
        else:
            return None
    return pairs


def _correspond(old: _Unit, new: _Unit) -> bool:
    if _unelided(old.spelling) == _unelided(new.spelling):
        return True
    return (old.agrees or new.agrees) and old.lemma == new.lemma


def _unelided(spelling: str) -> str:
    return spelling[:-1] + "e" if spelling.endswith("'") else spelling


def _follows(subject: Property, old: _Unit, new: _Unit, wanted: str, partners: Sequence[Mark]) -> bool:
    """Whether a word that had to agree now does, with its other features as they were, or as its noun has them."""
    feature = subject.feature
    if feature is None or not (old.agrees or new.agrees):
        return True
    code = CODES.get(wanted, wanted)
    if old.spelling == new.spelling:  # which is right only for a word with one form, and the tagger says which
        return new.token.features.get(feature, code if feature == "Gender" else None) == code
    kept = [name for name in ("Number", "Gender", "Tense", "Mood", "Person") if name != feature]
    nouns = [mark.tokens[0] for mark in partners if new.token in mark.agreeing]
    changed = [name for name in kept if _differs(old.token, new.token, name)]
    mended = all(any(noun.features.get(name) == new.token.features[name] for noun in nouns) for name in changed)
    return new.token.features.get(feature, code) == code and mended


def _misspelled(language: Language, parse: Parse) -> bool:
    line = " ".join(parse.words)
    return language.respelled(line) != line
