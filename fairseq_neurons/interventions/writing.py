"""Writing given states into a sentence, by piece or by word."""

from dataclasses import dataclass

import torch
from torch import Tensor

from fairseq_neurons.activations.exact_states import States
from fairseq_neurons.interventions.positions import Side
from fairseq_neurons.runtime.errors import InputError


@dataclass(frozen=True, eq=False)
class Writing:
    states: States
    in_decoder: bool  # where a translation may be longer or shorter than the states, and is seen a step at a time

    def rows_for(self, side: Side, row: int, present: Tensor) -> dict[int, Tensor]:
        """The new state at each position of one row that it has one for. `present` is that row's states."""
        given = torch.as_tensor(self.states.values).to(present)
        if self.states.per == "piece":
            positions = side.positions(row, None)
            if not self.in_decoder:
                _check_count(len(given), len(positions), "pieces, end-of-sentence included")
            return dict(zip(positions, given, strict=False))
        spans = side.spans(row)
        _check_count(len(given), len(spans), "words")
        new = {}
        for span, pooled, wanted in zip(spans, side.pooled(row, self.states.pool), given, strict=True):
            shift = wanted - present[pooled.start : pooled.stop].mean(dim=0)
            new.update({position: present[position] + shift for position in span})
        return new


def _check_count(given: int, found: int, things: str) -> None:
    if given != found:
        raise InputError(f"SetStates has {given} rows, and the sentence has {found} {things}: give a row for each")
