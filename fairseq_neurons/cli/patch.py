"""Find where a model carries the difference between two sources: at which sites, words, heads and neurons.

After an interruption, the same command carries on where it stopped.
"""

from collections.abc import Sequence

from fairseq_neurons.cli.command import ModelParser, load_model, running
from fairseq_neurons.patching.pairs import as_pairs
from fairseq_neurons.patching.results import ranking_files
from fairseq_neurons.patching.settings import PatchSettings
from fairseq_neurons.runtime.folders import owning
from fairseq_neurons.runtime.options import add_options, given_options


def main(argv: Sequence[str] | None = None) -> None:
    parser = ModelParser("fairseq-neurons-patch", __doc__, "--pairs PAIRS.tsv --output DIR")
    add = parser.add_argument
    add(
        "--pairs",
        required=True,
        metavar="PAIRS.tsv",
        help="a table of four columns: a source, another source, and a translation of each",
    )
    add("--output", required=True, metavar="DIR", help="the folder for the results")
    add_options(parser, PatchSettings)
    args = parser.parse(argv)
    with running(parser, shared=True), owning(args.output):
        options = given_options(args, PatchSettings)
        pairs = as_pairs(args.pairs)

        from fairseq_neurons.patching.patch import patch_activations

        result = patch_activations(load_model(args), pairs, args.output, progress=True, **options)
        result.save_figures(args.output)
        if result.sites:
            print(result.tables()[0], end="\n\n")
        print(*result.findings(), sep="\n", end="\n\n")
        rankings = " and ".join(ranking_files(result.settings["ranking_site"]))
        print(f"Wrote patching.json, .csv and figures{rankings and f', and the rankings {rankings},'} to {args.output}")


if __name__ == "__main__":  # for torchrun -m
    main()
