"""Layer-wise relevance propagation (Ding et al. 2017). Each sentence is traced alone."""

from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import Any

import numpy as np
import torch
from fairseq.models import BaseFairseqModel
from torch import Tensor, nn

from fairseq_neurons.interventions.editor import edits_again
from fairseq_neurons.model.architectures import architecture_of, in_decoder, site_named
from fairseq_neurons.model.architectures.graph import Graph
from fairseq_neurons.model.architectures.word_vectors import INPUT_SITES
from fairseq_neurons.model.identity import only_member
from fairseq_neurons.model.running.decoding import Decoding
from fairseq_neurons.model.running.gradients import check_has_gradients
from fairseq_neurons.relevance.forced_pairs import as_array
from fairseq_neurons.relevance.methods.base import Amounts, Attribution, SentenceBySentence
from fairseq_neurons.relevance.methods.differentiability import check_differentiable
from fairseq_neurons.relevance.methods.replay import Replay
from fairseq_neurons.relevance.neuron_effects import NeuronRelevance
from fairseq_neurons.relevance.pairs import ExplainedPair
from fairseq_neurons.relevance.settings import OF_LRP, STATES, RelevanceSettings
from fairseq_neurons.runtime.errors import InputError

OutputLayer = tuple[Tensor, Tensor | None]  # its weight and bias

_NUMBERS_AT_ONCE = 1 << 23  # in the gradients of the inputs, over the backward passes of one batch
_OF_THE_SOURCE = ("forward", "backward", "encoder")


class LayerwiseRelevance(SentenceBySentence):
    """It explains logits, and can explain and rank what lies inside the model too."""

    title = "layer-wise relevance"
    keywords = ("contrast", *OF_LRP)

    @staticmethod
    def check(member: BaseFairseqModel) -> None:
        architecture = architecture_of(member)
        if reason := architecture.why_not_unrollable():
            name = " or ".join(architecture.names) or type(member).__name__
            raise InputError(f"layer-wise relevance cannot follow this {name}, since {reason}")

    def __init__(self, decoding: Decoding, settings: RelevanceSettings) -> None:
        super().__init__(decoding, settings)
        check_has_gradients(self.member)
        self._output_layer = output_layer_of(self.member)
        site = settings.site
        neuron = settings.neuron
        width = site_named(architecture_of(self.member).sites(), site).width
        if neuron is not None and not 0 <= neuron < width:
            raise InputError(f"neuron {neuron} is out of range: {site} has {width} neurons, so use 0 to {width - 1}")

    @property
    def recorded(self) -> dict[str, Any]:
        return self.settings.rules | ({"logits": "centred"} if architecture_of(self.member).has_offset_logits else {})

    @torch.enable_grad()
    def try_on(self, pair: ExplainedPair) -> None:
        self._unrolled(pair)

    @torch.enable_grad()
    def of_pair(self, pair: ExplainedPair) -> Attribution:
        site = self.settings.site
        neuron = self.settings.neuron
        unrolled = self._unrolled(pair)
        wanted = [name for name in unrolled.state_names if {name, "all"} & {*self.settings.states}]
        states = {name: unrolled.of_state(name) for name in wanted}
        if neuron is not None:
            states[f"{site}:{neuron}"] = unrolled.of_neuron(site, neuron)
        output, neurons = unrolled.of_output(site)
        contrast = None if pair.rival is None else unrolled.of_contrast(pair.rival.piece, pair.rival.token)
        return Attribution(output, contrast, states, neurons)

    def _unrolled(self, pair: ExplainedPair) -> "Unrolled":
        check_differentiable(self.decoding, pair)
        unrolled = Unrolled(self.decoding, self.settings.rules, self._output_layer, pair)
        for name in self.settings.states:
            if name in STATES and name not in unrolled.state_names:
                raise InputError(f"this model has no {name} state: choose from {', '.join(unrolled.state_names)}")
        if (site := self.settings.site) not in unrolled.graph.states:
            raise InputError(f"layer-wise relevance does not pass through the site {site}: choose another")
        return unrolled


@torch.no_grad()
def output_layer_of(member: BaseFairseqModel) -> OutputLayer:
    """An offset of all logits changes no probability, but a negative one would turn every cause's share negative."""
    architecture = architecture_of(member)
    weight, bias = architecture.output_layer()
    return weight - weight.mean(dim=0) if architecture.has_offset_logits else weight, bias


