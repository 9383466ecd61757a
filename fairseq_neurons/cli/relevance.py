"""Trace each word of a translation back to the words that caused it, and flag likely errors.

The edit flags of fairseq-generate work here too: --interventions, --erase-neurons, --controller and so on.
"""

import argparse
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fairseq_neurons.cli.command import ModelParser, load_model, running
from fairseq_neurons.cli.splits import add_split_flag, require_file_or_split, split_text
from fairseq_neurons.relevance.settings import OF_EVERY_METHOD, OF_LRP, RelevanceSettings
from fairseq_neurons.runtime.options import add_options, given_options

if TYPE_CHECKING:
    from fairseq_neurons.interventions.edits import Edit
    from fairseq_neurons.relevance.results import Relevance

_SENTENCES_PRINTED = 5


def _parser() -> ModelParser:
    parser = ModelParser("fairseq-neurons-relevance", __doc__, "--input TEXT --output DIR")
    add = parser.add_argument
    add("--input", "--source", metavar="TEXT", help="source text, a sentence a line")
    add_split_flag(parser, "--input")
    add("--output", required=True, type=Path, metavar="DIR", help="the folder for the results; a stopped run resumes")
    add_options(parser, RelevanceSettings, *OF_EVERY_METHOD)
    add("--target", metavar="TEXT", help="the translations to explain (default: the model's own)")
    add("--contrast", metavar="TEXT", help="other translations: why the first word that differs, and not theirs?")
    add("--pictures", type=int, default=5, metavar="N", help="draw the N most suspicious sentences (default: 5)")
    add_options(parser.add_argument_group("for --method lrp"), RelevanceSettings, *OF_LRP)
    add_options(parser.add_argument_group("for --method integrated-gradients"), RelevanceSettings, "steps")
    return parser


def main(argv: Sequence[str] | None = None) -> None:
    parser = _parser()
    args = parser.parse(argv)
    require_file_or_split(parser, args, "--input")
    if args.pictures < 0:
        parser.error("--pictures takes a number from 0")
    with running(parser, shared=True):
        from fairseq_neurons.interventions.intervention import intervene
        from fairseq_neurons.relevance.run import trace_relevance
        from fairseq_neurons.runtime.folders import owning
        from fairseq_neurons.text.reading import as_text

        edits = _take_edits(parser, args)
        options = _options(args, edited=bool(edits))
        source, target, contrast = (path and as_text(path) for path in (args.input, args.target, args.contrast))
        with owning(args.output):
            model = load_model(args)
            with intervene(model, edits) if edits else nullcontext() as intervention:
                result = trace_relevance(
                    model,
                    source or split_text(model, args),
                    args.output,
                    target=target,
                    contrast=contrast,
                    progress=True,
                    before_saving=intervention.check_applied if intervention else None,
                    **options,
                )
            for drawing in result.figures(args.pictures):
                drawing.save(args.output)
        _print(result, args)


def _options(args: argparse.Namespace, *, edited: bool) -> dict[str, Any]:
    """They are checked here, before the model is loaded."""
    options = given_options(args, RelevanceSettings)
    if edited and RelevanceSettings.of(**options | {"site": None}).method != "lrp":
        options.pop("site", None)  # the edits have used it
    RelevanceSettings.of(contrast=args.contrast is not None, **options)
    return options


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


if __name__ == "__main__":
    main()
