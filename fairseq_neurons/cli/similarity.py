"""Compare every store with every other, such as the layers of several models, by SVCCA, PWCCA and linear CKA."""

from collections.abc import Sequence

from fairseq_neurons.cli.command import Parser, running
from fairseq_neurons.ranking.settings import SimilaritySettings
from fairseq_neurons.ranking.similarity import similarity
from fairseq_neurons.runtime.folders import owning
from fairseq_neurons.runtime.options import add_options, given_options


def main(argv: Sequence[str] | None = None) -> None:
    parser = Parser("fairseq-neurons-similarity", __doc__)
    add = parser.add_argument
    add("stores", nargs="+", metavar="STORE", help="stores of one text, or .npy files of words x neurons")
    add("--output", required=True, metavar="DIR", help="the folder for the tables and the heatmap")
    add_options(parser, SimilaritySettings)
    args = parser.parse_intermixed_args(argv)
    with running(parser), owning(args.output):
        result = similarity(args.stores, args.output, progress=True, **given_options(args, SimilaritySettings))
        result.save_figures(args.output)
        for table in result.tables():
            print(table.printed(), end="\n\n")
        print(f"Wrote similarity.json, .csv, .png and .pdf to {args.output}")
