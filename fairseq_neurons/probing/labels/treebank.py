"""A CoNLL-U file, read once: it may be a pipe, and it may serve both as the text and for its tags."""

import os
from collections.abc import Iterator
from dataclasses import dataclass

from fairseq_neurons.runtime.files import AnyPath, name_of
from fairseq_neurons.text.conllu import Tree, read_trees
from fairseq_neurons.text.reading import (
    Text,
    TextFile,
    TextLike,
    as_text,
    read_file,
    text_of,
)
from fairseq_neurons.text.tags import with_spaces


@dataclass(frozen=True, eq=False)
class Treebank:
    name: str
    lines: list[str]

    def trees(self) -> Iterator[Tree]:
        return read_trees(self.lines, self.name)

    def readings(self) -> Iterator[Text]:
        """As it may have been extracted: token by token, with or without the spaces inside tokens, or as written."""
        trees = list(self.trees())
        yield text_of([tree.segmented for tree in trees], self.name)
        yield text_of([with_spaces(tree.segmented) for tree in trees], self.name)
        yield text_of([tree.text for tree in trees], self.name)


def as_text_or_treebank(text: TextLike | Treebank) -> Text | Treebank:
    if isinstance(text, Treebank):
        return text
    if not isinstance(text, str | os.PathLike):
        return as_text(text)
    file = TextFile.read(text)
    return Treebank(file.name, file.lines) if file.is_conllu else file.text()


def read_together(
    text: TextLike | Treebank | None, conllu: AnyPath | Treebank | None
) -> tuple[Text | Treebank | None, Treebank | None]:
    """The text of a plain array and the treebank, either of which may be missing. One path is read once."""
    treebank = Treebank(name_of(conllu), read_file(conllu)) if isinstance(conllu, str | os.PathLike) else conllu
    if isinstance(text, str | os.PathLike) and treebank is not None and name_of(text) == treebank.name:
        return treebank, treebank
    return None if text is None else as_text_or_treebank(text), treebank
