"""Which method of attribution finds the source words that t5-small's French depends on? A deletion test on UN text."""

import argparse
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons import load_model
from fairseq_neurons.model.provenance import resumable_on
from fairseq_neurons.model.running.decoding import Decoding
from fairseq_neurons.model.state import working
from fairseq_neurons.relevance.methods import METHODS
from fairseq_neurons.runtime.files import write_text
from fairseq_neurons.runtime.jobs import Parts
from fairseq_neurons.runtime.progress import progress_bar
from fairseq_neurons.text.reading import as_text
from recipes.tatoeba.relevance.deleting import STEPS, attributed, falls, table, translations

LINES = {"dev": slice(2000, 3000), "test": slice(3000, 4000)}
WORDS = range(6, 13)  # of a source sentence
SENTENCES_A_PART = 10


def short_sentences(folder: Path, part: str, count: int) -> list[str]:
    """Whole sentences, and not headings, in a random order. A larger `count` begins with the same ones."""
    lines = as_text(folder / "UNv1.0.devset.en").lines[LINES[part]]
    short = [line for line in dict.fromkeys(lines) if len(line.split()) in WORDS and line.endswith((".", ";", "?"))]
    return [short[place] for place in np.random.default_rng(1).permutation(len(short))[:count]]


def dull_orders(source: str, target: str) -> dict[str, np.ndarray]:
    """They know nothing of the model. French keeps much of English's order, so the diagonal is the one to beat."""
    rows, columns = ((np.arange(len(line.split())) + 0.5) / len(line.split()) for line in (target, source))
    random = np.random.default_rng(list(source.encode()))
    return {
        "the diagonal": -np.abs(rows[:, None] - columns),
        "a random order": random.random((len(rows), len(columns))),
    }


def measured(model: GeneratorHubInterface, parts: Parts, sources: list[str], methods: list[str]) -> dict[str, Any]:
    targets = parts.kept(["translated", sources], partial(translations, model, sources))
    runs = {}
    for method in methods:
        keywords = {"method": method, "steps": STEPS if method == "integrated-gradients" else None}
        runs[method] = parts.kept([keywords, sources], partial(attributed, model, sources, targets, keywords))

    def deleted() -> dict[str, Any]:
        decoding = Decoding(model)
        sums = []
        for place, (source, target) in enumerate(zip(sources, targets, strict=True)):
            orders = {name: run["matrices"][place] for name, run in runs.items()} | dull_orders(source, target)
            sums.append(falls(decoding, source, target, list(orders.values())))
        return {"names": list(orders), "sums": np.array(sums)}

    return {"targets": targets, "runs": runs, **parts.kept(["deleted", methods, STEPS, sources], deleted)}


def joined(runs: list[dict[str, Any]]) -> dict[str, Any]:
    return {"seconds": sum(run["seconds"] for run in runs), "errors": [each for run in runs for each in run["errors"]]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("un", type=Path, help="the folder with UNv1.0.devset.en")
    parser.add_argument("work", type=Path, help="gets attribution-PART.md; a stopped run resumes")
    parser.add_argument("--part", choices=LINES, default="test", help="choose on dev, and report on test")
    parser.add_argument("--sentences", type=int, default=30)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    parser.add_argument("--model", default="google-t5/t5-small")
    args = parser.parse_args()
    sources = short_sentences(args.un, args.part, args.sentences)
    model = load_model(args.model, source_lang="en", target_lang="fr", beam=1)

    found = []
    folder = args.work / f".attribution-{args.part}.parts"
    with (
        working(model),
        resumable_on(model, folder, "deletion test", lasting=True) as parts,
        progress_bar("attribution", len(sources), "sentences", wanted=True) as bar,
    ):
        for first in range(0, len(sources), SENTENCES_A_PART):
            found.append(measured(model, parts, sources[first : first + SENTENCES_A_PART], args.methods))
            bar.update(len(found[-1]["targets"]))

    sums = np.concatenate([part["sums"] for part in found])
    words = np.array([len(target.split()) for part in found for target in part["targets"]])
    runs = {method: joined([part["runs"][method] for part in found]) for method in args.methods}
    beside = [method for method in ("attention", "occlusion") if method in runs]
    report = table(found[0]["names"], sums, words, runs, beside)
    write_text(args.work / f"attribution-{args.part}.md", f"{report}\n")
    print(report)


if __name__ == "__main__":
    main()
