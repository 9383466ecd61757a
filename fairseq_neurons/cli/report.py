"""Write one self-contained HTML page from any set of result files."""

from collections.abc import Sequence

from fairseq_neurons.cli.command import Parser, running
from fairseq_neurons.report import DEFAULT_TITLE


def main(argv: Sequence[str] | None = None) -> None:
    parser = Parser("fairseq-neurons-report", __doc__)
    add = parser.add_argument
    add("results", nargs="+", metavar="FILE|DIR", help="results of any kind, folders of them, and stores")
    add("--output", default="report.html", metavar="FILE", help="default: %(default)s")
    add("--title", default=DEFAULT_TITLE, help="default: %(default)s")
    args = parser.parse_intermixed_args(argv)
    with running(parser):
        from fairseq_neurons.report.sections import write_report

        write_report(args.results, args.output, title=args.title)
        print(f"Wrote {args.output}")
