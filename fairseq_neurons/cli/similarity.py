"""Compare every store with every other, such as the layers of several models, by SVCCA, PWCCA and linear CKA."""

from collections.abc import Sequence

from fairseq_neurons.cli.command import Parser, running
from fairseq_neurons.ranking.similarity import MEASURES, similarity
from fairseq_neurons.runtime.folders import owning
from fairseq_neurons.runtime.tables import aligned


def main(argv: Sequence[str] | None = None) -> None:
    parser = Parser("fairseq-neurons-similarity", __doc__)
    add = parser.add_argument
    add("stores", nargs="+", metavar="STORE", help="stores of one text, or .npy files of words x neurons")
    add("--output", required=True, metavar="DIR", help="the folder for the tables and the heatmap")
    add("--method", default=",".join(MEASURES), metavar="NAME,...", help="default: %(default)s")
    add("--kept-variance", type=float, default=0.99, metavar="SHARE", help="kept by SVCCA's PCA (default: %(default)s)")
    add("--standardize", action="store_true", help="give each neuron unit variance first")
    args = parser.parse_intermixed_args(argv)
    with running(parser), owning(args.output):
        options = {"kept_variance": args.kept_variance, "standardize": args.standardize}
        result = similarity(args.stores, args.output, methods=args.method, progress=True, **options)
        result.save_figures(args.output)
        for method in result.scores:
            print(aligned(result.table(method), labels=1), end="\n\n")
        print(f"Wrote similarity.json, .csv, .png and .pdf to {args.output}")
