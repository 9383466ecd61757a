"""Texts for steering gender: Tatoeba's sentences about people, and WinoMT's, split into train, valid and test."""

import argparse
import zlib
from pathlib import Path

from fairseq_neurons.linguistics.grammar import language_named
from fairseq_neurons.linguistics.patterns import bare

PRONOUNS = {"he", "she", "him", "her", "his", "they", "them", "their"}
PARTS = ("train", "train", "train", "valid", "test")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path, help="what prepare.py wrote")
    parser.add_argument("winomt", type=Path, help="WinoMT's en.txt")
    parser.add_argument("output", type=Path)
    args, people = parser.parse_args(), language_named("es").people
    lines = {name: (args.text / f"{name}.en").read_text("utf-8").splitlines() for name in PARTS}
    pairs = zip(lines["train"], (args.text / "train.es").read_text("utf-8").splitlines(), strict=True)
    lines["train"] = [
        source for source, target in pairs if any(bare(word).lower() in people for word in target.split())
    ]
    for row in args.winomt.read_text("utf-8").splitlines():
        sentence = row.split("\t")[2]
        # Its variants share their first five words, and must fall on the same side.
        start = " ".join(word for word in sentence.lower().split()[:5] if word not in PRONOUNS)
        lines[PARTS[zlib.crc32(start.encode()) % len(PARTS)]].append(sentence)
    args.output.mkdir(parents=True, exist_ok=True)
    for name, own in lines.items():
        (args.output / f"{name}.en").write_text("".join(f"{line}\n" for line in dict.fromkeys(own)), "utf-8")


if __name__ == "__main__":
    main()
