"""Show the number of each word of a text, and the tokens that the model reads for it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from fairseq_neurons.cli.command import ModelParser, load_model, running
from fairseq_neurons.cli.splits import add_split_flag, require_file_or_split, split_text
from fairseq_neurons.runtime.tables import aligned
from fairseq_neurons.text.reading import Text, as_text

if TYPE_CHECKING:
    from fairseq.hub_utils import GeneratorHubInterface


def main(argv: Sequence[str] | None = None) -> None:
    parser = ModelParser("fairseq-neurons-words", __doc__, "[--input TEXT]")
    parser.add_argument("--input", metavar="TEXT", help="source text (default: standard input)")
    add_split_flag(parser, "--input")
    parser.add_argument("--binarised", action="store_true", help="count as fairseq-generate does on binarised data")
    args = parser.parse(argv)
    if args.input:
        require_file_or_split(parser, args, "--input")
    with running(parser):
        text = None if args.gen_subset else as_text(args.input or "-")
        model = load_model(args)
        _show(model, text or split_text(model, args), args.binarised)


def _show(model: "GeneratorHubInterface", text: Text, binarised: bool) -> None:
    from fairseq_neurons.model.inputs.batches import words_with_tokens
    from fairseq_neurons.model.inputs.parallel import ParallelText

    for line, sentence in ParallelText(model, text).sources.items():
        words = enumerate(words_with_tokens(model, sentence, binarised=binarised))
        rows = [[f"{number:5}", word, " ".join(tokens)] for number, (word, tokens) in words]
        print(f"S-{line}\t{sentence.line}\n{aligned(rows, labels=3)}")
