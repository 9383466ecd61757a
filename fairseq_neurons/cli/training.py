"""Follow a training run over its checkpoints: similarity to the last, probes, and the stability of rankings.

Without --path, the final model is the checkpoint with the most updates. After an interruption, the same command
carries on where it stopped.
"""

import argparse
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from fairseq_neurons.cli import label_flags
from fairseq_neurons.cli.command import ModelParser, load_model, running
from fairseq_neurons.cli.splits import add_split_flag, require_file_or_split, split_text
from fairseq_neurons.development.settings import DevelopmentSettings
from fairseq_neurons.probing.labels.treebank import read_together
from fairseq_neurons.runtime.folders import owning
from fairseq_neurons.runtime.options import add_options, given_options

if TYPE_CHECKING:
    from fairseq_neurons.development.results import Development


def _parser() -> ModelParser:
    parser = ModelParser("fairseq-neurons-training", __doc__, "--checkpoints DIR --input TEXT --output DIR")
    add = parser.add_argument
    add(
        "--checkpoints", required=True, nargs="+", metavar="DIR", help="fairseq-train's --save-dir, or files of one run"
    )
    add("--input", dest="source", metavar="TEXT", help="source text, a sentence a line")
    add_split_flag(parser, "--input")
    add("--output", required=True, metavar="DIR", help="the folder for the results")
    add("--neuron-site", action="append", metavar="SITE,...", help="names or patterns, on one side (default: encoder)")
    add("--target", metavar="TEXT", help="what decoder sites read (default: the final model's translation)")
    add("--against", nargs="+", default=[], metavar="STORE", help="other models on this text, to rank by MaxCorr too")
    add_options(parser, DevelopmentSettings)
    label_flags.add_label_flags(parser, of_arrays=False)
    return parser


def main(argv: Sequence[str] | None = None) -> None:
    parser = _parser()
    args = parser.parse(argv)
    require_file_or_split(parser, argparse.Namespace(input=args.source, gen_subset=args.gen_subset), "--input")
    label_flags.check_tag_flags(parser, args)
    if not label_flags.gives_labels(args) and (args.ignore or args.positive or args.name or args.label_kind):
        parser.error(f"give {label_flags.ONE_OF}")
    with running(parser), owning(args.output):
        development = _follow(args)
        development.save_figures(args.output)
        development.to_latex(Path(args.output, "development.tex"))
        for table in development.tables():
            print(table.printed(), end="\n\n")
        print(*development.findings(), sep="\n")
        print(f"Wrote development.json, .csv, .tex, .png and .pdf to {args.output}")


def _follow(args: argparse.Namespace) -> "Development":
    options = given_options(args, DevelopmentSettings)
    _, args.conllu = read_together(None, args.conllu)
    from fairseq_neurons.development.checkpoints import checkpoints_of
    from fairseq_neurons.development.following import follow_training
    from fairseq_neurons.model.loading import prepare_for_checkpoints

    prepare_for_checkpoints(args.for_fairseq)
    *_, last = checkpoints_of(args.checkpoints)
    args.path = args.path or last
    model = load_model(args)
    return follow_training(
        model,
        args.checkpoints,
        args.source or split_text(model, args),
        args.output,
        sites=",".join(args.neuron_site or ["encoder"]),
        properties=partial(label_flags.labels_from, args=args) if label_flags.gives_labels(args) else None,
        against=args.against,
        target=args.target,
        progress=True,
        **options,
    )
