"""Where a sentence expresses tense, number, gender or any other feature, and which words must agree with it.

These functions read Universal Dependencies, and the TIGER labels of spaCy's German. What differs by language is in
languages/, whose lists are model-written.
"""

import functools
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from fairseq_neurons.linguistics.agreement import OF_PREDICATE, agreeing_with
from fairseq_neurons.linguistics.features import GENDERS, number_of_noun
from fairseq_neurons.linguistics.parses import Parse
from fairseq_neurons.linguistics.verbs import finite_tense, verb_form
from fairseq_neurons.text.tags import Token

_FOLDER = Path(__file__).with_name("languages")
LANGUAGES = tuple(sorted(path.stem for path in _FOLDER.glob("*.json")))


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
    """`Language()` stands for one that has no lists."""

    perfect: frozenset[str] = frozenset()  # finite auxiliaries that make a past with a participle
    future: frozenset[str] = frozenset()  # and a future with an infinitive
    people: dict[str, tuple[str, str | None]] = field(default_factory=dict)  # by form: lemma, and any gender shown
    singulars: dict[tuple[str, str], str] = field(default_factory=dict)  # of the same nouns, by lemma and gender
    plural_endings: tuple[str, ...] = ()
    indefinite: frozenset[str] = frozenset()  # articles, which may come or go with a noun's number
    contractions: dict[str, list[str]] = field(default_factory=dict)  # the preposition and the article in each
    spelling: tuple[tuple[str, str | None], ...] = ()  # what may not be written, and any cure
    lemmas: tuple[tuple[str, str], ...] = ()  # of verb forms that two verbs share, by the words on either side

    def lemma_of(self, parse: Parse, verb: Token) -> str:
        texts = ["", *(token.text.lower() for token in parse.tokens), ""]
        context = " ".join(texts[verb.index : verb.index + 3])
        return next((lemma for pattern, lemma in self.lemmas if re.fullmatch(pattern, context)), verb.lemma)

    def respelled(self, line: str) -> str | None:
        """With the elisions and contractions that neighbouring words call for. None where no rule has the cure."""
        for pattern, cure in self.spelling:
            if cure is not None:
                line = re.sub(pattern, cure, line)
            elif re.search(pattern, line):
                return None
        return line


@functools.cache
def language_named(code: str | None) -> Language:
    if code not in LANGUAGES:
        return Language()
    saved = json.loads((_FOLDER / f"{code}.json").read_bytes())
    spelling = tuple(map(tuple, saved.pop("spelling")))
    lemmas = tuple(map(tuple, saved.pop("lemmas")))
    lists = {name: words.split() for name, words in saved.items()}
    contractions = [entry.split("/") for entry in lists["contractions"]]
    pairs = [entry.split("/") for entry in lists["people"]]
    singulars = {(forms[0], "masculine"): forms[0] for forms in pairs}
    singulars |= {(forms[0], "feminine"): forms[-1] for forms in pairs}
    return Language(
        perfect=frozenset(lists["perfect"]),
        future=frozenset(lists["future"]),
        people=_people(pairs, lists),
        singulars=singulars,
        plural_endings=tuple(lists["plural_endings"]),
        indefinite=frozenset(lists["indefinite"]),
        contractions={word: parts for word, *parts in contractions},
        spelling=spelling,
        lemmas=lemmas,
    )


def _people(pairs: list[list[str]], lists: dict[str, list[str]]) -> dict[str, tuple[str, str | None]]:
    irregular = dict(entry.split("/") for entry in lists["irregular_plurals"])
    people = {}
    for forms in pairs:
        genders = ("masculine", "feminine") if len(forms) > 1 else (None,)
        for form, gender in zip(forms, genders, strict=True):
            if form in lists["also_things"]:
                continue
            for stem in (form, irregular.get(form, form)):
                for ending in ("", *lists["plural_endings"]):
                    people[stem + ending] = (forms[0], gender)
    return people


def tense(language: Language, parse: Parse) -> Iterator[Mark]:
    """Of each finite verb. The imperfect and the perfect tenses are past. A conditional or a command has none."""
    for token in parse.tokens:
        if (value := finite_tense(token)) and token.features.get("Mood") not in ("Cnd", "Imp"):
            if token.text.lower() in language.perfect and (main := _main_verb(parse, token, "Part")):
                yield _mark(parse, "future" if value == "future" else "past", main.lemma, token, main)
            elif token.text.lower() in language.future and (main := _main_verb(parse, token, "Inf")):
                yield _mark(parse, "future", main.lemma, token, main)
            else:
                yield _mark(parse, value, language.lemma_of(parse, token), token)


def _main_verb(parse: Parse, auxiliary: Token, form: str) -> Token | None:
    """The verb that `auxiliary` makes a compound tense with. A passive or a copula makes none."""
    if auxiliary.dep in ("aux:pass", "cop"):
        return None
    candidates = [child for child in parse.children(auxiliary) if child.dep == "oc"]
    if (head := parse.head(auxiliary)) and auxiliary.dep.startswith("aux"):
        candidates += [*(other for other in parse.children(head) if other.dep in OF_PREDICATE), head]
    return next((token for token in candidates if verb_form(token) == form), None)


def number(parse: Parse) -> Iterator[Mark]:
    for token in parse.tokens:
        if value := number_of_noun(token):
            yield _mark(parse, value, token.lemma, token, agreeing=agreeing_with(parse, token, "Number"))


def gender(language: Language, parse: Parse) -> Iterator[Mark]:
    """Of nouns that name a person of either gender. Where one form serves both, the words that agree with it tell."""
    for token in parse.tokens:
        if token.pos in ("NOUN", "ADJ", "PROPN") and token.dep != "amod" and token.text.lower() in language.people:
            lemma, value = language.people[token.text.lower()]
            agreeing = agreeing_with(parse, token, "Gender", language.people)
            shown = {GENDERS.get(other.features["Gender"]) for other in agreeing if other.head == token.index}
            if value := value or (shown.pop() if len(shown) == 1 else None):
                yield _mark(parse, value, lemma, token, agreeing=agreeing)


def of_tokens(value_of: Callable[[Token], str | None], feature: str | None, parse: Parse) -> Iterator[Mark]:
    for token in parse.tokens:
        if value := value_of(token):
            agreeing = agreeing_with(parse, token, feature) if feature and token.pos == "NOUN" else ()
            yield _mark(parse, str(value), token.lemma, token, agreeing=agreeing)
