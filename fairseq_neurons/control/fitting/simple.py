"""Edits that need no gradient: the paper's neurons, the mean difference, and random ones of the same size."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import torch
from fairseq.hub_utils import GeneratorHubInterface
from torch import Tensor

from fairseq_neurons.activations.moments import RunningMoments
from fairseq_neurons.activations.ranking import Ranking
from fairseq_neurons.control.examples.example import Example, edits_at
from fairseq_neurons.control.fitting.states import TwoSides
from fairseq_neurons.interventions.controller import Edits, NeuronSetting, Shift
from fairseq_neurons.interventions.intervention import intervene
from fairseq_neurons.interventions.steering import Steering
from fairseq_neurons.model.inputs.batches import make_batches
from fairseq_neurons.model.running.decoding import Decoding
from fairseq_neurons.probing.probes.gaussian import Gaussians

RANDOM_DRAWS = 20
_EXAMPLES_MEASURED = 32


def mean_difference(sides: TwoSides) -> Shift:
    return Shift.of_vector(sides.wanted.mean(axis=0, dtype=float) - sides.unwanted.mean(axis=0, dtype=float))


def ranked_neurons(sides: TwoSides, ranking: Ranking | None) -> NeuronSetting:
    """All neurons, best first: those of any `ranking`, and then by the balanced accuracy of their Gaussians."""
    rows = np.vstack(sides)
    codes = np.repeat([0, 1], list(map(len, sides)))
    running = RunningMoments(rows.shape[1], groups=2)
    running.add(rows, codes)
    moments = running.result()
    tally = Gaussians(moments, equal_priors=True).tally(rows, codes)
    order = np.argsort(-tally.score("balanced_accuracy"), kind="stable")
    if ranking is not None:
        listed = np.asarray(ranking.neurons)
        order = np.concatenate([listed, order[~np.isin(order, listed)]])
    from_means, to_means = moments.means[:, order]
    return NeuronSetting(order, to_means, to_means - from_means)


def top(ranked: NeuronSetting, count: int) -> NeuronSetting:
    return NeuronSetting(ranked.neurons[:count], ranked.means[:count], ranked.differences[:count])


def random_neurons(ranked: NeuronSetting, count: int, random: np.random.Generator) -> NeuronSetting:
    """Other neurons, moved from their own `from` means just as far as the top ones are."""
    places = count + random.choice(len(ranked.neurons) - count, count, replace=False)
    from_means = (ranked.means - ranked.differences)[places]
    differences = ranked.differences[:count]
    return NeuronSetting(ranked.neurons[places], from_means + differences, differences)


def random_vectors(model: GeneratorHubInterface, edits: Edits, examples: Sequence[Example], seed: int) -> list[Edits]:
    """Several draws. At each site, a vector is as long as what `edits` add there, in the root mean square."""
    random = np.random.default_rng(seed)
    draws: list[dict[str, Shift]] = [{} for _ in range(RANDOM_DRAWS)]
    for site, added in _added(model, edits, examples[:_EXAMPLES_MEASURED]).items():
        length = float(added.square().sum(dim=1).mean().sqrt())
        for draw in draws:
            vector = random.normal(size=added.size(1))
            draw[site] = Shift.of_vector(length * vector / np.linalg.norm(vector))
    return list(draws)


@torch.no_grad()
def _added(model: GeneratorHubInterface, edits: Edits, examples: Sequence[Example]) -> dict[str, Tensor]:
    """By site: what each edited state gains, while the model follows the wanted translations."""
    found: dict[str, list[Tensor]] = {site: [] for site in edits}

    def noting(site: str, change: Callable[..., Tensor], states: Tensor, *attention: Tensor) -> Tensor:
        changed = change(states, *attention)
        found[site].append((changed - states).flatten(end_dim=-2).float())
        return changed

    changes = Steering.of(edits, 1).changes
    steering = Steering({site: replace(own, change=partial(noting, site, own.change)) for site, own in changes.items()})
    decoding = Decoding(model)
    with intervene(model, edits_at(steering, enumerate(each.words for each in examples))):
        for batch in make_batches(model, enumerate(each.source for each in examples), 1):  # so, without padding
            decoding.follow(batch, [examples[line].wanted for line in batch.lines])
    return {site: torch.cat(own) for site, own in found.items()}
