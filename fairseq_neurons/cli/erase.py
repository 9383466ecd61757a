"""Erase more and more from the top and the bottom of rankings, and score the translations.

After an interruption, the same command carries on where it stopped.
"""

from collections.abc import Sequence

from fairseq_neurons.cli.command import ModelParser, keep_freed_memory, load_model, running
from fairseq_neurons.erasure.plan import DEFAULT_AMOUNTS
from fairseq_neurons.report.tables import aligned
from fairseq_neurons.runtime.team import team


def main(argv: Sequence[str] | None = None) -> None:
    parser = ModelParser(
        "fairseq-neurons-erase", __doc__, "--ranking FILE... --source TEXT --reference TEXT --output DIR"
    )
    add = parser.add_argument
    add("--ranking", required=True, nargs="+", action="extend", metavar="FILE", help="ranking files of this model")
    add("--source", "--input", required=True, metavar="TEXT", help="text to translate, a sentence a line")
    add("--reference", required=True, metavar="TEXT", help="its translation, not tokenised")
    add("--output", required=True, metavar="DIR", help="the folder for the results")
    add("--neuron-site", metavar="SITE", help="for rankings that do not name theirs (default: encoder)")
    add("--amounts", default=",".join(DEFAULT_AMOUNTS), metavar="N|P%,...", help="default: %(default)s")
    add("--replacement", choices=["zero", "mean"], default="zero", help="what an erased neuron holds (default: zero)")
    add("--erase-decoder-start", action="store_true", help="also erase in the states from which the decoder starts")
    add("--random-rankings", type=int, default=5, metavar="N", help="for the random band (default: %(default)s)")
    add("--bleu-tokenizer", metavar="NAME", help="sacreBLEU's (default: its own choice for the target language)")
    add("--seed", type=int, default=1, metavar="N", help="of the random band and the bootstrap (default: %(default)s)")
    add("--overwrite", action="store_true", help="discard the sweep that DIR already holds")
    args = parser.parse(argv)
    with running(parser, shared=True):
        from fairseq_neurons.erasure.sweep import erasure_sweep
        from fairseq_neurons.report.plots import plot_erasure

        keep_freed_memory()
        sweep = erasure_sweep(
            load_model(args),
            args.ranking,
            args.source,
            args.reference,
            args.output,
            site=args.neuron_site,
            amounts=args.amounts.split(","),
            replacement=args.replacement,
            decoder_start=args.erase_decoder_start,
            random_rankings=args.random_rankings,
            bleu_tokenizer=args.bleu_tokenizer,
            seed=args.seed,
            overwrite=args.overwrite,
            progress=True,
        )
        team().once(lambda: plot_erasure(sweep, args.output))
        score = sweep.untouched.score
        print(
            f"Untouched: BLEU {score.bleu:.1f} ({score.bleu_low:.1f} to {score.bleu_high:.1f}), chrF {score.chrf:.1f}"
        )
        print(f"{sweep.signatures['bleu']}\n\n{aligned(sweep.table(), labels=2)}\n")
        print(f"Wrote erasure.json, .csv, .png, .pdf and translations/ to {args.output}")


if __name__ == "__main__":  # for torchrun -m
    main()
