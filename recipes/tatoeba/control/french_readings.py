"""What the second judge knows of French, beyond Apertium's dictionary. The lists are model-written."""

import re
from collections.abc import Sequence

from recipes.tatoeba.control.apertium import Analysis

# The dictionary is older than these feminine titles, and has the nouns of either gender as masculine only.
_FEMININES = """auteure/auteur autrice/auteur cheffe/chef docteure/docteur écrivaine/écrivain ingénieure/ingénieur
    professeure/professeur"""
_MASCULINE_OF = dict(pair.split("/") for pair in _FEMININES.split())
_OF_EITHER_GENDER = {"juge", "ministre", "pilote"}
_VOWEL = re.compile(r"[aeiouéèêâîôh]")
_EUPHONIC_T = re.compile(r"-t(?=-(il|elle|on)\b)")


def without_euphony(line: str) -> str:
    """The "t" of "existe-t-il" is no word, and "existait-il" has none."""
    return _EUPHONIC_T.sub("", line)


def in_context(text: str, readings: Sequence[Analysis], previous: str, following: str) -> list[Analysis]:
    singular = text.removesuffix("s")
    number = "sg" if text == singular else "pl"
    if singular in _MASCULINE_OF:
        return [Analysis(_MASCULINE_OF[singular], ("n", "f", number))]
    if singular in _OF_EITHER_GENDER:
        return [*readings, Analysis(singular, ("n", "f", number))]
    if text in ("mon", "ton", "son") and _VOWEL.match(following):  # "mon amie"
        return [*readings, Analysis(text, ("det", "pos", "f", "sg"))]
    if text == "c'" or (text == "ce" and following in ("sont", "ne", "n'")):  # "ce sont"
        return [Analysis("ce", ("prn", "tn", "nt", "sp"))]
    if text in ("est", "été") and previous not in ("l'", "cet", "en", "un", "d'"):  # which are seldom east and summer
        return [each for each in readings if each.tags[0] != "n"]
    return list(readings)


def guessed(text: str, lemma: str) -> list[Analysis]:
    """Of a noun or an adjective that the dictionary lacks, by its ending."""
    singular = text if text == lemma else text.removesuffix("s")
    number = "sp" if text == lemma and text.endswith(("s", "x")) else "pl" if text.endswith(("s", "x")) else "sg"
    gender = "m" if not singular.endswith(("e", "ion", "té")) else "mf" if singular == lemma else "f"
    return [Analysis(lemma, (kind, gender, number)) for kind in ("n", "adj")]
