"""Rank, explain, erase, steer and trace three bundled English-Spanish models, and write a report. Needs no network."""

from collections.abc import Sequence
from pathlib import Path

from fairseq_neurons.cli.command import Parser, keep_freed_memory, running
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
    texts = (args.source, args.reference) if args.source else (BUNDLE / "sample.en", BUNDLE / "sample.es")
    with running(parser, steps_of="fairseq_neurons.demo"):
        from fairseq_neurons.demo.findings import summary, write_report
        from fairseq_neurons.demo.tour import run_study

        keep_freed_memory()
        study = run_study(args.output, *texts, cpu=args.cpu, skip_long_lines=args.skip_invalid_size_inputs_valid_test)
        report = write_report(study)
        print(f"\n{summary(study)}\n\nFigures and example translations: {report}")
