"""How often language identifiers are wrong about short sentences. It needs py3langid and lingua-language-detector.

usage: python recipes/languages/identifiers.py TATOEBA_FOLDER     (with en-fr.tsv and en-es.tsv)
"""

import argparse
import random
from collections.abc import Callable
from pathlib import Path

import py3langid
from lingua import LanguageDetectorBuilder

from fairseq_neurons.runtime.tables import Table
from fairseq_neurons.text.identifying import language_of_sentence

LENGTHS = ((1, 3), (4, 6), (7, 10), (11, 40))
WRONGLY_EXPECTED = {"en": "fr", "es": "fr", "fr": "de"}
SENTENCES = 300  # of each language and length

Identify = Callable[[str, str], str | None]  # from a sentence and its expected language


def column(path: Path, number: int) -> list[str]:
    return list(dict.fromkeys(line.split("\t")[number] for line in path.read_text("utf-8").splitlines()))


def identifiers() -> dict[str, Identify]:
    lingua = LanguageDetectorBuilder.from_all_languages().build()

    def by_lingua(sentence: str, expected: str) -> str | None:
        found = lingua.detect_language_of(sentence)
        return found.iso_code_639_1.name.lower() if found else None

    def by_langid(sentence: str, expected: str) -> str | None:
        return py3langid.classify(sentence)[0]

    return {"ours": language_of_sentence, "py3langid": by_langid, "lingua": by_lingua}


def flagged(identify: Identify, cases: list[tuple[str, str]]) -> float:
    return 100 * sum(identify(sentence, expected) not in (expected, None) for sentence, expected in cases) / len(cases)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tatoeba", type=Path)
    folder = parser.parse_args().tatoeba
    texts = {"en": column(folder / "en-es.tsv", 0)} | {
        name: column(folder / f"en-{name}.tsv", 1) for name in ("es", "fr")
    }
    tried = identifiers()
    draw = random.Random(2)
    rows = [["words", *tried]]
    for least, most in LENGTHS:
        right = []
        for language, lines in texts.items():
            fitting = [line for line in lines if least <= len(line.split()) <= most]
            right += [(sentence, language) for sentence in draw.sample(fitting, SENTENCES)]
        wrong = [(sentence, WRONGLY_EXPECTED[language]) for sentence, language in right]
        cells = [f"{flagged(each, right):.1f} / {100 - flagged(each, wrong):.1f}" for each in tried.values()]
        rows.append([f"{least} to {most}", *cells])
    print(Table("False alarms / misses (%)", rows).printed())


if __name__ == "__main__":
    main()
