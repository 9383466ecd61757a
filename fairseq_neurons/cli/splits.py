"""`DATA --gen-subset test` in place of a command's text files."""

import argparse
from typing import TYPE_CHECKING

from fairseq_neurons.cli.command import Parser
from fairseq_neurons.text.reading import Text

if TYPE_CHECKING:
    from fairseq.hub_utils import GeneratorHubInterface


def add_split_flag(parser: Parser, replaces: str) -> None:
    parser.add_argument("--gen-subset", metavar="SPLIT", help=f"a binarised split of DATA, in place of {replaces}")


def require_file_or_split(parser: Parser, args: argparse.Namespace, flag: str, *, both_allowed: bool = False) -> None:
    """`both_allowed` is for a reference: the plain one is better than the split's, which has lost rare words."""
    given = getattr(args, flag.removeprefix("--"))
    if not given and not args.gen_subset:
        parser.error(f"give {flag}, or a binarised split with --gen-subset")
    if given and args.gen_subset and not both_allowed:
        parser.error(f"give only one of {flag} and --gen-subset")


def split_text(model: "GeneratorHubInterface", args: argparse.Namespace, *, target: bool = False) -> Text:
    """Use it as `args.input or split_text(model, args)`."""
    from fairseq_neurons.model.inputs.splits import read_split

    return read_split(model, args.gen_subset, target=target)
