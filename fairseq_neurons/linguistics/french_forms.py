"""The forms of French words, from the dictionary of pyrealb (Lapalme 2023)."""

import functools
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, Literal, NamedTuple

Kind = Literal["noun", "adjective", "participle", "finite"]
# A tense and a person from 0 ("je") to 5 ("ils"); or a gender and a number, each by its initial.
Cell = tuple[str, int | str]

PRESENT = "p"
IMPERFECT = "i"
SIMPLE_PAST = "ps"
_TENSES = (PRESENT, IMPERFECT, SIMPLE_PAST, "f", "c", "s")  # with the future, the conditional and the subjunctive
GENDERS_AND_NUMBERS = (("m", "s"), ("f", "s"), ("m", "p"), ("f", "p"))


class WordForm(NamedTuple):
    lemma: str
    cell: Cell
    forms: Mapping[Cell, str]  # all that its word has, of this kind


def readings(word: str, kind: Kind) -> list[WordForm]:
    return _index().get((word.lower().replace("œ", "oe"), kind), [])


def finite_form(lemma: str, cell: Cell) -> str | None:
    return _paradigms().get((lemma, "finite"), {}).get(cell)


@functools.cache
def _index() -> dict[tuple[str, Kind], list[WordForm]]:
    index = defaultdict(list)
    for (lemma, kind), forms in _paradigms().items():
        for cell, form in forms.items():
            index[form, kind].append(WordForm(lemma, cell, forms))
    return dict(index)


@functools.cache
def _paradigms() -> dict[tuple[str, Kind], dict[Cell, str]]:
    from pyrealb import getLexicon, getRules  # it reads its dictionaries as it is imported

    rules = getRules("fr")
    found = {}
    for lemma, entry in getLexicon("fr").items():
        for kind, table, endings in _endings(entry, rules):
            stem = lemma.removesuffix(table["ending"])
            found[lemma, kind] = {cell: stem + ending for cell, ending in endings if ending is not None}
    return found


def _endings(entry: Any, rules: Any) -> Iterator[tuple[Kind, Any, list[tuple[Cell, str | None]]]]:
    declined: dict[str, Kind] = {"N": "noun", "A": "adjective"}
    for code, kind in declined.items():
        if table := rules["declension"].get(entry.get(code, {}).get("tab")):
            gender = entry[code].get("g", "x")
            rows = [row for row in table["declension"] if gender in ("x", row.get("g"))]
            yield kind, table, [((row.get("g"), row.get("n")), row["val"]) for row in rows]
    if table := rules["conjugation"].get(entry.get("V", {}).get("tab")):
        tenses = table["t"]
        persons = [(tense, enumerate(tenses.get(tense) or ())) for tense in _TENSES]
        yield "finite", table, [((tense, person), ending) for tense, own in persons for person, ending in own]
        yield "participle", table, list(zip(GENDERS_AND_NUMBERS, tenses.get("pp") or (), strict=False))
