"""Score the saved trials of control sweeps again, by a judge that had no part in making the controllers."""

import argparse
import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from fairseq_neurons import ControlSweep
from fairseq_neurons.control.judging.outcomes import Rate
from recipes.tatoeba.control.judging import CONTRACTIONS, Case, Judge, Opinion

METHODS = ("learned", "picked", "rewritten", "mean-difference", "random-vector", "neurons", "random")


class Output(NamedTuple):
    property: str
    method: str
    case: Case
    verdict: str  # the sweep's own
    has_rewrite: bool


def outputs_of(sweep: ControlSweep) -> Iterator[Output]:
    for direction in sweep.directions:
        for trial in direction.trials:
            results = trial["after"]
            marked = next(iter(results.values()))["marked"][:1]
            no_rewrite = {"translation": trial["before"], "marked": marked, "verdict": "unsteered"}
            for method in direction.chosen().keys() & METHODS:
                after = results.get(method, no_rewrite)
                case = Case(trial["source"], trial["before"], after["translation"], after["marked"], direction.to_value)
                yield Output(direction.property, method, case, after["verdict"], "rewritten" in results)


def groups_of(outputs: Sequence[Output]) -> dict[tuple[str, str], list[Output]]:
    """Both directions pooled; the learned edit also by direction, and beside its rival where there is one."""
    groups = defaultdict(list)
    for output in sorted(outputs, key=lambda each: (each.property, METHODS.index(each.method))):
        groups[output.property, output.method].append(output)
        if output.method == "learned":
            groups[output.property, f"learned, to {output.case.wanted}"].append(output)
        if output.method in ("learned", "rewritten"):
            subset = "with a rewrite" if output.has_rewrite else "with no rewrite"
            groups[output.property, f"{output.method}, {subset}"].append(output)
    return groups


def row(outputs: Sequence[Output], opinions: Sequence[Opinion]) -> list[object]:
    total = len(outputs)
    clean = [opinion.verdict == "clean" for opinion in opinions]
    own = [output.verdict == "clean" for output in outputs]
    counts = [
        sum(opinion.ungrammatical for opinion in opinions),
        sum(opinion.verdict == "lost" for opinion in opinions),
        sum(own),
        sum(one == other for one, other in zip(clean, own, strict=True)),
    ]
    return [total, Rate.of(sum(clean), total), *(f"{count / total:.1%}" for count in counts)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sweeps", type=Path, nargs="+", metavar="control.json")
    parser.add_argument("--language", choices=list(CONTRACTIONS), default="es")
    parser.add_argument("--sample", type=int, metavar="N", help="print so many random outputs of the learned edits")
    args = parser.parse_args()
    outputs = [output for path in args.sweeps for output in outputs_of(ControlSweep.read(path))]
    judge = Judge(args.language, (line for each in outputs for line in (each.case.before, each.case.after)))
    if args.sample:
        learned = [output for output in outputs if output.method == "learned"]
        for output in random.Random(1).sample(learned, min(args.sample, len(learned))):
            case = output.case
            word = case.before.split()[case.marked[0]]
            print(
                case.source, case.before, word, case.wanted, case.after, output.verdict, judge(case).verdict, sep="\t"
            )
        return
    print(
        "| property | edit | trials | clean | ungrammatical | word lost | clean by the sweep's tagger | the two agree |"
    )
    for names, group in groups_of(outputs).items():
        print("", *names, *row(group, [judge(output.case) for output in group]), "", sep=" | ")


if __name__ == "__main__":
    main()
