"""What a decoder made of given targets. Scoring the whole vocabulary is left until someone asks for it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import torch
from fairseq.models import BaseFairseqModel
from torch import Tensor, nn

from fairseq_neurons.model.architectures.decoders import last_step, returned_attention, vocabulary_layer
from fairseq_neurons.model.wrapping import around

Project = Callable[[Tensor], Tensor]  # from the decoder's last states to its logits

_LOGITS_AT_ONCE = 1 << 24


@dataclass(frozen=True)
class Decoded:
    features: Tensor  # rows × positions × neurons
    project: Project
    extras: tuple[Any, ...]  # what the decoder returns after its logits


def run_decoder(decoder: Any, tokens: Tensor, encoded: Any) -> Decoded:
    method = last_step(decoder)
    if method is None:
        logits, *extras = decoder.forward(tokens, encoder_out=encoded)
        return Decoded(logits, _unchanged, tuple(extras))
    skipped: list[Project] = []

    def skip(project: Project, features: Tensor) -> Tensor:
        skipped.append(project)
        return features

    with around(*method, skip, innermost=True):  # so that it sees the states after every edit
        features, *extras = decoder.forward(tokens, encoder_out=encoded)
    return Decoded(features, skipped[0], tuple(extras))


def _unchanged(logits: Tensor) -> Tensor:
    return logits


def _logits_of(tokens: Tensor, layer: nn.Linear, forward: object, states: Tensor) -> Tensor:
    """For each of the states, those of its own few tokens."""
    logits = (layer.weight[tokens].float() * states[:, None].float()).sum(dim=2)
    return logits if layer.bias is None else logits + layer.bias[tokens]


class StepScores(NamedTuple):
    """Each is rows × steps, with zeros for padding. The last two have one more axis, the likeliest first."""

    given: Tensor  # the log-probability of the target's token
    rank: Tensor  # how many tokens are likelier than that one
    best: Tensor  # the highest log-probabilities
    tokens: Tensor  # those that have them


@dataclass(frozen=True)
class Followed:
    member: BaseFairseqModel
    decoded: Decoded
    start: int  # the position at which the decoder read the targets' first pieces
    tokens: Tensor  # rows × steps: their pieces, end-of-sentence, and padding

    @property
    def attention(self) -> Tensor | None:
        """Rows × positions × source positions."""
        return returned_attention(self.decoded.extras)

    @property
    def features(self) -> Tensor:
        """Rows × steps × neurons: the decoder's last state as it chose each of `tokens`."""
        return self.decoded.features[:, self.start - 1 :]

    def log_distributions(self, features: Tensor) -> Tensor:
        """The log-probability of every token, after each of some of the `features`: … × neurons to … × vocabulary."""
        logits = self.decoded.project(features.reshape(1, -1, features.size(-1)))
        scores = self.member.get_normalized_probs((logits, None), log_probs=True)
        return scores.reshape(*features.shape[:-1], scores.size(-1))

    def lead(self, features: Tensor, tokens: Tensor, rivals: Tensor) -> Tensor:
        """log p(token) − log p(rival), for each of some states: `features` is states × neurons."""
        both = torch.stack([tokens, rivals], dim=1)
        layer = vocabulary_layer(self.member.decoder)
        if layer is None:
            scores = self.log_distributions(features).gather(1, both)
        else:  # the softmax cancels out, so two logits will do
            with around(layer, "forward", partial(_logits_of, both, layer), innermost=True):
                scores = self.decoded.project(features)
        return scores[:, 0] - scores[:, 1]

    def log_probabilities(self) -> Tensor:
        """Of `tokens`; zero for padding."""
        with torch.set_grad_enabled(self.decoded.features.requires_grad and torch.is_grad_enabled()):
            parts = self._in_parts()
            spare_memory = len(parts) > 1 and parts[0][0].requires_grad
            score = self._score_without_keeping_logits if spare_memory else self._score
            return self._padded([score(*part) for part in parts])

    @torch.no_grad()
    def guesses(self, count: int) -> StepScores:
        """How `tokens` fare, and the `count` likeliest at each step, from one pass over the vocabulary."""
        found = []
        for features, tokens in self._in_parts():
            scores = self.log_distributions(features)
            given = scores.gather(1, tokens[:, None])
            found.append((given[:, 0], (scores > given).sum(dim=1), *scores.topk(min(count, scores.size(1)))))
        return StepScores(*(self._padded(list(parts)) for parts in zip(*found, strict=True)))

    @property
    def _real(self) -> Tensor:
        return self.tokens.ne(self.member.decoder.dictionary.pad())

    def _in_parts(self) -> list[tuple[Tensor, Tensor]]:
        """The features and tokens that are no padding. A large vocabulary is scored a few positions at a time."""
        at_once = max(_LOGITS_AT_ONCE // len(self.member.decoder.dictionary), 1)
        real = self._real
        return list(zip(self.features[real].split(at_once), self.tokens[real].split(at_once), strict=True))

    def _padded(self, parts: list[Tensor]) -> Tensor:
        values = torch.cat(parts)
        return values.new_zeros(*self.tokens.shape, *values.shape[1:]).index_put((self._real,), values)

    def _score(self, features: Tensor, tokens: Tensor) -> Tensor:
        return self.log_distributions(features).gather(1, tokens[:, None])[:, 0]

    def _score_without_keeping_logits(self, features: Tensor, tokens: Tensor) -> Tensor:
        """A score depends on its own state alone, so one gradient taken now holds all that a backward pass needs."""
        detached = features.detach().requires_grad_()
        scores = self._score(detached, tokens)
        (slopes,) = torch.autograd.grad(scores.sum(), detached)
        return scores.detach() + ((features - features.detach()) * slopes).sum(dim=1)
