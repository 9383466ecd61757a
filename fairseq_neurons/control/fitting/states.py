"""The states that edits are fitted to."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons.activations.word_states import StateReader
from fairseq_neurons.control.examples.example import Example, differing
from fairseq_neurons.model.architectures import architecture_of, in_decoder
from fairseq_neurons.model.identity import only_member
from fairseq_neurons.model.inputs.batches import make_batches
from fairseq_neurons.model.running.decoding import Decoding
from fairseq_neurons.model.running.recording import recorded
from fairseq_neurons.text.words import Sentence

_EXAMPLES_READ = 500  # which settle a mean


class TwoSides(NamedTuple):
    """Of one site: states × neurons."""

    unwanted: np.ndarray
    wanted: np.ndarray


def word_states(
    model: GeneratorHubInterface, sites: Sequence[str], sources: Sequence[Sentence], targets: Sequence[Sentence] = ()
) -> dict[str, list[np.ndarray]]:
    """By site, then by sentence: words × neurons, at each word's last piece. Decoder sites need `targets`."""
    reader = StateReader(model, sites)
    decoding = Decoding(model) if reader.needs_targets else None
    found: dict[str, dict[int, np.ndarray]] = {site: {} for site in sites}
    for batch in make_batches(model, enumerate(sources)):
        read = reader.read(batch, decoding, [targets[line] for line in batch.lines] if decoding else ())
        for site, states in read.items():
            found[site].update(zip(batch.lines, states, strict=True))
    return {site: [own[number] for number in range(len(sources))] for site, own in found.items()}


@torch.no_grad()
def states_after_differences(
    model: GeneratorHubInterface, sites: Sequence[str], examples: Sequence[Example]
) -> dict[str, TwoSides]:
    """By decoder site: its states as it reads the pieces that differ, of the unwanted and the wanted translations."""
    assert all(map(in_decoder, sites))
    known = architecture_of(only_member(model.models)).sites()
    decoding = Decoding(model)
    found: dict[str, tuple[list[np.ndarray], list[np.ndarray]]] = {site: ([], []) for site in sites}
    examples = examples[:_EXAMPLES_READ]
    for batch in make_batches(model, enumerate(each.source for each in examples)):
        sides = [[examples[line].unwanted for line in batch.lines], [examples[line].wanted for line in batch.lines]]
        for side, (targets, others) in enumerate([sides, sides[::-1]]):
            with recorded({site: known[site] for site in sites}) as states:
                start = decoding.follow(batch, targets).start
            for row, (target, other) in enumerate(zip(targets, others, strict=True)):
                steps = np.flatnonzero(differing(target.pieces, other.pieces)).clip(max=len(target.pieces) - 1)
                for site in sites:
                    found[site][side].append(states[site][row].float().cpu().numpy()[start + steps])
    return {site: TwoSides(np.vstack(unwanted), np.vstack(wanted)) for site, (unwanted, wanted) in found.items()}
