"""Learning a shift by gradient descent, with the model frozen, from pairs of a trial and the translation wanted."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from fairseq.hub_utils import GeneratorHubInterface
from torch import Tensor, nn

from fairseq_neurons.control.protocol import Trial, edits_for
from fairseq_neurons.interventions.controller import Shift
from fairseq_neurons.interventions.edits import Transform
from fairseq_neurons.interventions.hook import intervene
from fairseq_neurons.interventions.steering import Steering, shift_of
from fairseq_neurons.model.batches import make_batches
from fairseq_neurons.model.decoding import Decoding
from fairseq_neurons.model.gradients import frozen
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.progress import progress_bar
from fairseq_neurons.text.words import Sentence

_BATCH, _RATE, _DROPOUT = 24, 0.01, 0.1


class _Network(nn.Module):
    """Works in units of each neuron's deviation, so that one learning rate suits every site."""

    def __init__(self, states: np.ndarray, rank: int) -> None:
        super().__init__()
        width, deviation = states.shape[1], states.std(axis=0)
        self.centre = nn.Parameter(torch.tensor(states.mean(axis=0)).float(), requires_grad=False)
        self.unit = nn.Parameter(torch.tensor(deviation + 0.1 * deviation.mean() + 1e-6).float(), requires_grad=False)
        self.down, self.up = nn.Parameter(torch.randn(width, rank) / width**0.5), nn.Parameter(torch.zeros(rank, width))
        self.threshold, self.direction = (nn.Parameter(torch.zeros(size)) for size in (rank, width))

    def forward(self, states: Tensor) -> Tensor:
        standard = nn.functional.dropout((states.float() - self.centre) / self.unit, _DROPOUT)
        shift = shift_of(standard, self.down, self.threshold, self.up, self.direction)
        return states + (shift * self.unit).to(states)

    def as_shift(self) -> Shift:
        """Rounded as the file will hold it."""
        down = (self.down / self.unit[:, None]).half().float()
        arrays = down, self.threshold - self.centre @ down, (self.up * self.unit).half(), self.direction * self.unit
        return Shift(*(array.detach().half().cpu().double().numpy() for array in arrays))


def learn_shift(
    model: GeneratorHubInterface,
    examples: Sequence[tuple[Trial, Sentence]],
    states: np.ndarray,
    *,
    site: str,
    rank: int,
    updates: int,
    seed: int,
    progress: bool,
) -> Shift:
    """Maximises the likelihood of each wanted translation. `states` are a sample of the site's."""
    trials, targets = zip(*examples, strict=True)
    batches = make_batches(model, enumerate(trial.pair.source for trial in trials), _BATCH)
    decoding, random = Decoding(model), np.random.default_rng(seed)
    order = np.concatenate([random.permutation(len(batches)) for _ in range(math.ceil(updates / len(batches)))])
    with frozen(model), torch.random.fork_rng(), progress_bar("learning", updates, "updates", wanted=progress) as bar:
        torch.manual_seed(seed)
        network = _Network(states, rank).to(model.device)
        optimiser = torch.optim.Adam([each for each in network.parameters() if each.requires_grad], _RATE)
        schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, updates)
        for batch in (batches[number] for number in order[:updates]):
            with intervene(model, edits_for(trials, batch.lines, partial(Transform, Steering(network), site=site))):
                followed = decoding.follow(batch, [targets[line] for line in batch.lines])
            optimiser.zero_grad()
            (-followed.log_probabilities().sum() / _BATCH).backward()
            if not nn.utils.clip_grad_norm_(network.parameters(), 5).isfinite():
                raise InputError("the gradient is not finite: leave out --fp16, or check the checkpoint")
            optimiser.step()
            schedule.step()
            bar.update()
    return network.as_shift()
