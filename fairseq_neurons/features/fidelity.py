"""What is lost on held-out text when something else stands in for a site's states."""

import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from fairseq_neurons.activations.moments import RunningMoments
from fairseq_neurons.features.results import Fidelity
from fairseq_neurons.interventions.arithmetic import onto
from fairseq_neurons.interventions.edits import Apply
from fairseq_neurons.interventions.intervention import intervene
from fairseq_neurons.model.features.autoencoder import Autoencoder
from fairseq_neurons.model.identity import languages
from fairseq_neurons.model.inputs.parallel import ParallelText
from fairseq_neurons.model.inputs.settings import text_settings
from fairseq_neurons.model.running.decoding import Decoding
from fairseq_neurons.model.running.translation import translate_batches
from fairseq_neurons.runtime.intervals import Interval, bootstrap
from fairseq_neurons.scoring.metrics.bleu import bleu_interval

StandIn = Callable[[Tensor], Tensor]

_ROWS_AT_ONCE = 4096


def on_principal_components(states: Tensor, count: int) -> StandIn:
    """Keeps what the first `count` components of `states` hold."""
    running = RunningMoments(states.size(1), covariance=True, precision=np.float32)
    for rows in states.split(_ROWS_AT_ONCE):
        running.add(rows.cpu().numpy())
    moments = running.result()
    _, directions = np.linalg.eigh(moments.covariance)
    return onto(directions[:, -count:], moments.mean)


@dataclass(frozen=True)
class Fit:
    pieces: int
    dead: int
    variance_left: list[float]  # by each stand-in

    @classmethod
    def over(cls, batches: Iterable[Tensor], autoencoder: Autoencoder, stand_ins: Sequence[StandIn]) -> "Fit":
        running = RunningMoments(autoencoder.neurons)
        errors = np.zeros(len(stand_ins))
        fired = np.zeros(autoencoder.width, bool)
        for states in batches:
            running.add(states.cpu().numpy())
            errors += [(stand_in(states) - states).square().sum().item() for stand_in in stand_ins]
            values, numbers = autoencoder.active(states)
            fired[numbers[values > 0].cpu().numpy()] = True
        moments = running.result()
        return cls(moments.words, int((~fired).sum()), (errors / (moments.words * moments.variance.sum())).tolist())


class FidelityCheck:
    """Translates and scores the lines of `text`. Without a target, the untouched translations serve as one."""

    def __init__(self, text: ParallelText, site: str, seed: int) -> None:
        self._model = text.model
        self._site = site
        self._seed = seed
        self._decoding = Decoding(text.model)
        self._batches = self._decoding.batches(text.sources.items())
        self._own = translate_batches(self._decoding, self._batches)
        self._targets = text.given or self._own
        self._references = [self._targets[line].line for line in self._own]
        if text_settings(text.model).lowercase:
            self._references = [reference.lower() for reference in self._references]
        self.sentences = len(self._own)

    def under(self, stand_in: StandIn | None, variance_left: float) -> Fidelity:
        with intervene(self._model, Apply(stand_in, site=self._site)) if stand_in else nullcontext():
            found = translate_batches(self._decoding, self._batches) if stand_in else self._own
            loss = self._loss()
        translations = [found[line].line for line in self._own]
        bleu = bleu_interval(translations, [self._references], languages(self._model)[1], self._seed)
        return Fidelity(variance_left, loss, bleu)

    @torch.no_grad()
    def _loss(self) -> Interval:
        sums = []
        for batch in self._batches:
            targets = [self._targets[line] for line in batch.lines]
            totals = self._decoding.follow(batch, targets).log_probabilities().float().sum(dim=1).tolist()
            sums += [[-total / math.log(2), len(each.pieces) + 1] for total, each in zip(totals, targets, strict=True)]
        return bootstrap(np.array(sums), lambda rows: rows[:, 0] / rows[:, 1], self._seed)
