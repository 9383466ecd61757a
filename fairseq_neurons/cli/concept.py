"""Fit the smallest edit after which no linear classifier can read a concept from a site (LEACE), and save it."""

import logging
from collections.abc import Sequence
from pathlib import Path

from fairseq_neurons.activations.store import Store
from fairseq_neurons.cli import label_flags
from fairseq_neurons.cli.command import Parser, running
from fairseq_neurons.concepts.check import check_erasure
from fairseq_neurons.concepts.leace import edits_file_name, fit_eraser
from fairseq_neurons.concepts.settings import ConceptSettings
from fairseq_neurons.probing.labels.files import labellings
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.folders import owning
from fairseq_neurons.runtime.options import add_options, given_options

logger = logging.getLogger(__name__)


def _parser() -> Parser:
    parser = Parser("fairseq-neurons-concept", __doc__, epilog=label_flags.PROPERTIES)
    add = parser.add_argument
    add("store", metavar="STORE", help="a store, or a .npy file of words x neurons")
    add("--output", required=True, metavar="DIR", help="the folder for the eraser and its edits file")
    add_options(parser, ConceptSettings)
    label_flags.add_label_flags(parser)
    return parser


def main(argv: Sequence[str] | None = None) -> None:
    parser = _parser()
    args = parser.parse_args(argv)
    if not label_flags.gives_labels(args):
        parser.error(f"give {label_flags.ONE_OF}")
    label_flags.check_tag_flags(parser, args)
    with running(parser), owning(args.output):
        settings = ConceptSettings(**given_options(args, ConceptSettings))
        store = Store(args.store)
        label_flags.read_inputs(args)
        labels, *others = labellings(store, label_flags.labels_from(store, args))
        if others:
            raise InputError(f"an eraser is for one property, and there are {len(others) + 1}: run once for each")
        eraser = fit_eraser(store, labels, args.output, shrinkage=settings.shrinkage)
        rank = len(eraser.right)
        print(
            f"Fitted on {sum(labels.counts.values()):,} words in {len(labels.classes)} classes. It removes {rank} of "
            f"{store.width} dimensions, and changes their states by {eraser.settings['variance_changed']:.1%} of "
            "their variance.\n"
        )
        if settings.check:
            try:
                table = check_erasure(store, labels, shrinkage=settings.shrinkage, seed=settings.seed).table()
                print(f"{table}\n\n{table.note}")
            except InputError as error:
                logger.warning(f"the eraser is not checked, because of {error}")
        edits = Path(args.output, edits_file_name(eraser))
        print(f"Wrote {eraser.file_name} to {args.output}. To translate with it, add --interventions {edits}")