class Unrolled:
    """Runs the stock model for the input vectors, then the unrolled pass from those, under any active edits."""

    def __init__(
        self, decoding: Decoding, rules: dict[str, Any], output_layer: OutputLayer, pair: ExplainedPair
    ) -> None:
        member = only_member(decoding.model.models)
        architecture = architecture_of(member)
        self._pair = pair
        self._stock = Replay(decoding, pair)
        self._tokens = self._stock.own.followed.tokens[0]  # the translation's pieces, and its end
        self._output_layer = output_layer
        precision = self._stock.own.features.dtype
        self.graph = Graph(edits_again(member), edits_take=precision, **rules)
        self._inputs = [
            vectors[0].to(self.graph.dtype, copy=True).requires_grad_() for vectors in self._stock.own.inputs
        ]
        self._features = self.graph.at("decoder", architecture.unrolled(self.graph, *self._inputs))
        self.graph.states |= {name: [vectors] for name, vectors in zip(INPUT_SITES, self._inputs, strict=True)}
        for site in self.graph.edits_not_met():
            raise InputError(f"layer-wise relevance does not pass through the edit at {site}: use --method occlusion")
        expected = self._stock.own.features[0].to(self._features)
        if not torch.dist(self._features, expected) <= 0.05 * expected.norm():
            raise InputError(
                f"this model does not compute what fairseq's stock {architecture.names[-1]} does, so relevance cannot "
                "follow it: use --method occlusion, or give it an unrolled pass of its own (docs/new-architecture.md)"
            )

    @property
    def state_names(self) -> list[str]:
        """Those of `STATES` that this model has."""
        return [name for name in STATES if name in self.graph.states]

    def logits(self) -> Tensor:
        """Of each piece of the translation, and of its end."""
        return self._logits(slice(self._stock.starts[1] - 1, None), self._tokens)

    def of_output(self, site: str) -> tuple[Amounts, NeuronRelevance]:
        """For the logits of each word of the translation: the words' relevance, and that of the neurons of `site`."""
        places = slice(self._stock.starts[1] - 1, None)
        weight, bias = self._output_layer
        with torch.no_grad():
            expected = nn.functional.linear(self._features[places].to(weight), weight, bias).softmax(dim=1)
        logits = self._grouped(self.logits(), 0, self._pair.target.membership)
        # Less the mean logit under the model's own distribution, a logit moves as its log-probability does.
        above_mean = self._logits(places, self._tokens, minus=expected.matmul)
        above_mean = self._grouped(above_mean, 0, self._pair.target.membership)

        source, target, *supplied = self._relevance(logits, self._inputs, self.graph.states[site])
        decided = self._relevance(above_mean, (), self.graph.states[site])
        neurons = NeuronRelevance(np.sum(supplied, axis=0), np.sum(decided, axis=0))
        return self._amounts(logits, source, target), neurons

    def of_contrast(self, piece: int, other: int) -> Amounts:
        """For the margin of the translation's piece of this number over the token `other`."""
        place = self._stock.starts[1] - 1 + piece
        token = self._tokens[piece : piece + 1]
        return self._explain(self._logits(slice(place, place + 1), token, minus=itemgetter(other)))

    def of_state(self, name: str) -> Amounts:
        """A row for each source word, or in the decoder for the state that produces each target word."""
        values = torch.cat(self.graph.states[name]).sum(dim=1)
        if name in _OF_THE_SOURCE:
            return self._explain(self._grouped(values, self._stock.starts[0], self._pair.source.membership))
        return self._explain(self._grouped(values, self._stock.starts[1] - 1, self._pair.target.membership))

    def of_neuron(self, site: str, neuron: int) -> Amounts:
        """A row for each word as the site reads it, as in a store."""
        values = torch.cat(self.graph.states[site])[:, neuron]
        if in_decoder(site):
            return self._explain(self._grouped(values, self._stock.starts[1], self._pair.target.membership))
        return self._explain(self._grouped(values, self._stock.starts[0], self._pair.source.membership))

    @staticmethod
    def _grouped(values: Tensor, start: int, membership: np.ndarray) -> Tensor:
        """Adds up the values of the pieces, of which the first stands at `start`."""
        return values[start : start + len(membership)] @ torch.from_numpy(membership).to(values)

    def _logits(self, places: slice, tokens: Tensor, minus: Callable[[Tensor], Tensor] | None = None) -> Tensor:
        """`minus` makes the rows to subtract, from the output layer's weight or bias."""

        def rows(parameter: Tensor) -> Tensor:
            chosen = parameter.detach()[tokens].to(self._features)
            return chosen if minus is None else chosen - minus(parameter.detach()).to(chosen)

        weight, bias = self._output_layer
        contributions = (self._features[places] * rows(weight)).sum(dim=1)
        return self.graph.total(contributions, None if bias is None else rows(bias))

    def _explain(self, values: Tensor) -> Amounts:
        return self._amounts(values, *self._relevance(values, self._inputs, ()))

    def _amounts(self, values: Tensor, source: np.ndarray, target: np.ndarray) -> Amounts:
        return Amounts.of_positions(self._pair, self._stock.starts, source, target, as_array(values))

    def _relevance(
        self, values: Tensor, by_position: Sequence[Tensor], by_neuron: Sequence[Tensor]
    ) -> list[np.ndarray]:
        """For each of these states, from one backward pass: values × its positions, or values × its neurons."""
        wanted = [*by_position, *by_neuron]
        summed_axes = [1] * len(by_position) + [0] * len(by_neuron)

        def of_one(seed: Tensor) -> list[Tensor]:
            gradients = torch.autograd.grad(values, wanted, seed, retain_graph=True, allow_unused=True)
            return [
                (torch.zeros_like(states) if gradient is None else states.detach() * gradient).sum(dim=axis)
                for states, gradient, axis in zip(wanted, gradients, summed_axes, strict=True)
            ]

        seeds = torch.eye(max(len(values), 1), len(values)).to(values)  # an empty translation gets a row of nothing
        at_once = max(_NUMBERS_AT_ONCE // sum(each.numel() for each in self._inputs), 1)
        parts = torch.func.vmap(of_one, chunk_size=at_once)(seeds)
        found = [as_array(part[: len(values)]) for part in parts]
        if not all(np.isfinite(part).all() for part in found):
            where = self._pair.source.where
            raise InputError(f"{where}: relevance overflows; give a larger --epsilon, or --bias-rule absorb")
        return found
