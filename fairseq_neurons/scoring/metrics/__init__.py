"""The metrics that a model is scored by. A new one is a file here, and a line in `METRICS`."""

from collections.abc import Sequence

from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.scoring.metrics.base import Material, Metric
from fairseq_neurons.scoring.metrics.bleu import Bleu
from fairseq_neurons.scoring.metrics.chrf import ChrF
from fairseq_neurons.scoring.metrics.contrastive import Contrastive, ContrastiveSum
from fairseq_neurons.scoring.metrics.function import Function, FunctionMetric
from fairseq_neurons.scoring.metrics.loss import Loss

METRICS: list[type[Metric]] = [
    Bleu,
    ChrF,
    Loss,
    Contrastive,
    ContrastiveSum,
]
Metrics = str | Function | Sequence[str | Function]


def make_metrics(asked: Metrics | None, material: Material) -> list[Metric]:
    """By default BLEU and chrF of any references, and the accuracy on any contrastive examples."""
    if asked is None:
        asked = ["bleu", "chrf"] if material.references or not material.contrastive else []
        asked = [*asked, "contrastive"] if material.contrastive else asked
    elif callable(asked):
        asked = [asked]
    elif isinstance(asked, str):
        asked = asked.split(",")
    metrics = [FunctionMetric(material, each) if callable(each) else _named(each)(material) for each in asked]
    names = [metric.name for metric in metrics]
    if not names or len(set(names)) < len(names):
        raise InputError(f"the metrics are {', '.join(names) or 'none'}: give at least one, each with its own name")
    if material.contrastive and not any(isinstance(metric, Contrastive) for metric in metrics):
        raise InputError(f"no metric reads {material.contrastive.sources.name}: add contrastive to --metric")
    if material.bleu_tokenizer and Bleu.name not in names:
        raise InputError("--bleu-tokenizer is for BLEU: add bleu to --metric, or leave it out")
    return metrics


def _named(name: str) -> type[Metric]:
    known = {metric.name: metric for metric in METRICS}
    spelled = name.strip().lower().replace("-", "_")
    if spelled not in known:
        raise InputError(f"there is no metric '{name}': choose from {', '.join(known)}")
    return known[spelled]
