"""A vocabulary in fairseq's order, which starts with <s>, <pad>, </s> and <unk>, and where each row comes from."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import sentencepiece
import torch
from torch import Tensor

from fairseq_neurons.model.inputs.imported_codes import SavedCodes, as_symbol
from fairseq_neurons.model.loading.importing.repository import Repository
from fairseq_neurons.runtime.errors import InputError

SPECIAL = ("<s>", "<pad>", "</s>", "<unk>")
TOKENIZER = "tokenizer.json"


@dataclass(frozen=True)
class Symbols:
    names: list[str]  # without the special ones, as in a dictionary's file
    rows: list[int]  # of Hugging Face's matrices, for the special symbols and then for `names`
    unused: list[str]  # of `names`, those made up for rows that have no piece

    @classmethod
    def of(cls, ids: Mapping[str, int], size: int, special: Sequence[int] = range(4)) -> "Symbols":
        """`special` has the row for each of fairseq's special symbols. A family without <s> repeats another."""
        pieces = {row: as_symbol(piece) for piece, row in ids.items()}
        others = [row for row in range(size) if row not in special]
        named = {row: pieces[row] for row in others if pieces.get(row) and pieces[row] not in SPECIAL}
        made_up = {row: f"<unused{row}>" for row in others if row not in named}
        return cls([named.get(row) or made_up[row] for row in others], [*special, *others], list(made_up.values()))

    def arranged(self, matrix: Tensor) -> Tensor:
        """Copied only if the order changes."""
        return matrix if self.rows == list(range(len(matrix))) else matrix[torch.tensor(self.rows)]


@dataclass(frozen=True)
class Pieces:
    """A tokenizer as its files have it."""

    codes: SavedCodes
    ids: dict[str, int]
    tags: list[str]  # those that are marked as special, or were added as tags

    def with_tags(self, tags: Sequence[str]) -> "Pieces":
        """Those that it lacks follow its last piece."""
        new = [tag for tag in tags if tag not in self.ids]
        ids = self.ids | {tag: row for row, tag in enumerate(new, len(self.ids))}
        return Pieces(self.codes, ids, list(dict.fromkeys([*self.tags, *tags])))


def from_tokenizer_file(repository: Repository) -> Pieces:
    saved = repository.json(TOKENIZER)
    vocabulary = saved["model"]["vocab"]
    ids = vocabulary if isinstance(vocabulary, dict) else {piece: row for row, (piece, _) in enumerate(vocabulary)}
    added = saved.get("added_tokens", [])
    ids = ids | {token["content"]: token["id"] for token in added}
    tags = [token["content"] for token in added if token["special"] and token["content"] not in SPECIAL]
    bytes_are_letters = "ByteLevel" in json.dumps(saved["pre_tokenizer"])
    codes = SavedCodes(kind="byte tokenizer" if bytes_are_letters else "tokenizer", content=repository.read(TOKENIZER))
    return Pieces(codes, ids, tags)


def from_sentencepiece(repository: Repository, file: str) -> Pieces:
    codes = SavedCodes(kind="sentencepiece", content=repository.read(file))
    try:
        model = sentencepiece.SentencePieceProcessor(model_proto=codes.content)
    except RuntimeError:
        raise repository.damaged(file) from None
    return Pieces(codes, {model.id_to_piece(row): row for row in range(model.get_piece_size())}, [])


def from_fairseqs_sentencepiece(repository: Repository) -> Pieces:
    """fairseq's dictionary was made from the model's pieces, with its four special symbols for the model's three."""
    pieces = from_sentencepiece(repository, "sentencepiece.bpe.model")
    symbols = [*SPECIAL, *list(pieces.ids)[3:]]
    return Pieces(pieces.codes, {symbol: row for row, symbol in enumerate(symbols)}, [])


def with_added_tokens(pieces: Pieces, repository: Repository) -> Pieces:
    """Without tokenizer.json, they are listed beside the codes. Only tags can be honoured, since codes cannot grow."""
    listed = repository.tokenizer_config.get("added_tokens_decoder", {})
    added = repository.optional_json("added_tokens.json") | {each["content"]: int(row) for row, each in listed.items()}
    special = {each["content"] for each in listed.values() if each.get("special")} | set(_extra_special(repository))
    new = {token: row for token, row in added.items() if token not in SPECIAL and pieces.ids.get(token) != row}
    words = [token for token in new if token not in special and token not in pieces.tags]
    if words:
        raise InputError(
            f"{repository.name} has words that were added to its tokenizer, such as {words[0]!r}, and no {TOKENIZER} "
            "to split text into them: save its tokenizer again, with a fast tokenizer"
        )
    return Pieces(pieces.codes, pieces.ids | new, list(dict.fromkeys([*pieces.tags, *new])))


def _extra_special(repository: Repository) -> list[str]:
    config = repository.tokenizer_config
    tokens = config.get("additional_special_tokens") or config.get("extra_special_tokens") or []
    return [token if isinstance(token, str) else token["content"] for token in tokens]
