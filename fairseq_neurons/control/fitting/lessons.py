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
from fairseq_neurons.model.running.forced_pass import Followed

_GUESSES_KEPT = 16  # of the untouched model at each step; all other tokens count as one
_COST_OF_DIVERGENCE = 2
_TINY = 1e-6


@dataclass(frozen=True)
class _Untouched:
    """What the model expects at the steps that are to stay: steps × guesses."""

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
        """Summed over a batch: the surprise of the wanted pieces that differ, and the divergence at all others."""
        batch = self.batches[number]
        changing, staying = self._steps(batch)
        with encoding_once(self._model, self._encoded, edited=steering.sites):
            if number not in self._untouched:
                self._untouched[number] = self._read(batch, staying)
            edits = edits_at(steering, ((line, self.examples[line].words) for line in batch.lines))
            with intervene(self._model, edits):
                followed = self._follow(batch)
        new = followed.log_distributions(followed.features[changing]).gather(1, followed.tokens[changing][:, None])
        untouched = self._untouched[number]
        kept = followed.log_distributions(followed.features[staying]).gather(1, untouched.tokens)
        return _COST_OF_DIVERGENCE * divergence(untouched.log_probabilities, kept) - new.float().sum()

    @torch.no_grad()
    def mean_loss(self, steering: Steering) -> float:
        return sum(float(self.loss(number, steering)) for number in range(len(self.batches))) / len(self.examples)

    @torch.no_grad()
    def _read(self, batch: Batch, staying: Tensor) -> _Untouched:
        followed = self._follow(batch)
        scores = followed.log_distributions(followed.features[staying])
        best = scores.topk(min(_GUESSES_KEPT, scores.size(1) - 1))
        return _Untouched(best.indices, best.values)

    def _follow(self, batch: Batch) -> Followed:
        return self._decoding.follow(batch, [self.examples[line].wanted for line in batch.lines])

    def _steps(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Rows × steps: those that are to change, and those that are to stay. Padding is neither."""
        rows = [torch.tensor(self.examples[line].differing, device=self._model.device) for line in batch.lines]
        changing = nn.utils.rnn.pad_sequence(rows, batch_first=True)
        return changing, nn.utils.rnn.pad_sequence([~row for row in rows], batch_first=True)


def divergence(before: Tensor, after: Tensor) -> Tensor:
    """KL(before ‖ after), summed over steps. Each is steps × the log-probabilities of some tokens; the rest are one."""

    def with_the_rest(scores: Tensor) -> Tensor:
        rest = (1 - scores.float().exp().sum(dim=1, keepdim=True)).clamp(min=_TINY)
        return torch.cat([scores.float(), rest.log()], dim=1)

    return nn.functional.kl_div(with_the_rest(after), with_the_rest(before), reduction="sum", log_target=True)
