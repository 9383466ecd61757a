"""`rank_heads`: how much the loss depends on each attention head (Michel et al. 2019)."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path

import numpy as np
import torch
from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons.activations.ranking import Ranking
from fairseq_neurons.heads.sites import sites_with_heads
from fairseq_neurons.heads.texts import with_each_reference
from fairseq_neurons.model.architectures import Architecture, Site, architecture_of
from fairseq_neurons.model.identity import only_member
from fairseq_neurons.model.inputs.batches import Batch
from fairseq_neurons.model.inputs.parallel import ParallelText
from fairseq_neurons.model.provenance import origin_of, resumable_on
from fairseq_neurons.model.running.decoding import Decoding
from fairseq_neurons.model.running.gradients import true_gradients
from fairseq_neurons.model.running.recording import Recording
from fairseq_neurons.model.state import working
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import AnyPath
from fairseq_neurons.runtime.folders import writes
from fairseq_neurons.runtime.intervals import Interval, resampled_sums
from fairseq_neurons.runtime.progress import progress_bar
from fairseq_neurons.text.reading import TextLike
from fairseq_neurons.text.references import References

NAME = "heads.importance"
_Task = tuple[ParallelText, Batch]


@writes(f"{NAME}.json")
def rank_heads(
    model: GeneratorHubInterface,
    source: TextLike,
    target: References,
    output: AnyPath | None = None,
    *,
    sites: str | Iterable[str] = "all",
    overwrite: bool = False,
    progress: bool = False,
) -> Ranking:
    """Rank attention heads by how much the loss depends on them (Michel et al. 2019).

    A head's score is |∂loss/∂gate|, summed over the sentences, for a gate of 1 that multiplies its output.

    Args:
        model: What `load_model` returned.
        source: A file, or a list of sentences.
        target: Its translation, whose negative log-probability is the loss. Several give the mean of their scores.
        output: A folder, for heads.importance.json. With it, an interrupted run carries on where it stopped.
        sites: Names or patterns of sites of heads, such as "*cross_heads".
        overwrite: Replace a different result, or a file of yours, of the same name.
        progress: Show a progress bar.
    """
    if target is None:
        raise InputError("the importance of heads is measured on a loss: give the source's translation too")
    with working(model):
        architecture = architecture_of(only_member(model.models))
        chosen = sites_with_heads(architecture.sites(), sites)
        texts = with_each_reference(model, source, target)
        tasks = [(text, batch) for text in texts for batch in text.batches()]
        folder = None if output is None else Path(output, ".heads.parts")
        with (
            resumable_on(model, folder, ["heads", list(chosen)]) as parts,
            progress_bar("heads", len(tasks), "batches", wanted=progress) as bar,
        ):
            work = partial(_importance, architecture, chosen, Decoding(model))
            by_batch = parts.map(work, tasks, _key, bar.update)
            ranking = _ranking(_by_sentence(tasks, by_batch) / len(texts), chosen, texts)
            if output is not None:
                ranking.save(output)
    return ranking


def _key(task: _Task) -> object:
    text, batch = task
    return text.key(batch.lines)


def _importance(architecture: Architecture, sites: dict[str, Site], decoding: Decoding, task: _Task) -> np.ndarray:
    """Sentences × heads. The derivative by a gate is the head's output times the derivative by that output."""
    text, batch = task
    recording = Recording(sites)
    with true_gradients(architecture.model):
        with recording.listening(for_gradients=True):
            loss = -decoding.follow(batch, text.targets(batch, decoding.search)).log_probabilities().sum()
        gradients = recording.gradients(loss)
    scores = []
    for name, site in sites.items():
        by_neuron = (recording.states[name][0].float() * gradients[name][0]).sum(dim=1)
        by_head = by_neuron.unflatten(1, (site.heads, -1)).sum(dim=2)
        scores.append(by_head.abs())
    joined = torch.cat(scores, dim=1)
    if not joined.isfinite().all():
        raise InputError("the model's gradients are not finite: check the checkpoint, or leave out --fp16")
    return joined.numpy(force=True)


def _by_sentence(tasks: list[_Task], by_batch: list[np.ndarray]) -> np.ndarray:
    """A sentence's references are summed, so that the bootstrap draws them together."""
    lines, places = np.unique(np.concatenate([batch.lines for _, batch in tasks]), return_inverse=True)
    sums = np.zeros((len(lines), by_batch[0].shape[1]))
    np.add.at(sums, places, np.concatenate(by_batch))
    return sums


def _ranking(by_sentence: np.ndarray, sites: dict[str, Site], texts: list[ParallelText]) -> Ranking:
    by_head = [Interval.of_resamples(own) for own in np.transpose(resampled_sums(by_sentence, seed=1))]
    scores = np.array([each.value for each in by_head])
    intervals = np.array([(each.low, each.high) for each in by_head])
    site_of = np.repeat(list(sites), [site.heads or 0 for site in sites.values()])
    head_of = np.concatenate([np.arange(site.heads or 0) for site in sites.values()])
    order = np.argsort(-scores, kind="stable")
    first = texts[0]
    references = [text.target.fingerprint for text in texts if text.target]
    return Ranking(
        name=NAME,
        method="importance",
        scores=scores[order],
        intervals=intervals[order],
        neurons=head_of[order],
        sites=site_of[order].tolist(),
        heads=True,
        origin=origin_of(first.model, first.source),
        settings={"sentences": len(first.sources), "left_out": first.left_out, "references": references},
    )
