"""Learn a controller that steers translations, from examples of what you want, and score it on some that are held out.

With --property, the examples are made for you: of tense, number, gender or a pattern, in either direction.
With --sentence, print one translation at each of a range of strengths. With --check, print for each line the weakest
edit that succeeds cleanly, or else the untouched translation, and after a tab which of the two it is.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from fairseq_neurons.cli.command import ModelParser, load_model, running
from fairseq_neurons.cli.splits import add_split_flag, require_file_or_split, split_text
from fairseq_neurons.control.settings import ControlSettings, ExampleSettings
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.folders import owning
from fairseq_neurons.runtime.options import add_options, given_options
from fairseq_neurons.text.reading import Text, as_text, canonical

_FILES = ("reference", "dev", "train", "corpus", "alignments", "ranking")
_OF_EXAMPLES = ("held_out", "curve")


def _parser() -> ModelParser:
    parser = ModelParser("fairseq-neurons-control", __doc__, "--examples FILE --name NAME --output DIR")
    add = parser.add_argument
    add("--examples", metavar="FILE", help="rows of a source, the wanted translation and optionally the unwanted one")
    add("--name", metavar="NAME", help="one word for what --examples show; the controller is to-NAME.json")
    add("--property", metavar="NAME,...", help="tense, finite-tense, number, gender, or a feature such as Mood")
    add("--pattern", action="append", metavar="VALUE=REGEX", help="define --property by expressions on the translation")
    add("--input", "--source", metavar="TEXT", help="text to score on; without --train and --dev it is split in three")
    add_split_flag(parser, "--input")
    add("--reference", type=Path, action="append", metavar="TEXT", help="its translation, for BLEU; may be repeated")
    add("--dev", metavar="TEXT", help="source text to choose settings on")
    add("--train", metavar="TEXT", help="source text to rank neurons and learn on")
    add("--output", metavar="DIR", help="the folder for the results")
    add("--corpus", nargs=2, metavar=("SRC", "TGT"), help="align by fast_align, trained on this parallel text")
    add("--alignments", nargs="+", metavar="FILE", help="or by Pharaoh files: for the input, then dev and train")
    add("--ranking", metavar="FILE", help="set the top neurons of this ranking (default: rank them by their Gaussians)")
    add_options(parser, ControlSettings)
    add_options(parser, ExampleSettings, *_OF_EXAMPLES)
    add("--controller", action="append", default=[], metavar="FILE", help="use this one, and do not learn it anew")
    add("--sentence", metavar="TEXT", help="translate this under --controller, at each of --strengths")
    add("--check", action="store_true", help="steer --sentence or --input, and keep only what succeeds cleanly")
    add("--at-words", metavar="N,...", help="to steer, from 0 (default: those that the controller picks)")
    return parser


def main(argv: Sequence[str] | None = None) -> None:
    parser = _parser()
    args = parser.parse(argv)
    with running(parser, shared=True):
        files = {name: getattr(args, name) for name in _FILES if getattr(args, name) is not None}
        options = files | given_options(args, ControlSettings)
        of_examples = given_options(args, ExampleSettings)
        if args.examples or args.name or of_examples.keys() & _OF_EXAMPLES:
            _check_flags_of_examples(parser, args, options.keys() - of_examples.keys())
            _from_examples(args, of_examples)
            return
        _check_flags(parser, args, set(options))
        if args.check:
            _checked(args)
        elif args.sentence is not None:
            _one_sentence(args)
        else:
            _sweep(args, options)


def _check_flags_of_examples(parser: ModelParser, args: argparse.Namespace, of_a_sweep: set[str]) -> None:
    if not (args.examples and args.name and args.output):
        parser.error("give --examples, --name and --output together; --held-out and --curve go with them")
    others = ("property", "pattern", "input", "gen_subset", "controller", "sentence", "check", "at_words")
    for name in [*sorted(of_a_sweep), *(name for name in others if getattr(args, name))]:
        parser.error(f"--examples makes no use of --{name.replace('_', '-')}: leave it out")


def _check_flags(parser: ModelParser, args: argparse.Namespace, options: set[str]) -> None:
    for_a_sweep = any([options - {"strengths", "language"}, args.property, args.pattern, args.gen_subset, args.output])
    if args.check:
        if len(args.controller) != 1 or for_a_sweep or (args.sentence is None) == (args.input is None):
            parser.error("--check takes one --controller, and --sentence or --input; it prints its translations")
    elif args.sentence is not None:
        if len(args.controller) != 1 or for_a_sweep or args.input or args.language:
            parser.error("--sentence takes one --controller, and optionally --at-words and --strengths")
    elif not (args.property and (args.input or args.gen_subset) and args.output) or args.at_words:
        parser.error(
            "give --examples, --name and --output; or --property, --input and --output; or --sentence, --controller "
            "and any --at-words"
        )
    else:
        require_file_or_split(parser, args, "--input")


def _from_examples(args: argparse.Namespace, options: dict[str, Any]) -> None:
    from fairseq_neurons.control.from_examples import learn_controller

    with owning(args.output):
        scores = learn_controller(load_model(args), args.examples, args.name, args.output, progress=True, **options)
    *figures, _ = scores.tables()
    print(*(table.printed() for table in figures), "\n".join(scores.findings()), sep="\n\n")
    print(f"Wrote to-{scores.name}.json, and {scores.stem}.json, .csv and .tried.csv to {args.output}")


def _sweep(args: argparse.Namespace, options: dict[str, Any]) -> None:
    from fairseq_neurons.control.examples.properties import Property
    from fairseq_neurons.control.sweep import control_sweep

    subject = Property.of_patterns(args.property, _patterns(args.pattern)) if args.pattern else args.property
    options |= {"controllers": args.controller, "progress": True}
    with owning(args.output):
        model = load_model(args)
        sweep = control_sweep(model, subject, args.input or split_text(model, args), args.output, **options)
        sweep.save_figures(args.output)
    (table,) = sweep.tables()
    controllers = ", ".join(f"{name}.json" for name in sweep.controllers)
    print(f"{table}\n\n{table.note}")
    print(f"Wrote control.json, .csv, .png, .pdf, control-trials.csv and {controllers} to {args.output}")


def _patterns(items: list[str]) -> dict[str, str]:
    patterns: dict[str, str] = {}
    for item in items:
        value, _, pattern = canonical(item).partition("=")
        if not value or not pattern or value in patterns:
            raise InputError("--pattern takes VALUE=REGEX, once for each value, such as formal=usted")
        patterns[value] = pattern
    return patterns


def _one_sentence(args: argparse.Namespace) -> None:
    from fairseq_neurons.control.one_sentence import steer_sentence
    from fairseq_neurons.interventions.controller import load_controller

    controller = load_controller(args.controller[0])
    text, words = _text_and_words(args)
    print(steer_sentence(load_model(args), controller, text, words, args.strengths))


def _checked(args: argparse.Namespace) -> None:
    from fairseq_neurons.control.checking import steer_and_check
    from fairseq_neurons.interventions.controller import load_controller

    controller = load_controller(args.controller[0])
    text, words = _text_and_words(args)
    options = {"words": words, "strengths": args.strengths, "language": args.language, "progress": bool(args.input)}
    for each in steer_and_check(load_model(args), controller, text, **options):
        print(f"{each.translation}\t{each.note}")


def _text_and_words(args: argparse.Namespace) -> tuple[Text, Sequence[int] | None]:
    from fairseq_neurons.interventions.numbers import parse_numbers

    words = None if args.at_words is None else parse_numbers(args.at_words, "--at-words")
    if args.sentence is None:
        return as_text(args.input, as_written=True), words
    text = as_text([args.sentence], "--sentence")
    count = len(text.lines[0].split())
    if words and max(words) >= count:
        raise InputError(f"--at-words {max(words)}: the sentence has {count} words; count them from 0")
    return text, words


if __name__ == "__main__":  # for torchrun -m
    main()
