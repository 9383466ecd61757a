"""Find where a model carries the difference between two sources: at which sites, words, heads and neurons.

After an interruption, the same command carries on where it stopped.
"""

from collections.abc import Sequence

from fairseq_neurons.cli.command import ModelParser, keep_freed_memory, load_model, running
from fairseq_neurons.patching.pairs import as_pairs
from fairseq_neurons.runtime.folders import owning


def main(argv: Sequence[str] | None = None) -> None:
    parser = ModelParser("fairseq-neurons-patch", __doc__, "--pairs PAIRS.tsv --output DIR")
    add = parser.add_argument
    add(
        "--pairs",
        required=True,
        metavar="PAIRS.tsv",
        help="four columns with tabs between them: a source, another source, and a translation of each",
    )
    add("--output", required=True, metavar="DIR", help="the folder for the results")
    add("--neuron-site", default="all", metavar="SITES", help="the sites to patch: names or patterns (default: all)")
    add("--ranking-site", metavar="SITE", help="the site whose neurons get a ranking of their own (default: encoder)")
    add("--confirm", type=int, default=20, metavar="N", help="really patch a ranking's best N (default: %(default)s)")
    add("--seed", type=int, default=1, metavar="N", help="of the intervals and random neurons (default: %(default)s)")
    args = parser.parse(argv)
    with running(parser), owning(args.output):
        pairs = as_pairs(args.pairs)

        from fairseq_neurons.patching.patch import patch_activations

        keep_freed_memory()
        result = patch_activations(
            load_model(args),
            pairs,
            args.output,
            sites=args.neuron_site,
            ranking_site=args.ranking_site,
            confirm=args.confirm,
            seed=args.seed,
            progress=True,
        )
        result.save_figures(args.output)
        print(result.tables()[0], "", *result.findings(), "", sep="\n")
        rankings = f"patching.{result.settings['ranking_site']}.json and patching.all-sites.json"
        print(f"Wrote patching.json, .csv, figures, and the rankings {rankings} to {args.output}")
