"""What a decoder made of given targets. Scoring the whole vocabulary is left until someone asks for it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch
from fairseq.models import BaseFairseqModel
from fairseq.models.fconv import FConvDecoder
from fairseq.models.lstm import LSTMDecoder
from fairseq.models.transformer import TransformerDecoder, TransformerDecoderBase
from torch import Tensor

from fairseq_neurons.model.wrapping import around

Project = Callable[[Tensor], Tensor]  # from the decoder's last states to its logits

_LOGITS_AT_ONCE = 1 << 24


@dataclass(frozen=True)
class Decoded:
    features: Tensor  # rows × positions × neurons
    project: Project
    extras: tuple[Any, ...]  # what the decoder returns after its logits


def run_decoder(decoder: Any, tokens: Tensor, encoded: Any) -> Decoded:
    last_step = _last_step(decoder)
    if last_step is None:
        logits, *extras = decoder.forward(tokens, encoder_out=encoded)
        return Decoded(logits, _unchanged, tuple(extras))
    skipped: list[Project] = []

    def skip(project: Project, features: Tensor) -> Tensor:
        skipped.append(project)
        return features

    with around(*last_step, skip, innermost=True):  # so that it sees the states after every edit
        features, *extras = decoder.forward(tokens, encoder_out=encoded)
    return Decoded(features, skipped[0], tuple(extras))


def _last_step(decoder: Any) -> tuple[object, str] | None:
    """The method that makes the logits, where we know that the decoder does nothing more with them."""
    if type(decoder) in (TransformerDecoder, TransformerDecoderBase, LSTMDecoder):
        return decoder, "output_layer"
    if type(decoder) is FConvDecoder and decoder.fc3 is not None:
        return decoder.fc3, "forward"
    return None


def _unchanged(logits: Tensor) -> Tensor:
    return logits


@dataclass(frozen=True)
class Followed:
    member: BaseFairseqModel
    decoded: Decoded
    start: int  # the position at which the decoder read the targets' first pieces
    tokens: Tensor  # rows × steps: their pieces, end-of-sentence, and padding

    @cached_property
    def output(self) -> tuple[Any, ...]:
        """As the decoder returns it: the logits of every position, then the rest."""
        features = self.decoded.features
        with torch.set_grad_enabled(features.requires_grad):
            return self.decoded.project(features), *self.decoded.extras

    @property
    def attention(self) -> Tensor | None:
        """Rows × positions × source positions."""
        weights = self.decoded.extras[0]
        if isinstance(weights, dict):
            weights = weights["attn"]
        return weights[0] if isinstance(weights, list) else weights

    @property
    def features(self) -> Tensor:
        """Rows × steps × neurons: the decoder's last state as it chose each of `tokens`."""
        return self.decoded.features[:, self.start - 1 :]

    def log_probabilities(self) -> Tensor:
        """Of `tokens`; zero for padding. A large vocabulary is scored a few positions at a time."""
        dictionary = self.member.decoder.dictionary
        real = self.tokens.ne(dictionary.pad())
        at_once = max(_LOGITS_AT_ONCE // len(dictionary), 1)
        with torch.set_grad_enabled(self.decoded.features.requires_grad and torch.is_grad_enabled()):
            features = self.features[real]
            parts = list(zip(features.split(at_once), self.tokens[real].split(at_once), strict=True))
            score = self._score_without_keeping_logits if len(parts) > 1 and features.requires_grad else self._score
            scores = torch.cat([score(*part) for part in parts])
            return scores.new_zeros(self.tokens.shape).masked_scatter(real, scores)

    def _score(self, features: Tensor, tokens: Tensor) -> Tensor:
        logits = self.decoded.project(features[None])
        scores = self.member.get_normalized_probs((logits, None), log_probs=True)[0]
        return scores.gather(1, tokens[:, None])[:, 0]

    def _score_without_keeping_logits(self, features: Tensor, tokens: Tensor) -> Tensor:
        """A score depends on its own state alone, so one gradient taken now holds all that a backward pass needs."""
        detached = features.detach().requires_grad_()
        scores = self._score(detached, tokens)
        (slopes,) = torch.autograd.grad(scores.sum(), detached)
        return scores.detach() + ((features - features.detach()) * slopes).sum(dim=1)
