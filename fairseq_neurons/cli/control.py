"""Steer tense, number, gender or a property of your own; score the edits; and save a controller for each direction.

With --sentence, print one translation at each of a range of strengths.
"""

import argparse
from collections.abc import Callable, Sequence
from typing import Any

from fairseq_neurons.cli.command import ModelParser, keep_freed_memory, load_model, running
from fairseq_neurons.control import defaults
from fairseq_neurons.report.tables import aligned
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.team import team

_OPTIONS = "reference dev train values corpus alignments language site methods neurons betas budget trials updates seed"
_MULTIPLES = (0.25, 0.5, 0.75, 1, 1.5, 2, 4)  # of a controller's own strength


def _list_of(kind: type) -> Callable[[str], list[Any]]:
    def comma_separated(text: str) -> list[Any]:
        return [kind(item) for item in text.split(",")]

    return comma_separated


def _default(numbers: Sequence[float]) -> str:
    return f"(default: {','.join(map(str, numbers))})"


def _parser() -> ModelParser:
    parser = ModelParser("fairseq-neurons-control", __doc__, "--property NAME --input TEXT --output DIR")
    add = parser.add_argument
    add("--property", metavar="NAME,...", help="tense, finite-tense, number, gender, or a feature such as Mood")
    add("--pattern", action="append", metavar="VALUE=REGEX", help="define --property by expressions on the translation")
    add("--values", type=_list_of(str), metavar="A,B", help="to steer between (default: the first or commonest two)")
    add("--input", "--source", metavar="TEXT", help="text to score on; without --train and --dev it is split in three")
    add("--reference", metavar="TEXT", help="its translation, for BLEU (default: the untouched model's)")
    add("--dev", metavar="TEXT", help="source text to choose settings on")
    add("--train", metavar="TEXT", help="source text to rank neurons and learn on")
    add("--output", metavar="DIR", help="the folder for the results")
    add("--corpus", nargs=2, metavar=("SRC", "TGT"), help="align by fast_align, trained on this (default: attention)")
    add("--alignments", nargs="+", metavar="FILE", help="or by Pharaoh files: for the input, then dev and train")
    add("--language", metavar="CODE", help="of the translations, or a spaCy pipeline (default: the model's)")
    add("--neuron-site", dest="site", metavar="SITE", help="in the encoder (default: encoder)")
    add("--method", dest="methods", metavar="NAME,...", help="neurons (the paper's), learned (default: both)")
    add("--neurons", type=_list_of(int), metavar="K,...", help=f"how many to set {_default(defaults.NEURONS)}")
    add("--betas", type=_list_of(float), metavar="X,...", help=f"how far to set them {_default(defaults.BETAS)}")
    add("--strengths", type=_list_of(float), metavar="X,...", help=f"of a learned edit {_default(defaults.STRENGTHS)}")
    add("--budget", type=float, metavar="SHARE", help=f"of collateral change (default: {defaults.BUDGET})")
    add("--trials", type=int, metavar="N", help=f"the most for each direction (default: {defaults.TRIALS})")
    add("--updates", type=int, metavar="N", help=f"of gradient descent (default: {defaults.UPDATES})")
    add("--seed", type=int, metavar="N", help="default: 1")
    add("--controller", action="append", default=[], metavar="FILE", help="use this one, and do not learn it anew")
    add("--sentence", metavar="TEXT", help="translate this under --controller, at each of --strengths")
    add("--at-words", metavar="N,...", help="of --sentence, from 0 (default: those that the controller picks)")
    return parser


def main(argv: Sequence[str] | None = None) -> None:
    parser = _parser()
    args = parser.parse(argv)
    options = {name: getattr(args, name) for name in _OPTIONS.split() if getattr(args, name) is not None}
    if args.sentence is not None:
        if len(args.controller) != 1 or options or args.property or args.pattern or args.input or args.output:
            parser.error("--sentence takes one --controller, and optionally --at-words and --strengths")
    elif not (args.property and args.input and args.output) or args.at_words:
        parser.error("give --property, --input and --output; or --sentence, --controller and any --at-words")
    with running(parser, shared=True):
        if args.sentence is not None:
            _one_sentence(args)
        else:
            _sweep(args, options | ({"strengths": args.strengths} if args.strengths else {}))


def _sweep(args: argparse.Namespace, options: dict[str, Any]) -> None:
    from fairseq_neurons.control.properties import Property
    from fairseq_neurons.control.sweep import control_sweep
    from fairseq_neurons.report.control import plot_control

    subject = args.property
    if args.pattern:
        patterns = dict(item.partition("=")[::2] for item in args.pattern)
        if len(patterns) < len(args.pattern) or not all((*patterns, *patterns.values())):
            raise InputError("--pattern takes VALUE=REGEX, once for each value, such as formal=usted")
        subject = Property.of_patterns(args.property, patterns)
    options |= {"controllers": args.controller, "progress": True}
    keep_freed_memory()
    sweep = control_sweep(load_model(args), subject, args.input, args.output, **options)
    team().once(lambda: plot_control(sweep, args.output))
    print(f"{aligned(sweep.table(), labels=2)}\n\nChosen on dev trials, scored on test trials, with 95% intervals.")
    print(
        f"Wrote control.json, .csv, .png, .pdf and {', '.join(f'{x}.json' for x in sweep.controllers)} to {args.output}"
    )


def _one_sentence(args: argparse.Namespace) -> None:
    from fairseq_neurons.interventions.controller import NeuronSetting, load_controller
    from fairseq_neurons.interventions.edits import Steer
    from fairseq_neurons.interventions.hook import intervene
    from fairseq_neurons.interventions.numbers import parse_numbers
    from fairseq_neurons.model.translation import Translator
    from fairseq_neurons.text.reading import as_text

    controller, text = load_controller(args.controller[0]), as_text([args.sentence], "--sentence")
    words, count = (
        None if args.at_words is None else parse_numbers(args.at_words, "--at-words"),
        len(args.sentence.split()),
    )
    if words and max(words) >= count:
        raise InputError(f"--at-words {max(words)}: the sentence has {count} words; count them from 0")
    translator = Translator(load_model(args), text)
    rows = [["strength", "translation"], ["untouched", *translator.translate()]]
    for strength in args.strengths or [multiple * controller.strength for multiple in _MULTIPLES]:
        alpha = f" (α={controller.edit.values(strength)[0]:.3g})" if isinstance(controller.edit, NeuronSetting) else ""
        with intervene(translator.model, Steer(controller, words=words, strength=strength)):
            rows.append([f"{strength:g}{alpha}", *translator.translate()])
    print(aligned(rows, labels=2))


if __name__ == "__main__":  # for torchrun -m
    main()
