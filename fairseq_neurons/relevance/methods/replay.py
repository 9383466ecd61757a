"""Running the stock model on one pair again and again, from other input vectors. Active edits apply each time."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np
import torch
from fairseq.models import BaseFairseqModel
from torch import Tensor

from fairseq_neurons.model.architectures import architecture_of
from fairseq_neurons.model.architectures.transformer_blocks import has_blocks
from fairseq_neurons.model.architectures.word_vectors import INPUT_SITES, has_word_vectors, without_words
from fairseq_neurons.model.identity import only_member
from fairseq_neurons.model.inputs.batches import Batch, make_batches
from fairseq_neurons.model.running.decoding import Decoding, source_starts
from fairseq_neurons.model.running.forced_pass import Followed
from fairseq_neurons.model.running.gradients import true_gradients
from fairseq_neurons.model.running.recording import recorded, writing
from fairseq_neurons.model.running.reuse import EarlierPass
from fairseq_neurons.relevance.forced_pairs import as_array, rows_at_once
from fairseq_neurons.relevance.methods.base import Amounts, Attribution
from fairseq_neurons.relevance.pairs import ExplainedPair
from fairseq_neurons.runtime.errors import InputError

_SITES = (*INPUT_SITES, "decoder")


class InputVectors(NamedTuple):
    """Each is copies × positions × neurons."""

    source: Tensor
    target: Tensor


class OwnPass(NamedTuple):
    """From the model's own input vectors."""

    inputs: InputVectors
    features: Tensor  # at the site `decoder`
    followed: Followed


class Slopes(NamedTuple):
    values: np.ndarray  # copies × values
    source: np.ndarray  # copies × values × positions
    target: np.ndarray


def check_replayable(member: BaseFairseqModel) -> None:
    sites = architecture_of(member).sites()
    for name in _SITES:
        if name not in sites:
            raise InputError(f"this model has no site '{name}'")
    if not has_word_vectors(member):
        raise InputError("this model has no `embed_tokens`")


