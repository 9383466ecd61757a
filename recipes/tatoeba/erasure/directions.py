"""Do shared directions matter because they are shared, or because the states vary most along them?

Prints a table for the first bundled LSTM and for the Transformer, with the second LSTM as their partner.
"""

import argparse
import logging
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from fairseq_neurons import Erase, ProjectOut, Store, evaluate, extract, intervene, rank
from recipes.tatoeba.bundled import lstm, transformer, untrained_lstm

ERASED = 18  # directions: a tenth of those that SVCCA keeps
SEARCH: dict[str, Any] = {"beam": 1, "max_len_b": 40}
RANDOM_DRAWS = 3


def against_baselines(store: Store, partners: dict[str, Store], bleu: Callable[..., str]) -> None:
    for name, partner in partners.items():
        ranking = rank([store, partner], methods="svcca")[f"{store.path.stem}.svcca.{partner.path.stem}"]
        print(f"| SVCCA's top, with {name} partner | {bleu(Erase(ranking.top(ERASED)))} |")
    (components,) = rank([store], methods="pca").values()
    print(f"| the top principal components | {bleu(Erase(components.top(ERASED)))} |")
    for draw in range(RANDOM_DRAWS):
        directions = np.random.default_rng(draw).normal(size=(ERASED, store.width))
        print(f"| random, draw {draw + 1} | {bleu(ProjectOut(directions))} |", flush=True)


def scorer(model: Any, source: list[str], reference: list[str]) -> Callable[..., str]:
    def bleu(*edits: Any) -> str:
        with intervene(model, edits):
            return f"{evaluate(model, source, reference, metrics='bleu', **SEARCH)['bleu']:.1f}"

    return bleu


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path, help="the folder that prepare.py wrote")
    parser.add_argument("--every", type=int, default=3, metavar="N", help="score every Nth test sentence (default: 3)")
    args = parser.parse_args()
    logging.disable(logging.INFO)
    source, reference = (
        (args.text / f"test.{language}").read_text("utf-8").splitlines()[:: args.every] for language in ("en", "es")
    )
    with tempfile.TemporaryDirectory() as folder:
        trained = extract(lstm(2), args.text / "valid.en", Path(folder, "trained.store"))
        untrained = extract(untrained_lstm(), args.text / "valid.en", Path(folder, "untrained.store"))
        for name, model in {"LSTM": lstm(1), "Transformer": transformer()}.items():
            store = extract(model, args.text / "valid.en", Path(folder, f"{name}.store"))
            bleu = scorer(model, source, reference)
            print(f"\n{name}, {len(source):,} sentences\n| erased | BLEU |\n| nothing | {bleu()} |")
            against_baselines(store, {"a trained": trained, "an untrained": untrained}, bleu)


if __name__ == "__main__":
    main()
