"""Relevance in one sentence and its translation. Each is traced alone, so no result depends on a batch."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from operator import itemgetter

import numpy as np
import torch
from torch import Tensor, nn

from fairseq_neurons.interventions.editor import edits_again
from fairseq_neurons.model.architectures import architecture_of, in_decoder
from fairseq_neurons.model.architectures.graph import Graph
from fairseq_neurons.model.batches import make_batches
from fairseq_neurons.model.decoding import Decoding, source_starts
from fairseq_neurons.model.identity import only_member
from fairseq_neurons.relevance.results import Shares
from fairseq_neurons.relevance.rules import Rules
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.text.words import Sentence

_INPUTS = ("encoder.embeddings", "decoder.embeddings")
_NUMBERS_AT_ONCE = 1 << 23  # in the gradients of the inputs, over the backward passes of one batch
_ENCODER_HALVES = ("forward", "backward")


class Tracing:
    """Runs the stock model for the input vectors, then the unrolled pass from those, under any active edits."""

    def __init__(self, decoding: Decoding, rules: Rules, line: int, source: Sentence, target: Sentence) -> None:
        member = only_member(decoding.model.models)
        architecture, (batch,) = architecture_of(member), make_batches(decoding.model, [(line, source)])
        sites, stock = architecture.sites(), dict[str, Tensor]()
        with ExitStack() as taps:
            for name in (*_INPUTS, "decoder"):
                taps.enter_context(sites[name].tap(partial(_keep, stock, name)))
            followed, (self.attention,) = decoding.attended(batch, [target])
        self._where, self._target, self._start = source.where, target, followed.start
        self.tokens = followed.tokens[0]
        self.log_probabilities = followed.log_probabilities()[0].double().cpu().numpy()
        self._graph = Graph(edits_again(member), gates=rules.gates, biases=rules.biases, epsilon=rules.epsilon)
        self._inputs = [stock[name].to(self._graph.dtype).requires_grad_() for name in _INPUTS]
        self._words = [
            _membership(sentence, start, vectors)
            for sentence, start, vectors in zip(
                (source, target), (source_starts(member, batch)[0], followed.start), self._inputs, strict=True
            )
        ]
        self._output_layer = architecture.output_layer()
        with torch.enable_grad():
            self.features = self._graph.at("decoder", architecture.unrolled(self._graph, *self._inputs))
        self._graph.states |= {name: [vectors] for name, vectors in zip(_INPUTS, self._inputs, strict=True)}
        if not stock["decoder"].isfinite().all():
            raise InputError(f"{source.where}: the activations are not finite; check the checkpoint, or drop --fp16")
        if not torch.dist(self.features, stock["decoder"]) <= 0.05 * stock["decoder"].norm():
            raise InputError(
                f"this model does not compute what fairseq's stock {architecture.names[-1]} does, so relevance cannot "
                "follow it: give it an unrolled pass of its own (docs/new-architecture.md)"
            )

    def has(self, state: str) -> bool:
        return state in self._graph.states

    @torch.enable_grad()
    def of_output(self, site: str) -> tuple[Shares, np.ndarray]:
        """The words' shares of each output word's logit, and the relevance of `site`'s neurons.

        That is 2 × output words × neurons: to the logit, and to the log-probability (the logit less its mean).
        """
        places, (weight, bias) = slice(self._start - 1, None), self._output_layer
        with torch.no_grad():
            expected = nn.functional.linear(self.features[places].to(weight), weight, bias).softmax(dim=1)
        logits, log_probabilities = (
            self._logits(places, self.tokens, minus)[:-1] @ self._words[1][self._start :]
            for minus in (None, expected.matmul)
        )
        source, target, *supplied = self._relevance(logits, self._inputs, self._graph.states[site])
        decided = self._relevance(log_probabilities, (), self._graph.states[site])
        return self._shares(logits, source, target), np.sum([supplied, decided], axis=1)

    @torch.enable_grad()
    def of_contrast(self, piece: int, other: int) -> Shares:
        """For the margin of the translation's piece of this number over the token `other`."""
        place = self._start - 1 + piece
        return self._explain(self._logits(slice(place, place + 1), self.tokens[piece : piece + 1], itemgetter(other)))

    @torch.enable_grad()
    def of_state(self, name: str) -> Shares:
        """A row for each source word, or in the decoder for the state that produces each target word."""
        values = torch.cat(self._graph.states[name]).sum(dim=1)
        if name in _ENCODER_HALVES or name.startswith("encoder"):
            return self._explain(values @ self._words[0])
        return self._explain(values[:-1] @ self._words[1][1:])

    @torch.enable_grad()
    def of_neuron(self, site: str, neuron: int) -> Shares:
        """A row for each word as the site reads it, as in a store."""
        return self._explain(torch.cat(self._graph.states[site])[:, neuron] @ self._words[in_decoder(site)])

    def _logits(self, places: slice, tokens: Tensor, minus: Callable[[Tensor], Tensor] | None = None) -> Tensor:
        """`minus` makes the rows to subtract, from the output layer's weight or bias."""

        def rows(parameter: Tensor) -> Tensor:
            chosen = parameter.detach()[tokens].to(self.features)
            return chosen if minus is None else chosen - minus(parameter.detach()).to(chosen)

        weight, bias = self._output_layer
        return self._graph.total(
            (self.features[places] * rows(weight)).sum(dim=1), None if bias is None else rows(bias)
        )

    def _explain(self, values: Tensor) -> Shares:
        return self._shares(values, *self._relevance(values, self._inputs, ()))

    def _shares(self, values: Tensor, source: np.ndarray, target: np.ndarray) -> Shares:
        arrived = source.sum(axis=1) + target.sum(axis=1)
        source, target = source @ self._words[0].cpu().numpy(), target @ self._words[1].cpu().numpy()
        return Shares.of(source, target, arrived, values.detach().double().cpu().numpy())

    def _relevance(
        self, values: Tensor, by_position: Sequence[Tensor], by_neuron: Sequence[Tensor]
    ) -> list[np.ndarray]:
        """For each of these states, from one backward pass: values × its positions, or values × its neurons."""
        wanted, axes = [*by_position, *by_neuron], [1] * len(by_position) + [0] * len(by_neuron)

        def of_one(seed: Tensor) -> list[Tensor]:
            gradients = torch.autograd.grad(values, wanted, seed, retain_graph=True, allow_unused=True)
            return [
                (torch.zeros_like(states) if gradient is None else states.detach() * gradient).sum(dim=axis)
                for states, gradient, axis in zip(wanted, gradients, axes, strict=True)
            ]

        seeds = torch.eye(max(len(values), 1), len(values)).to(values)  # an empty translation gets a row of nothing
        at_once = max(_NUMBERS_AT_ONCE // sum(each.numel() for each in self._inputs), 1)
        found = [
            part[: len(values)].double().cpu().numpy() for part in torch.func.vmap(of_one, chunk_size=at_once)(seeds)
        ]
        if not all(np.isfinite(part).all() for part in found):
            raise InputError(f"{self._where}: relevance overflows; give a larger --epsilon, or --bias-rule absorb")
        return found


def _keep(kept: dict[str, Tensor], name: str, states: Tensor) -> Tensor:
    kept[name] = states[0].to(torch.float32, copy=True)
    return states


def _membership(sentence: Sentence, start: int, vectors: Tensor) -> Tensor:
    """Positions × words. End-of-sentence and language tags belong to no word."""
    matrix = vectors.new_zeros(len(vectors), len(sentence.spans))
    matrix[start : start + len(sentence.pieces)] = torch.from_numpy(sentence.membership)
    return matrix
