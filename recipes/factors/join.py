"""Make long sentences out of Tatoeba's short ones, by joining 2 to 5 pairs into one."""

import argparse
import random
from collections.abc import Iterator
from pathlib import Path

FEWEST = 2
MOST = 5
FILES = ("en", "es", "tok.en", "tok.es")


def groups(lines: int) -> Iterator[slice]:
    """The same for every file of that many lines, so that they stay parallel."""
    draws = random.Random(1)
    start = 0
    while start < lines:
        stop = start + draws.randint(FEWEST, MOST)
        yield slice(start, stop)
        start = stop


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path, help="the folder that recipes/tatoeba/prepare.py wrote")
    parser.add_argument("output", type=Path)
    args = parser.parse_args()
    args.output.mkdir(parents=True, exist_ok=True)
    for part in ("train", "valid", "test"):
        for ending in FILES:
            name = f"{part}.{ending}"
            lines = (args.text / name).read_text(encoding="utf-8").removesuffix("\n").split("\n")
            joined = [" ".join(lines[group]) + "\n" for group in groups(len(lines))]
            (args.output / name).write_text("".join(joined), encoding="utf-8")


if __name__ == "__main__":
    main()
