"""The flags that give each word of a store a label, for -probe and -concept."""

import argparse
import re
from dataclasses import replace

from fairseq_neurons.activations.store import Store
from fairseq_neurons.cli.command import Parser
from fairseq_neurons.linguistics import features, patterns
from fairseq_neurons.probing.labels.classes import Labels
from fairseq_neurons.probing.labels.files import load_labels
from fairseq_neurons.probing.labels.measurements import MEASURED
from fairseq_neurons.probing.labels.properties import label_words
from fairseq_neurons.probing.labels.treebank import read_together
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.text.reading import canonical

PROPERTIES = (
    f"Properties without a tagger: {', '.join(patterns.NAMED)}. "
    f"Numbers, for a regression: {', '.join(MEASURED)}. "
    f"With spaCy or --conllu: {', '.join(features.NAMED)}; "
    "any morphological feature, such as Mood; or a test, such as pos=ADJ or pos=NOUN+Number=Plur."
)
ONE_OF = "--property, --labels, --sentence-labels or --regex"


def add_label_flags(parser: Parser, *, of_arrays: bool = True) -> None:
    """`of_arrays` is for a command that takes plain arrays, which hold no text."""
    group = parser.add_argument_group("labels")
    add = group.add_mutually_exclusive_group().add_argument
    add("--property", action="append", metavar="NAME,...", help="built-in properties; see below")
    add("--labels", metavar="FILE", help="a line for each sentence, with one label for each word")
    add("--sentence-labels", metavar="FILE", help="one label for each sentence, a line each")
    add("--regex", metavar="PATTERN", help="whether this is found in the word")
    add = group.add_argument
    add(
        "--label-kind",
        choices=("classes", "numbers"),
        help="what a file of labels holds (default: numbers if all are, with more than five different values)",
    )
    if of_arrays:
        add("--input", metavar="TEXT", help="the text of a .npy file")
    else:
        parser.set_defaults(input=None)
    add("--conllu", metavar="FILE", help="take the tags from this file, not from spaCy")
    add("--language", metavar="CODE", help="or a spaCy pipeline (default: the store's language)")
    add("--ignore", action="append", default=[], metavar="LABEL", help="leave out the words with this label")
    add("--positive", metavar="LABEL", help="this class against all others")
    add("--name", help="for the result's files (default: the property's)")


def gives_labels(args: argparse.Namespace) -> bool:
    return any(given is not None for given in (args.property, args.labels, args.sentence_labels, args.regex))


def check_tag_flags(parser: Parser, args: argparse.Namespace) -> None:
    for flag, given in {"--conllu": args.conllu, "--language": args.language}.items():
        if given and not args.property:
            parser.error(f"{flag} needs a --property, such as tense or Mood")


def read_inputs(args: argparse.Namespace) -> None:
    """Replaces the paths of the text and the treebank with their contents, since a pipe can be read only once."""
    args.input, args.conllu = read_together(args.input, args.conllu)


def labels_from(store: Store, args: argparse.Namespace) -> list[Labels]:
    if args.labels is not None:
        found = [load_labels(store, args.labels, kind=args.label_kind, text=args.input)]
    elif args.sentence_labels is not None:
        found = [load_labels(store, args.sentence_labels, per="sentence", kind=args.label_kind, text=args.input)]
    elif args.label_kind:
        raise InputError("--label-kind is for --labels and --sentence-labels: leave it out")
    else:
        wanted = ",".join(args.property) if args.regex is None else _compiled(args.regex)
        found = label_words(store, wanted, language=args.language, conllu=args.conllu, text=args.input, progress=True)
    found = [labels.without(args.ignore) for labels in found]
    if args.positive is not None:
        found = [labels.only(args.positive) for labels in found]
    if args.name and len(found) > 1:
        raise InputError(f"--name is for one property, and there are {len(found)}: leave it out")
    return [replace(labels, name=args.name or labels.name) for labels in found]


def _compiled(expression: str) -> re.Pattern[str]:
    try:
        return re.compile(canonical(expression))
    except re.error as error:
        raise InputError(f"--regex {expression}: {error}; give a Python regular expression") from None
