"""How many of their top neurons two rankings of one model share."""

from fairseq_neurons import InputError, load_ranking
from fairseq_neurons.cli.command import Parser, running

PUBLISHED = {10: 8, 50: 34}  # by Bau et al. (2019), for checkpoints against other models, English-Spanish


def main() -> None:
    parser = Parser("overlap.py", __doc__)
    parser.add_argument("rankings", nargs=2, metavar="RANKING")
    paths = parser.parse_args().rankings
    with running(parser):
        first, second = map(load_ranking, paths)
        if first.origin.model != second.origin.model or first.neurons is None or second.neurons is None:
            raise InputError(f"{paths[0]} and {paths[1]} do not rank the neurons of one model: give two that do")
        for top, published in PUBLISHED.items():
            shared = len({*first.neurons[:top]} & {*second.neurons[:top]})
            chance = min(top, len(first)) ** 2 / len(first)
            print(f"top {top}: {shared} shared (chance: {chance:.1f}; published: {published})")


if __name__ == "__main__":
    main()
