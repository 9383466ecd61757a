"""CoNLL-U files, with multi-word tokens (1-2) and empty nodes (3.1)."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.text.tags import INNER_SPACE, Token, Word, tokens_by_word

_ID = re.compile(r"(\d{1,9})(?:([-.])(\d{1,9}))?")


@dataclass
class Tree:
    line: int  # where it begins, from 1
    surface: list[tuple[str, list[Token]]] = field(default_factory=list)  # as written, with its syntactic words
    text: str = ""

    @property
    def segmented(self) -> str:
        """With a space after every token, whatever the original had. A token such as "10 000" stays one word."""
        return " ".join(INNER_SPACE.join(form.split()) for form, _ in self.surface)

    def by_word(self, words: Sequence[str]) -> list[Word] | None:
        """`words` may spell the sentence as written ("del") or its syntactic words ("de el"), spaced in any way."""
        syntactic = [(token.text, [token]) for _, tokens in self.surface for token in tokens]
        return tokens_by_word(words, self.surface) or tokens_by_word(words, syntactic)


def holds_trees(lines: Sequence[str]) -> bool:
    """Whether the first line that is no comment has CoNLL-U's ten columns, and is of word 1."""
    first = next((line for line in lines if line.strip() and not line.lstrip().startswith("#")), "")
    columns = first.rstrip().split("\t")
    number = _ID.fullmatch(columns[0].strip())
    return len(columns) == 10 and number is not None and int(number[1]) <= 1


def read_trees(lines: Sequence[str], name: str) -> Iterator[Tree]:
    tree = None
    last = covered = 0  # the last word's number, and that of the last in a multi-word token
    for number, line in enumerate([*lines, ""], 1):
        where = f"{name}, line {number}"
        if not line.strip():
            if tree and covered > last:
                raise InputError(f"{where}: the sentence ends inside a multi-word token; add its word {last + 1}")
            if tree:
                yield tree
            tree = None
            last = covered = 0
        elif not line.lstrip().startswith("#"):
            fields = [part.strip() for part in line.rstrip().split("\t")]
            match = _ID.fullmatch(fields[0])
            if len(fields) != 10 or not match or not fields[1]:
                raise InputError(
                    f"{where}: not CoNLL-U ({len(fields)} columns, the first {fields[0][:20]!r}); "
                    "give 10 columns between tabs, from ID and FORM to MISC"
                )
            if match[2] == ".":  # an empty node is not in the text
                continue
            if int(match[1]) != last + 1:
                raise InputError(
                    f"{where}: word {match[1]} follows word {last}; number them in order, with a blank line "
                    "between sentences and nowhere else"
                )
            tree = tree or Tree(number)
            if int(match[1]) > covered:
                tree.surface.append((fields[1], []))
                tree.text += fields[1] + ("" if "spaceafter=no" in fields[9].lower() else " ")
            if match[2]:
                covered = int(match[3])
            else:
                tree.surface[-1][1].append(_token(fields))
                last += 1


def _token(fields: list[str]) -> Token:
    lemma, pos, tag, features, _, dep = ("" if value == "_" else value for value in fields[2:8])
    pairs = (pair.partition("=") for pair in features.split("|") if pair)
    head = int(fields[6]) - 1 if fields[6].isdecimal() and len(fields[6]) < 10 and int(fields[6]) else None
    values = {name: value for name, _, value in pairs}
    return Token(fields[1], lemma, pos.upper(), tag, dep, values, index=int(fields[0]) - 1, head=head)
