"""The flags that say what a model is scored on and by, for -erase and -evaluate."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fairseq_neurons.cli.command import Parser
from fairseq_neurons.cli.splits import add_split_flag, require_file_or_split, split_text

if TYPE_CHECKING:
    from fairseq.hub_utils import GeneratorHubInterface


def add_scored_text_flags(parser: Parser) -> None:
    add = parser.add_argument
    add("--source", "--input", metavar="TEXT", help="text to translate, a sentence a line")
    add(
        "--reference",
        action="append",
        type=Path,
        metavar="TEXT",
        help="its translation, not tokenised; may be repeated",
    )
    add_split_flag(parser, "--source and --reference")
    add(
        "--metric",
        action="append",
        metavar="NAME,...",
        help="bleu, chrf, loss, off-target, contrastive[-pairs|-sum] (default: bleu,chrf)",
    )
    add("--contrastive", metavar="FILE", help="sources with a right and some wrong translations: a table or JSON")


def check_scored_text_flags(parser: Parser, args: argparse.Namespace) -> None:
    args.metric = args.metric and ",".join(args.metric)
    if args.source or args.reference or args.gen_subset or not args.contrastive:
        require_file_or_split(parser, args, "--source")
        if not args.metric:  # otherwise the metrics say what they need
            require_file_or_split(parser, args, "--reference", both_allowed=True)


def scored_text(model: "GeneratorHubInterface", args: argparse.Namespace) -> tuple[Any, Any]:
    """The source and its references."""
    if not args.gen_subset:
        return args.source, args.reference
    return split_text(model, args), args.reference or split_text(model, args, target=True)
