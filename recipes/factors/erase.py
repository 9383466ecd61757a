"""Rank the seeds of each condition against each other, and erase a tenth of each one's neurons."""

import argparse
import logging
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
from fairseq.hub_utils import GeneratorHubInterface
from scipy.optimize import linear_sum_assignment

from fairseq_neurons import BUNDLE, Ranking, erasure_sweep, extract, load_model, rank
from fairseq_neurons.model.inputs.parallel import ParallelText

LONGEST_OUTPUT = {"short": 30, "long": 70}
RANDOM_RANKINGS = 3
AMOUNT = "10%"


def load_seeds(work: Path, condition: str, length: str) -> dict[str, GeneratorHubInterface]:
    load = partial(load_model, tokenizer="moses", unkpen=100)
    if condition == "bundled":
        return {path.stem: load(BUNDLE, path) for path in sorted(BUNDLE.glob("model*.pt"))}
    folders = sorted(path.parent for path in (work / "models" / condition).glob("seed*/finished"))
    return {folder.name: load(work / "data" / length, folder / "checkpoint_last.pt") for folder in folders}


@torch.no_grad()
def by_cell_size(model: GeneratorHubInterface, text: Path) -> Ranking:
    """By the root mean square of the top layer's last cell state, which has no bound and needs no second model."""
    cells = []
    for batch in ParallelText(model, text).batches():
        _, _, by_layer, _ = model.models[0].encoder.forward_torchscript(batch.sample["net_input"])
        cells.append(by_layer[-1])
    sizes = torch.cat(cells).square().mean(dim=0).sqrt().cpu().numpy()
    order = np.argsort(-sizes)
    return Ranking(name="cell", method="cell", neurons=order, scores=sizes[order])


def of_like_variance(shared: Ranking, variance: Ranking) -> Ranking:
    """Its top has a stand-in for each of the most shared neurons: a less shared one, as near in variance as can be."""
    variances = variance.scores[np.argsort(variance.top("100%"))]
    top = list(shared.top(AMOUNT))
    others = np.setdiff1d(np.arange(len(shared)), top)
    _, nearest = linear_sum_assignment(np.subtract.outer(variances[top], variances[others]) ** 2)
    chosen = np.isin(np.arange(len(shared)), others[nearest])
    order = np.argsort(~chosen, kind="stable")
    name = variance.name.replace("variance", "matched")
    return replace(variance, name=name, method="matched", neurons=order, scores=chosen[order].astype(float))


def erase(work: Path, condition: str, part: str) -> None:
    length = "long" if "long" in condition.split("+") else "short"
    text = work / "text" / length
    output = work / "results" / condition
    models = load_seeds(work, condition, length)
    stores = [extract(model, text / "ranked.en", output / f"{seed}.store") for seed, model in models.items()]
    rankings = rank(stores, output / "rankings", methods=["maxcorr", "variance"])
    for seed, model in models.items():
        sweep = partial(
            erasure_sweep,
            model,
            source=text / f"{part}.en",
            reference=text / f"{part}.es",
            amounts=[AMOUNT],
            metrics="bleu",
            beam=1,
            max_len_b=LONGEST_OUTPUT[length],
        )
        folder = output / part / seed
        shared = rankings[f"{seed}.maxcorr"]
        variance = rankings[f"{seed}.variance"]
        cells = by_cell_size(model, text / "ranked.en")
        matched = of_like_variance(shared, variance)
        matched.save(output / "rankings")
        sweep([shared, variance, matched], output=folder / "attention", random_rankings=RANDOM_RANKINGS)
        sweep([shared], output=folder / "mean", random_rankings=0, replacement="mean")
        sweep([shared, variance, cells], output=folder / "start", random_rankings=RANDOM_RANKINGS, decoder_start=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("conditions", nargs="+", help="each with at least two finished seeds, or 'bundled'")
    parser.add_argument("--part", choices=["valid", "test"], default="test", help="the sentences to score")
    args = parser.parse_args()
    logging.disable(logging.INFO)
    for condition in args.conditions:
        erase(args.work, condition, args.part)


if __name__ == "__main__":
    main()
