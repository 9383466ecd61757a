"""English sentences of Tatoeba on which to steer French. No sentence, and no shape of one, is in two parts."""

import argparse
import random
import re
import zlib
from pathlib import Path

from recipes.tatoeba.control import people

SENTENCES = {"train": 15000, "dev": 600, "test": 750}  # for tense and number
ABOUT_PEOPLE = {"train": 4000, "dev": 500, "test": 900}
CORPUS_PAIRS = 20_000  # for fast_align
# Plurals and pasts are the rarer values, so each gets a third of the sentences: those whose reference shows it.
SIGNS = (r"\b([Ll]es|[Dd]es|[CcMmSsTt]es) \w+[sx]\b", r"\b(ai|a|avons|ont) \w+(é|is|u)\b|\w{2}ai(t|ent)\b", "")


def part_of(sentence: str) -> str:
    return ("dev", "dev", *["train"] * 4, "test", "test")[zlib.crc32(people.shape(sentence).encode()) % 8]


def balanced(pairs: list[tuple[str, str]], count: int) -> list[str]:
    chosen: list[str] = []
    for sign in SIGNS:
        fitting = [english for english, french in pairs if re.search(sign, french) and english not in chosen]
        chosen += fitting[: count // len(SIGNS)]
    return chosen


def write(path: Path, lines: list[str]) -> None:
    path.write_text("".join(f"{line}\n" for line in lines), "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tatoeba", type=Path, help="English, a tab, and French")
    parser.add_argument("output", type=Path)
    args = parser.parse_args()
    args.output.mkdir(parents=True, exist_ok=True)
    rows = (line.split("\t") for line in args.tatoeba.read_text("utf-8").splitlines())
    pairs = list({row[0]: " ".join(row[1].split()) for row in rows}.items())
    random.Random(1).shuffle(pairs)
    parts: dict[str, list[tuple[str, str]]] = {name: [] for name in SENTENCES}
    for pair in pairs:
        parts[part_of(pair[0])].append(pair)
    for name, own in parts.items():
        short = [pair for pair in own if 4 <= len(pair[0].split()) <= 8]
        write(args.output / f"{name}.en", balanced(short, SENTENCES[name]))
        write(args.output / f"people.{name}.en", people.variants([english for english, _ in own], ABOUT_PEOPLE[name]))
    for language, lines in zip(("en", "fr"), zip(*parts["train"][:CORPUS_PAIRS], strict=True), strict=True):
        write(args.output / f"corpus.{language}", list(lines))


if __name__ == "__main__":
    main()
