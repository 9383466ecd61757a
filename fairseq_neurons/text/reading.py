"""The one reader of users' text: UTF-8, a sentence a line, and only a line feed ends a line."""

import logging
import os
from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import AnyPath, lines_fingerprint
from fairseq_neurons.text.conllu import read_trees

logger = logging.getLogger(__name__)

MAX_BYTES = 1 << 30


@dataclass(frozen=True)
class Text:
    """Lines whose words stand one space apart. Blank lines stay, so line n here is line n of the user's file."""

    name: str
    lines: tuple[str, ...]

    def where(self, index: int) -> str:
        return f"{self.name}, line {index + 1}"

    def keeping(self, indices: Container[int]) -> "Text":
        """The same text with every other line blank."""
        return replace(self, lines=tuple(line if index in indices else "" for index, line in enumerate(self.lines)))

    @property
    def fingerprint(self) -> str:
        """Equal for texts with the same words in the same sentences, however the files were saved."""
        return lines_fingerprint(line for line in self.lines if line)


TextLike = Text | AnyPath | Sequence[str]


def read_file(path: Path) -> list[str]:
    """The file's lines, as they are."""
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_BYTES >> 30} GiB: use a part of it")
    return decode_lines(path.read_bytes(), str(path))


def decode_lines(content: bytes, name: str, first_line: int = 1) -> list[str]:
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + first_line
        raise InputError(f"{name}, line {line}: not UTF-8 text; save the file as UTF-8") from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + first_line
        raise InputError(f"{name}, line {line}: a NUL byte, so this is UTF-16 or not text; save the file as UTF-8")
    if "\n" not in text and "\r" in text.strip():
        raise InputError(
            f"{name}, line {first_line}: its lines end in a bare CR; save the file with LF or CRLF line ends"
        )
    return text.removesuffix("\n").split("\n")


def is_conllu(path: AnyPath) -> bool:
    return Path(path).suffix.lower() == ".conllu"


def as_text(text: TextLike, name: str = "the text") -> Text:
    """A file (a `str` is a path) or a list of sentences. A .conllu file gives its sentences as they were written."""
    if isinstance(text, Text):
        return text
    lines: Sequence[str]
    if isinstance(text, str | os.PathLike):
        name, lines = str(text), read_file(Path(text))
        if is_conllu(text):
            lines = [tree.text for tree in read_trees(lines, name)]
    else:
        lines = text
    result = Text(name, tuple(" ".join(line.split()) for line in lines))
    if not any(result.lines):
        raise InputError(f"{name} is empty: give text with one sentence a line")
    return result


def as_parallel(source: TextLike, reference: TextLike, *, blanks_must_match: bool = False) -> tuple[Text, Text]:
    """Two texts with the same number of lines. Surplus blank lines at the very end of either are forgiven."""
    left, right = as_text(source, "the source"), as_text(reference, "the reference")
    count = min(len(left.lines), len(right.lines))
    if any(left.lines[count:] + right.lines[count:]):
        raise InputError(
            f"{left.name} has {len(left.lines):,} lines but {right.name} has {len(right.lines):,}: "
            "give one reference line for each source line, blank lines included"
        )
    left, right = replace(left, lines=left.lines[:count]), replace(right, lines=right.lines[:count])
    lopsided = [index for index in range(count) if bool(left.lines[index]) != bool(right.lines[index])]
    if lopsided:
        blank, other = (right, left) if left.lines[lopsided[0]] else (left, right)
        if blanks_must_match:
            raise InputError(f"{blank.where(lopsided[0])} is blank, but not in {other.name}: make the files line up")
        logger.warning(
            f"{blank.where(lopsided[0])} is blank, but not in {other.name} ({len(lopsided):,} such in all); "
            "they are scored as they stand, so check that the files line up"
        )
    return left, right
