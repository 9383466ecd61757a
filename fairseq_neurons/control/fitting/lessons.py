"""Examples in batches, and the loss of an edit on them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from fairseq.hub_utils import GeneratorHubInterface
from torch import Tensor, nn

from fairseq_neurons.control import defaults
from fairseq_neurons.control.examples.example import Example, edits_at
from fairseq_neurons.interventions.intervention import intervene
from fairseq_neurons.interventions.steering import Steering
from fairseq_neurons.model.inputs.batches import Batch, make_batches
from fairseq_neurons.model.running.decoding import Decoding
from fairseq_neurons.model.running.encoder_cache import encoding_once

_GUESSES_KEPT = 16  # of the untouched model at each step; all other tokens count as one
_MARGIN = 1.5  # by which a wanted piece is to lead all others, in log-probability
_LEAST_DIVERGENCE = 1e-4  # keeps the slope of its root finite
_TINY = 1e-6


@dataclass(frozen=True)
class _Untouched:
    """What the model expects at the counterparts of the steps that are to stay: steps × guesses."""

    tokens: Tensor
    log_probabilities: Tensor


class Lessons:
    """The untouched model reads each batch once, however many edits and epochs follow."""

    def __init__(self, model: GeneratorHubInterface, examples: Sequence[Example]) -> None:
        self._model = model
        self._decoding = Decoding(model)
        self.examples = examples
        self.batches = make_batches(model, enumerate(each.source for each in examples), defaults.EXAMPLES_AN_UPDATE)
        self._encoded: dict[Any, Any] = {}
        self._untouched: dict[int, _Untouched] = {}

    def loss(self, number: int, steering: Steering) -> Tensor:
        """Summed over a batch: how far the wanted pieces that differ fall short, and the divergence at all others."""
        batch = self.batches[number]
        examples = [self.examples[line] for line in batch.lines]
        with encoding_once(self._model, self._encoded, edited=steering.sites):
            if number not in self._untouched:
                self._untouched[number] = self._read(batch, examples)
            edits = edits_at(steering, ((line, self.examples[line].words) for line in batch.lines))
            with intervene(self._model, edits):
                followed = self._decoding.follow(batch, [each.wanted for each in examples])
        steps = self._index([(row, step) for row, each in enumerate(examples) for step in range(len(each.differing))])
        changing = torch.tensor([differs for each in examples for differs in each.differing], device=self._model.device)
        scores = followed.log_distributions(followed.features[steps]).float()
        untouched = self._untouched[number]
        drift = divergence(untouched.log_probabilities, scores[~changing].gather(1, untouched.tokens)).clamp(min=0)
        # A near tie is overturned by the least drift, which the divergence itself would hardly notice. Its root does.
        staying = drift + (drift + _LEAST_DIVERGENCE).sqrt() - _LEAST_DIVERGENCE**0.5
        return _shortfall(scores[changing], followed.tokens[steps][changing]).sum() + staying.sum()

    @torch.no_grad()
    def mean_loss(self, steering: Steering) -> float:
        return sum(float(self.loss(number, steering)) for number in range(len(self.batches))) / len(self.examples)

    @torch.no_grad()
    def _read(self, batch: Batch, examples: Sequence[Example]) -> _Untouched:
        """Along the unwanted translation: after a wanted piece, the untouched model would try to mend the sentence."""
        followed = self._decoding.follow(batch, [each.unwanted for each in examples])
        places = [(row, step) for row, each in enumerate(examples) for step in each.counterparts if step is not None]
        scores = followed.log_distributions(followed.features[self._index(places)])
        best = scores.topk(min(_GUESSES_KEPT, scores.size(1) - 1))
        return _Untouched(best.indices, best.values)

    def _index(self, places: list[tuple[int, int]]) -> tuple[Tensor, ...]:
        return torch.tensor(places, dtype=torch.long, device=self._model.device).view(-1, 2).unbind(1)


def _shortfall(scores: Tensor, wanted: Tensor) -> Tensor:
    """For each step. It fades once the wanted token leads, so that no effort goes into those that are already safe."""
    rival = scores.scatter(1, wanted[:, None], -torch.inf).amax(dim=1)
    lead = scores.gather(1, wanted[:, None])[:, 0] - rival
    return nn.functional.softplus(_MARGIN - lead, beta=2)


def divergence(before: Tensor, after: Tensor) -> Tensor:
    """KL(before ‖ after) at each step. Each is steps × the log-probabilities of some tokens; the rest are one."""

    def with_the_rest(scores: Tensor) -> Tensor:
        rest = (1 - scores.float().exp().sum(dim=1, keepdim=True)).clamp(min=_TINY)
        return torch.cat([scores.float(), rest.log()], dim=1)

    terms = nn.functional.kl_div(with_the_rest(after), with_the_rest(before), reduction="none", log_target=True)
    return terms.sum(dim=1)
