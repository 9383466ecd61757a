"""Where a sentence expresses tense, number, gender or any other feature, and which words must agree with it.

These functions read Universal Dependencies, and the TIGER labels of spaCy's German. What differs by language is in
languages/, whose lists are model-written.
"""

import functools
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from fairseq_neurons.linguistics.features import GENDERS, number_of_noun
from fairseq_neurons.linguistics.parses import Parse
from fairseq_neurons.linguistics.verbs import finite_tense, verb_form
from fairseq_neurons.text.tags import Token

_FOLDER = Path(__file__).with_name("languages")
LANGUAGES = tuple(sorted(path.stem for path in _FOLDER.glob("*.json")))
CONTRACTIONS = {"al": "a el", "del": "de el"}  # which Spanish has for only one form of the article
_MODIFIERS = {"det", "det:poss", "amod", "case", "nk"}
_SUBJECTS = {"nsubj", "nsubj:pass", "sb"}
_OF_PREDICATE = {"cop", "aux", "aux:pass", "aux:tense", "pd"}


@dataclass(frozen=True, slots=True)
class Mark:
    """One place at which a sentence has a value of the property."""

    value: str
    lemma: str | None  # None where the value belongs to the whole sentence
    words: tuple[int, ...]  # that express it, the main one first
    tokens: tuple[Token, ...] = ()  # the same, the inflected one first
    agreeing: tuple[Token, ...] = ()


def _mark(parse: Parse, value: str, lemma: str, *tokens: Token, agreeing: tuple[Token, ...] = ()) -> Mark:
    words = tuple(dict.fromkeys(parse.word_of[token.index] for token in reversed(tokens)))
    return Mark(value, lemma.lower(), words, tokens, agreeing)


@dataclass(frozen=True)
class Language:
    perfect: frozenset[str]  # finite auxiliaries that make a past with a participle
    future: frozenset[str]  # and a future with an infinitive
    people: dict[str, tuple[str, str | None]]  # by form: its lemma, and its gender if the form shows it
    singulars: dict[tuple[str, str], str]  # of the same nouns, by lemma and gender


@functools.cache
def language_named(code: str) -> Language:
    lists = {name: words.split() for name, words in json.loads((_FOLDER / f"{code}.json").read_bytes()).items()}
    people: dict[str, tuple[str, str | None]] = {}
    singulars: dict[tuple[str, str], str] = {}
    for forms in (entry.split("/") for entry in lists["people"]):
        singulars |= {(forms[0], "masculine"): forms[0], (forms[0], "feminine"): forms[-1]}
        for form, gender in zip(forms, ("masculine", "feminine") if len(forms) > 1 else (None,), strict=True):
            if form not in lists["also_things"]:
                people |= {form + ending: (forms[0], gender) for ending in ("", *lists["plural_endings"])}
    return Language(frozenset(lists["perfect"]), frozenset(lists["future"]), people, singulars)


def tense(language: Language, parse: Parse) -> Iterator[Mark]:
    """Of each finite verb. The imperfect and the perfect tenses are past."""
    for token in parse.tokens:
        if value := finite_tense(token):
            if token.text.lower() in language.perfect and (main := _main_verb(parse, token, "Part")):
                yield _mark(parse, "future" if value == "future" else "past", main.lemma, token, main)
            elif token.text.lower() in language.future and (main := _main_verb(parse, token, "Inf")):
                yield _mark(parse, "future", main.lemma, token, main)
            else:
                yield _mark(parse, value, token.lemma, token)


def _main_verb(parse: Parse, auxiliary: Token, form: str) -> Token | None:
    """The verb that `auxiliary` makes a compound tense with. A passive or a copula makes none."""
    if auxiliary.dep in ("aux:pass", "cop"):
        return None
    candidates = [child for child in parse.children(auxiliary) if child.dep == "oc"]
    if (head := parse.head(auxiliary)) and auxiliary.dep.startswith("aux"):
        candidates += [*(other for other in parse.children(head) if other.dep in _OF_PREDICATE), head]
    return next((token for token in candidates if verb_form(token) == form), None)


def number(parse: Parse) -> Iterator[Mark]:
    for token in parse.tokens:
        if value := number_of_noun(token):
            yield _mark(parse, value, token.lemma, token, agreeing=_agreeing(parse, token, "Number"))


def gender(language: Language, parse: Parse) -> Iterator[Mark]:
    """Of nouns that name a person of either gender. Where one form serves both, the words that agree with it tell."""
    for token in parse.tokens:
        if token.pos in ("NOUN", "ADJ", "PROPN") and token.dep != "amod" and token.text.lower() in language.people:
            lemma, value = language.people[token.text.lower()]
            agreeing = _agreeing(parse, token, "Gender")
            shown = {GENDERS.get(other.features["Gender"]) for other in agreeing if other.head == token.index}
            if value := value or (shown.pop() if len(shown) == 1 else None):
                yield _mark(parse, value, lemma, token, agreeing=agreeing)


def of_tokens(value_of: Callable[[Token], str | None], feature: str | None, parse: Parse) -> Iterator[Mark]:
    for token in parse.tokens:
        if value := value_of(token):
            agreeing = _agreeing(parse, token, feature) if feature and token.pos == "NOUN" else ()
            yield _mark(parse, str(value), token.lemma, token, agreeing=agreeing)


def _agreeing(parse: Parse, noun: Token, feature: str) -> tuple[Token, ...]:
    """Its determiners and adjectives, a subject's verb and predicate, and a predicate's copula and subject."""
    children = parse.children(noun)
    head = parse.head(noun)
    found = [child for child in children if child.dep in _MODIFIERS]
    if head and noun.dep in _SUBJECTS:
        found += [head, *(other for other in parse.children(head) if other.dep in _OF_PREDICATE)]
        found += [other for other in parse.children(head) if other.dep == "det" and head.pos == "NOUN"]
    if any(child.dep == "cop" for child in children):
        found += [child for child in children if child.dep in _OF_PREDICATE or child.dep in _SUBJECTS]
    return tuple(token for token in found if feature in token.features and token.pos != "PROPN")
