"""See what a model would say if it ended at an earlier layer: the logit lens, and DecoderLens.

After an interruption, the same command carries on where it stopped.
"""

from collections.abc import Sequence

from fairseq_neurons.cli.command import ModelParser, load_model, running
from fairseq_neurons.cli.splits import add_split_flag, require_file_or_split, split_text
from fairseq_neurons.lenses.results import KINDS
from fairseq_neurons.runtime.folders import owning
from fairseq_neurons.text.reading import as_text


def main(argv: Sequence[str] | None = None) -> None:
    parser = ModelParser("fairseq-neurons-lens", __doc__, "(--input TEXT | --gen-subset SPLIT) --output DIR")
    add = parser.add_argument
    add("--input", "--source", metavar="TEXT", help="a sentence a line")
    add_split_flag(parser, "--input")
    add("--output", required=True, metavar="DIR", help="the folder for the results")
    add(
        "--target",
        "--reference",
        metavar="TEXT",
        help="a translation to follow and score by (default: the model's own)",
    )
    add("--lens", choices=KINDS, help="only the logit lens on the decoder's layers, or DecoderLens on the encoder's")
    add("--top", type=int, default=5, metavar="N", help="guesses to keep for each step (default: %(default)s)")
    add("--seed", type=int, default=1, metavar="N", help="of the intervals (default: %(default)s)")
    args = parser.parse(argv)
    require_file_or_split(parser, args, "--input")
    with running(parser), owning(args.output):
        from fairseq_neurons.lenses.lens import lens

        source = args.input and as_text(args.input)
        target = args.target and as_text(args.target)
        model = load_model(args)
        options = {"kinds": args.lens or KINDS, "top": args.top, "seed": args.seed}
        result = lens(model, source or split_text(model, args), args.output, target=target, progress=True, **options)
        result.save_figures(args.output)
        for table in result.tables():
            print(f"{table.title}\n{table}\n")
        print(f"Wrote lens.json, .csv and figures to {args.output}")
