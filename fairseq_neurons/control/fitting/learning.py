"""Learning a shift by gradient descent, with the model frozen, from trials and the translations wanted."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import torch
from fairseq.hub_utils import GeneratorHubInterface
from torch import Tensor, nn

from fairseq_neurons.control import defaults
from fairseq_neurons.control.examples.trials import Trial, edits_for, numbered_sources
from fairseq_neurons.control.settings import ControlSettings
from fairseq_neurons.interventions.controller import Reach, Shift
from fairseq_neurons.interventions.edits import Transform
from fairseq_neurons.interventions.intervention import intervene
from fairseq_neurons.interventions.steering import Steering, reach_of, shift_of
from fairseq_neurons.model.inputs.batches import Batch, make_batches
from fairseq_neurons.model.running.decoding import Decoding
from fairseq_neurons.model.running.encoder_cache import encoding_once
from fairseq_neurons.model.running.gradients import frozen
from fairseq_neurons.model.running.seeding import seeded
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.progress import progress_bar
from fairseq_neurons.text.differences import changed_words
from fairseq_neurons.text.words import Sentence

_LEARNING_RATE = 0.01
_DROPOUT = 0.1
_MAX_GRADIENT_NORM = 5
_COST_OF_DRIFT = 10  # in nats, for a state that moves by its own length
_FURTHEST = 4  # pieces from the edited word, beyond which all distances are alike
# Adam moves every weight at one pace. These two are scaled to learn faster and slower.
_PACE_OF_DISTANCES = 4
_PACE_OF_REACH = 0.5


class _Network(nn.Module):
    """Works in units of each neuron's deviation, so that one learning rate suits every site."""

    centre: Tensor
    unit: Tensor

    def __init__(self, states: np.ndarray, rank: int) -> None:
        super().__init__()
        width = states.shape[1]
        deviation = states.std(axis=0)
        self.register_buffer("centre", torch.tensor(states.mean(axis=0)).float())
        self.register_buffer("unit", torch.tensor(deviation + 0.1 * deviation.mean() + 1e-6).float())
        self.down = nn.Parameter(torch.randn(width, rank) / width**0.5)
        self.up = nn.Parameter(torch.zeros(rank, width))
        self.threshold = nn.Parameter(torch.zeros(rank))
        self.offset = nn.Parameter(torch.zeros(width))
        self.reach_down = nn.Parameter(torch.randn(width, rank) / (2 * width) ** 0.5)
        self.across = nn.Parameter(torch.randn(width, rank) / (2 * width) ** 0.5)
        self.distances = nn.Parameter(torch.zeros(2 * _FURTHEST + 1, rank))
        self.reach_up = nn.Parameter(torch.zeros(rank, width))

    def forward(self, states: Tensor) -> Tensor:
        shift = shift_of(self._standard(states), self.down, self.threshold, self.up, self.offset)
        return states + (shift * self.unit).to(states)

    def reach(self, states: Tensor, anchors: Tensor) -> Tensor:
        weights = (self.reach_down, self.across, self.distances * _PACE_OF_DISTANCES, self.reach_up * _PACE_OF_REACH)
        return (reach_of(self._standard(states), anchors, *weights) * self.unit).to(states)

    def _standard(self, states: Tensor) -> Tensor:
        return nn.functional.dropout((states.float() - self.centre) / self.unit, _DROPOUT, self.training)

    def as_shift(self, *, reaching: bool) -> Shift:
        """In the states' own units, and rounded as the file will hold it."""
        down = self._reading(self.down)
        own = _rounded(down, self.threshold - self.centre @ down, self.up * self.unit, self.offset * self.unit)
        reach_down = self._reading(self.reach_down)
        across = self._reading(self.across)
        distances = self.distances * _PACE_OF_DISTANCES - self.centre @ (reach_down + across)
        reach = Reach(*_rounded(reach_down, across, distances, self.reach_up * _PACE_OF_REACH * self.unit))
        return replace(Shift(*own), reach=reach if reaching else None)

    def _reading(self, weights: Tensor) -> Tensor:
        return (weights / self.unit[:, None]).half().float()


def _rounded(*arrays: Tensor) -> list[Any]:
    largest = torch.finfo(torch.half).max
    return [array.detach().clamp(-largest, largest).half().cpu().double().numpy() for array in arrays]


def learn_shift(
    model: GeneratorHubInterface,
    examples: Sequence[tuple[Trial, Sentence]],
    states: np.ndarray,
    settings: ControlSettings,
    *,
    progress: bool,
) -> Shift:
    """Makes each wanted translation likely, and moves the decoder little wherever that is the same as before.

    `states` are a sample of the site's.
    """
    trials, targets = zip(*examples, strict=True)
    batches = make_batches(model, numbered_sources(trials), defaults.TRIALS_AN_UPDATE)
    unchanged = [_unchanged(trial.sentence.translation, target) for trial, target in examples]
    decoding = Decoding(model)
    reaching = trials[0].word is not None  # where all words are edited, there are no others to reach
    encoded: dict[Any, Any] = {}
    bar = progress_bar("learning", settings.updates, "updates", wanted=progress)
    with frozen(model), seeded(settings.seed, model.device), bar:
        network = _Network(states, defaults.RANK).to(model.device)
        edit_at = partial(
            Transform, Steering(network, reach=network.reach if reaching else None), site=settings.edited_site
        )
        optimiser = torch.optim.Adam(network.parameters(), _LEARNING_RATE)
        schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, settings.updates)
        for batch in _shuffled(batches, settings.updates, settings.seed):
            edits = edits_for(trials, batch.lines, edit_at)
            wanted = [targets[line] for line in batch.lines]
            with encoding_once(model, encoded, edited=settings.edited_site):
                with torch.no_grad():
                    untouched = decoding.follow(batch, wanted)
                with intervene(model, edits):
                    followed = decoding.follow(batch, wanted)
            steps = nn.utils.rnn.pad_sequence([unchanged[line] for line in batch.lines], batch_first=True)
            drift = _drift(untouched.features[steps], followed.features[steps])
            loss = (_COST_OF_DRIFT * drift - followed.log_probabilities().sum()) / defaults.TRIALS_AN_UPDATE
            optimiser.zero_grad()
            loss.backward()
            if not nn.utils.clip_grad_norm_(network.parameters(), _MAX_GRADIENT_NORM).isfinite():
                raise InputError("the gradient is not finite: leave out --fp16, or check the checkpoint")
            optimiser.step()
            schedule.step()
            bar.update()
    return network.as_shift(reaching=reaching)


def _unchanged(old: Sentence, wanted: Sentence) -> Tensor:
    """For each piece that is wanted, and for the end of sentence, whether the old translation has it in its place."""
    _, changed = changed_words(old.pieces, wanted.pieces)
    return ~torch.tensor([*changed, False])


def _drift(before: Tensor, after: Tensor) -> Tensor:
    """Likelihood alone would let an edit upset the close calls of other sentences."""
    moved = (after.float() - before.float()).square().sum(dim=1)
    return (moved / before.float().square().sum(dim=1)).sum()


def _shuffled(batches: Sequence[Batch], count: int, seed: int) -> list[Batch]:
    """So many batches, in a new order for each epoch."""
    random = np.random.default_rng(seed)
    epochs = [random.permutation(len(batches)) for _ in range(math.ceil(count / len(batches)))]
    return [batches[number] for number in np.concatenate(epochs)[:count]]
