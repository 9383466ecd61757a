"""Find the neurons that track a property of the words, or with --explain, say what the top of a ranking tracks."""

import argparse
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from fairseq_neurons.activations.store import Store
from fairseq_neurons.cli.command import Parser, running
from fairseq_neurons.linguistics import features, patterns
from fairseq_neurons.probing.label_files import load_labels
from fairseq_neurons.probing.labels import Labels
from fairseq_neurons.probing.probe import probe
from fairseq_neurons.probing.properties import label_words
from fairseq_neurons.probing.scores import METRICS
from fairseq_neurons.probing.split import SPLITS
from fairseq_neurons.report.tables import aligned, probe_notes, probe_table
from fairseq_neurons.runtime.errors import InputError

_PROBING = ("method", "split", "held_out", "metric", "equal_priors", "penalty")
_EXPLAINING = ("top", "min_count")


def _parser() -> Parser:
    properties = (
        f"Properties without a tagger: {', '.join(patterns.NAMED)}. "
        f"With spaCy or --conllu: {', '.join(features.NAMED)}; "
        "any morphological feature, such as Mood; or a test, such as pos=ADJ or pos=NOUN+Number=Plur."
    )
    parser = Parser("fairseq-neurons-probe", __doc__, epilog=properties)
    add = parser.add_argument
    add("store", metavar="STORE", help="a store, or a .npy file of words x neurons")
    add("--output", required=True, metavar="DIR", help="the folder for the results")
    add("--ranking", nargs="+", action="extend", default=[], metavar="FILE", help="to look up places and partners in")
    add("--input", metavar="TEXT", help="the text of a .npy file")
    add("--seed", type=int, default=1, metavar="N", help="default: %(default)s")
    labels = parser.add_argument_group("labels")
    add = labels.add_mutually_exclusive_group().add_argument
    add("--property", action="append", metavar="NAME,...", help="built-in properties; see below")
    add("--labels", metavar="FILE", help="a line for each sentence, with one label for each word")
    add("--sentence-labels", metavar="FILE", help="one label for each sentence, a line each")
    add("--regex", metavar="PATTERN", help="whether this is found in the word")
    add = labels.add_argument
    add("--conllu", metavar="FILE", help="take the tags from this file, not from spaCy")
    add("--language", metavar="CODE", help="or a spaCy pipeline (default: the store's language)")
    add("--ignore", action="append", default=[], metavar="LABEL", help="leave out the words with this label")
    add("--positive", metavar="LABEL", help="this class against all others")
    add("--name", help="write STEM.probe.NAME.json")
    add = parser.add_argument_group("from a property to its neurons").add_argument
    add("--method", metavar="NAME,...", help="gaussian (default), linear, means")
    add("--split", choices=SPLITS, help="hold out sentences (default), word types, or nothing")
    add("--held-out", type=float, metavar="SHARE", help="default: 0.25")
    add("--metric", choices=METRICS, help="to rank by (default: f1, or accuracy for several classes)")
    add("--equal-priors", action="store_true", default=None, help="treat the classes as equally common")
    add("--penalty", type=float, metavar="X", help="of the linear probe's elastic net (default: 0.001)")
    add = parser.add_argument_group("from neurons to their meaning").add_argument
    add("--explain", metavar="RANKING", help="a ranking file of this store's model and site")
    add("--top", metavar="N|P%", help="how many to explain (default: 20)")
    add("--min-count", type=int, metavar="N", help="rarer words do not count in variance explained (default: 5)")
    return parser


def main(argv: Sequence[str] | None = None) -> None:
    parser = _parser()
    args = parser.parse_args(argv)
    labelled = any(given is not None for given in (args.property, args.labels, args.sentence_labels, args.regex))
    if not labelled and (not args.explain or args.ignore or args.positive or args.name):
        parser.error("give --property, --labels, --sentence-labels or --regex; or only --explain RANKING")
    if args.conllu and not (args.property or args.explain):
        parser.error("--conllu needs a --property, such as tense or Mood")
    for name in _PROBING if args.explain else _EXPLAINING:
        if getattr(args, name) is not None:
            parser.error(f"--{name.replace('_', '-')} {'does not go with' if args.explain else 'needs'} --explain")
    options = {name: getattr(args, name) for name in _PROBING + _EXPLAINING if getattr(args, name) is not None}
    options |= {"rankings": args.ranking, "seed": args.seed}
    with running(parser):
        store = Store(args.store)
        labels = _labels(store, args) if labelled else []
        if args.explain:
            _explain(store, labels, args, options)
        else:
            results = probe(store, labels, args.output, methods=options.pop("method", "gaussian"), **options)
            for ranking in results.values():
                print(f"{ranking.name}\n{probe_notes(ranking)}\n{aligned(probe_table(ranking), labels=1)}\n")
            print(f"Wrote {', '.join(f'{name}.json' for name in results)} to {args.output}")


def _labels(store: Store, args: argparse.Namespace) -> list[Labels]:
    if args.labels is not None:
        found = [load_labels(store, args.labels, text=args.input)]
    elif args.sentence_labels is not None:
        found = [load_labels(store, args.sentence_labels, per="sentence", text=args.input)]
    else:
        try:
            wanted = ",".join(args.property) if args.regex is None else re.compile(args.regex)
        except re.error as error:
            raise InputError(f"--regex {args.regex}: {error}; give a Python regular expression") from None
        found = label_words(store, wanted, language=args.language, conllu=args.conllu, text=args.input, progress=True)
    found = [labels.without(args.ignore) for labels in found]
    found = [labels.only(args.positive) for labels in found] if args.positive is not None else found
    if args.name and len(found) > 1:
        raise InputError(f"--name is for one property, and there are {len(found)}: leave it out")
    return [replace(labels, name=args.name or labels.name) for labels in found]


def _explain(store: Store, labels: list[Labels], args: argparse.Namespace, options: dict) -> None:
    from fairseq_neurons.probing.explanation import explain
    from fairseq_neurons.report.heatmaps import save_heatmaps
    from fairseq_neurons.report.tables import catalogue_notes

    options |= {"labels": labels, "language": args.language, "conllu": args.conllu, "text": args.input}
    catalogue = explain(store, args.explain, args.output, progress=True, **options)
    save_heatmaps(catalogue, Path(args.output, catalogue.name))
    table = catalogue.table()
    print(f"{aligned(table, labels=len(table[0]))}\n\n{catalogue_notes(catalogue)}\n")
    print(f"Wrote {catalogue.name}.json, .csv and a folder of heatmaps to {args.output}")
