"""Make the study's two corpora: the Tatoeba pairs that use only common Spanish words, and those pairs joined.

A small output vocabulary makes a model several times cheaper to train, and no reference holds a word that it lacks.
"""

import argparse
import random
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from fairseq_neurons.text.reading import read_file

FEWEST = 2
MOST = 5
ENDINGS = ("en", "es", "tok.en", "tok.es")


class Pair(NamedTuple):
    """One line of each file, in the order of `ENDINGS`."""

    source: str
    target: str
    source_tokens: str
    target_tokens: str


def read_pairs(folder: Path, part: str) -> list[Pair]:
    files = [read_file(folder / f"{part}.{ending}") for ending in ENDINGS]
    return [Pair(*lines) for lines in zip(*files, strict=True)]


def write_pairs(pairs: list[Pair], folder: Path, part: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for ending, lines in zip(ENDINGS, zip(*pairs, strict=True), strict=True):
        (folder / f"{part}.{ending}").write_text("".join(line + "\n" for line in lines), encoding="utf-8")


def commonest_words(pairs: list[Pair], count: int) -> set[str]:
    counts = Counter(word for pair in pairs for word in pair.target_tokens.split())
    return {word for word, _ in counts.most_common(count)}


def joined(pairs: list[Pair]) -> Iterator[Pair]:
    """Each pair is used once. They are shuffled, because neighbours in Tatoeba are alike."""
    draws = random.Random(1)
    shuffled = draws.sample(pairs, len(pairs))
    start = 0
    while start < len(shuffled):
        stop = start + draws.randint(FEWEST, MOST)
        yield Pair(*(" ".join(lines) for lines in zip(*shuffled[start:stop], strict=True)))
        start = stop


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path, help="the folder that recipes/tatoeba/prepare.py wrote")
    parser.add_argument("work", type=Path, help="gets the folders text/short and text/long")
    parser.add_argument("--words", type=int, default=2000, help="the size of the Spanish vocabulary")
    args = parser.parse_args()
    vocabulary = commonest_words(read_pairs(args.text, "train"), args.words)
    parts = {"ranked": read_pairs(args.text, "valid")}  # ranking needs many words, and reads only the English
    for part in ("train", "valid", "test"):
        pairs = read_pairs(args.text, part)
        parts[part] = [pair for pair in pairs if vocabulary.issuperset(pair.target_tokens.split())]
    for part, pairs in parts.items():
        write_pairs(pairs, args.work / "text" / "short", part)
        write_pairs(list(joined(pairs)), args.work / "text" / "long", part)


if __name__ == "__main__":
    main()
