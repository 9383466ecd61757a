"""Rank each model's neurons and directions by how far the other models share them.

With --method specific, the stores are of one model under several conditions, such as target languages, on any texts,
and each gets a ranking of its own units.
"""

from collections.abc import Sequence

from fairseq_neurons.activations.ranking import Ranking
from fairseq_neurons.cli.command import Parser, running
from fairseq_neurons.ranking.rank import rank
from fairseq_neurons.ranking.settings import RankSettings
from fairseq_neurons.runtime.folders import owning
from fairseq_neurons.runtime.options import add_options, given_options
from fairseq_neurons.runtime.tables import Table


def main(argv: Sequence[str] | None = None) -> None:
    parser = Parser("fairseq-neurons-rank", __doc__)
    add = parser.add_argument
    add("stores", nargs="+", metavar="STORE", help="stores of one text, or .npy files of words x neurons")
    add("--output", required=True, metavar="DIR", help="the folder for the ranking files")
    add_options(parser, RankSettings)
    args = parser.parse_intermixed_args(argv)
    with running(parser, shared=True), owning(args.output):
        rankings = rank(args.stores, args.output, progress=True, **given_options(args, RankSettings))
        if shared := [_row(ranking) for ranking in rankings.values() if not ranking.specific]:
            print(Table("", [["ranking", "top", "best score", "median", "chance"], *shared], labels=2), end="\n\n")
        for ranking in rankings.values():
            if ranking.specific:
                ranking.save_figures(args.output)
                (table,) = ranking.tables()
                print(table.printed(), *ranking.findings(), sep="\n", end="\n\n")
        print(f"Wrote {len(rankings)} rankings to {args.output}")


def _row(ranking: Ranking) -> list[str]:
    top = f"{len(ranking)} directions" if ranking.neurons is None else " ".join(map(str, ranking.neurons[:5]))
    scores = ranking.scores[0], ranking.scores[len(ranking.scores) // 2], ranking.chance
    return [ranking.name, top, *("" if score is None else f"{score:.3f}" for score in scores)]


if __name__ == "__main__":  # for torchrun -m
    main()
