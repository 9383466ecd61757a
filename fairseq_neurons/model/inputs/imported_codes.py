"""Splitting raw text into an imported model's pieces, and joining them again, as fairseq's --bpe does for its own."""

import io
import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from typing import Literal

from fairseq.data.encoders.gpt2_bpe_utils import bytes_to_unicode
from pydantic import BaseModel, ConfigDict
from tokenizers import Tokenizer, decoders

from fairseq_neurons.runtime.files import fingerprint
from fairseq_neurons.text.words import CONTINUES, WORD_START, readable_bytes

_UNKNOWN = "<unk>"
_STAND_IN = "\U0010fffd"  # a character that no vocabulary has, so that a model's own <unk> is read back as one
_ESCAPED_SPACE = re.compile(r"<U\+[0-9A-F]{4}>")
_JOIN_MARKED = decoders.Sequence([decoders.ByteFallback(), decoders.Fuse(), decoders.Replace(WORD_START, " ")])
_BYTE_OF = {letter: byte for byte, letter in bytes_to_unicode().items()}


def as_symbol(piece: str) -> str:
    """fairseq splits at any white space, so a symbol can hold none."""
    return re.sub(r"\s", lambda space: f"<U+{ord(space[0]):04X}>", piece)


class SavedCodes(BaseModel):
    """As a checkpoint holds them."""

    model_config = ConfigDict(frozen=True)

    kind: Literal["sentencepiece", "tokenizer", "byte tokenizer", "moses"]
    content: bytes  # of the sentencepiece model, of tokenizer.json, or of the merges that follow Moses
    language: str | None = None  # for Moses
    lowercase: bool = False

    def build(self, tags: Collection[str] = ()) -> "ImportedCodes":
        return _KINDS[self.kind](self, tags)


class ImportedCodes(ABC):
    """`tags` are left out of decoded text."""

    def __init__(self, saved: SavedCodes, tags: Collection[str]) -> None:
        self.fingerprint = fingerprint([saved.content, f"{saved.kind} {saved.language} {saved.lowercase}".encode()])
        self.target = self
        self._tags = frozenset(tags)
        self._lowercase = saved.lowercase

    def encode(self, line: str) -> str:
        text = line.replace(_UNKNOWN, _STAND_IN)
        pieces = self._split(text.lower() if self._lowercase else text)
        return " ".join(map(as_symbol, pieces)).replace(_STAND_IN, _UNKNOWN)

    def decode(self, line: str) -> str:
        pieces = [_ESCAPED_SPACE.sub(" ", piece) for piece in line.split() if piece not in self._tags]
        return " ".join(self.target._join(pieces).split())  # fairseq decodes with the one codes that it knows

    @abstractmethod
    def _split(self, text: str) -> list[str]:
        """An unknown piece keeps its characters, so that it can be traced to its word."""

    def _join(self, pieces: list[str]) -> str:
        return _JOIN_MARKED.decode(pieces)


class _SentencePiece(ImportedCodes):
    def __init__(self, saved: SavedCodes, tags: Collection[str]) -> None:
        import sentencepiece

        super().__init__(saved, tags)
        self._model = sentencepiece.SentencePieceProcessor(model_proto=saved.content)

    def _split(self, text: str) -> list[str]:
        return self._model.encode(text, out_type=str)


class _Tokenizer(ImportedCodes):
    def __init__(self, saved: SavedCodes, tags: Collection[str]) -> None:
        super().__init__(saved, tags)
        self._tokenizer = Tokenizer.from_buffer(saved.content)
        self._tokenizer.no_truncation()  # a file that was saved after training may have both on
        self._tokenizer.no_padding()
        self._tokenizer.encode_special_tokens = True  # "</s>" in a user's text is text

    def _split(self, text: str) -> list[str]:
        found = self._tokenizer.encode(text, add_special_tokens=False)
        spans = zip(found.tokens, found.offsets, strict=True)
        return [text[start:stop].strip() or piece if piece == _UNKNOWN else piece for piece, (start, stop) in spans]


class _ByteTokenizer(_Tokenizer):
    """GPT-2's, in which a letter of a piece stands for a byte."""

    def encode(self, line: str) -> str:
        return " ".join(self._split(line))

    def _join(self, pieces: list[str]) -> str:
        return decoders.ByteLevel().decode(pieces)

    def spell(self, pieces: Sequence[str]) -> list[str]:
        return readable_bytes([bytes(_BYTE_OF.get(letter, ord("?")) for letter in piece) for piece in pieces])


class _Moses(ImportedCodes):
    """As for the models of WMT19: normalised, tokenised, and then split by byte-pair encoding."""

    def __init__(self, saved: SavedCodes, tags: Collection[str]) -> None:
        from sacremoses import MosesDetokenizer, MosesPunctNormalizer, MosesTokenizer  # slow to import
        from subword_nmt.apply_bpe import BPE

        super().__init__(saved, tags)
        self._normaliser = MosesPunctNormalizer(
            saved.language, pre_replace_unicode_punct=True, post_remove_control_chars=True
        )
        self._tokenizer = MosesTokenizer(saved.language)
        self._detokenizer = MosesDetokenizer(saved.language)
        self._merges = BPE(io.StringIO(saved.content.decode()), separator=CONTINUES)

    def encode(self, line: str) -> str:
        """Its <unk> is a word of its own, and the normaliser would remove the stand-in."""
        parts = (line.lower() if self._lowercase else line).split(_UNKNOWN)
        return f" {_UNKNOWN} ".join(" ".join(self._split(part)) for part in parts).strip()

    def _split(self, text: str) -> list[str]:
        tokens = self._tokenizer.tokenize(self._normaliser.normalize(text), aggressive_dash_splits=True)
        return self._merges.segment_tokens(tokens)

    def _join(self, pieces: list[str]) -> str:
        return self._detokenizer.detokenize(f"{' '.join(pieces)} ".replace(f"{CONTINUES} ", "").split())


_KINDS: dict[str, type[ImportedCodes]] = {
    "sentencepiece": _SentencePiece,
    "tokenizer": _Tokenizer,
    "byte tokenizer": _ByteTokenizer,
    "moses": _Moses,
}
