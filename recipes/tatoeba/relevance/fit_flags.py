"""Fit the flags' weights and thresholds on errors planted in dev data, and write them into the package."""

import argparse
import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from fairseq_neurons.relevance.errors.evidence import Evidence
from fairseq_neurons.relevance.errors.flags import FITTED, KINDS, ErrorKind
from fairseq_neurons.relevance.methods import usable
from recipes.tatoeba.relevance.planting import (
    Planted,
    both_pairs,
    bundled_models,
    evidence_of,
    first,
    fluent_omissions,
    in_references,
    shuffled_pairs,
)

FALSE_ALARMS = 0.025  # of each of a kind's two detectors, on intact references
PENALTY = 0.25  # on the squares of the weights
WITH_OWN_THRESHOLD = ("omitted", "unrelated")


@dataclass(frozen=True)
class Example:
    """Its rows are the words that could be flagged, and a last one that stands for "no error"."""

    names: list[str]  # of the columns
    signals: np.ndarray
    right: np.ndarray  # the rows that would be a right answer
    intact_reference: bool


def example(kind: ErrorKind, evidence: Evidence, error: Planted | None, *, reference: bool) -> Example:
    assert kind.combined is not None
    named = {"constant": 1.0, **kind.combined(evidence)}
    places = np.array(kind.words(evidence).places)
    signals = np.column_stack([np.broadcast_to(column, len(places)) for column in named.values()])
    candidates = kind.candidates(evidence)
    right = np.full(len(places), error is not None) if error is None or error.word is None else places == error.word
    signals = np.vstack([signals[candidates], np.zeros(len(named))])
    return Example(list(named), signals, np.append(right[candidates], error is None), reference and error is None)


def fitted_weights(examples: Sequence[Example]) -> dict[str, float]:
    """A softmax over each sentence's rows, so that the flag learns to name the word, and not just the sentence."""
    examples = [each for each in examples if each.right.any()]

    def padded(arrays: list[np.ndarray]) -> torch.Tensor:
        return torch.nn.utils.rnn.pad_sequence(list(map(torch.tensor, arrays)), batch_first=True)

    signals = padded([each.signals for each in examples])
    right = padded([each.right for each in examples])
    real = padded([np.ones_like(each.right) for each in examples])
    weights = signals.new_zeros(signals.size(2), requires_grad=True)
    optimiser = torch.optim.LBFGS([weights], max_iter=200, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        totals = signals @ weights
        of_all, of_right = (totals.masked_fill(~rows, -torch.inf).logsumexp(dim=1) for rows in (real, right))
        value = (of_all - of_right).sum() + PENALTY * weights[1:].square().sum()
        value.backward()
        return value

    optimiser.step(loss)
    found = weights.detach().numpy()
    highest = [(each.signals[:-1] @ found).max(initial=-1e9) for each in examples if each.intact_reference]
    found[0] -= np.quantile(highest, 1 - FALSE_ALARMS)  # which puts the threshold at a total of zero
    return dict(zip(examples[0].names, found.round(3).tolist(), strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("texts", type=Path, nargs=2, metavar="TEXT", help="dev English, and its translation")
    parser.add_argument("--sentences", type=int, default=300, help="for each kind of error")
    parser.add_argument("--for-each-method", type=int, default=80, help="sentences, for its thresholds")
    args = parser.parse_args()
    pairs = shuffled_pairs(args.texts)
    of_references = first(in_references(pairs), args.sentences)
    examples = defaultdict(list)
    highest = defaultdict(list)
    for _, model in bundled_models():
        fluent = list(fluent_omissions(model, [source for source, _ in pairs[: args.sentences]]))
        evidence = evidence_of(model, both_pairs(of_references + fluent), "attention")
        for errors in (of_references, fluent):
            for error in errors:
                kind = KINDS[error.kind]
                examples[error.kind].append(example(kind, evidence[error.intact], None, reference=errors is not fluent))
                examples[error.kind].append(example(kind, evidence[error.wrong], error, reference=errors is not fluent))
        for method in usable(model):
            for intact in evidence_of(model, pairs[: args.for_each_method], method).values():
                for name in WITH_OWN_THRESHOLD:
                    highest[method, name].append(KINDS[name].by_relevance(intact).max())

    thresholds: dict[str, dict[str, float]] = defaultdict(dict)
    for (method, name), scores in highest.items():
        thresholds[method][name] = round(float(np.quantile(scores, 1 - FALSE_ALARMS)), 4)
    weights = {name: fitted_weights(own) for name, own in examples.items()}
    FITTED.write_text(json.dumps({"weights": weights, "thresholds": thresholds}, indent=1) + "\n", "utf-8")


if __name__ == "__main__":
    main()
