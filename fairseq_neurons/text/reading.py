"""The one reader of users' text: UTF-8, a sentence a line, and only a line feed ends a line."""

import os
import unicodedata
from collections.abc import Container, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from fairseq_neurons.runtime.errors import InputError, MissingFile
from fairseq_neurons.runtime.files import STANDARD_INPUT, AnyPath, exists, lines_fingerprint, name_of, read_whole
from fairseq_neurons.text.choice import AS_IS, UNMARKED, FileChoice
from fairseq_neurons.text.conllu import holds_trees, read_trees
from fairseq_neurons.text.correspondence import find_shift
from fairseq_neurons.text.layouts import table_in
from fairseq_neurons.text.layouts.marks import MARKS_LOOKED_AT, first_mark, without_marks
from fairseq_neurons.text.table import PLAIN, TableRow, TextTable

MAX_BYTES = 1 << 30
_GZIP = b"\x1f\x8b"


@dataclass(frozen=True)
class Text:
    """Lines whose words stand one space apart. Blank lines stay, so line n here is line n of the user's file."""

    name: str
    lines: tuple[str, ...]
    places: Sequence[str] = field(default=(), kw_only=True, compare=False, repr=False)  # of lines taken from a table

    def place(self, index: int) -> str:
        return self.places[index] if index < len(self.places) else f"line {index + 1}"

    def where(self, index: int) -> str:
        return f"{self.name}, {self.place(index)}"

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
    """The canonical lines of a file, a .gz file, a pipe or "-", with their spaces and tabs as they are.

    Where the path names columns after a #, the lines hold those, between tabs.
    """
    file = TextFile.read(path)
    table = file.table() if file.choice.columns else None
    return ["\t".join(row.cells) for row in table.rows] if table else file.lines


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


@dataclass(frozen=True)
class TextFile:
    """A file's lines, read once, since a pipe allows no more. They may turn out to be text, a table or a treebank."""

    name: str
    choice: FileChoice
    lines: list[str] = field(repr=False)

    @classmethod
    def read(cls, path: AnyPath) -> "TextFile":
        choice = FileChoice.of(path)
        if isinstance(path, str) and not exists(choice.file):
            raise MissingFile(f"{path[:200]}: no such file; give the path of a file, or in Python a list of sentences")
        lines = decode_lines(read_whole(choice.file, MAX_BYTES, "use a part of it"), name_of(choice.file))
        return cls(name_of(path), choice, lines)

    @property
    def is_conllu(self) -> bool:
        """By its name, or by its first word line."""
        choice = self.choice
        return not choice.as_is and not choice.columns and (choice.ending == ".conllu" or holds_trees(self.lines))

    def table(self, *, expected: bool = False) -> TextTable | None:
        """With the chosen columns only. None for plain text, and for a treebank."""
        choice = self.choice
        if self.is_conllu or (choice.as_is and not choice.columns):
            return None
        table = self._found if not expected else table_in(self.lines, self.name, choice, expected=True)
        if choice.columns:
            table = (table or self.one_column()).choose(choice.columns)
        return table and self._unmarked(table)

    def one_column(self) -> TextTable:
        rows = [TableRow(number, (line.strip(),) if line.strip() else ()) for number, line in enumerate(self.lines, 1)]
        return TextTable(self.name, rows, layout=PLAIN)

    def text(self, *, as_written: bool = False) -> Text:
        """Whatever is not plain text is refused, unless one of its columns was chosen."""
        if self.is_conllu:
            trees = read_trees(self.lines, self.name)
            return text_of([tree.text if as_written else tree.segmented for tree in trees], self.name)
        table = self.table()
        if table is None:
            return self._without_marks(text_of(self.lines, self.name))
        if not table.chosen:
            raise self.refusal(table)
        if len(self.choice.columns) > 1:
            raise InputError(f"{self.name} names {len(self.choice.columns)} columns, and one text is needed: name one")
        return column_text(table, 0, self.name)

    def refusal(self, table: TextTable) -> InputError:
        """Of a table in the place of plain text."""
        file = self.choice.file
        chosen = f"{file}#{table.heading(table.likeliest_text())}"
        cure = f"name the column to read, as in {chosen}, among {table.described()}"
        return InputError(
            f"{self.name} is {table.layout}, not plain text: {cure if table.width > 1 else f'give it as {chosen}'} "
            f"({file}#{AS_IS} reads whole lines)"
        )

    @cached_property
    def _found(self) -> TextTable | None:
        return table_in(self.lines, self.name, self.choice)

    def _unmarked(self, table: TextTable) -> TextTable:
        if not self.choice.unmarked:
            if table.chosen:
                self.check_no_marks(table)
            return table
        return replace(table, rows=[replace(row, cells=tuple(map(without_marks, row.cells))) for row in table.rows])

    def _without_marks(self, text: Text) -> Text:
        if self.choice.unmarked:
            return text_of(list(map(without_marks, text.lines)), text.name)
        self.check_no_marks(replace(self, lines=self.lines[:MARKS_LOOKED_AT]).one_column())
        return text

    def check_no_marks(self, table: TextTable) -> None:
        found = first_mark([" ".join(row.cells) for row in table.rows[:MARKS_LOOKED_AT]])
        if found and not self.choice.as_is:
            index, mark = found
            asking = f"{self.choice.file}#{''.join(f'{column},' for column in self.choice.columns)}"
            raise InputError(
                f"{table.where(table.rows[index])} has marks such as {mark}, which would count as words: "
                f"give {asking}{UNMARKED} to drop them, or {asking}{AS_IS} to keep them"
            )


