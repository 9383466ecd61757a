"""Trace each word of a translation back to the words that caused it, and flag likely errors.

The edit flags of fairseq-generate work here too: --interventions, --erase-neurons, --controller and so on.
"""

import argparse
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from statistics import median
from typing import TYPE_CHECKING

from fairseq_neurons.cli.command import ModelParser, load_model, running
from fairseq_neurons.interventions.numbers import parse_numbers
from fairseq_neurons.relevance.rules import BIASES, GATES, STATES, Rules

if TYPE_CHECKING:
    from fairseq_neurons.interventions.edits import Edit

_OPTIONS = "target contrast states site neuron gate_rule bias_rule epsilon"
_PRINTED = 5


def _parser() -> ModelParser:
    parser = ModelParser("fairseq-neurons-relevance", __doc__, "--input TEXT --output DIR")
    add = parser.add_argument
    add("--input", "--source", required=True, metavar="TEXT", help="source text, a sentence a line")
    add("--output", required=True, type=Path, metavar="DIR", help="the folder for the results")
    add("--target", metavar="TEXT", help="the translations to explain (default: the model's own)")
    add("--contrast", metavar="TEXT", help="other translations: why the first word that differs, and not theirs?")
    add("--states", metavar="NAME,...", help=f"to explain as well: {', '.join(STATES)}, or all")
    add("--neuron", type=int, metavar="N", help="to explain as well")
    add("--neuron-site", dest="site", metavar="SITE", help="of --neuron, the ranking and edits (default: encoder)")
    add("--output-words", metavar="N,...", help="rank neurons by these words of each translation (default: all)")
    add("--gate-rule", choices=GATES, help=f"all to the signal, or half to the gate (default: {Rules.gates})")
    add("--bias-rule", choices=BIASES, help=f"conserve is Ding et al.'s rule (default: {Rules.biases})")
    add("--epsilon", type=float, metavar="X", help="added to denominators (default: by the rules)")
    add("--negations", metavar="WORD,...", help="words that negate, of either language, besides the built-in ones")
    add("--pictures", type=int, default=5, metavar="N", help="draw the N most suspicious sentences (default: 5)")
    return parser


def main(argv: Sequence[str] | None = None) -> None:
    parser = _parser()
    args = parser.parse(argv)
    if args.pictures < 0:
        parser.error("--pictures takes a number from 0")
    options = {name: getattr(args, name) for name in _OPTIONS.split() if getattr(args, name) is not None}
    with running(parser):
        if args.output_words is not None:
            options["output_words"] = parse_numbers(args.output_words, "--output-words")
        if args.negations:
            options["negations"] = [word.strip() for word in args.negations.split(",")]
        from fairseq_neurons.interventions.hook import intervene
        from fairseq_neurons.relevance.trace import trace_relevance
        from fairseq_neurons.report.relevance import plot_relevance

        edits = _take_edits(parser, args)
        model = load_model(args)
        with intervene(model, edits) if edits else nullcontext():
            result = trace_relevance(model, args.input, progress=True, **options)
        result.save(args.output)  # only once every edit is known to have applied
        traces = result.by_suspicion()
        for trace in traces[: args.pictures]:
            plot_relevance(trace, args.output / "pictures")
        flagged = [trace for trace in traces if trace.flags]
        for trace in flagged[:_PRINTED]:
            print(f"line {trace.line + 1}: {trace.described_flags()}")
            print(f"  {' '.join(trace.source)}\n  {' '.join(trace.target)}")
        errors = [trace.output.conservation_error for trace in traces]
        absorbed = " (biases keep a share; see --bias-rule)" if result.settings["biases"] == "absorb" else ""
        print(f"{len(flagged):,} of {len(traces):,} sentences are flagged.")
        print(f"Relative conservation error: median {median(errors):.2g}, largest {max(errors):.2g}{absorbed}.")
        ranking, pictures = result.ranking and result.ranking.name, ", pictures/" if args.pictures else ""
        print(f"Wrote relevance.jsonl, suspicion.csv{pictures} and {ranking}.json to {args.output}")


def _take_edits(parser: ModelParser, args: argparse.Namespace) -> list["Edit"]:
    from fairseq.dataclass.utils import gen_parser_from_dataclass

    from fairseq_neurons.plugin.edit_flags import EditFlags, edits_from_flags

    flags = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    flags.error = parser.error  # type: ignore[method-assign]
    gen_parser_from_dataclass(flags, EditFlags())
    given, args.for_fairseq = flags.parse_known_args(args.for_fairseq)
    if all(value is None or value is False for value in vars(given).values()):
        return []
    return edits_from_flags(EditFlags(**vars(given) | {"neuron_site": args.site}))
