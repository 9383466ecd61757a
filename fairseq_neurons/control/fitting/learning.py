"""Learning shifts from examples by gradient descent, with the model frozen. All learned edits come from here."""

import itertools
import logging
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from fairseq.hub_utils import GeneratorHubInterface
from torch import nn

from fairseq_neurons.control import defaults
from fairseq_neurons.control.examples.example import Example
from fairseq_neurons.control.fitting.lessons import Lessons
from fairseq_neurons.control.fitting.network import FocusedNetwork, ReachingNetwork, ShiftNetwork
from fairseq_neurons.control.fitting.states import word_states
from fairseq_neurons.interventions.controller import Shift
from fairseq_neurons.interventions.steering import Steering, attention_site
from fairseq_neurons.model.architectures import architecture_of, in_decoder
from fairseq_neurons.model.identity import only_member
from fairseq_neurons.model.running.gradients import frozen
from fairseq_neurons.model.running.seeding import seeded
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.jobs import Parts
from fairseq_neurons.runtime.progress import progress_bar

logger = logging.getLogger(__name__)

_LEARNING_RATE = 0.01
_UPDATES_AT_THAT_RATE = 40  # a longer course is slower, by the root of its length
_WARM_UP = 0.025  # of the updates
_RANK_BESIDE_THE_DECODER = 16  # the most in the encoder, if the decoder is edited too
_MAX_GRADIENT_NORM = 5
_EXAMPLES_MEASURED = 64  # for each site's mean and deviation
_SHARE_OF_A_PILOT = 0.2  # of the updates, after which only the best choice of sites goes on
_LONGEST_PILOT = 40


@dataclass(frozen=True)
class Course:
    """How to learn."""

    choices: Sequence[Sequence[str]]  # of sites; with more than one, the dev examples decide
    rank: int
    updates: int
    seed: int


@dataclass(frozen=True)
class Learned:
    edits: dict[str, Shift]  # by site
    pilots: dict[str, float]  # the dev loss of each choice of sites, if there was more than one


class Teacher:
    """Of one set of examples. What it has learned is kept in `parts`."""

    def __init__(
        self, model: GeneratorHubInterface, train: Sequence[Example], dev: Sequence[Example], parts: Parts
    ) -> None:
        self._model = model
        self._train = Lessons(model, train)
        self._dev = Lessons(model, dev)
        self._parts = parts

    def learn(self, course: Course, *, progress: bool = False) -> Learned:
        def work() -> object:
            learned = self._learn(course, progress)
            return [{site: shift.arrays() for site, shift in learned.edits.items()}, learned.pilots]

        examples = [[_spelled(each) for each in lessons.examples] for lessons in (self._train, self._dev)]
        arrays, pilots = self._parts.kept(["learned", vars(course), examples], work)
        return Learned({site: Shift.of_arrays(own) for site, own in arrays.items()}, pilots)

    def _learn(self, course: Course, progress: bool) -> Learned:
        sample = self._train.examples[:_EXAMPLES_MEASURED]
        sites = list(dict.fromkeys(itertools.chain.from_iterable(course.choices)))
        by_site = word_states(self._model, sites, [each.source for each in sample], [each.wanted for each in sample])
        states = {site: np.vstack(own) for site, own in by_site.items()}
        pilot = min(math.ceil(_SHARE_OF_A_PILOT * course.updates), _LONGEST_PILOT) if len(course.choices) > 1 else 0
        total = course.updates + pilot * (len(course.choices) - 1)
        bar = progress_bar("learning", total, "updates", wanted=progress)
        with frozen(self._model), seeded(course.seed, self._model.device), bar:
            pupils = [
                _Pupil(self._networks({site: states[site] for site in choice}, course.rank), self._train, course)
                for choice in course.choices
            ]
            losses = {}
            for pupil in pupils if pilot else ():
                for _ in range(pilot):
                    pupil.update()
                    bar.update()
                losses[pupil] = pupil.loss_on(self._dev)
            chosen = min(losses, key=losses.__getitem__, default=pupils[0])
            for _ in range(course.updates - pilot):
                chosen.update()
                bar.update()
        return Learned(chosen.edits(), {",".join(pupil.steering.changes): loss for pupil, loss in losses.items()})

    def _networks(self, states: Mapping[str, np.ndarray], rank: int) -> dict[str, ShiftNetwork]:
        """For one choice of sites. `states` are a sample of each."""
        sites = architecture_of(only_member(self._model.models)).sites()
        # Where all words are edited, there are no others to reach.
        by_word = all(each.words is not None for each in self._train.examples)
        in_encoder = min(rank, _RANK_BESIDE_THE_DECODER) if any(map(in_decoder, states)) else rank
        networks: dict[str, ShiftNetwork] = {}
        for site, own in states.items():
            if rank and (followed := attention_site(sites, site)):
                networks[site] = FocusedNetwork(own, rank, followed.heads or 0)
            elif in_decoder(site):
                networks[site] = ShiftNetwork(own, rank)
            else:
                reaches = rank and by_word and not networks
                networks[site] = (ReachingNetwork if reaches else ShiftNetwork)(own, in_encoder)
        return {site: network.to(self._model.device) for site, network in networks.items()}


class _Pupil:
    """The networks of one choice of sites."""

    def __init__(self, networks: Mapping[str, ShiftNetwork], lessons: Lessons, course: Course) -> None:
        self._by_site = networks
        self._networks = nn.ModuleList(networks.values())
        self.steering = Steering({site: network.change for site, network in networks.items()})
        self._lessons = lessons
        self._order = _shuffled(len(lessons.batches), course.seed)
        rate = _LEARNING_RATE * min(math.sqrt(_UPDATES_AT_THAT_RATE / course.updates), 1)
        self._optimiser = torch.optim.Adam(self._networks.parameters(), rate)
        self._schedule = torch.optim.lr_scheduler.LambdaLR(self._optimiser, partial(_share_of_rate, course.updates))

    def update(self) -> None:
        self._networks.train()
        self._optimiser.zero_grad()
        (self._lessons.loss(next(self._order), self.steering) / defaults.EXAMPLES_AN_UPDATE).backward()
        if not nn.utils.clip_grad_norm_(self._networks.parameters(), _MAX_GRADIENT_NORM).isfinite():
            raise InputError("the gradient is not finite: leave out --fp16, or check the checkpoint")
        self._optimiser.step()
        self._schedule.step()

    def loss_on(self, lessons: Lessons) -> float:
        self._networks.eval()
        return lessons.mean_loss(self.steering)

    def edits(self) -> dict[str, Shift]:
        return {site: network.as_shift() for site, network in self._by_site.items()}


def _share_of_rate(updates: int, done: int) -> float:
    return min((done + 1) / (_WARM_UP * updates), 1 - done / updates)


def _spelled(example: Example) -> list[object]:
    return [example.source.pieces, example.wanted.pieces, example.unwanted.pieces, example.words]


def _shuffled(batches: int, seed: int) -> Iterator[int]:
    """In a new order for each epoch."""
    random = np.random.default_rng(seed)
    while True:
        yield from random.permutation(batches).tolist()
