"""The deletion test on the bundled models: of the methods of attribution, or of the rules of layer-wise relevance."""

import argparse
import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons.model.running.decoding import Decoding
from fairseq_neurons.relevance.methods import usable
from fairseq_neurons.relevance.settings import BIASES, GATES, LARGE_EPSILON, SMALL_EPSILON
from fairseq_neurons.text.reading import as_text
from recipes.tatoeba.bundled import lstm, transformer
from recipes.tatoeba.relevance.deleting import REMOVED, STEPS, attributed, falls, table, translations


def bundled_models() -> Iterator[tuple[str, GeneratorHubInterface]]:
    flags = {"cpu": True, "beam": 1, "max_len_b": 40}
    yield "LSTM", lstm(1, unkpen=0, **flags)
    yield "Transformer", transformer(**flags)


def candidates(model: GeneratorHubInterface, *, rules: bool) -> dict[str, dict[str, Any]]:
    """The keywords of each row of the table."""
    found: dict[str, dict[str, Any]] = {"attention": {"method": "attention"}}
    if rules:
        for gates, biases, epsilon in itertools.product(GATES, BIASES, (SMALL_EPSILON, LARGE_EPSILON)):
            keywords = {"method": "lrp", "gate_rule": gates, "bias_rule": biases, "epsilon": epsilon}
            found[f"lrp: {gates}, {biases}, {epsilon}"] = keywords
        return found
    found |= {method: {"method": method} for method in usable(model)}
    found["integrated-gradients"]["steps"] = STEPS
    return found


def compared(model: GeneratorHubInterface, sources: list[str], *, rules: bool) -> str:
    targets = translations(model, sources)
    runs = {name: attributed(model, sources, targets, each) for name, each in candidates(model, rules=rules).items()}
    matrices = {name: run["matrices"] for name, run in runs.items()}
    random = np.random.default_rng(1)
    matrices["a random order"] = [random.random(matrix.shape) for matrix in matrices["attention"]]

    decoding = Decoding(model)
    rows = zip(sources, targets, *matrices.values(), strict=True)
    sums = np.array([falls(decoding, source, target, own) for source, target, *own in rows])
    words = np.array([len(target.split()) for target in targets])
    return table(list(matrices), sums, words, runs, ["attention"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path, help="held-out English")
    parser.add_argument("--sentences", type=int, default=500)
    parser.add_argument("--rules", action="store_true", help="compare the rules of lrp, in place of the methods")
    parser.add_argument("--model", choices=("LSTM", "Transformer"), help="default: both")
    args = parser.parse_args()
    lines = [line for line in dict.fromkeys(as_text(args.text).lines) if len(line.split()) > max(REMOVED)]
    drawn = np.random.default_rng(1).permutation(len(lines))[: args.sentences]
    for name, model in bundled_models():
        if args.model in (name, None):
            print(f"\n{name}", flush=True)
            print(compared(model, [lines[place] for place in drawn], rules=args.rules))


if __name__ == "__main__":
    main()
