"""Trace each word of a translation back to the words that caused it, and flag likely errors.

The edit flags of fairseq-generate work here too: --interventions, --erase-neurons, --controller and so on.
"""

import argparse
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from fairseq_neurons.cli.command import ModelParser, load_model, running
from fairseq_neurons.cli.splits import add_split_flag, require_file_or_split, split_text
from fairseq_neurons.interventions.numbers import parse_numbers
from fairseq_neurons.relevance.methods import DEFAULT, METHODS, RECOMMENDED
from fairseq_neurons.relevance.settings import BIASES, GATES, STATES, Options, Propagation

if TYPE_CHECKING:
    from fairseq_neurons.interventions.edits import Edit
    from fairseq_neurons.relevance.request import Request
    from fairseq_neurons.relevance.results import Relevance

_OF_SOME_METHODS = ("contrast", "states", "site", "neuron", "gate_rule", "bias_rule", "epsilon", "steps")
_SENTENCES_PRINTED = 5


def _parser() -> ModelParser:
    parser = ModelParser("fairseq-neurons-relevance", __doc__, "--input TEXT --output DIR")
    add = parser.add_argument
    add("--input", "--source", metavar="TEXT", help="source text, a sentence a line")
    add_split_flag(parser, "--input")
    add("--output", required=True, type=Path, metavar="DIR", help="the folder for the results; a stopped run resumes")
    add("--method", choices=METHODS, default=DEFAULT, help=f"we recommend {RECOMMENDED} (default: {DEFAULT})")
    add("--target", metavar="TEXT", help="the translations to explain (default: the model's own)")
    add("--contrast", metavar="TEXT", help="other translations: why the first word that differs, and not theirs?")
    add("--negations", metavar="WORD,...", help="words that negate, of either language, besides the built-in ones")
    add("--pictures", type=int, default=5, metavar="N", help="draw the N most suspicious sentences (default: 5)")

    add = parser.add_argument_group("for --method lrp").add_argument
    add("--states", metavar="NAME,...", help=f"to explain as well: {', '.join(STATES)}, or all")
    add("--neuron", type=int, metavar="N", help="to explain as well")
    add("--neuron-site", dest="site", metavar="SITE", help="of --neuron, the ranking, and any method's edits")
    add("--output-words", metavar="N,...", help="rank neurons by these words of each translation (default: all)")
    add("--gate-rule", choices=GATES, help=f"all to the signal, or half to the gate (default: {Propagation.gates})")
    add("--bias-rule", choices=BIASES, help=f"conserve is Ding et al.'s rule (default: {Propagation.biases})")
    add("--epsilon", type=float, metavar="X", help="added to denominators (default: by the rules)")

    add = parser.add_argument_group("for --method integrated-gradients").add_argument
    add("--steps", type=int, metavar="N", help=f"the points of the integral (default: {Options.steps})")
    return parser


def main(argv: Sequence[str] | None = None) -> None:
    parser = _parser()
    args = parser.parse(argv)
    require_file_or_split(parser, args, "--input")
    if args.pictures < 0:
        parser.error("--pictures takes a number from 0")
    with running(parser):
        from fairseq_neurons.interventions.intervention import intervene
        from fairseq_neurons.relevance.inputs import Texts
        from fairseq_neurons.relevance.run import trace_texts
        from fairseq_neurons.runtime.folders import owning

        edits = _take_edits(parser, args)
        request = _request(args, edited=bool(edits))
        texts = Texts.read(args.input, args.target, args.contrast) if args.input else None
        with owning(args.output):
            model = load_model(args)
            texts = texts or Texts.read(split_text(model, args), args.target, args.contrast)
            with intervene(model, edits) if edits else nullcontext() as intervention:
                check_edits = intervention.check_applied if intervention else None
                result = trace_texts(model, texts, request, args.output, check_edits)
            for drawing in result.figures(args.pictures):
                drawing.save(args.output)
        _print(result, args)


def _request(args: argparse.Namespace, *, edited: bool) -> "Request":
    from fairseq_neurons.relevance.methods import method_named
    from fairseq_neurons.relevance.request import Request, negation_words, options_for

    keywords = {name: getattr(args, name) for name in _OF_SOME_METHODS}
    if args.output_words is not None:
        keywords["output_words"] = parse_numbers(args.output_words, "--output-words")
    if edited and "site" not in method_named(args.method).keywords:
        del keywords["site"]  # the edits have used it
    options = options_for(args.method, keywords)
    return Request(args.method, options, negation_words(args.negations or ()), progress=True)


def _print(result: "Relevance", args: argparse.Namespace) -> None:
    flagged = [trace for trace in result.by_suspicion() if trace.flags]
    for trace in flagged[:_SENTENCES_PRINTED]:
        print(f"line {trace.line + 1}: {trace.described_flags()}")
        print(f"  {' '.join(trace.source)}\n  {' '.join(trace.target)}")
    print(*result.findings(), sep="\n")
    written = [result.file_name, "suspicion.csv"]
    if args.pictures:
        written.append("pictures/")
    if result.ranking:
        written.append(f"{result.ranking.name}.json")
    print(f"Wrote {', '.join(written[:-1])} and {written[-1]} to {args.output}")


def _take_edits(parser: ModelParser, args: argparse.Namespace) -> list["Edit"]:
    from fairseq.dataclass.utils import gen_parser_from_dataclass

    from fairseq_neurons.plugin.tasks.edit_flags import EditFlags, edits_from_flags

    flags = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    flags.error = parser.error  # type: ignore[method-assign]
    gen_parser_from_dataclass(flags, EditFlags())
    given, args.for_fairseq = flags.parse_known_args(args.for_fairseq)
    if all(value is None or value is False for value in vars(given).values()):
        return []
    return edits_from_flags(EditFlags(**vars(given) | {"neuron_site": args.site}))
