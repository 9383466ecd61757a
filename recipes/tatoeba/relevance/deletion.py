"""Remove source words in the order that each method gives, and measure the fall in an output word's probability."""

import argparse
import itertools
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch
from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons import trace_relevance
from fairseq_neurons.model.inputs.batches import as_sentence, make_batches
from fairseq_neurons.model.running.decoding import Decoding
from fairseq_neurons.relevance.methods import usable
from fairseq_neurons.relevance.settings import BIASES, GATES, LARGE_EPSILON, SMALL_EPSILON
from fairseq_neurons.runtime.intervals import bootstrap
from fairseq_neurons.text.reading import as_text
from recipes.tatoeba.relevance.planting import STEPS, bundled_models, translations

REMOVED = (1, 2, 3)
Removal = frozenset[int]


def probabilities(decoding: Decoding, source: str, target: str, removals: list[Removal]) -> dict[Removal, np.ndarray]:
    """Of each target word after each removal. The translation before that word stays as it was."""
    model = decoding.model
    sentence = as_sentence(model, target, target, target=True)
    shortened = []
    for removal in removals:
        line = " ".join(word for place, word in enumerate(source.split()) if place not in removal)
        shortened.append(as_sentence(model, line, line))
    found = {}
    for batch in make_batches(model, enumerate(shortened)):
        with torch.no_grad():
            pieces = decoding.follow(batch, [sentence] * len(batch.lines)).log_probabilities()[:, :-1].numpy()
        for number, row in zip(batch.lines, pieces, strict=True):
            found[removals[number]] = np.exp(row @ sentence.membership)
    return found


def falls(decoding: Decoding, source: str, target: str, matrices: list[np.ndarray]) -> np.ndarray:
    """Methods × numbers of words removed, summed over the target words."""
    removals = {}
    for method, column, word in np.ndindex(len(matrices), len(REMOVED), len(target.split())):
        order = np.argsort(-matrices[method][word])
        removals[method, column, word] = frozenset(order[: REMOVED[column]].tolist())
    left = probabilities(decoding, source, target, list(dict.fromkeys([frozenset(), *removals.values()])))
    sums = np.zeros((len(matrices), len(REMOVED)))
    for (method, column, word), removal in removals.items():
        sums[method, column] += left[frozenset()][word] - left[removal][word]
    return sums


def candidates(model: GeneratorHubInterface, *, rules: bool) -> dict[str, dict[str, Any]]:
    """The keywords of each row of the table."""
    found: dict[str, dict[str, Any]] = {"attention": {"method": "attention"}}
    if rules:
        for gates, biases, epsilon in itertools.product(GATES, BIASES, (SMALL_EPSILON, LARGE_EPSILON)):
            found[f"lrp: {gates}, {biases}, {epsilon}"] = {"gate_rule": gates, "bias_rule": biases, "epsilon": epsilon}
        return found
    found |= {method: {"method": method} for method in usable(model)}
    found["integrated-gradients"]["steps"] = STEPS
    return found


def table(model: GeneratorHubInterface, sources: list[str], *, rules: bool) -> None:
    targets = translations(model, sources)
    matrices = {}
    notes = {"chance": "| "}
    for name, keywords in candidates(model, rules=rules).items():
        start = time.process_time()
        traces = trace_relevance(model, sources, target=targets, **keywords).traces
        milliseconds = 1000 * (time.process_time() - start) / len(sources)
        matrices[name] = [trace.output.source for trace in traces]
        error = np.median([trace.output.conservation_error for trace in traces])
        notes[name] = f"{milliseconds:.0f} | {f'{error:.1g}' if name.startswith(('lrp', 'integrated')) else ''}"
    random = np.random.default_rng(1)
    matrices["chance"] = [random.random(matrix.shape) for matrix in matrices["attention"]]

    decoding = Decoding(model)
    rows = zip(sources, targets, *matrices.values(), strict=True)
    sums = np.array([falls(decoding, source, target, own) for source, target, *own in rows])
    words = np.array([len(target.split()) for target in targets])
    print(f"{len(sources):,} sentences, {words.sum():,} output words")
    print(f"| method | {REMOVED} removed | lead over attention (95%) | CPU ms a sentence | conservation error |")
    for place, name in enumerate(matrices):
        means = " | ".join(f"{fall:.3f}" for fall in sums[:, place].sum(axis=0) / words.sum())
        leads = (sums[:, place] - sums[:, 0]).mean(axis=1)
        lead = bootstrap(np.column_stack([leads, words]), lambda totals: totals[:, 0] / totals[:, 1])
        print(f"| {name} | {means} | {lead.value:+.3f} ({lead.low:+.3f} to {lead.high:+.3f}) | {notes[name]} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path, help="held-out English")
    parser.add_argument("--sentences", type=int, default=500)
    parser.add_argument("--rules", action="store_true", help="compare the rules of lrp, in place of the methods")
    args = parser.parse_args()
    lines = [line for line in dict.fromkeys(as_text(args.text).lines) if len(line.split()) > max(REMOVED)]
    drawn = np.random.default_rng(1).permutation(len(lines))[: args.sentences]
    for name, model in bundled_models():
        print(f"\n{name}", flush=True)
        table(model, [lines[place] for place in drawn], rules=args.rules)


if __name__ == "__main__":
    main()
