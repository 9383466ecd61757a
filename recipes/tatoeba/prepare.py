"""Split Tatoeba's English-Spanish pairs into train, valid and test, and write each plain and Moses-tokenised."""

import hashlib
import io
import re
import urllib.request
import zipfile
from pathlib import Path

from sacremoses import MosesTokenizer

from fairseq_neurons.cli.command import Parser, running
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import atomic_write, write_text
from fairseq_neurons.text.reading import MAX_BYTES, decode_lines, read_file

URL = "https://www.manythings.org/anki/spa-eng.zip"
HELD_OUT = 0.03  # of the English sentences, for each of test and valid

Pair = tuple[str, str]


def fetch(url: str, path: Path) -> None:
    cure = "download it in a browser and give its path"
    request = urllib.request.Request(url, headers={"User-Agent": "Mozilla/5.0 (fairseq-neurons)", "Accept": "*/*"})
    try:
        with urllib.request.urlopen(request, timeout=60) as response:
            content = response.read(MAX_BYTES)
    except OSError as error:
        raise InputError(f"cannot fetch {url} ({error}): {cure}") from None
    if not zipfile.is_zipfile(io.BytesIO(content)):
        raise InputError(f"{url} did not answer with a whole zip file: {cure}")
    with atomic_write(path) as file:
        file.write(content)


def read_zip(path: Path) -> list[str]:
    try:
        with zipfile.ZipFile(path) as archive:
            texts = [
                member
                for member in archive.infolist()
                if member.filename.endswith((".txt", ".tsv")) and not Path(member.filename).name.startswith(("_", "."))
            ]
            if len(texts) != 1 or texts[0].file_size > MAX_BYTES:
                raise InputError(f"{path} does not hold one corpus of up to 1 GiB: unpack it and give spa.txt")
            return decode_lines(archive.read(texts[0]), f"{path} ({texts[0].filename})")
    except zipfile.BadZipFile:
        raise InputError(f"{path} is not a whole zip file: download it again") from None


def read_pairs(path: Path) -> set[Pair]:
    """English TAB Spanish, and perhaps TAB attribution."""
    pairs = set()
    for number, line in enumerate(read_zip(path) if path.suffix.lower() == ".zip" else read_file(path), 1):
        if line.strip():
            english, spanish, *_ = (" ".join(cell.split()) for cell in f"{line}\t".split("\t"))
            if not (english and spanish):
                raise InputError(f"{path}, line {number}: not English TAB Spanish; mend or remove the line")
            if english.startswith("CC-BY") or spanish.startswith("CC-BY"):
                raise InputError(f"{path}, line {number}: the attribution must be third, after English and Spanish")
            if english[0] == english[-1] == '"' and english.count('""') > 1:
                raise InputError(f"{path}, line {number}: a spreadsheet has added quotes; use the file as downloaded")
            pairs.add((english, spanish))
    if pairs and all(english.startswith('"') for english, _ in pairs):
        raise InputError(f"{path}, line 1: a spreadsheet has added quotes; use the file as downloaded")
    return pairs


def split(pairs: set[Pair]) -> dict[str, list[Pair]]:
    """By a hash of the English sentence's letters and digits, so that all its translations stay together.

    A sentence lands in the same part whichever edition of the corpus it comes from. The held-out parts keep one
    translation of each.
    """
    parts: dict[str, list[Pair]] = {"train": [], "valid": [], "test": []}
    held_out = set()
    for pair in sorted(pairs, key=lambda pair: hashlib.sha256("\t".join(pair).encode()).digest()):
        letters = re.sub(r"\W+", "", pair[0].casefold())
        lot = int.from_bytes(hashlib.sha256(letters.encode()).digest()[:8], "big") / 2**64
        if lot >= 2 * HELD_OUT:
            parts["train"].append(pair)
        elif letters not in held_out:
            held_out.add(letters)
            parts["test" if lot < HELD_OUT else "valid"].append(pair)
    return parts


def write(parts: dict[str, list[Pair]], folder: Path, target: str = "es") -> None:
    for name, pairs in parts.items():
        for language, sentences in zip(("en", target), zip(*pairs, strict=True), strict=True):
            plain = folder / f"{name}.{language}"
            tokenised = folder / f"{name}.tok.{language}"
            text = "".join(f"{sentence}\n" for sentence in sentences)
            if plain.exists() and plain.read_bytes() != text.encode():
                raise InputError(f"{plain} comes from another corpus: use another work folder, or delete this one")
            write_text(plain, text)
            if not tokenised.exists():
                moses = MosesTokenizer(language)  # with the options of fairseq's --tokenizer moses
                lines = (moses.tokenize(line, aggressive_dash_splits=True, return_str=True) for line in sentences)
                write_text(tokenised, "".join(f"{line}\n" for line in lines))


def main() -> None:
    parser = Parser("prepare.py", __doc__)
    parser.add_argument("corpus", type=Path, nargs="?", help="spa-eng.zip or the file in it (default: fetch it)")
    parser.add_argument("--output", type=Path, required=True, metavar="DIR")
    parser.add_argument("--url", default=URL, help="default: %(default)s")
    parser.add_argument("--language", default="es", help="of the corpus's second column (default: es)")
    args = parser.parse_args()
    with running(parser):
        corpus = args.corpus or args.output / "spa-eng.zip"
        if not args.corpus and not corpus.exists():
            fetch(args.url, corpus)
        pairs = read_pairs(corpus)
        parts = split(pairs)
        if not all(parts.values()):
            raise InputError(f"{corpus} has {len(pairs)} pairs, too few to hold some out: give the whole corpus")
        write(parts, args.output, args.language)
        counts = ", ".join(f"{len(part):,} {name}" for name, part in parts.items())
        spare = len(pairs) - sum(map(len, parts.values()))
        print(f"{len(pairs):,} distinct pairs: {counts}; {spare:,} further translations of held-out sentences unused")


if __name__ == "__main__":
    main()
