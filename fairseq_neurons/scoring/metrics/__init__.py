"""The metrics that a model is scored by. A new one is a file here, and a line in `METRICS`."""

from collections.abc import Sequence

from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.scoring.metrics.base import Material, Metric
from fairseq_neurons.scoring.metrics.bleu import Bleu
from fairseq_neurons.scoring.metrics.chrf import ChrF
from fairseq_neurons.scoring.metrics.contrastive import Contrastive, ContrastivePairs, ContrastiveSum
from fairseq_neurons.scoring.metrics.function import Function, FunctionMetric
from fairseq_neurons.scoring.metrics.loss import Loss
from fairseq_neurons.scoring.metrics.off_target import OffTarget

METRICS: list[type[Metric]] = [
    Bleu,
    ChrF,
    Loss,
    OffTarget,
    Contrastive,
    ContrastivePairs,
    ContrastiveSum,
]
Metrics = str | Function | Sequence[str | Function]
_NO_REFERENCE = "a source and its reference go together: give both, or --metric off-target, which needs no reference"


def make_metrics(asked: Metrics | None, material: Material) -> list[Metric]:
    """By default BLEU and chrF of any references, and the accuracy on any contrastive examples."""
    if material.source and not material.references and asked is None:
        raise InputError(_NO_REFERENCE)
    listed = _by_default(material) if asked is None else _listed(asked)
    metrics = [FunctionMetric(material, each) if callable(each) else _named(each)(material) for each in listed]
    names = [metric.name for metric in metrics]
    if not names or len(set(names)) < len(names):
        raise InputError(f"the metrics are {', '.join(names) or 'none'}: give at least one, each with its own name")
    if material.contrastive and not any(isinstance(metric, Contrastive) for metric in metrics):
        raise InputError(f"no metric reads {material.contrastive.sources.name}: add contrastive to --metric")
    if material.source and not material.references and all(metric.needs_references for metric in metrics):
        raise InputError(_NO_REFERENCE)
    if material.bleu_tokenizer and Bleu.name not in names:
        raise InputError("--bleu-tokenizer is for BLEU: add bleu to --metric, or leave it out")
    return metrics


def _by_default(material: Material) -> list[str | Function]:
    """Published sets differ in how they count an example with several wrong translations, so that gets both ways."""
    examples = material.contrastive
    names: list[str | Function] = [Bleu.name, ChrF.name] if material.references or not examples else []
    if examples:
        several = any(len(row.translations) > 2 for row in examples.examples.rows)
        names += [Contrastive.name, ContrastivePairs.name] if several else [Contrastive.name]
    return names


def _listed(asked: Metrics) -> list[str | Function]:
    if callable(asked):
        return [asked]
    return list(asked.split(",") if isinstance(asked, str) else asked)


def _named(name: str) -> type[Metric]:
    known = {metric.name: metric for metric in METRICS}
    spelled = name.strip().lower().replace("-", "_")
    if spelled not in known:
        raise InputError(f"there is no metric '{name}': choose from {', '.join(known)}")
    return known[spelled]
