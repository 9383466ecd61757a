"""Rank, explain, erase, patch, steer and trace the bundled English-Spanish models, and write a report."""

import textwrap
from collections.abc import Sequence
from pathlib import Path

from fairseq_neurons.cli.command import Parser, running
from fairseq_neurons.demo import BUNDLE


def main(argv: Sequence[str] | None = None) -> None:
    parser = Parser("fairseq-neurons-demo", __doc__)
    add = parser.add_argument
    add("--source", type=Path, metavar="TEXT", help="your own English text, a sentence a line")
    add("--reference", type=Path, metavar="TEXT", help="its Spanish translation (default: the model's own)")
    add("--output", type=Path, default=Path("demo-output"), metavar="DIR", help="default: %(default)s")
    add("--cpu", action="store_true", help="do not use a GPU")
    add("--skip-invalid-size-inputs-valid-test", action="store_true", help="treat over-long lines as blank")
    args = parser.parse_args(argv)
    if args.reference and not args.source:
        parser.error("--reference needs the English text too: add --source")
    source = args.source or BUNDLE / "sample.en"
    reference = args.reference if args.source else BUNDLE / "sample.es"
    chosen = {"--cpu": args.cpu, "--skip-invalid-size-inputs-valid-test": args.skip_invalid_size_inputs_valid_test}
    with running(parser, steps_of="fairseq_neurons.demo"):
        from fairseq_neurons.demo.page import write_report
        from fairseq_neurons.demo.tour import run_study

        study = run_study(args.output, source, reference, [flag for flag, given in chosen.items() if given], _tell)
        print(f"\nThe evidence, with figures and example translations: {write_report(study)}")
        print("To try edits on sentences of your own: fairseq-neurons-explore")


def _tell(finding: str) -> None:
    print(textwrap.fill(finding, 100, initial_indent=" " * 6, subsequent_indent=" " * 6), flush=True)
