"""Rank each model's neurons and directions by how far the other models share them."""

from collections.abc import Sequence

from fairseq_neurons.activations.ranking import Ranking
from fairseq_neurons.cli.command import Parser, running
from fairseq_neurons.ranking.rank import rank
from fairseq_neurons.ranking.settings import RankSettings
from fairseq_neurons.runtime.options import add_options, given_options
from fairseq_neurons.runtime.tables import Table


def main(argv: Sequence[str] | None = None) -> None:
    parser = Parser("fairseq-neurons-rank", __doc__)
    add = parser.add_argument
    add("stores", nargs="+", metavar="STORE", help="stores of one text, or .npy files of words x neurons")
    add("--output", required=True, metavar="DIR", help="the folder for the ranking files")
    add_options(parser, RankSettings)
    args = parser.parse_intermixed_args(argv)
    with running(parser, shared=True):
        rankings = rank(args.stores, args.output, progress=True, **given_options(args, RankSettings))
        rows = [["ranking", "top", "best score", "median", "chance"], *map(_row, rankings.values())]
        print(Table("", rows, labels=2))
        print(f"\nWrote {len(rankings)} rankings to {args.output}")


def _row(ranking: Ranking) -> list[str]:
    top = f"{len(ranking)} directions" if ranking.neurons is None else " ".join(map(str, ranking.neurons[:5]))
    scores = ranking.scores[0], ranking.scores[len(ranking.scores) // 2], ranking.chance
    return [ranking.name, top, *("" if score is None else f"{score:.3f}" for score in scores)]


if __name__ == "__main__":  # for torchrun -m
    main()
