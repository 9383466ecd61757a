"""Trace each word of a translation back to the words that caused it, and rank the translations by suspicion.

The edit flags of fairseq-generate work here too: --interventions, --erase-neurons, --controller and so on.
"""

import argparse
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from fairseq_neurons.cli.command import ModelParser, load_model, running
from fairseq_neurons.cli.splits import add_split_flag, require_file_or_split, split_text
from fairseq_neurons.relevance.settings import OF_EVERY_METHOD, OF_LRP, RelevanceSettings, flag_of
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.options import add_options, given_options

if TYPE_CHECKING:
    from fairseq_neurons.interventions.edits import Edit
    from fairseq_neurons.relevance.results import Relevance
    from fairseq_neurons.relevance.trust.results import Suspicion

_SENTENCES_PRINTED = 5
_PICTURES = 5


def _parser() -> ModelParser:
    parser = ModelParser("fairseq-neurons-relevance", __doc__, "--input TEXT --output DIR")
    add = parser.add_argument
    add("--input", "--source", metavar="TEXT", help="source text, a sentence a line")
    add_split_flag(parser, "--input")
    add("--output", required=True, type=Path, metavar="DIR", help="the folder for the results; a stopped run resumes")
    add_options(parser, RelevanceSettings, *OF_EVERY_METHOD)
    add("--target", metavar="TEXT", help="the translations to explain (default: the model's own)")
    add(
        "--labels", metavar="FILE", help="for each score's AUC: a line has 0 if it is good, 1 or a kind of error if not"
    )
    add("--contrast", metavar="TEXT", help="other translations: why the first word that differs, and not theirs?")
    add("--pictures", type=int, metavar="N", help=f"draw the N most suspicious sentences (default: {_PICTURES})")
    quick = parser.add_argument_group("for a large file").add_argument
    quick("--scores-only", action="store_true", help="score and flag the translations, without matrices or pictures")
    quick("--no-source-share", action="store_true", help="also leave out the source's share; implies --scores-only")
    add_options(parser.add_argument_group("for --method lrp"), RelevanceSettings, *OF_LRP)
    add_options(parser.add_argument_group("for --method integrated-gradients"), RelevanceSettings, "steps")
    return parser


def main(argv: Sequence[str] | None = None) -> None:
    parser = _parser()
    args = parser.parse(argv)
    require_file_or_split(parser, args, "--input")
    if (args.pictures or 0) < 0:
        parser.error("--pictures takes a number from 0")
    with running(parser, shared=True):
        from fairseq_neurons.interventions.intervention import intervene
        from fairseq_neurons.relevance.results import Relevance
        from fairseq_neurons.runtime.folders import owning
        from fairseq_neurons.text.reading import as_text

        edits = _take_edits(parser, args)
        scores_only = args.scores_only or args.no_source_share
        run = _scoring(args, edited=bool(edits)) if scores_only else _tracing(args, edited=bool(edits))
        source, target = (path and as_text(path) for path in (args.input, args.target))
        with owning(args.output):
            model = load_model(args)
            with intervene(model, edits) if edits else nullcontext() as intervention:
                result = run(
                    model,
                    source or split_text(model, args),
                    args.output,
                    target=target,
                    labels=args.labels,
                    progress=True,
                    before_saving=intervention.check_applied if intervention else None,
                )
            if isinstance(result, Relevance):
                _draw_and_print(result, args)
            else:
                _print(result, result.findings(), result.files(), args.output)


def _tracing(args: argparse.Namespace, *, edited: bool) -> Callable[..., "Relevance"]:
    """Its options are checked here, before the model is loaded."""
    from fairseq_neurons.relevance.run import trace_relevance
    from fairseq_neurons.text.reading import as_text

    options = given_options(args, RelevanceSettings)
    if edited and RelevanceSettings.of(contrast=False, **options | {"site": None}).method != "lrp":
        options.pop("site", None)  # the edits have used it
    RelevanceSettings.of(contrast=args.contrast is not None, **options)
    return partial(trace_relevance, contrast=args.contrast and as_text(args.contrast), **options)


def _scoring(args: argparse.Namespace, *, edited: bool) -> Callable[..., "Suspicion"]:
    from fairseq_neurons.relevance.trust.run import score_suspicion

    options = given_options(args, RelevanceSettings)
    negations = options.pop("negations", ())
    if edited:
        options.pop("site", None)
    for name in [*options, *(name for name in ("contrast", "pictures") if getattr(args, name))]:
        raise InputError(f"--scores-only traces nothing, and has no use for {flag_of(name)}: leave out one of them")
    return partial(score_suspicion, source_share=not args.no_source_share, negations=negations)


def _draw_and_print(result: "Relevance", args: argparse.Namespace) -> None:
    drawings = result.figures(_PICTURES if args.pictures is None else args.pictures)
    for drawing in drawings:
        drawing.save(args.output)
    written = [result.file_name, *result.scores.csv_files]
    if drawings:
        written.append("pictures/")
    if result.ranking:
        written.append(f"{result.ranking.name}.json")
    _print(result.scores, result.findings(), written, args.output)


def _print(scores: "Suspicion", findings: Sequence[str], written: Sequence[str], folder: Path) -> None:
    for line in scores.by_suspicion()[:_SENTENCES_PRINTED]:
        print(f"line {line.line + 1}, suspicion {line.suspicion:.2f}: {line.described_flags() or 'no word is flagged'}")
        print(f"  {' '.join(line.source)}\n  {' '.join(line.target)}")
    print(*findings, sep="\n")
    if len({each.errors for each in scores.aucs}) > 1:
        print(scores.auc_table().printed())
    print(f"Wrote {', '.join(written[:-1])} and {written[-1]} to {folder}")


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
