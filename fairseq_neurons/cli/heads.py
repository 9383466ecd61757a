"""Rank a Transformer's attention heads by how much its loss depends on them, and draw where they look.

After an interruption, the same command carries on where it stopped.
"""

from collections.abc import Sequence
from pathlib import Path

from fairseq_neurons.activations.ranking import Ranking
from fairseq_neurons.cli.command import ModelParser, load_model, running
from fairseq_neurons.cli.splits import add_split_flag, require_file_or_split, split_text
from fairseq_neurons.runtime.folders import owning
from fairseq_neurons.runtime.intervals import Interval
from fairseq_neurons.runtime.tables import Table
from fairseq_neurons.text.reading import as_text
from fairseq_neurons.text.references import read_references

_HEADS_PRINTED = 10


def main(argv: Sequence[str] | None = None) -> None:
    parser = ModelParser(
        "fairseq-neurons-heads", __doc__, "(--source TEXT --reference TEXT | --gen-subset SPLIT) --output DIR"
    )
    add = parser.add_argument
    add("--source", "--input", metavar="TEXT", help="a sentence a line")
    add_split_flag(parser, "--source and --reference")
    add(
        "--reference",
        "--target",
        action="append",
        type=Path,
        metavar="TEXT",
        help="its translation, not tokenised; the ranking needs it, and may have several",
    )
    add("--output", required=True, metavar="DIR", help="the folder for the results")
    add(
        "--neuron-site",
        default="all",
        metavar="SITES",
        help="names or patterns, such as '*.cross_heads' (default: all)",
    )
    add(
        "--attention", type=int, default=0, metavar="N", help="also save the attention weights of the first N sentences"
    )
    args = parser.parse(argv)
    require_file_or_split(parser, args, "--source")
    if args.attention < 0:
        parser.error("--attention takes a number of sentences")
    if not (args.reference or args.gen_subset or args.attention):
        parser.error("give --reference to rank the heads, or --attention N to see where they look")
    with running(parser, shared=True), owning(args.output):
        source = args.source and as_text(args.source, as_written=bool(args.reference))
        references = args.reference
        if source and references:
            source, references = read_references(source, references)
        from fairseq_neurons.heads.attention import attention_weights
        from fairseq_neurons.heads.importance import rank_heads
        from fairseq_neurons.model.inputs.parallel import ParallelText

        model = load_model(args)
        if args.gen_subset:
            source, references = read_references(
                split_text(model, args), references or split_text(model, args, target=True)
            )
        if references:
            ranking = rank_heads(model, source, references, args.output, sites=args.neuron_site, progress=True)
            ranking.save_figures(args.output)
            print(_best(ranking))
            print(
                f"\nWrote the ranking of all {len(ranking)} heads, {ranking.name}.json, and its figure to {args.output}"
            )
        if args.attention:
            ParallelText(model, source)  # its checks need more lines than the first few
            first = set([line for line, words in enumerate(source.lines) if words][: args.attention])
            target = references[0].keeping(first) if references else None
            attention = attention_weights(model, source.keeping(first), target, args.output, sites=args.neuron_site)
            attention.save_figures(args.output)
            print(f"Wrote attention.json, .csv and figures to {args.output}")


def _best(ranking: Ranking) -> Table:
    rows = [["site", "head", "importance (95% interval)"]]
    for each in ranking.records()[:_HEADS_PRINTED]:
        rows.append([each["site"], str(each["head"]), f"{Interval(each['score'], each['low'], each['high']):.1f}"])
    return Table("The most important heads", rows, 1)


if __name__ == "__main__":  # for torchrun -m
    main()
