"""Open a local page on which you type a sentence, edit neurons, and watch the translation change.

Without a MODEL, it opens on t5-small, which it downloads once, and offers the bundled English-Spanish models too.
"""

import argparse
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from fairseq_neurons.cli.command import Parser, running

if TYPE_CHECKING:
    from fairseq_neurons.demo.explored import Opening

_USAGE = "%(prog)s [MODEL] [--results DIR] [--corpus TEXT] [--port N] [options]"
_FAIRSEQ_FLAGS = (
    "MODEL is a Hugging Face name or folder, such as google-t5/t5-small -s en -t fr; or DATA --path CKPT. "
    "With one, fairseq-interactive's flags keep their meaning: -s, -t, --tokenizer, --bpe, --beam and so on."
)


def main(argv: Sequence[str] | None = None) -> None:
    parser = Parser("fairseq-neurons-explore", __doc__, usage=_USAGE, epilog=_FAIRSEQ_FLAGS)
    args = _parse(parser, argv)
    with running(parser, steps_of="fairseq_neurons.model.loading"):
        from fairseq_neurons.explorer.serving import Server, listen

        with listen(args.port) as listener:  # first, so that a port in use is found at once
            from fairseq_neurons.explorer.app import make_app
            from fairseq_neurons.explorer.opening import warm_up

            opening = _opening(args)
            server = Server(listener)
            app = make_app(opening.models, server.token, opening.notice)
            warm_up(opening.models[0])
            _tell_of_files(opening)
            print(f"The explorer is at\n\n    {server.url}\n\nPress Ctrl-C to stop it.", flush=True)
            if os.environ.get("SSH_CONNECTION"):
                print(f"To reach it from your own machine: ssh -L {server.port}:127.0.0.1:{server.port} THIS_HOST")
                sys.stdout.flush()
            server.run(app)


def _parse(parser: Parser, argv: Sequence[str] | None) -> argparse.Namespace:
    add = parser.add_argument
    add("--path", metavar="CKPT", help="a fairseq checkpoint, whose DATA folder stands as MODEL")
    results = "this model's rankings, probes, controllers and stores: files or folders"
    add("--results", nargs="+", action="extend", default=[], metavar="DIR", help=results)
    add("--corpus", type=Path, metavar="TEXT", help="source sentences, in which each neuron's top words are found")
    features = "a trained autoencoder of MODEL, which adds the site SITE.features"
    add("--features", action="append", default=[], metavar="[SITE=]DIR", help=features)
    add("--port", type=int, metavar="N", help="0 is any free one (default: 8765, or the next that is free)")
    args, unknown = parser.parse_known_args(argv)
    args.has_model = args.path is not None or not set(unknown) <= {"--cpu"}
    args.for_fairseq = [*unknown, *(f"--features={folder}" for folder in args.features)]
    if args.features and not args.has_model:
        parser.error("--features belong to one model: give it too, as in google-t5/t5-small -s en -t fr")
    if args.port is not None and not 0 <= args.port <= 65535:
        parser.error(f"there is no port {args.port}: give one from 1024 to 65535")
    return args


def _opening(args: argparse.Namespace) -> "Opening":
    from fairseq_neurons.demo.explored import Opening, default_models, with_what_is_shipped
    from fairseq_neurons.explorer.given_files import GivenFiles
    from fairseq_neurons.explorer.opening import own_model

    files = GivenFiles.read(args.results, args.corpus)
    if not args.has_model:
        return default_models(files, args.for_fairseq)
    return Opening([with_what_is_shipped(own_model(args.path, args.for_fairseq, files))])


def _tell_of_files(opening: "Opening") -> None:
    given = {file.path for explored in opening.models for file in explored.files}
    used = {file.path for explored in opening.models for file in explored.files if file.used}
    if given:
        print(f"Using {len(used)} of the {len(given)} files in --results. The page lists them, and says why not.\n")
