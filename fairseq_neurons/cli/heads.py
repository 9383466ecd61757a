"""Rank a Transformer's attention heads by how much its loss depends on them, and draw where they look.

After an interruption, the same command carries on where it stopped.
"""

from collections.abc import Sequence

from fairseq_neurons.cli.command import ModelParser, load_model, running
from fairseq_neurons.cli.splits import add_split_flag, require_file_or_split, split_text
from fairseq_neurons.runtime.folders import owning
from fairseq_neurons.runtime.tables import aligned, fixed
from fairseq_neurons.text.reading import as_text

_HEADS_PRINTED = 10


def main(argv: Sequence[str] | None = None) -> None:
    parser = ModelParser(
        "fairseq-neurons-heads", __doc__, "(--source TEXT --reference TEXT | --gen-subset SPLIT) --output DIR"
    )
    add = parser.add_argument
    add("--source", "--input", metavar="TEXT", help="a sentence a line")
    add_split_flag(parser, "--source and --reference")
    add("--reference", "--target", metavar="TEXT", help="its translation, not tokenised; the ranking needs it")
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
    with running(parser), owning(args.output):
        from fairseq_neurons.heads.attention import attention_weights
        from fairseq_neurons.heads.importance import rank_heads
        from fairseq_neurons.model.running.following import read_sides

        source = args.source and as_text(args.source)
        target = args.reference and as_text(args.reference)
        model = load_model(args)
        if args.gen_subset:
            source = split_text(model, args)
            target = target or split_text(model, args, target=True)
        source, target = read_sides(source, target)
        if args.attention:
            first = set([line for line, words in enumerate(source.lines) if words][: args.attention])
            texts = source.keeping(first), target and target.keeping(first)
            attention_weights(model, *texts, args.output, sites=args.neuron_site).save_figures(args.output)
            print(f"Wrote attention.json, .csv and figures to {args.output}")
        if target is not None:
            ranking = rank_heads(model, source, target, args.output, sites=args.neuron_site, progress=True)
            assert ranking.sites is not None and ranking.neurons is not None
            best = zip(ranking.sites[:_HEADS_PRINTED], ranking.neurons, ranking.scores, strict=False)
            rows = [[site, str(head), fixed(score, 1)] for site, head, score in best]
            print(aligned([["site", "head", "importance"], *rows], labels=1))
            print(f"\nWrote the ranking of all {len(ranking)} heads, {ranking.name}.json, to {args.output}")
