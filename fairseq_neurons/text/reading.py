"""The one reader of users' text: UTF-8, a sentence a line, and only a line feed ends a line."""

import logging
import os
import unicodedata
from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from fairseq_neurons.runtime.errors import InputError, MissingFile
from fairseq_neurons.runtime.files import STANDARD_INPUT, AnyPath, lines_fingerprint, name_of, read_whole
from fairseq_neurons.text.conllu import holds_trees, read_trees

logger = logging.getLogger(__name__)

MAX_BYTES = 1 << 30
_GZIP = b"\x1f\x8b"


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


def canonical(text: str) -> str:
    """One spelling of all that look alike: composed (NFC), and without the BOMs that joining files leaves."""
    return unicodedata.normalize("NFC", text.replace("\ufeff", ""))


def read_file(path: AnyPath) -> list[str]:
    """The canonical lines of a file, a .gz file, a pipe or "-", with their spaces and tabs as they are."""
    return decode_lines(read_whole(path, MAX_BYTES, "use a part of it"), name_of(path))


def decode_lines(content: bytes, name: str, first_line: int = 1, *, composed: bool = True) -> list[str]:
    """Lines that hold the names of files must not be `composed`."""
    try:
        text = content.decode("utf-8")
    except UnicodeDecodeError as error:
        if content.startswith(_GZIP):
            raise InputError(f"{name} is compressed: give it a name that ends in .gz, or unpack it") from None
        line = error.object.count(b"\n", 0, error.start) + first_line
        raise InputError(f"{name}, line {line}: not UTF-8 text; save the file as UTF-8") from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + first_line
        raise InputError(f"{name}, line {line}: a NUL byte, so this is UTF-16 or not text; save the file as UTF-8")
    if "\n" not in text and "\r" in text.strip():
        raise InputError(
            f"{name}, line {first_line}: its lines end in a bare CR; save the file with LF or CRLF line ends"
        )
    lines = text.removesuffix("\n").split("\n")
    return [canonical(line) if composed else line.removeprefix("\ufeff") for line in lines]


def is_conllu(path: AnyPath, lines: Sequence[str] = ()) -> bool:
    """By its name, or by its first word line."""
    return Path(path).name.lower().removesuffix(".gz").endswith(".conllu") or holds_trees(lines)


def as_text(text: TextLike, name: str = "the text", *, as_written: bool = False) -> Text:
    """A file (a `str` is a path) or a list of sentences.

    The words of CoNLL-U are its own tokens. `as_written` spaces them as in the original, for text that is scored.
    """
    if isinstance(text, Text):
        return text
    if not isinstance(text, str | os.PathLike):
        return text_of(text, name)
    lines = read_text_file(text)
    if is_conllu(text, lines):
        trees = read_trees(lines, name_of(text))
        lines = [tree.text if as_written else tree.segmented for tree in trees]
    return text_of(lines, name_of(text))


def read_text_file(path: AnyPath) -> list[str]:
    """As `read_file`, for what may be a sentence given by mistake."""
    if isinstance(path, str) and path != STANDARD_INPUT and not os.path.exists(path):  # noqa: PTH110  (it may be long)
        raise MissingFile(f"{path[:200]}: no such file; a text is the path of a file, or in Python a list of sentences")
    return read_file(path)


def text_of(lines: Sequence[str], name: str) -> Text:
    for number, line in enumerate(lines, 1):
        if not isinstance(line, str):
            raise InputError(f"{name}, line {number} is a {type(line).__name__}: give each sentence as one string")
    text = Text(name, tuple(" ".join(canonical(line).split()) for line in lines))
    if not any(text.lines):
        once = " (it can be read only once)" if name == name_of(STANDARD_INPUT) else ""
        raise InputError(f"{name} is empty{once}: give text with one sentence a line")
    return text


def as_parallel(source: TextLike, reference: TextLike, *, blanks_must_match: bool = False) -> tuple[Text, Text]:
    """Two texts with the same number of lines. Surplus blank lines at the very end of either are forgiven."""
    left = as_text(source, "the source")
    right = as_text(reference, "the reference")
    count = min(len(left.lines), len(right.lines))
    if any(left.lines[count:] + right.lines[count:]):
        raise InputError(
            f"{left.name} has {len(left.lines):,} lines but {right.name} has {len(right.lines):,}: "
            "give one reference line for each source line, blank lines included"
        )
    left = replace(left, lines=left.lines[:count])
    right = replace(right, lines=right.lines[:count])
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
