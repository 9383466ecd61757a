"""Which line and which word each state belongs to, while a model runs.

Three things move them: an encoder may shift its padding, beam search reorders and drops the decoder's rows, and a
decoder shows its positions all at once or one at a time.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import torch
from fairseq.data import Dictionary
from torch import Tensor

from fairseq_neurons.model.architectures import Architecture, in_decoder
from fairseq_neurons.model.inputs.tokens import word_spans
from fairseq_neurons.model.state import Row, state_of
from fairseq_neurons.model.wrapping import around
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.text.words import Pool


@dataclass(frozen=True)
class Side:
    """The tokens that the encoder or the decoder is reading."""

    tokens: Tensor
    padding: Tensor  # of the states
    dictionary: Dictionary
    rows: Sequence[Row] | None
    source: "Side | None" = None  # of the decoder's side
    source_rows: Tensor | None = None  # for each of the decoder's rows, the one of `source` that it translates
    _spans: dict[int, list[range]] = field(default_factory=dict)

    @cached_property
    def rows_of_line(self) -> dict[int, list[int]]:
        found = defaultdict(list)
        for number, row in enumerate(self.rows or ()):
            found[row.line].append(number)
        return found

    def rows_of(self, lines: Sequence[int] | None) -> Sequence[int]:
        """None means all lines."""
        if lines is None:
            return range(len(self.tokens))
        return [row for line in dict.fromkeys(lines) for row in self.rows_of_line.get(line, ())]

    def positions(self, row: int, words: Sequence[int] | None) -> list[int]:
        """Of these words of one row, or of all its tokens."""
        ids, first = self._unpadded[row]
        if words is None:
            return list(range(first, first + len(ids)))
        spans = self.spans(row)
        return [place for word in dict.fromkeys(words) if word < len(spans) for place in spans[word]]

    def positions_of_pieces(self, row: int, pieces: Sequence[int]) -> list[int]:
        everything = self.positions(row, None)
        count = len(everything)
        return list(dict.fromkeys(everything[piece] for piece in pieces if -count <= piece < count))

    def pooled(self, row: int, pool: Pool) -> list[range]:
        """For each word of one row, the positions whose states stand for it in a store."""
        sentence = self.rows[row].sentence if self.rows else None
        spans = self.spans(row)
        if sentence is None:
            return [{"first": span[:1], "last": span[-1:], "mean": span}[pool] for span in spans]
        start = spans[0].start if spans else 0
        return [range(start + span.start, start + span.stop) for span in sentence.pooled(pool)]

    def spans(self, row: int) -> list[range]:
        """The positions of each word of one row."""
        if row not in self._spans:
            ids, first = self._unpadded[row]
            spans = word_spans(ids, self.dictionary, self.rows[row].sentence if self.rows else None)
            self._spans[row] = [range(first + span.start, first + span.stop) for span in spans]
        return self._spans[row]

    @cached_property
    def _unpadded(self) -> list[tuple[list[int], int]]:
        """Each row's tokens, and the position of the first one's state."""
        pad = self.dictionary.pad()
        firsts = self.padding.int().argmin(dim=1).tolist()
        rows = []
        for tokens, first in zip(self.tokens.tolist(), firsts, strict=True):
            rows.append(([token for token in tokens if token != pad], first))
        return rows


class Tracker:
    source: Side | None = None
    target: Side | None = None

    def __init__(self, architecture: Architecture) -> None:
        self._architecture = architecture
        self._model = architecture.model
        self._beams: list[Row] | None = None  # the sentence of each of the decoder's rows
        self._source_rows: Tensor | None = None
        self._first_step = 0
        self._steps_seen: Counter[str] = Counter()
        self.batches = 0

    @contextmanager
    def following(self, *, decoder: bool) -> Iterator[None]:
        with ExitStack() as wrappers:
            wrappers.enter_context(around(self._model.encoder, "forward", self._encode))
            if decoder:
                wrappers.enter_context(around(self._model.decoder, "forward", self._decode))
                reorder = "reorder_incremental_state_scripting"
                wrappers.enter_context(around(self._model.decoder, reorder, self._reorder))
            yield

    def rewind(self) -> None:
        self._steps_seen.clear()

    def locate(self, site: str, length: int) -> tuple[Side, range]:
        """The side that `site` lies on, and which of its positions the next `length` states there belong to."""
        side = self.source
        start = 0
        if in_decoder(site):
            side = self.target
            start = self._first_step + self._steps_seen[site]
            self._steps_seen[site] += length
        if side is None or start + length > side.tokens.size(1):
            raise InputError(f"{site} was reached in an unknown way: run the model through its `forward` methods")
        return side, range(start, start + length)

    def _encode(self, forward: Callable[..., Any], src_tokens: Tensor, *args: Any, **kwargs: Any) -> Any:
        padding = self._architecture.source_padding(src_tokens)
        rows = state_of(self._model).current.rows
        if rows and len(src_tokens) > len(rows):  # to align, fairseq reads each source once for each hypothesis
            rows = _repeated(rows, len(src_tokens) // len(rows))
        self.source = Side(src_tokens, padding, self._model.encoder.dictionary, rows)
        self._beams = None
        self._source_rows = None
        self.batches += 1
        return forward(src_tokens, *args, **kwargs)

    def _decode(self, forward: Callable[..., Any], prev_output_tokens: Tensor, *args: Any, **kwargs: Any) -> Any:
        tokens = prev_output_tokens
        dictionary = self._model.decoder.dictionary
        if self._beams is None and self.source and self.source.rows:
            beam = len(tokens) // len(self.source.rows)
            self._beams = _repeated([Row(row.line, None) for row in self.source.rows], beam)
        if self._source_rows is None and self.source:
            beam = max(len(tokens) // len(self.source.tokens), 1)
            self._source_rows = torch.arange(len(tokens), device=tokens.device) // beam
        self.target = Side(tokens, tokens.eq(dictionary.pad()), dictionary, self._beams, self.source, self._source_rows)
        incremental = (args[1] if len(args) > 1 else kwargs.get("incremental_state")) is not None
        self._first_step = tokens.size(1) - 1 if incremental else 0
        self._steps_seen.clear()
        return forward(tokens, *args, **kwargs)

    def _reorder(self, reorder: Callable[..., Any], incremental_state: Any, new_order: Tensor) -> Any:
        if self._beams is not None:
            self._beams = [self._beams[row] for row in new_order.tolist()]
        if self._source_rows is not None:
            self._source_rows = self._source_rows[new_order]
        return reorder(incremental_state, new_order)


def _repeated(rows: Sequence[Row], times: int) -> list[Row]:
    return [row for row in rows for _ in range(times)]
