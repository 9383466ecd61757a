"""The same sentence with another tense, number or gender, from the forms that a tagged text holds."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from fairseq_neurons.linguistics.grammar import CONTRACTIONS, Mark
from fairseq_neurons.linguistics.parses import Parse
from fairseq_neurons.text.tags import Token

_KEPT = ("Person", "Number", "Gender", "Mood", "Tense", "Case", "VerbForm", "Definite")
_CODES = {"singular": "Sing", "plural": "Plur", "masculine": "Masc", "feminine": "Fem"}
Analysis = tuple[tuple[str, str], ...]
Forms = dict[str, Counter[Analysis]]


class Inflector:
    """`feature` is the morphological feature that differs between the property's values, if one is known.

    `singulars`, by lemma and value, are for words whose other form the text does not hold.
    """

    def __init__(
        self,
        sentences: Iterable[tuple[Parse, Sequence[Mark]]],
        feature: str | None,
        singulars: Mapping[tuple[Any, str], str],
    ) -> None:
        self._feature = feature
        self._singulars = singulars
        self._marked: dict[tuple[str | None, str], Forms] = defaultdict(lambda: defaultdict(Counter))
        self._by_lemma: dict[str, Forms] = defaultdict(lambda: defaultdict(Counter))
        for parse, marks in sentences:
            for token in parse.tokens:
                if feature in token.features:
                    self._by_lemma[token.lemma.lower()][token.text.lower()][_analysis(token)] += 1
            for mark in marks:
                first = mark.tokens[0]
                if all(token.index == first.index + step for step, token in enumerate(mark.tokens)):
                    form = " ".join(token.text for token in mark.tokens)
                    self._marked[mark.lemma, mark.value][form][_analysis(first)] += 1

    def inflect(self, parse: Parse, mark: Mark, value: str) -> list[str] | None:
        """What each word becomes, which may be nothing or several words. None if a form is not known."""
        first, *others = mark.tokens
        wanted = {name: own for name, own in _analysis(first) if name != self._feature}
        forms = {first.index: _closest(self._marked.get((mark.lemma, value), {}), wanted, strict=bool(self._feature))}
        if forms[first.index] is None and self._singulars.get((mark.lemma, mark.value)) == first.text.lower():
            forms[first.index] = self._singulars[mark.lemma, value]
        forms |= {token.index: "" for token in others}
        for token in mark.agreeing:
            assert self._feature is not None
            wanted = dict(_analysis(token)) | {self._feature: _CODES.get(value, value)}
            *preposition, lemma = CONTRACTIONS.get(token.text.lower(), token.lemma.lower()).split()
            form = _closest(self._by_lemma.get(lemma, {}), wanted, strict=True)
            forms[token.index] = form and " ".join([*preposition, form])
        words = list(parse.words)
        for index, form in forms.items():
            word = words[parse.word_of[index]]
            text = parse.tokens[index].text
            start = word.lower().find(text.lower())
            if form is None or start < 0:
                return None
            form = form[:1].upper() + form[1:] if word[start].isupper() else form
            words[parse.word_of[index]] = word[:start] + form + word[start + len(text) :]
        for place in range(1, len(words)):
            for contraction, parts in CONTRACTIONS.items():
                if words[place - 1 : place + 1] == parts.split():
                    words[place - 1 : place + 1] = contraction, ""
        return None if words == parse.words else words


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
