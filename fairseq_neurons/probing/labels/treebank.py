"""A CoNLL-U file, read once: it may be a pipe, and it may serve both as the text and for its tags."""

import os
from collections.abc import Iterator
from dataclasses import dataclass

from fairseq_neurons.runtime.files import AnyPath, name_of
from fairseq_neurons.text.conllu import Tree, read_trees
from fairseq_neurons.text.reading import Text, TextLike, as_text, is_conllu, read_file, read_text_file, text_of


@dataclass(frozen=True, eq=False)
class Treebank:
    name: str
    lines: list[str]

    def trees(self) -> Iterator[Tree]:
        return read_trees(self.lines, self.name)

    def by_tokens(self) -> Text:
        return text_of([tree.segmented for tree in self.trees()], self.name)

    def as_written(self) -> Text:
        return text_of([tree.text for tree in self.trees()], self.name)


def as_text_or_treebank(text: TextLike | Treebank) -> Text | Treebank:
    if isinstance(text, Treebank):
        return text
    if not isinstance(text, str | os.PathLike):
        return as_text(text)
    lines = read_text_file(text)
    return Treebank(name_of(text), lines) if is_conllu(text, lines) else text_of(lines, name_of(text))


def read_together(
    text: TextLike | Treebank | None, conllu: AnyPath | Treebank | None
) -> tuple[Text | Treebank | None, Treebank | None]:
    """The text of a plain array and the treebank, either of which may be missing. One path is read once."""
    treebank = Treebank(name_of(conllu), read_file(conllu)) if isinstance(conllu, str | os.PathLike) else conllu
    if isinstance(text, str | os.PathLike) and treebank is not None and name_of(text) == treebank.name:
        return treebank, treebank
    return None if text is None else as_text_or_treebank(text), treebank
