"""Edits that need no gradient: the paper's neurons, the mean difference, and random ones of the same size."""

from collections.abc import Sequence

import numpy as np
import torch
from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons.activations.moments import RunningMoments
from fairseq_neurons.activations.ranking import Ranking
from fairseq_neurons.control.examples.example import Example
from fairseq_neurons.control.fitting.states import TwoSides, word_states
from fairseq_neurons.interventions.controller import Edits, NeuronSetting, Shift
from fairseq_neurons.interventions.steering import SiteChange
from fairseq_neurons.model.architectures import in_decoder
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
    """Several draws. At each site, a vector is as long as what `edits` add there, on average over the `examples`."""
    sample = examples[:_EXAMPLES_MEASURED]
    by_site = word_states(model, list(edits), [each.source for each in sample], [each.wanted for each in sample])
    random = np.random.default_rng(seed)
    draws: list[dict[str, Shift]] = [{} for _ in range(RANDOM_DRAWS)]
    for site, edit in edits.items():
        edited = [
            own if in_decoder(site) or each.words is None else own[list(each.words)]
            for each, own in zip(sample, by_site[site], strict=True)
        ]
        states = torch.from_numpy(np.vstack(edited))
        length = float((SiteChange.of(edit, 1).change(states) - states).norm(dim=1).mean())
        for draw in draws:
            vector = random.normal(size=states.size(1))
            draw[site] = Shift.of_vector(length * vector / np.linalg.norm(vector))
    return list(draws)
