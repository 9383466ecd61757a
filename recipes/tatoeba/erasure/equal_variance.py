"""Do shared directions matter more than unshared ones that hold the same variance?

Prints a table for each bundled model. The subspaces are chosen on the dev text, and all figures are from the test text.
"""

import argparse
import logging
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch
from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons import Apply, extract, intervene
from fairseq_neurons.model.state import working
from fairseq_neurons.runtime.intervals import Interval
from fairseq_neurons.scoring.evaluation import read_material
from fairseq_neurons.scoring.examiner import Examiner, ModelOutputs
from recipes.tatoeba.bundled import lstm, transformer, untrained_lstm
from recipes.tatoeba.erasure.directions import ERASED, SEARCH
from recipes.tatoeba.erasure.subspaces import Components, even_subspace, shared_covariance

COMPONENTS = 72
RANDOM_DRAWS = 5


@dataclass(frozen=True)
class Subject:
    name: str
    model: GeneratorHubInterface
    dev: np.ndarray  # words × neurons
    test: np.ndarray

    @classmethod
    def read(cls, name: str, model: GeneratorHubInterface, text: Path) -> "Subject":
        with tempfile.TemporaryDirectory() as folder:
            stores = [extract(model, text / f"{part}.en", Path(folder, f"{part}.store")) for part in ("valid", "test")]
            dev, test = (np.array(store.activations, dtype=float) for store in stores)
        return cls(name, model, dev, test)


def subspaces(coordinates: np.ndarray, partner: Subject, untrained: Subject) -> dict[str, np.ndarray]:
    found = {}
    for other in (partner, untrained):
        shared = shared_covariance(coordinates, other.dev)
        found[f"most shared with {other.name}"] = even_subspace(shared, ERASED, seed=0)
        found[f"least shared with {other.name}"] = even_subspace(-shared, ERASED, seed=0)
    for draw in range(1, RANDOM_DRAWS + 1):
        found[f"random, draw {draw}"] = even_subspace(np.zeros((COMPONENTS, COMPONENTS)), ERASED, seed=draw)
    return found


def scorer(model: GeneratorHubInterface, text: Path) -> Callable[..., np.ndarray]:
    """It gives BLEU under some edits, and then that of each resample. The resamples are always the same."""
    material = read_material(model, text / "test.en", text / "test.es")
    examiner = Examiner(model, material, "bleu", **SEARCH)
    (metric,) = examiner.metrics

    def bleu(*edits: Apply) -> np.ndarray:
        with intervene(model, edits), working(model):
            return metric.resampled(ModelOutputs(examiner), seed=1)

    return bleu


def erased(components: Components, basis: np.ndarray, states: torch.Tensor) -> torch.Tensor:
    return torch.from_numpy(components.without(basis, states.cpu().numpy()))


def study(subject: Subject, partner: Subject, untrained: Subject, text: Path) -> None:
    components = Components.of(subject.dev, COMPONENTS)
    coordinates = components.coordinates(subject.test)
    shared = shared_covariance(coordinates, partner.test)
    bleu = scorer(subject.model, text)
    untouched = bleu()
    print(f"\n{subject.name}: BLEU {Interval.of_resamples(untouched):.1f}")
    print(f"| erased | share that {partner.name} predicts | share of the variance | BLEU lost |\n|---|---|---|---|")
    lost = {}
    for name, basis in subspaces(components.coordinates(subject.dev), partner, untrained).items():
        predicted = np.trace(basis.T @ shared @ basis) / (coordinates @ basis).var(axis=0).sum()
        removed = subject.test - components.without(basis, subject.test)
        variance = removed.var(axis=0).sum() / subject.test.var(axis=0).sum()
        lost[name] = untouched - bleu(Apply(partial(erased, components, basis)))
        print(f"| {name} | {predicted:.0%} | {variance:.1%} | {Interval.of_resamples(lost[name]):.1f} |", flush=True)
    for other in (partner, untrained):
        gap = lost[f"most shared with {other.name}"] - lost[f"least shared with {other.name}"]
        print(f"| most less least, with {other.name} | | | {Interval.of_resamples(gap):.1f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path, help="the folder that prepare.py wrote")
    args = parser.parse_args()
    logging.disable(logging.INFO)
    first, second, third = (Subject.read(f"LSTM {number}", lstm(number), args.text) for number in (1, 2, 3))
    other_kind = Subject.read("the Transformer", transformer(), args.text)
    untrained = Subject.read("an untrained LSTM", untrained_lstm(), args.text)
    for subject, partner in ((first, second), (second, third), (third, first), (other_kind, second)):
        study(subject, partner, untrained, args.text)


if __name__ == "__main__":
    main()
