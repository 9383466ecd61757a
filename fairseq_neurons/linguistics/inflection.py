"""The same sentence with another tense, number or gender, from the forms that a tagged text holds."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from fairseq_neurons.linguistics.agreement import CODES, OF_PREDICATE, SUBJECTS
from fairseq_neurons.linguistics.grammar import Language, Mark
from fairseq_neurons.linguistics.parses import Parse
from fairseq_neurons.linguistics.verbs import hides_its_person
from fairseq_neurons.text.tags import Token

_KEPT = ("Person", "Number", "Gender", "Mood", "Tense", "Case", "VerbForm", "Definite")
Analysis = tuple[tuple[str, str], ...]
Forms = dict[str, Counter[Analysis]]


class Inflector:
    """`feature` is the morphological feature that differs between the property's values, if one is known."""

    def __init__(
        self, sentences: Iterable[tuple[Parse, Sequence[Mark]]], feature: str | None, language: Language
    ) -> None:
        self._feature = feature
        self._language = language
        self._marked: dict[tuple[str | None, str], Forms] = defaultdict(lambda: defaultdict(Counter))
        self._by_lemma: dict[str, Forms] = defaultdict(lambda: defaultdict(Counter))
        for parse, marks in sentences:
            for token in parse.tokens:
                if feature in token.features and not token.text.endswith("'"):
                    self._by_lemma[token.lemma.lower()][token.text.lower()][_analysis(token)] += 1
            for mark in marks:
                first = mark.tokens[0]
                if all(token.index == first.index + step for step, token in enumerate(mark.tokens)):
                    form = " ".join(token.text for token in mark.tokens)
                    self._marked[mark.lemma, mark.value][form][_analysis(first)] += 1

    def inflect(self, parse: Parse, mark: Mark, value: str) -> str | None:
        """None if a form is not known, or if the result would break the language's rules of spelling."""
        first, *others = mark.tokens
        if self._feature == "Tense" and hides_its_person(first) and not _has_subject(parse, first):
            return None
        forms = {first.index: self._marked_form(mark, value)}
        forms |= {token.index: "" for token in others}
        forms |= {token.index: self._agreeing_form(token, value) for token in mark.agreeing}
        return with_inflections(parse, forms, self._language)

    def _marked_form(self, mark: Mark, value: str) -> str | None:
        first = mark.tokens[0]
        singulars = self._language.singulars
        if mark.lemma and singulars.get((mark.lemma, mark.value)) == first.text.lower():
            return singulars[mark.lemma, value]
        wanted = {name: own for name, own in _analysis(first) if name != self._feature}
        return _closest(self._marked.get((mark.lemma, value), {}), wanted, strict=bool(self._feature))

    def _agreeing_form(self, token: Token, value: str) -> str | None:
        assert self._feature is not None
        wanted = dict(_analysis(token)) | {self._feature: CODES.get(value, value)}
        *preposition, lemma = self._language.contractions.get(token.text.lower(), [token.lemma.lower()])
        form = _closest(self._by_lemma.get(lemma, {}), wanted, strict=True)
        return form and " ".join([*preposition, form])


def with_inflections(parse: Parse, forms: Mapping[int, str | None], language: Language) -> str | None:
    """The sentence with these tokens spelled anew. None if one is unknown, or if it is or would be misspelled."""
    known = {index: form for index, form in forms.items() if form is not None}
    before = " ".join(parse.words)
    if len(known) < len(forms) or language.respelled(before) != before:
        return None
    after = parse.with_forms(known)
    after = after and language.respelled(after)
    return None if after == before else after


def _has_subject(parse: Parse, verb: Token) -> bool:
    head = parse.head(verb) if verb.dep in OF_PREDICATE else None
    return any(child.dep in SUBJECTS for child in parse.children(head or verb))


def _analysis(token: Token) -> Analysis:
    return tuple((name, token.features[name]) for name in _KEPT if name in token.features)


def _closest(forms: Forms, wanted: Mapping[str, str], *, strict: bool) -> str | None:
    """The form most often seen with these features, and one word rather than a compound."""
    ranked = []
    for form, analyses in forms.items():
        fitting: Counter[int] = Counter()
        for analysis, count in analyses.items():
            fitting[sum(wanted.get(name, own) != own for name, own in analysis)] += count
        clashes = min(fitting)
        if not (strict and (clashes or 20 * fitting[0] < analyses.total())):  # the rest are the tagger's slips
            ranked.append((-clashes, " " not in form, fitting[clashes], form))
    return max(ranked)[-1] if ranked else None