def as_text(text: TextLike, name: str = "the text", *, as_written: bool = False) -> Text:
    """A file (a `str` is a path), a column of one (test.tsv#3), or a list of sentences.

    The words of CoNLL-U are its own tokens. `as_written` spaces them as in the original, for text that is scored.
    """
    if isinstance(text, Text):
        return text
    if isinstance(text, str | os.PathLike):
        return TextFile.read(text).text(as_written=as_written)
    listed = text_of(text, name)
    _check_are_sentences(list(text), name)
    return listed


def _check_are_sentences(lines: list[str], name: str) -> None:
    """A list may hold the lines of a file that nobody parsed."""
    if sum(bool(line.strip()) for line in lines) < 2:
        return
    cure = "give the sentences alone, or the path of their file"
    if table := table_in(lines, name, FileChoice(name)):
        raise InputError(f"{name} is {table.layout}, not plain text: {cure}")
    if found := first_mark(lines):
        raise InputError(f"{name}, line {found[0] + 1} has marks such as {found[1]}: {cure}")


def read_table(path: AnyPath, *, expected: bool = False) -> TextTable:
    """Any layout, with the columns that the path names after a #, or else all. Plain text has one column.

    Where several columns are `expected`, any commas or semicolons that divide the lines evenly are separators.
    """
    file = TextFile.read(path)
    table = file.table(expected=expected) or file.one_column()
    file.check_no_marks(table)
    return table


def column_text(table: TextTable, column: int, name: str) -> Text:
    return replace(text_of(table.column(column), name), places=tuple(map(table.place, table.rows)))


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
            f"{left.name} has {len(left.lines):,} lines but {right.name} has {len(right.lines):,}"
            f"{_where_they_part(left, right)}: "
            "give one reference line for each source line, blank lines included"
        )
    left = replace(left, lines=left.lines[:count])
    right = replace(right, lines=right.lines[:count])
    lopsided = [index for index in range(count) if bool(left.lines[index]) != bool(right.lines[index])]
    if lopsided and blanks_must_match:
        blank, other = (right, left) if left.lines[lopsided[0]] else (left, right)
        raise InputError(
            f"{blank.where(lopsided[0])} is blank, but not in {other.name}{_where_they_part(left, right)}: "
            "make the files line up"
        )
    return left, right


def _where_they_part(source: Text, translation: Text) -> str:
    shift = find_shift(source.lines, translation.lines)
    return f"; {shift.describe(source.place)}" if shift else ""