class Replay:
    """The values explained are the log-probability of each word of the translation, then the lead over any rival."""

    def __init__(self, decoding: Decoding, pair: ExplainedPair) -> None:
        self._decoding = decoding
        self._pair = pair
        self._member = only_member(decoding.model.models)
        architecture = architecture_of(self._member)
        sites = architecture.sites()
        self._sites = {name: sites[name] for name in _SITES}
        self._earlier = EarlierPass(architecture, _SITES)
        self._batches: dict[int, Batch] = {}  # by the number of copies
        self.at_once = rows_at_once(decoding.model, [pair])
        alone = self._batch(1)
        self.starts = (source_starts(self._member, alone)[0], len(decoding.start(alone)))  # the first pieces' positions

    @cached_property
    def own(self) -> OwnPass:
        with torch.no_grad(), self._earlier.keeping():
            followed, seen = self._run(None)
        return OwnPass(InputVectors(*(seen[name] for name in INPUT_SITES)), seen["decoder"], followed)

    @cached_property
    def blank(self) -> InputVectors:
        """The inputs without any word. A task's prefix, tags, end-of-sentence and the codes for positions stay."""
        blank = InputVectors(*(side.clone() for side in self.own.inputs))
        with torch.no_grad(), without_words(self._member), self._resuming("decoder", 1):  # no layer need run
            _, seen = self._run(None)
        lengths = (len(self._pair.source.pieces), len(self._pair.target.pieces))
        for side, name, start, length in zip(blank, INPUT_SITES, self.starts, lengths, strict=True):
            side[:, start : start + length] = seen[name][:, start : start + length]
        return blank

    @torch.no_grad()
    def values(self, inputs: InputVectors) -> np.ndarray:
        """Copies × values."""
        followed, _ = self._run(inputs)
        return self._values(followed.log_probabilities(), self._lead(followed))

    @property
    def own_values(self) -> np.ndarray:
        with torch.no_grad():
            return self._values(self._own_scores, self._lead(self.own.followed))[0]

    @torch.no_grad()
    def values_of_other_targets(self, inputs: InputVectors) -> np.ndarray:
        """`values`, where the source is the model's own. So is all that comes before a copy's first other vector."""
        changed = (inputs.target != self.own.inputs.target).any(dim=2).cummax(dim=1).values[:, self.starts[1] - 1 :]
        with self._resuming(INPUT_SITES[1], len(changed)):
            followed, _ = self._run(inputs)
        scores = followed.log_distributions(followed.features[changed]).gather(1, followed.tokens[changed][:, None])
        chosen = self._own_scores.expand_as(changed).masked_scatter(changed, scores)
        return self._values(chosen, self._lead(followed))

    def slopes(self, inputs: InputVectors | None = None, direction: InputVectors | None = None) -> Slopes:
        """The values at `inputs`, and each one's gradient there, times `direction`. Both default to the model's own."""
        with true_gradients(self._member):
            followed, seen = self._run(inputs)
            vectors = InputVectors(*(seen[name] for name in INPUT_SITES))
            chosen = followed.log_probabilities()
            lead = self._lead(followed)
            values = self._values(chosen, lead)
            found = [np.zeros((*values.shape, side.size(1))) for side in vectors]
            seeds = self._seeds(chosen, lead, seen["decoder"])
            for number, gradients in enumerate(self._backward(seen["decoder"], vectors, seeds)):
                for slopes, gradient, step in zip(found, gradients, direction or vectors, strict=True):
                    slopes[:, number] = as_array((gradient.float() * step.float()).sum(dim=2))
        return Slopes(values, *found)

    def attribution(self, amounts: Amounts) -> Attribution:
        """From a row for each value."""
        if not (np.isfinite(amounts.source).all() and np.isfinite(amounts.target).all()):
            raise InputError(f"{self._pair.source.where}: the attribution is not finite; drop --fp16")
        if self._pair.rival is None:
            return Attribution(amounts)
        return Attribution(amounts.rows(slice(-1)), contrast=amounts.rows(slice(-1, None)))

    @cached_property
    def _own_scores(self) -> Tensor:
        return self.own.followed.log_probabilities()

    def _resuming(self, site: str, copies: int) -> AbstractContextManager[None]:
        """Leaves out what `own` has computed, and a change at `site` leaves alone."""
        return self._earlier.resuming(site, self.own.followed.tokens.new_zeros(copies))

    def _seeds(self, chosen: Tensor, lead: Tensor | None, features: Tensor) -> Iterator[Tensor]:
        """Each value's gradient by the decoder's last states.

        A piece's probability depends on one position of those, so a single pass through the vocabulary serves all.
        """
        (gradient,) = torch.autograd.grad(chosen.sum(), features, retain_graph=True)
        for pieces in self._pair.target.spans:
            positions = [self.starts[1] - 1 + piece for piece in pieces]
            seed = torch.zeros_like(gradient)
            seed[:, positions] = gradient[:, positions]
            yield seed
        if lead is not None:
            yield torch.autograd.grad(lead.sum(), features, retain_graph=True)[0]

    def _backward(
        self, features: Tensor, leaves: InputVectors, seeds: Iterator[Tensor]
    ) -> Iterator[tuple[Tensor, ...]]:
        """For each seed, the gradient by each side.

        A pass over one short sentence spends its time on reading the weights, so several go through together. Only a
        Transformer's operations are known to allow that.
        """
        together = max(self.at_once // len(features), 1) if has_blocks(self._member) else 1
        while group := list(islice(seeds, together)):
            if len(group) == 1:
                yield torch.autograd.grad(features, leaves, group[0], retain_graph=True)
            else:
                sides = torch.autograd.grad(
                    features, leaves, torch.stack(group), retain_graph=True, is_grads_batched=True
                )
                yield from zip(*sides, strict=True)

    def _lead(self, followed: Followed) -> Tensor | None:
        """Each copy's, over the rival."""
        rival = self._pair.rival
        if rival is None:
            return None
        tokens = followed.tokens[:, rival.piece]
        return followed.lead(followed.features[:, rival.piece], tokens, torch.full_like(tokens, rival.token))

    def _values(self, chosen: Tensor, lead: Tensor | None) -> np.ndarray:
        values = as_array(chosen[:, :-1]) @ self._pair.target.membership
        return values if lead is None else np.column_stack([values, as_array(lead)])

    def _run(self, inputs: InputVectors | None) -> tuple[Followed, dict[str, Tensor]]:
        """With the states that it saw. Without `inputs`, it runs on the model's own."""
        copies = 1 if inputs is None else len(inputs.source)
        with ExitStack() as taps:
            for name, vectors in zip(INPUT_SITES, inputs or (), strict=False):
                taps.enter_context(writing(self._sites[name], [vectors]))
            for name in INPUT_SITES if torch.is_grad_enabled() else ():
                taps.enter_context(self._sites[name].tap(lambda vectors: vectors.detach().requires_grad_()))
            seen = taps.enter_context(recorded(self._sites))
            followed = self._decoding.follow(self._batch(copies), [self._pair.target] * copies)
        return followed, seen

    def _batch(self, copies: int) -> Batch:
        if copies not in self._batches:
            rows = [(self._pair.line, self._pair.source)] * copies
            (self._batches[copies],) = make_batches(self._decoding.model, rows, copies)
        return self._batches[copies]
