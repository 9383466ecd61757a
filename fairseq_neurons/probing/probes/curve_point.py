"""One point of a curve over layers."""

from dataclasses import dataclass

from fairseq_neurons.runtime.intervals import Interval
from fairseq_neurons.runtime.origin import Origin

METHOD_TITLES = {"linear": "linear probe", "gaussian": "best neuron"}


@dataclass(frozen=True)
class CurvePoint:
    store: str  # its file's stem
    model: str  # names the curve that it lies on; empty where there is only one
    site: str  # for a plain array, the store's name
    method: str  # linear or gaussian
    score: Interval
    lead: Interval  # over the best baseline, on the same resamples
    neuron: int | None  # for gaussian: the best on the training words
    control: Interval | None  # for linear: the score on the control task
    origin: Origin
