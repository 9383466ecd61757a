"""Score the untouched model and any number of edits or controllers, with paired intervals of the differences.

After an interruption, the same command carries on where it stopped. A later one may add edits and metrics.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from fairseq_neurons.cli.command import ModelParser, load_model, running
from fairseq_neurons.cli.scored_text import add_scored_text_flags, check_scored_text_flags, scored_text
from fairseq_neurons.runtime.folders import owning
from fairseq_neurons.runtime.options import add_options, given_options
from fairseq_neurons.runtime.team import team
from fairseq_neurons.scoring.settings import ComparisonSettings

if TYPE_CHECKING:
    from fairseq_neurons.scoring.comparison import Comparison


def main(argv: Sequence[str] | None = None) -> None:
    usage = "--source TEXT --reference TEXT --interventions FILE... --output DIR"
    parser = ModelParser("fairseq-neurons-evaluate", __doc__, usage)
    parser.add_argument(
        "--interventions",
        "--controller",
        nargs="+",
        action="extend",
        default=[],
        metavar="FILE",
        help="edits files, controllers or concept erasers; each is scored by itself, under its file's stem",
    )
    parser.add_argument("--output", required=True, metavar="DIR", help="the folder for the results")
    add_scored_text_flags(parser)
    add_options(parser, ComparisonSettings)
    args = parser.parse(argv)
    check_scored_text_flags(parser, args)
    with running(parser, shared=True), owning(args.output):
        comparison = _compare(args)
        comparison.save_figures(args.output)
        team().once(lambda: comparison.to_latex(Path(args.output, "comparison.tex")))
        for table in comparison.tables():
            print(table.printed(), end="\n\n")
        print(*comparison.findings(), sep="\n")
        figure = ", .png, .pdf" if comparison.figures() else ""
        translations = " and translations/" if comparison.translations else ""
        print(f"Wrote comparison.json, .csv, .tex{figure}{translations} to {args.output}")


def _compare(args: argparse.Namespace) -> "Comparison":
    options = given_options(args, ComparisonSettings)
    from fairseq_neurons.scoring.comparing import compare_edits
    from fairseq_neurons.scoring.named_edits import named_edits

    edits = named_edits(args.interventions)  # a bad file is refused before the model is loaded
    model = load_model(args)
    source, reference = scored_text(model, args)
    options |= {"metrics": args.metric, "contrastive": args.contrastive, "progress": True}
    return compare_edits(model, edits, source, reference, args.output, **options)


if __name__ == "__main__":  # for torchrun -m
    main()
