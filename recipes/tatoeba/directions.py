"""Do shared directions matter because they are shared, or because the states vary most along them?

Prints two tables for the first bundled LSTM and for the Transformer, with the second LSTM as their partner.
"""

import argparse
import logging
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from untrained import initial_weights

from fairseq_neurons import (
    BUNDLE,
    TRANSFORMER,
    Erase,
    ProjectOut,
    Store,
    evaluate,
    extract,
    intervene,
    load_model,
    rank,
)

ERASED = 18  # directions: a tenth of those that SVCCA keeps
BAND_WIDTH = 4
STEEP = 4  # the first components differ too much in variance to be compared
RANDOM_DRAWS = 3


def lstm(number: int) -> Any:
    return load_model(BUNDLE, BUNDLE / f"model{number}.pt", tokenizer="moses", unkpen=100)


def transformer() -> Any:
    subwords = {"tokenizer": "moses", "bpe": "subword_nmt", "bpe_codes": TRANSFORMER / "bpecodes"}
    return load_model(TRANSFORMER, TRANSFORMER / "model1.pt", **subwords)


def untrained_lstm() -> Any:
    model = lstm(2)
    model.models[0].load_state_dict(initial_weights(model.task, BUNDLE / "model2.pt", seed=1))
    return model


def whitened(store: Store) -> tuple[np.ndarray, np.ndarray]:
    """The words' coordinates of unit variance, and the principal components, both by falling variance."""
    states = np.asarray(store.activations, dtype=float)
    coordinates, _, components = np.linalg.svd(states - states.mean(axis=0), full_matrices=False)
    return coordinates, components


def matched_in_variance(store: Store, partner: Store) -> dict[str, tuple[np.ndarray, float]]:
    """Neighbouring components have nearly one variance. From each such band, take the most and the least shared."""
    coordinates, components = whitened(store)
    theirs, _ = whitened(partner)
    chosen = {}
    for name, place in {"most shared": 0, "least shared": -1}.items():
        directions = []
        correlations = []
        for start in range(STEEP, STEEP + ERASED * BAND_WIDTH, BAND_WIDTH):
            band = slice(start, start + BAND_WIDTH)
            mixtures, shared, _ = np.linalg.svd(coordinates[:, band].T @ theirs, full_matrices=False)
            directions.append(mixtures[:, place] @ components[band])
            correlations.append(shared[place])
        chosen[name] = (np.array(directions), float(np.mean(correlations)))
    return chosen


def against_baselines(store: Store, partners: dict[str, Store], bleu: Callable[..., str]) -> None:
    for name, partner in partners.items():
        ranking = rank([store, partner], methods="svcca")[f"{store.path.stem}.svcca.{partner.path.stem}"]
        print(f"| SVCCA's top, with {name} partner | {bleu(Erase(ranking.top(ERASED)))} |")
    (components,) = rank([store], methods="pca").values()
    print(f"| the top principal components | {bleu(Erase(components.top(ERASED)))} |")
    for draw in range(RANDOM_DRAWS):
        directions = np.random.default_rng(draw).normal(size=(ERASED, store.width))
        print(f"| random, draw {draw + 1} | {bleu(ProjectOut(directions))} |", flush=True)


def at_equal_variance(store: Store, partner: Store, bleu: Callable[..., str]) -> None:
    """The mean stays in place here, so that only what varies is removed."""
    states = np.asarray(store.activations, dtype=float)
    print("| erased | mean correlation with the partner | share of the variance | BLEU |")
    for name, (directions, correlation) in matched_in_variance(store, partner).items():
        share = (states @ directions.T).var(axis=0).sum() / states.var(axis=0).sum()
        print(f"| {name} | {correlation:.2f} | {share:.1%} | {bleu(ProjectOut(directions, mean=store))} |", flush=True)


def scorer(model: Any, source: list[str], reference: list[str]) -> Callable[..., str]:
    def bleu(*edits: Any) -> str:
        with intervene(model, edits):
            return f"{evaluate(model, source, reference, metrics='bleu', beam=1, max_len_b=40)['bleu']:.1f}"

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
            at_equal_variance(store, trained, bleu)


if __name__ == "__main__":
    main()
