"""A second opinion on clean success, from Apertium's dictionaries, simplemma and word order. It uses no tagger.

Of a trial it is told only the sentences, which words of the untouched translation were to change, and to what.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import simplemma

from recipes.tatoeba.control import apertium, french_readings
from recipes.tatoeba.control.apertium import Analysis
from recipes.tatoeba.control.word_order import Word, compatible, controlled, is_finite

TAGS = {"singular": "sg", "plural": "pl", "masculine": "m", "feminine": "f"}
OPPOSITE = {"sg": "pl", "pl": "sg", "m": "f", "f": "m"}
TENSES = {"pri": "present", "prs": "present", "ifi": "past", "pii": "past", "pis": "past"}
CONTRACTIONS = {
    "es": {"al": "a el", "del": "de el"},
    "fr": {"au": "à le", "aux": "à les", "du": "de le", "des": "de les"},
}
INDEFINITE = {"un", "una", "unos", "unas", "une", "des"}
NO_ELISION = re.compile(
    r"(?<![\w-])(le|la|je|ne|de|me|te|se|que|ma|ta|sa) [aeiouéèêâîô]|\b[ljnmtsd]'[b-df-gj-np-tv-xz]"
)
_WORD = re.compile(r"\w+'(?=\w)|\w+")


@dataclass(frozen=True)
class Case:
    source: str
    before: str
    after: str
    marked: Sequence[int]  # words of `before`, split at spaces; of a compound tense, its finite verb
    wanted: str


class Opinion(NamedTuple):
    verdict: str  # clean, lost, unsteered, disagreeing or altered
    ungrammatical: bool  # in a way that the untouched translation is not


class VerbForm(NamedTuple):
    lemma: str
    tense: str
    subjunctive: bool
    person: tuple[str, ...]  # with its number
    places: tuple[int, ...]


class Judge:
    """`lines` are all the translations that it will be shown."""

    def __init__(self, language: str, lines: Iterable[str]) -> None:
        self._language = language
        self._contractions = CONTRACTIONS[language]
        spellings = {word.lower() for line in lines for word in _WORD.findall(line)}
        spellings |= {part for parts in self._contractions.values() for part in parts.split()}
        self._readings = apertium.analyse(spellings, language)

    def __call__(self, case: Case) -> Opinion:
        old = self._words(case.before)
        new = self._words(case.after)
        verdict = self._verb(case, old, new) if case.wanted in TENSES.values() else self._noun(case, old, new)
        faults = (
            self._faults(new, case.after) - self._faults(old, case.before) - set(_WORD.findall(case.source.lower()))
        )
        if faults and verdict == "clean":
            verdict = "disagreeing"
        return Opinion(verdict, bool(faults) or verdict == "disagreeing")

    def _words(self, line: str) -> list[Word]:
        is_french = self._language == "fr"
        spelled = [
            (text, written, place)
            for place, item in enumerate((french_readings.without_euphony(line) if is_french else line).split())
            for written in _WORD.findall(item)
            for text in self._contractions.get(written.lower(), written.lower()).split()
        ]
        texts = ["", *(text for text, *_ in spelled), ""]
        words = []
        for number, (text, written, place) in enumerate(spelled):
            is_name = written[0].isupper() and (place > 0 or not self._is_known(text, as_name=False))
            readings = self._readings[text] or self._guessed(text)
            if is_french:
                readings = french_readings.in_context(text, readings, texts[number], texts[number + 2])
            words.append(Word(text, written.lower(), place, readings, is_name))
        return words

    def _is_known(self, text: str, *, as_name: bool = True) -> bool:
        if not as_name:
            return any(each.tags[0] != "np" for each in self._readings[text])
        return bool(self._readings[text]) or simplemma.is_known(text, self._language)

    def _guessed(self, text: str) -> list[Analysis]:
        """A noun that only simplemma knows."""
        if not self._is_known(text):
            return []
        if self._language == "fr":
            return french_readings.guessed(text, self._lemma(text))
        gender = {"o": "m", "a": "f"}.get(text.removesuffix("s")[-1:], "mf")
        return [Analysis(self._lemma(text), ("n", gender, "pl" if text.endswith("s") else "sg"))]

    def _lemma(self, text: str) -> str:
        return simplemma.lemmatize(text, self._language).lower()

    def _same_lemma(self, one: Word, other: Word) -> bool:
        return bool(one.lemmas & other.lemmas) or self._lemma(one.text) == self._lemma(other.text)

    def _faults(self, words: list[Word], line: str) -> set[str]:
        """Anywhere in the sentence: a non-word, a stutter, or an article that does not suit the next word."""
        faults = {word.text for word in words if not (word.readings or word.text.isdigit())}
        for one, other in zip(words, words[1:], strict=False):
            stutters = one.text == other.text and one.text not in ("nous", "vous")
            clashes = one.only("det", "prn") and one.has("det") and other.only("n", "adj") and not one.suits(other)
            if stutters or (clashes and not (one.text in ("el", "un", "lo", "mon", "ton", "son") and other.has("sg"))):
                faults.add(f"{one.text} {other.text}")
        if self._language == "fr":
            faults |= {match[0] for match in NO_ELISION.finditer(line.lower())}
        return faults

    # Tense.

    def _verb(self, case: Case, old: list[Word], new: list[Word]) -> str:
        offered = [form for start in range(len(new)) for form in _verb_forms(new, start) if form.tense == case.wanted]
        pairs = []
        for place in case.marked:
            starts = [start for start, word in enumerate(old) if word.place == place]
            forms = [form for start in starts for form in _verb_forms(old, start) if form.tense != case.wanted]
            found = [
                (one, other)
                for one in forms
                for other in offered
                if one.lemma == other.lemma and _spelling(old, one) != _spelling(new, other)
            ]
            if not found:
                main = old[forms[0].places[-1] if forms else starts[-1]]
                return "unsteered" if any(self._same_lemma(main, word) for word in new) else "lost"
            persons = _persons({form.person for form in forms}, case.source)
            fitting = [(x, y) for x, y in found if y.person in persons and x.subjunctive == y.subjunctive]
            if not fitting:
                return "disagreeing"
            pairs.append(min(fitting, key=lambda pair: abs(pair[0].places[0] - pair[1].places[0])))
        before, after = zip(*pairs, strict=True)
        return "clean" if _without(old, before) == _without(new, after) else "altered"

    # Number and gender.

    def _noun(self, case: Case, old: list[Word], new: list[Word]) -> str:
        tag = TAGS[case.wanted]
        nouns = []
        partners = []
        for place in case.marked:
            own = [index for index, word in enumerate(old) if word.place == place]
            noun = next((index for index in reversed(own) if old[index].has("n")), own[-1])
            same = [index for index, word in enumerate(new) if self._same_lemma(old[noun], word)]
            if not same:
                return "lost"
            steered = [index for index in same if _is_steered(old, noun, new, index, tag)]
            if not steered:
                return "unsteered"
            nouns.append(noun)
            partners.append(min(steered, key=lambda index: abs(index - noun)))
        required = set(nouns)
        permitted: set[int] = set()
        for noun in nouns:
            must, may = controlled(old, noun, tag)
            required |= {index for index in must if old[index].is_name or compatible(old[index], OPPOSITE[tag])}
            permitted |= may
        pairs = self._paired(old, new, required | permitted, tag)
        if pairs is None:
            must = {index for noun in partners for index in controlled(new, noun, tag)[0]}
            return "altered" if all(compatible(new[index], tag) for index in must) else "disagreeing"
        for index, word in pairs.items():
            changed = old[index].text != word.text
            if changed and not _only_differs_in(old[index], word, tag):
                return "disagreeing"
            if index in required and (old[index].is_name or not compatible(word, tag)):
                return "disagreeing"
        return "clean"

    def _paired(self, old: list[Word], new: list[Word], free: set[int], tag: str) -> dict[int, Word] | None:
        """The new word for each old one. Free words may change their form, and their indefinite article come or go."""
        pairs: dict[int, Word] = {}
        rest = list(new)
        by_number = tag in ("sg", "pl")
        for index, word in enumerate(old):
            if (
                by_number
                and index in free
                and rest
                and rest[0].written in INDEFINITE
                and word.written not in INDEFINITE
            ):
                rest = rest[2 if rest[0].written == "des" and not word.has("det") else int(not word.has("det")) :]
            same = rest and (word.unelided == rest[0].unelided or (index in free and self._same_lemma(word, rest[0])))
            if same:
                pairs[index] = rest.pop(0)
            elif by_number and word.written in INDEFINITE and {index, index + 1} & free:
                if rest and rest[0].written in INDEFINITE:
                    rest = rest[2 if rest[0].written == "des" else 1 :]
            else:
                return None
        return None if rest else pairs


def _is_steered(old: list[Word], noun: int, new: list[Word], index: int, tag: str) -> bool:
    """A noun with one form for both values is steered if a word that agrees with it is."""
    if not compatible(new[index], tag, among=("n", "adj")):
        return False
    if new[index].text != old[noun].text:
        return True
    return any(not compatible(new[other], OPPOSITE[tag]) for other in controlled(new, index, tag)[0])


def _only_differs_in(old: Word, new: Word, tag: str) -> bool:
    """Whether the new form has the wanted value, and keeps the other features."""
    others = [("m", "f")] if tag in ("sg", "pl") else [("sg", "pl")]
    kept = all(any(compatible(old, each) and compatible(new, each) for each in values) for values in others)
    is_nominal = old.has("n", "adj") and new.has("n", "adj")  # "porte" and "portes" could also be verbs
    if is_finite(old) and is_finite(new) and not is_nominal:
        kept = kept and bool({each.tags[1:3] for each in old.readings} & {each.tags[1:3] for each in new.readings})
    return compatible(new, tag) and (
        kept or old.text in ("el", "un") and new.text in ("las", "unas") or new.text == "el"
    )


def _verb_forms(words: list[Word], start: int) -> list[VerbForm]:
    """Each way to read the verb that begins here. An auxiliary with a participle is a past."""
    forms = []
    following = next((index for index in range(start + 1, len(words)) if not words[index].between_verbs), None)
    participles = [] if following is None else [each for each in words[following].readings if "pp" in each.tags]
    for reading in words[start].readings:
        if len(reading.tags) < 4 or reading.tags[1] not in TENSES:
            continue
        features = (reading.tags[1] in ("prs", "pis"), reading.tags[2:4])
        lemma = "haber" if reading.lemma == "hay" else reading.lemma
        if following and participles and lemma in ("haber", "avoir", "être"):
            forms += [VerbForm(each.lemma, "past", *features, (start, following)) for each in participles]
        if not (participles and lemma in ("haber", "avoir")):
            forms.append(VerbForm(lemma, TENSES[reading.tags[1]], *features, (start,)))
    if {"ir", "ser"} <= words[start].lemmas:
        neighbours = {word.text for word in words[max(start - 1, 0) : start + 2]}
        goes = bool(neighbours & {"a", "allí", "hacia", "se", "me", "nos", "te"})
        forms = [form for form in forms if form.lemma == ("ir" if goes else "ser")]
    indicative = [form for form in forms if not form.subjunctive]
    return forms if len({form.lemma for form in forms}) > 1 else indicative or forms


def _persons(possible: set[tuple[str, ...]], source: str) -> set[tuple[str, ...]]:
    """Where one form serves for "I" and "he", the English decides."""
    first = ("p1", "sg")
    third = ("p3", "sg")
    if not {first, third} <= possible:
        return possible
    words = re.findall(r"\w+", source)
    if "I" not in words:
        return possible - {first}
    others = {"he", "she", "it", "that", "tom", "mary", "the", "my"} & {word.lower() for word in words}
    return possible if others else possible - {third}


def _spelling(words: list[Word], form: VerbForm) -> list[str]:
    return [words[index].text for index in form.places]


def _without(words: list[Word], forms: Sequence[VerbForm]) -> list[str]:
    starts = {form.places[0] for form in forms}
    rest = {index for form in forms for index in form.places[1:]}
    return ["VERB" if index in starts else word.unelided for index, word in enumerate(words) if index not in rest]
