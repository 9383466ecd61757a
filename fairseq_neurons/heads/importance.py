"""`rank_heads`: how much the loss depends on each attention head (Michel et al. 2019)."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path

import numpy as np
import torch
from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons.activations.ranking import Ranking
from fairseq_neurons.heads.sites import sites_with_heads
from fairseq_neurons.model.architectures import Architecture, Site, architecture_of
from fairseq_neurons.model.identity import only_member, origin_of, resumable_on
from fairseq_neurons.model.inputs.batches import Batch
from fairseq_neurons.model.running.following import Following, read_sides
from fairseq_neurons.model.running.gradients import true_gradients
from fairseq_neurons.model.running.recording import Recording
from fairseq_neurons.model.state import working
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import AnyPath
from fairseq_neurons.runtime.folders import owning
from fairseq_neurons.runtime.progress import progress_bar
from fairseq_neurons.text.reading import TextLike


def rank_heads(
    model: GeneratorHubInterface,
    source: TextLike,
    target: TextLike,
    output: AnyPath | None = None,
    *,
    sites: str | Iterable[str] = "all",
    progress: bool = False,
) -> Ranking:
    """A head's score is |∂loss/∂gate|, summed over the sentences, for a gate of 1 that multiplies its output.

    The loss is a sentence's negative log-probability of `target`. With `output`, the ranking is saved there as
    heads.importance.json, and an interrupted run carries on where it stopped.
    """
    source_text, target_text = read_sides(source, target)
    if target_text is None:
        raise InputError("the importance of heads is measured on a loss: give the source's translation too")
    with owning(output), working(model):
        architecture = architecture_of(only_member(model.models))
        chosen = sites_with_heads(architecture.sites(), sites)
        following = Following(model, source_text, target_text)
        site_of = np.repeat(list(chosen), [site.heads or 0 for site in chosen.values()])
        head_of = np.concatenate([np.arange(site.heads or 0) for site in chosen.values()])
        scores = np.zeros(len(site_of))
        folder = None if output is None else Path(output, ".heads.parts")
        with (
            resumable_on(model, folder, ["heads", list(chosen)]) as parts,
            progress_bar("heads", following.sentences, "sentences", wanted=progress) as bar,
        ):
            for batch in following.batches:
                key = [(line, source_text.lines[line], target_text.lines[line]) for line in batch.lines]
                scores += parts.kept(key, partial(_importance, architecture, chosen, following, batch))
                bar.update(len(batch.lines))
            order = np.argsort(-scores, kind="stable")
            ranking = Ranking(
                name="heads.importance",
                method="importance",
                scores=scores[order],
                neurons=head_of[order],
                sites=site_of[order].tolist(),
                heads=True,
                origin=origin_of(model, source_text),
                settings={"sentences": following.sentences, "target": target_text.fingerprint},
            )
            if output is not None:
                ranking.save(output)
    return ranking


def _importance(architecture: Architecture, sites: dict[str, Site], following: Following, batch: Batch) -> list[float]:
    """The derivative by a gate is the head's output times the derivative by that output."""
    recording = Recording(architecture, sites, sites)
    with true_gradients(architecture.model):
        with recording.listening(for_gradients=True):
            loss = -following.decoding.follow(batch, following.targets(batch)).log_probabilities().sum()
        gradients = recording.gradients(loss)
    scores = []
    for name, site in sites.items():
        by_neuron = (recording.states[name][0].float() * gradients[name][0]).sum(dim=1)
        by_head = by_neuron.unflatten(1, (site.heads, -1)).sum(dim=2)
        scores.append(by_head.abs().sum(dim=0))
    if not torch.cat(scores).isfinite().all():
        raise InputError("the model's gradients are not finite: check the checkpoint, or leave out --fp16")
    return torch.cat(scores).tolist()
