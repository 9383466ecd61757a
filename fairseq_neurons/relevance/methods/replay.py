"""Running the stock model on one pair again and again, from other input vectors. Active edits apply each time."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import torch
from fairseq.models import BaseFairseqModel
from torch import Tensor

from fairseq_neurons.model.architectures import architecture_of
from fairseq_neurons.model.architectures.word_vectors import (
    INPUT_SITES,
    has_word_vectors,
    true_gradients,
    without_words,
)
from fairseq_neurons.model.identity import only_member
from fairseq_neurons.model.inputs.batches import make_batches
from fairseq_neurons.model.running.decoding import Decoding, Followed, source_starts
from fairseq_neurons.model.running.gradients import frozen
from fairseq_neurons.relevance.forcing import log_distributions, rows_at_once
from fairseq_neurons.relevance.methods.base import Amounts, Attribution
from fairseq_neurons.relevance.pairs import Pair
from fairseq_neurons.runtime.errors import InputError

_SITES = (*INPUT_SITES, "decoder")


class Inputs(NamedTuple):
    """Each is copies × positions × neurons."""

    source: Tensor
    target: Tensor


def check_replayable(member: BaseFairseqModel) -> None:
    sites = architecture_of(member).sites()
    for name in _SITES:
        if name not in sites:
            raise InputError(f"this model has no site '{name}'")
    if not has_word_vectors(member):
        raise InputError("this model has no `embed_tokens`")


class Replay:
    """The values explained are the log-probability of each segment of the translation, then the lead over any rival."""

    def __init__(self, decoding: Decoding, pair: Pair) -> None:
        self._decoding = decoding
        self._pair = pair
        self._member = only_member(decoding.model.models)
        self._sites = architecture_of(self._member).sites()
        self.at_once = rows_at_once(decoding.model, [pair])
        with torch.no_grad():
            followed, seen = self._run(None)
        self.inputs = Inputs(*(seen[name] for name in INPUT_SITES))
        self.features = seen["decoder"]
        self.tokens = followed.tokens[0]  # the translation's pieces, and its end
        (batch,) = make_batches(decoding.model, [(pair.line, pair.source)])
        self.starts = (source_starts(self._member, batch)[0], followed.start)  # the first pieces' positions

    @cached_property
    def blank(self) -> Inputs:
        """The inputs without any word. End-of-sentence, language tags and the codes for positions stay."""
        with torch.no_grad(), without_words(self._member):
            _, seen = self._run(None)
        blank = Inputs(*(side.clone() for side in self.inputs))
        lengths = (len(self._pair.source.pieces), len(self._pair.target.pieces))
        for side, name, start, length in zip(blank, INPUT_SITES, self.starts, lengths, strict=True):
            side[:, start : start + length] = seen[name][:, start : start + length]
        return blank

    @torch.no_grad()
    def values(self, inputs: Inputs) -> np.ndarray:
        """Copies × values."""
        followed, _ = self._run(inputs)
        chosen, lead = self._scores(followed)
        values = _array(chosen[:, :-1]) @ self._pair.target_segments.membership
        return values if lead is None else np.column_stack([values, _array(lead)])

    def slopes(self, inputs: Inputs, direction: Inputs) -> tuple[np.ndarray, np.ndarray]:
        """For each side, copies × values × positions: each value's gradient at `inputs`, times `direction`."""
        leaves = Inputs(*(side.detach().requires_grad_() for side in inputs))
        shape = (len(inputs.source), len(self._pair.target_segments) + (self._pair.rival is not None))
        found = [np.zeros((*shape, side.size(1))) for side in inputs]
        with frozen(self._member), true_gradients(self._member):
            followed, seen = self._run(leaves)
            for number, seed in enumerate(self._seeds(followed, seen["decoder"])):
                gradients = torch.autograd.grad(seen["decoder"], leaves, seed, retain_graph=True)
                for slopes, gradient, step in zip(found, gradients, direction, strict=True):
                    slopes[:, number] = _array((gradient.float() * step.float()).sum(dim=2))
        return found[0], found[1]

    def attribution(self, amounts: Amounts) -> Attribution:
        """From a row for each value."""
        if not (np.isfinite(amounts.source).all() and np.isfinite(amounts.target).all()):
            raise InputError(f"{self._pair.source.where}: the attribution is not finite; drop --fp16")
        if self._pair.rival is None:
            return Attribution(amounts)
        return Attribution(amounts.rows(slice(-1)), contrast=amounts.rows(slice(-1, None)))

    def _seeds(self, followed: Followed, features: Tensor) -> Iterator[Tensor]:
        """Each value's gradient by the decoder's last states.

        A piece's probability depends on one position of those, so a single pass through the vocabulary serves all.
        """
        chosen, lead = self._scores(followed)
        (gradient,) = torch.autograd.grad(chosen.sum(), features, retain_graph=True)
        for pieces in self._pair.target_segments.pieces:
            positions = [followed.start - 1 + piece for piece in pieces]
            seed = torch.zeros_like(gradient)
            seed[:, positions] = gradient[:, positions]
            yield seed
        if lead is not None:
            yield torch.autograd.grad(lead.sum(), features, retain_graph=True)[0]

    def _scores(self, followed: Followed) -> tuple[Tensor, Tensor | None]:
        """The log-probabilities, copies × steps, and each copy's lead over the rival."""
        distributions = log_distributions(followed)
        chosen = distributions.gather(2, followed.tokens[..., None])[..., 0]
        rival = self._pair.rival
        return chosen, None if rival is None else chosen[:, rival.piece] - distributions[:, rival.piece, rival.token]

    def _run(self, inputs: Inputs | None) -> tuple[Followed, dict[str, Tensor]]:
        """With the states that it saw. Without `inputs`, it runs on the model's own."""
        copies = 1 if inputs is None else len(inputs.source)
        rows = [(self._pair.line, self._pair.source)] * copies
        (batch,) = make_batches(self._decoding.model, rows, copies)
        with self._tapped({} if inputs is None else dict(zip(INPUT_SITES, inputs, strict=True))) as seen:
            return self._decoding.follow(batch, [self._pair.target] * copies), seen

    @contextmanager
    def _tapped(self, replacements: dict[str, Tensor]) -> Iterator[dict[str, Tensor]]:
        seen: dict[str, Tensor] = {}

        def visit(name: str, states: Tensor) -> Tensor:
            seen[name] = replacements.get(name, states)
            return seen[name].clone()  # the model may change it in place

        with ExitStack() as taps:
            for name in _SITES:
                taps.enter_context(self._sites[name].tap(partial(visit, name)))
            yield seen


def _array(tensor: Tensor) -> np.ndarray:
    return tensor.detach().cpu().double().numpy()
