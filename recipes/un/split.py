"""Split the UN corpus into three disjoint training parts and held-out text, the same in all six languages."""

import hashlib
import itertools
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from sacremoses import MosesTokenizer

from fairseq_neurons.cli.command import Parser, running
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import write_text
from fairseq_neurons.text.reading import decode_lines

LANGUAGES = ("en", "ar", "es", "fr", "ru", "zh")
HELD_OUT = ("analysis", "valid", "test")
PARTS = ("train1", "train2", "train3")
LOTS = (*HELD_OUT, "analysis", *PARTS * 5)
MAX_WORDS = 50  # of the English, as in the authors' toolkit
_HAN = re.compile("([\u3000-\u303f\u3400-\u9fff\uff00-\uffef])")


def rows(prefix: Path) -> Iterator[list[str]]:
    """A line at a time: the whole corpus is larger than our commands' limit for a text."""
    paths = [Path(f"{prefix}.{language}") for language in LANGUAGES]
    for number, row in enumerate(itertools.zip_longest(*map(_lines, paths)), 1):
        if any(row) and not all(row):
            lacking, other = (next(x for x, own in zip(paths, row, strict=True) if bool(own) == y) for y in (0, 1))
            if None in row:
                raise InputError(f"{paths[row.index(None)]} ends before line {number} of {other}: make them line up")
            raise InputError(f"{lacking}, line {number} is blank, but not in {other}: make the files line up")
        if any(row):
            yield list(row)


def _lines(path: Path) -> Iterator[str]:
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            yield " ".join(decode_lines(line, str(path), first_line=number)[0].split())


def split(prefix: Path, sizes: dict[str, int]) -> tuple[dict[str, list[list[str]]], Counter[str]]:
    """By a hash of the English sentence, each taken once. Also returns how many lines were left out, and why."""
    parts: dict[str, list[list[str]]] = {name: [] for name in sizes}
    seen = set()
    unused = Counter[str]()
    for row in rows(prefix):
        key = hashlib.sha256(row[0].casefold().encode()).digest()[:8]
        name = LOTS[int.from_bytes(key, "big") % len(LOTS)]
        if row[0].count(" ") >= MAX_WORDS or max(map(len, row)) > 20 * MAX_WORDS:
            unused["too long"] += 1
        elif key in seen or len(parts[name]) == sizes[name]:
            unused["repeated" if key in seen else "not needed"] += 1
        else:
            seen.add(key)
            parts[name].append(row)
    return parts, unused


def write(name: str, part: list[list[str]], folder: Path) -> None:
    for language, lines in zip(LANGUAGES, zip(*part, strict=True), strict=True):
        plain = folder / f"{name}.{language}"
        tokenised = folder / f"{name}.tok.{language}"
        text = "\n".join([*lines, ""])
        if plain.exists() and plain.read_bytes() != text.encode():
            raise InputError(f"{plain} comes from another corpus or size: use another work folder")
        write_text(plain, text)
        if not tokenised.exists():
            moses = MosesTokenizer(language)  # with the options of fairseq's --tokenizer moses
            spaced = (_HAN.sub(r" \1 ", line) for line in lines)  # Chinese is translated into characters
            tokens = (moses.tokenize(line, aggressive_dash_splits=True, return_str=True) for line in spaced)
            write_text(tokenised, "\n".join([*tokens, ""]))


def main() -> None:
    parser = Parser("split.py", __doc__)
    parser.add_argument("corpus", type=Path, metavar="PREFIX", help="such as UNv1.0.6way, for UNv1.0.6way.en and so on")
    parser.add_argument("--output", type=Path, required=True, metavar="DIR")
    parser.add_argument("--part", type=int, default=500_000, metavar="N", help="the most sentences of a training part")
    parser.add_argument("--held-out", type=int, default=4000, metavar="N", help=f"and of {', '.join(HELD_OUT)}")
    args = parser.parse_args()
    with running(parser):
        parts, unused = split(args.corpus, dict.fromkeys(PARTS, args.part) | dict.fromkeys(HELD_OUT, args.held_out))
        if not all(parts.values()):
            raise InputError(f"{args.corpus}.en has too few sentences to split in six: give more of the corpus")
        for name, part in parts.items():
            write(name, part, args.output)
        used = ", ".join(f"{len(part):,} {name}" for name, part in parts.items())
        print(f"{used}; left out: {', '.join(f'{count:,} {why}' for why, count in unused.items()) or 'none'}")


if __name__ == "__main__":
    main()
