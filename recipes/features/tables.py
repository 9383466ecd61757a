"""Print the tables of docs/results/features.md."""

import argparse
import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from fairseq_neurons.runtime.intervals import wilson

KINDS = ("neurons", "features")
Rows = Iterator[list[Any]]


def read(folder: Path, name: str) -> Any:
    return json.loads((folder / f"{name}.json").read_text("utf-8"))


def spread(interval: dict[str, float], digits: int) -> str:
    return "{value:.{0}f} ({low:.{0}f} to {high:.{0}f})".format(digits, **interval)


def autoencoders(folder: Path) -> Rows:
    yield ["model", "pieces", "variance left", "by 32 components", "dead", "BLEU kept", "by 32 components"]
    for role in ("subject", "partner", "untrained"):
        found = read(folder, f"features.{role}")
        both = found["reconstruction"], found["components"]
        left = [f"{each['variance_left']:.1%}" for each in both]
        kept = [f"{each['bleu']['value']:.1f}" if role == "subject" else "" for each in both]
        yield [role, f"{found['training']['pieces']:,}", *left, found["dead"], *kept]


def sharing(folder: Path) -> Rows:
    yield [
        "units",
        "usable",
        "median",
        "chance",
        "shared",
        "with untrained",
        "untrained's",
        "mostly word",
        "mostly position",
        "one word",
        "beyond the word",
        "and not with untrained",
    ]
    for kind in KINDS:
        own, dull, untrained = (
            read(folder, f"sharing.{kind}.{pair}")
            for pair in ("subject.partner", "subject.untrained", "untrained.partner")
        )
        counts = [len(each["shared"]) for each in (own, dull, untrained)]
        counts += [
            int(np.greater(own[name], 0.5).sum()) for name in ("by_word", "by_position", "one_word", "beyond_word")
        ]
        learned = np.greater(own["beyond_word"], 0.5) & ~np.isin(own["shared"], dull["shared"])
        yield [kind, own["usable"], f"{own['median']:.2f}", f"{own['chance']:.2f}", *counts, int(learned.sum())]


def erasure(folder: Path) -> Rows:
    yield ["erased", "units", "count", "variance removed", "BLEU", "loss"]
    for kind in KINDS:
        for name, found in read(folder, f"erasure.{kind}").items():
            yield [
                name,
                kind,
                found["units"],
                f"{found['removed']:.1%}",
                spread(found["bleu"], 1),
                f"{found['loss']['value']:.2f}",
            ]


def probes(folder: Path) -> Rows:
    yield ["property", "class", "neuron", "feature", "untrained neuron", "untrained feature", "word identity", "always"]
    found = [read(folder, f"probes.{kind}") for kind in KINDS]
    for name in ("tense", "number", "parentheses"):
        first = found[0][f"subject {name}"]
        row = [f"{name} ({first['metric']})", first["positive"]]
        row += [spread(each[f"subject {name}"]["score"], 2) for each in found]
        row += [f"{each[f'untrained {name}']['score']['value']:.2f}" for each in found]
        yield row + [
            f"{first['baselines'][guess][first['metric']]:.2f}" for guess in ("word_identity", "always_positive")
        ]


def pooled(rates: list[Any], name: str) -> str:
    trials = sum(each["trials"] for each in rates)
    return f"{wilson(round(sum(each[name]['value'] * each['trials'] for each in rates)), trials):.0%}"


def steering(folder: Path) -> Rows:
    yield ["property", "unit", "trials", "success", "clean", "collateral", "random unit: success", "β"]
    for name in ("tense", "number"):
        for kind in KINDS:
            directions = [each for title, each in read(folder, f"steering.{kind}").items() if title.startswith(name)]
            best, random = ([each[method]["rates"] for each in directions] for method in ("neurons", "random"))
            collateral = np.mean([each["collateral"]["value"] for each in best])
            betas = [each["neurons"]["strength"] for each in directions]
            rates = [pooled(best, "success"), pooled(best, "clean"), f"{collateral:.0%}", pooled(random, "success")]
            yield [name, kind, sum(each["trials"] for each in best), *rates, betas]


def markdown(rows: Iterable[list[Any]]) -> str:
    header, *body = rows
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in [header, ["---"] * len(header), *body])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("families", nargs="+")
    args = parser.parse_args()
    for table in (autoencoders, sharing, erasure, probes, steering):
        for family in args.families:
            print(f"{table.__name__}: {family}\n\n{markdown(table(args.work / family))}\n", flush=True)


if __name__ == "__main__":
    main()
