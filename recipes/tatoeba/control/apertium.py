"""Apertium's dictionaries, through lt-proc. They share nothing with spaCy, from whose tags controllers learn.

On Debian: apt-get install lttoolbox apertium-eng-spa apertium-fr-es
"""

import re
import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

FOLDER = Path("/usr/share/apertium")
ANALYSERS = {
    "en": "apertium-eng-spa/eng-spa.automorf.bin",
    "es": "apertium-eng-spa/spa-eng.automorf.bin",
    "fr": "apertium-fr-es/fr-es.automorf.bin",
}
ENGLISH_TO_SPANISH = "apertium-eng-spa/eng-spa.autobil.bin"


class Analysis(NamedTuple):
    lemma: str
    tags: tuple[str, ...]  # the part of speech first


def _look_up(items: list[str], dictionary: str, *flags: str) -> list[list[Analysis]]:
    """Each item alone, so that no two words are taken for one expression."""
    if not (FOLDER / dictionary).exists():
        raise SystemExit(f"{FOLDER / dictionary} is missing: apt-get install lttoolbox {Path(dictionary).parent}")
    command = ["lt-proc", "-z", *flags, str(FOLDER / dictionary)]
    text = "".join(f"{item} \0" for item in items)
    answers = subprocess.run(command, input=text, capture_output=True, encoding="utf-8", check=True).stdout
    return [_analyses(answer) for answer in answers.split("\0")[: len(items)]]


def _analyses(answer: str) -> list[Analysis]:
    units = re.findall(r"\^([^$]*)\$", answer)
    readings = units[0].split("/")[1:] if len(units) == 1 else []
    found = []
    for reading in readings:
        if reading[:1] not in "*@":  # which mark an unknown word
            first = reading.split("+")[0]  # without any pronoun that is joined to it
            found.append(Analysis(first.partition("<")[0].lower(), tuple(re.findall(r"<(\w+)>", first))))
    return found


def analyse(words: Iterable[str], language: str) -> dict[str, list[Analysis]]:
    """Every reading of each word, and none for one that the dictionary lacks."""
    distinct = sorted(set(words))
    plain = [word for word in distinct if re.fullmatch(r"[\w']+", word)]
    return {word: [] for word in distinct} | dict(zip(plain, _look_up(plain, ANALYSERS[language], "-w"), strict=True))


def spanish_lemmas(english: Iterable[Analysis]) -> dict[Analysis, set[str]]:
    distinct = sorted(set(english))
    items = ["^" + each.lemma + "".join(f"<{tag}>" for tag in each.tags) + "$" for each in distinct]
    found = _look_up(items, ENGLISH_TO_SPANISH, "-b")
    return {each: {other.lemma for other in own} for each, own in zip(distinct, found, strict=True)}
