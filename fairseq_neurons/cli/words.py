"""Show the number of each word of a text, and the tokens that the model reads for it."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from fairseq_neurons.cli.command import ModelParser, load_model, running
from fairseq_neurons.report.tables import aligned
from fairseq_neurons.text.reading import Text, as_text, decode_lines

if TYPE_CHECKING:
    from fairseq.hub_utils import GeneratorHubInterface


def main(argv: Sequence[str] | None = None) -> None:
    parser = ModelParser("fairseq-neurons-words", __doc__, "[--input TEXT]")
    parser.add_argument("--input", default="-", metavar="TEXT", help="source text (default: standard input)")
    parser.add_argument("--binarised", action="store_true", help="count as fairseq-generate does on binarised data")
    args = parser.parse(argv)
    with running(parser):
        name = "standard input"
        text = as_text(decode_lines(sys.stdin.buffer.read(), name) if args.input == "-" else args.input, name)
        _show(load_model(args), text, args.binarised)


def _show(model: "GeneratorHubInterface", text: Text, binarised: bool) -> None:
    from fairseq_neurons.model.batches import tokenise, words_with_tokens

    for line, sentence in tokenise(model, text):
        words = enumerate(words_with_tokens(model, sentence, binarised=binarised))
        rows = [[f"{number:5}", word, " ".join(tokens)] for number, (word, tokens) in words]
        print(f"S-{line}\t{sentence.line}\n{aligned(rows, labels=3)}")
