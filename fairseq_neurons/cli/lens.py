"""See what a model would say if it ended at an earlier layer: the logit lens, and DecoderLens.

After an interruption, the same command carries on where it stopped.
"""

from collections.abc import Sequence
from pathlib import Path

from fairseq_neurons.cli.command import ModelParser, load_model, running
from fairseq_neurons.cli.splits import add_split_flag, require_file_or_split, split_text
from fairseq_neurons.lenses.settings import LensSettings
from fairseq_neurons.runtime.folders import owning
from fairseq_neurons.runtime.options import add_options, given_options
from fairseq_neurons.text.reading import as_text
from fairseq_neurons.text.references import read_references


def main(argv: Sequence[str] | None = None) -> None:
    parser = ModelParser("fairseq-neurons-lens", __doc__, "(--input TEXT | --gen-subset SPLIT) --output DIR")
    add = parser.add_argument
    add("--input", "--source", metavar="TEXT", help="a sentence a line")
    add_split_flag(parser, "--input")
    add("--output", required=True, metavar="DIR", help="the folder for the results")
    add(
        "--target",
        "--reference",
        action="append",
        type=Path,
        metavar="TEXT",
        help="a translation to follow and score by (default: the model's own); of several, the first is followed",
    )
    add_options(parser, LensSettings)
    args = parser.parse(argv)
    require_file_or_split(parser, args, "--input")
    with running(parser, shared=True), owning(args.output):
        options = given_options(args, LensSettings)
        source = args.input and as_text(args.input, as_written=bool(args.target))
        targets = args.target
        if source and targets:
            source, targets = read_references(source, targets)
        from fairseq_neurons.lenses.lens import lens

        model = load_model(args)
        result = lens(model, source or split_text(model, args), args.output, target=targets, progress=True, **options)
        result.save_figures(args.output)
        for table in result.tables():
            print(f"{table.title}\n{table}\n")
        print(*result.findings(), f"Wrote lens.json, .csv and figures to {args.output}", sep="\n")


if __name__ == "__main__":  # for torchrun -m
    main()
