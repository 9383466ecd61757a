"""Train a sparse autoencoder on a site's states. With --features, its features are then a site of the model.

After an interruption, the same command carries on where it stopped.
"""

from collections.abc import Sequence

from fairseq_neurons.cli.command import ModelParser, load_model, running
from fairseq_neurons.cli.splits import add_split_flag, require_file_or_split, split_text
from fairseq_neurons.features.settings import FeatureSettings
from fairseq_neurons.runtime.folders import owning
from fairseq_neurons.runtime.options import add_options, given_options
from fairseq_neurons.text.reading import as_text


def main(argv: Sequence[str] | None = None) -> None:
    parser = ModelParser("fairseq-neurons-features", __doc__, "(--input TEXT | --gen-subset SPLIT) --output DIR")
    add = parser.add_argument
    add("--input", "--source", metavar="TEXT", help="source text, a sentence a line; thousands are needed")
    add_split_flag(parser, "--input")
    add("--output", required=True, metavar="DIR", help="the folder for the features")
    add(
        "--target",
        "--reference",
        metavar="TEXT",
        help="its translation, for a decoder site to read and to score against (default: the model's own)",
    )
    add_options(parser, FeatureSettings)
    args = parser.parse(argv)
    require_file_or_split(parser, args, "--input")
    with running(parser), owning(args.output):
        options = given_options(args, FeatureSettings)
        text = args.input and as_text(args.input)
        target = args.target and as_text(args.target)
        from fairseq_neurons.features.training import train_features

        model = load_model(args)
        text = text or split_text(model, args)
        result = train_features(model, text, args.output, target=target, progress=True, **options)
        print(*(table.printed() for table in result.tables()), "", *result.findings(), sep="\n")
        print(f"Wrote them to {args.output}. With --features {args.output}, {result.origin.site}.features is a site.")
