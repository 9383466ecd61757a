"""The two lenses. Each puts an earlier layer's output in the place of the last layer's, and lets the model go on.

So whatever follows the last layer is the model's own: a final norm, an LSTM's attention, an adaptive softmax.
"""

import logging
from collections.abc import Sequence

import torch
from torch import Tensor

from fairseq_neurons.lenses.sentences import LayerGuesses, LayerTranslation, Step
from fairseq_neurons.model.architectures import Architecture
from fairseq_neurons.model.inputs.batches import Batch
from fairseq_neurons.model.running.decoding import Decoding
from fairseq_neurons.model.running.forced_pass import StepScores
from fairseq_neurons.model.running.recording import recorded, writing
from fairseq_neurons.model.running.reuse import EarlierPass
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.text.words import Sentence

logger = logging.getLogger(__name__)


class LogitLens:
    """What the decoder would guess next if it ended at each layer (nostalgebraist 2020)."""

    def __init__(self, architecture: Architecture, decoding: Decoding, top: int) -> None:
        self._architecture = architecture
        self._decoding = decoding
        self._top = top
        self._sites = architecture.sites()
        self._layers = _layers_like_the_last(architecture, "decoder")

    @torch.no_grad()
    def look(self, batch: Batch, targets: Sequence[Sentence]) -> list[list[LayerGuesses]]:
        """By row, and then by layer."""
        last = self._layers[-1]
        earlier = EarlierPass(self._architecture, [last])
        all_rows = torch.arange(len(targets), device=self._decoding.model.device)
        with earlier.keeping(), recorded({layer: self._sites[layer] for layer in self._layers}) as states:
            self._decoding.follow(batch, targets)
        rows: list[list[LayerGuesses]] = [[] for _ in targets]
        for layer in self._layers:
            with earlier.resuming(last, all_rows), writing(self._sites[last], [states[layer]]):
                followed = self._decoding.follow(batch, targets)
            guesses = followed.guesses(self._top)
            if guesses.given.isnan().any():
                raise InputError("the model's scores are not numbers: check the checkpoint, or leave out --fp16")
            for number, (row, target) in enumerate(zip(rows, targets, strict=True)):
                row.append(LayerGuesses(layer, self._steps(guesses, number, target)))
        return rows

    def _steps(self, guesses: StepScores, row: int, target: Sentence) -> list[Step]:
        dictionary = self._decoding.model.tgt_dict

        def readable(token: int) -> str:
            return target.spell([dictionary.eos_word, dictionary[token]])[1]  # as within a sentence, not at its start

        given, ranks, best, tokens = (field[row, : len(target.pieces) + 1] for field in guesses)
        spelled = [list(map(readable, step)) for step in tokens.tolist()]
        return list(map(Step, spelled, best.exp().tolist(), given.exp().tolist(), ranks.tolist()))


class DecoderLens:
    """What the decoder makes of each of the encoder's layers (Langedijk et al. 2024)."""

    def __init__(self, architecture: Architecture, decoding: Decoding) -> None:
        self._decoding = decoding
        self._sites = architecture.sites()
        self._layers = _layers_like_the_last(architecture, "encoder")

    def look(self, batch: Batch) -> list[list[LayerTranslation]]:
        """By row, and then by layer."""
        rows: list[list[LayerTranslation]] = [[] for _ in batch.lines]
        for layer in self._layers:
            for row, translation in zip(rows, self._translate_from(layer, batch), strict=True):
                row.append(LayerTranslation(layer, translation.line))
        return rows

    def _translate_from(self, layer: str, batch: Batch) -> list[Sentence]:
        kept = []

        def keep(states: Tensor) -> Tensor:
            kept.append(states.clone())
            return states

        with self._sites[layer].tap(keep), self._sites[self._layers[-1]].tap(lambda _: kept.pop()):
            return self._decoding.search(batch)


def _layers_like_the_last(architecture: Architecture, side: str) -> list[str]:
    sites = architecture.sites()
    layers = architecture.layers(side)
    if not layers:
        other = "logit" if side == "encoder" else "decoder"
        raise InputError(f"this model has no sites such as {side}.0 to look at: ask for the {other} lens alone")
    unlike = [layer for layer in layers if sites[layer].width != sites[layers[-1]].width]
    if unlike:
        logger.warning(f"a lens needs layers as wide as the last, so it leaves out {', '.join(unlike)}")
    return [layer for layer in layers if layer not in unlike]
