"""What is to be changed in a translation."""

import difflib
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial

from fairseq_neurons.linguistics import features, grammar
from fairseq_neurons.linguistics.grammar import Language, Mark
from fairseq_neurons.linguistics.parses import Parse
from fairseq_neurons.linguistics.verbs import finite_tense
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.text.languages import language_code
from fairseq_neurons.text.reading import canonical
from fairseq_neurons.text.tags import Token

BUILT_IN = ("tense", "finite-tense", "number", "gender")
_TENSES = ("past", "present", "future")
_GENDERS = ("masculine", "feminine")
# A translation of these cannot have either gender.
_GENDERED_SOURCES = frozenset(
    word + ending
    for word in re.split(
        r"\s+",
        "boy girl man men woman women lady ladies gentleman gentlemen son daughter grandson granddaughter boyfriend "
        "girlfriend wife husband actress waitress hostess heroine salesman saleswoman mailman postman fireman chairman",
    )
    for ending in ("", "s", "'s")
)


@dataclass(frozen=True)
class Property:
    """What to steer. Make one with `of_tokens`, `of_sentences` or `of_patterns`. Built-in ones go by their names.

    Attributes:
        name: For tables and files.
        find: Marks its values in a parsed translation.
        values: If they are known beforehand. The first two are steered by default.
        feature: The morphological feature that its values differ in.
        whole_sentence: Whether a value belongs to the translation, and not to a word.
        not_from: Source words that make no trial.
        language: Of the translations.
    """

    name: str
    find: Callable[[Parse], Iterable[Mark]]
    values: tuple[str, ...] = ()
    feature: str | None = None
    whole_sentence: bool = False
    not_from: frozenset[str] = frozenset()
    language: Language = field(default_factory=Language, compare=False)

    @classmethod
    def of_tokens(cls, name: str, value: Callable[[Token], str | None]) -> "Property":
        """`value` gets each token, with its `text`, `lemma`, `pos`, `tag`, `dep` and `features`; it may return None."""
        return cls(name, partial(grammar.of_tokens, value, None))

    @classmethod
    def of_sentences(cls, name: str, value: Callable[[str], str | None]) -> "Property":
        """`value` gets the whole translation."""

        def find(parse: Parse) -> list[Mark]:
            found = value(" ".join(parse.words))
            return [] if found is None else [Mark(str(found), None, ())]

        return cls(name, find, whole_sentence=True)

    @classmethod
    def of_patterns(cls, name: str, patterns: Mapping[str, str]) -> "Property":
        """A translation has each value whose regular expression is found in it, in any letter case."""
        try:
            compiled = {
                canonical(value): re.compile(canonical(each), re.IGNORECASE) for value, each in patterns.items()
            }
        except re.error as error:
            raise InputError(f"{error.pattern!s}: {error}; give a Python regular expression") from None
        if len(compiled) < 2:
            raise InputError(f"{name} needs a pattern for each of two values, such as formal=usted and informal=tú")
        return cls(canonical(name), partial(_matches, compiled), tuple(compiled), whole_sentence=True)


def _matches(patterns: Mapping[str, re.Pattern[str]], parse: Parse) -> Iterator[Mark]:
    line = " ".join(parse.words)
    for value, pattern in patterns.items():
        for match in pattern.finditer(line):
            first = line.count(" ", 0, match.start())
            last = line.count(" ", 0, max(match.end() - 1, 0))
            yield Mark(value, None, tuple(range(first, last + 1)))


def is_known_by_name(name: str) -> bool:
    return name in BUILT_IN or features.FEATURE_NAME.fullmatch(name) is not None


def property_named(name: str, language: str | None) -> Property:
    """A built-in property, or a morphological feature, which begins with a capital."""
    name = name.strip()
    code = language_code(language)
    lists = grammar.language_named(code)
    if name == "finite-tense":
        return Property(name, partial(grammar.of_tokens, finite_tense, None), _TENSES, "Tense", language=lists)
    if name == "number":
        return Property(name, grammar.number, ("singular", "plural"), "Number", language=lists)
    if name in BUILT_IN:
        if code not in grammar.LANGUAGES:
            raise InputError(
                f"{name} is built in for {', '.join(grammar.LANGUAGES)}, and the translations are in {language}: "
                f"name their --language, or use the tagger's own feature, --property {name.capitalize()}"
            )
        if name == "tense":
            return Property(name, partial(grammar.tense, lists), _TENSES, "Tense", language=lists)
        find = partial(grammar.gender, lists)
        return Property(name, find, _GENDERS, "Gender", not_from=_GENDERED_SOURCES, language=lists)
    if features.FEATURE_NAME.fullmatch(name):
        find = partial(grammar.of_tokens, lambda token: token.features.get(name), name)
        return Property(name, find, feature=name, language=lists)
    near = "".join(f" (did you mean {guess}?)" for guess in difflib.get_close_matches(name, BUILT_IN, 1))
    raise InputError(
        f"there is no property '{name}'{near}: choose from {', '.join(BUILT_IN)}, a feature such as Mood, "
        "or define it with --pattern"
    )
