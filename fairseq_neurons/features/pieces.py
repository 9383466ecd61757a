"""A site's state at every piece of a text, end-of-sentence and language tags included, a bufferful at a time."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from fairseq_neurons.model.architectures import architecture_of, in_decoder, site_named
from fairseq_neurons.model.identity import only_member
from fairseq_neurons.model.inputs.batches import Batch, even_batches
from fairseq_neurons.model.inputs.parallel import ParallelText
from fairseq_neurons.model.running.decoding import Decoding, run_encoder
from fairseq_neurons.model.running.recording import recorded
from fairseq_neurons.runtime.errors import InputError

_NUMBERS_A_BUFFER = 1 << 26
_LINES_AT_ONCE = 2000  # that are tokenised and batched together


class PieceReader:
    """A decoder site reads the text's target, or else the model's own translations."""

    def __init__(self, text: ParallelText, site: str) -> None:
        self.text = text
        self._name = site
        self._architecture = architecture_of(only_member(text.model.models))
        self.site = site_named(self._architecture.sites(), site)
        self._decoding = Decoding(text.model) if in_decoder(site) else None

    def read(self, lines: Sequence[int], advance: Callable[[int], object] | None = None) -> Iterator[Tensor]:
        """Pieces × neurons, batch by batch, in float32 and on the model's device. `advance` hears of the lines."""
        for first in range(0, len(lines), _LINES_AT_ONCE):
            part = self.text.part(lines[first : first + _LINES_AT_ONCE])
            for batch in part.batches() if self._decoding else even_batches(part.model, part.sources.items()):
                states, real = self._of_batch(part, batch)
                finite = states.isfinite().all(dim=2).logical_or(~real).all(dim=1).tolist()
                if not all(finite):
                    where = part.source.where(batch.lines[finite.index(False)])
                    raise InputError(f"{where}: the activations are not finite; check the checkpoint, or drop --fp16")
                yield states[real].float()
                if advance:
                    advance(len(batch.lines))

    @torch.no_grad()
    def _of_batch(self, part: ParallelText, batch: Batch) -> tuple[Tensor, Tensor]:
        """Sentences × positions × neurons, and which positions are no padding."""
        if self._decoding is None:
            with recorded({self._name: self.site}) as seen:
                run_encoder(part.model, batch)
            return seen[self._name], ~self._architecture.source_padding(batch.sample["net_input"]["src_tokens"])
        targets = part.targets(batch, self._decoding.search)
        with recorded({self._name: self.site}) as seen:
            start = self._decoding.follow(batch, targets).start
        states = seen[self._name]
        lengths = torch.tensor([start + len(target.pieces) for target in targets], device=states.device)
        return states, torch.arange(states.size(1), device=states.device) < lengths[:, None]


@dataclass(frozen=True)
class Buffer:
    """Lines whose states fit in memory together, and the steps that learn from them."""

    lines: Sequence[int]
    steps: range


def plan_buffers(lines: Sequence[int], pieces: float, width: int, steps: int, fewest: int) -> list[Buffer]:
    """`lines` are shuffled, and have about so many `pieces`. A buffer has at least the `fewest` pieces.

    Where there are more steps than one pass takes, each buffer is gone through several times before the next is read.
    So the model reads each line only once.
    """
    count = max(min(math.ceil(pieces * width / _NUMBERS_A_BUFFER), int(pieces // fewest), steps), 1)
    return [
        Buffer(lines[number::count], range(steps * number // count, steps * (number + 1) // count))
        for number in range(count)
    ]


def shuffled_rows(states: Tensor, size: int, random: np.random.Generator) -> Iterator[Tensor]:
    """The places of `size` states at a time, for ever. No state comes again before all the others have."""
    order = np.zeros(0, np.int64)
    while True:
        while len(order) < size:
            order = np.concatenate([order, random.permutation(len(states))])
        yield torch.from_numpy(order[:size]).to(states.device)
        order = order[size:]
