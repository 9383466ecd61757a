"""Find the neurons that track a property of the words, or with --explain, say what the top of a ranking tracks.

With several stores, draw how well the property can be read from each: the curve over layers.
"""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from fairseq_neurons.activations.store import Store, check_same_text
from fairseq_neurons.cli import label_flags
from fairseq_neurons.cli.command import Parser, running
from fairseq_neurons.probing.explaining.settings import ExplainSettings
from fairseq_neurons.probing.labels.classes import Labels
from fairseq_neurons.probing.probes.held_out import held_out_words
from fairseq_neurons.probing.probes.probe import probe
from fairseq_neurons.probing.probes.settings import LayerSettings, ProbeSettings
from fairseq_neurons.runtime.files import numbered_apart
from fairseq_neurons.runtime.folders import owning
from fairseq_neurons.runtime.options import add_options, given_options

_PROBING = ("methods", "split", "held_out", "metric", "equal_priors", "penalty")
_EXPLAINING = ("top", "min_count")


def _parser() -> Parser:
    parser = Parser("fairseq-neurons-probe", __doc__, epilog=label_flags.PROPERTIES)
    add = parser.add_argument
    add("stores", nargs="+", metavar="STORE", help="a store, or a .npy file of words x neurons; or several of one text")
    add("--output", required=True, metavar="DIR", help="the folder for the results")
    add("--ranking", nargs="+", action="extend", default=[], metavar="FILE", help="to look up places and partners in")
    add_options(parser, ProbeSettings, "seed")
    label_flags.add_label_flags(parser)
    add_options(parser.add_argument_group("from a property to its neurons"), ProbeSettings, *_PROBING)
    group = parser.add_argument_group("from neurons to their meaning")
    group.add_argument("--explain", metavar="RANKING", help="a ranking file of this store's model and site")
    add_options(group, ExplainSettings, *_EXPLAINING)
    return parser


def main(argv: Sequence[str] | None = None) -> None:
    parser = _parser()
    args = parser.parse_args(argv)
    _check_flags(parser, args)
    with running(parser), owning(args.output):
        kind = ExplainSettings if args.explain else LayerSettings if len(args.stores) > 1 else ProbeSettings
        options = given_options(args, kind)
        stores = [Store(path) for path in args.stores]
        check_same_text(stores)
        label_flags.read_inputs(args)
        labels = label_flags.labels_from(stores[0], args) if label_flags.gives_labels(args) else []
        if args.explain:
            _explain(stores[0], labels, args, options)
        elif len(stores) > 1:
            _probe_layers(stores, labels, args.output, options)
        else:
            results = probe(stores[0], labels, args.output, rankings=args.ranking, **options)
            for ranking in results.values():
                (table,) = ranking.tables()
                print(ranking.name, table.note, table, *ranking.findings(), sep="\n", end="\n\n")
            print(f"Wrote {', '.join(f'{name}.json' for name in results)} to {args.output}")


def _check_flags(parser: Parser, args: argparse.Namespace) -> None:
    if not label_flags.gives_labels(args) and (not args.explain or args.ignore or args.positive or args.name):
        parser.error(f"give {label_flags.ONE_OF}; or only --explain RANKING")
    if args.conllu and not (args.property or args.explain):
        parser.error("--conllu needs a --property, such as tense or Mood")
    for name in _PROBING if args.explain else _EXPLAINING:
        if getattr(args, name) is not None:
            flag = "--method" if name == "methods" else f"--{name.replace('_', '-')}"
            parser.error(f"{flag} {'does not go with' if args.explain else 'needs'} --explain")
    if len(args.stores) > 1 and (args.explain or args.ranking):
        parser.error("--explain and --ranking are for one store, and several give the curve over layers")


def _probe_layers(stores: list[Store], properties: list[Labels], output: str, options: dict[str, Any]) -> None:
    from fairseq_neurons.probing.probes.layers import probe_layers

    settings = LayerSettings(**options)
    for labels in properties:  # all are checked before any is fitted
        held_out_words(labels, settings)
    names = numbered_apart([labels.name or "" for labels in properties])  # Number and number are one file on a Mac
    for labels, name in zip(properties, names, strict=True):
        curve = probe_layers(stores, replace(labels, name=name), output, progress=True, **options)
        curve.save_figures(output)
        (table,) = curve.tables()
        print(f"{table}\n\n{table.note}", *curve.findings(), sep="\n")
        print(f"Wrote {curve.name}.json, .csv, .png and .pdf to {output}")


def _explain(store: Store, labels: list[Labels], args: argparse.Namespace, options: dict[str, Any]) -> None:
    from fairseq_neurons.probing.explaining.explanation import explain
    from fairseq_neurons.probing.explaining.heatmaps import save_heatmaps

    options |= {"labels": labels, "rankings": args.ranking}
    options |= {"language": args.language, "conllu": args.conllu, "text": args.input}
    catalogue = explain(store, args.explain, args.output, progress=True, **options)
    save_heatmaps(catalogue, args.output)
    (table,) = catalogue.tables()
    print(f"{table}\n\n{table.note}", *catalogue.findings(), sep="\n", end="\n\n")
    print(f"Wrote {catalogue.name}.json, .csv and a folder of heatmaps to {args.output}")
