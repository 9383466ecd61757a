"""Erase more and more from the top and the bottom of rankings, and score the translations.

After an interruption, the same command carries on where it stopped.
"""

import argparse
from collections.abc import Sequence
from typing import TYPE_CHECKING

from fairseq_neurons.cli.command import ModelParser, load_model, running
from fairseq_neurons.cli.scored_text import add_scored_text_flags, check_scored_text_flags, scored_text
from fairseq_neurons.erasure.settings import SweepSettings
from fairseq_neurons.runtime.folders import owning
from fairseq_neurons.runtime.options import add_options, given_options
from fairseq_neurons.runtime.tables import aligned, fixed

if TYPE_CHECKING:
    from fairseq_neurons.erasure.results import Sweep


def _parser() -> ModelParser:
    usage = "--ranking FILE... --source TEXT --reference TEXT --output DIR"
    parser = ModelParser("fairseq-neurons-erase", __doc__, usage)
    add = parser.add_argument
    add("--ranking", required=True, nargs="+", action="extend", metavar="FILE", help="ranking files of this model")
    add_scored_text_flags(parser)
    add("--output", required=True, metavar="DIR", help="the folder for the results")
    add("--neuron-site", action="append", metavar="SITE,...", help="to erase at together; repeat it to compare sites")
    add_options(parser, SweepSettings)
    return parser


def main(argv: Sequence[str] | None = None) -> None:
    parser = _parser()
    args = parser.parse(argv)
    check_scored_text_flags(parser, args)
    with running(parser, shared=True), owning(args.output):
        sweep = _sweep(args)
        sweep.save_figures(args.output)
        _print(sweep)
        translations = " and translations/" if sweep.untouched.translations else ""
        print(f"Wrote erasure.json, .csv, .png, .pdf{translations} to {args.output}")


def _sweep(args: argparse.Namespace) -> "Sweep":
    from fairseq_neurons.erasure.sweep import erasure_sweep

    options = given_options(args, SweepSettings)
    model = load_model(args)
    source, reference = scored_text(model, args)
    return erasure_sweep(
        model,
        args.ranking,
        source,
        reference,
        args.output,
        site=args.neuron_site,
        metrics=args.metric,
        contrastive=args.contrastive,
        progress=True,
        **options,
    )


def _print(sweep: "Sweep") -> None:
    for scale in sweep.shown_metrics:
        figures = sweep.untouched.score.figures
        chrf = f", chrF {fixed(figures['chrf'], 1)}" if scale.name == "bleu" and "chrf" in figures else ""
        print(f"Untouched: {sweep.untouched_text(scale)}{chrf}")
        if scale.name in sweep.signatures:
            print(sweep.signatures[scale.name])
        print(f"\n{aligned(sweep.table(scale.name), labels=2)}\n")
    print(*sweep.notes(), sep="\n")


if __name__ == "__main__":  # for torchrun -m
    main()
