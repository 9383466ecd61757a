"""Which words does a controller of tense pick? spaCy's tags say which are verbs in the simple present or past."""

import argparse
from pathlib import Path

from fairseq_neurons import load_controller
from fairseq_neurons.cli.command import ModelParser, load_model
from fairseq_neurons.control.judging.outcomes import Rate
from fairseq_neurons.control.picking import picked_in
from fairseq_neurons.linguistics.parses import Parse, SentenceParser
from fairseq_neurons.linguistics.tagging import Tagger
from fairseq_neurons.model.inputs.parallel import ParallelText

TAGS = {"present": {"VBP", "VBZ"}, "past": {"VBD"}}


def plain_verbs(parse: Parse, tense: str) -> set[int]:
    """Not the auxiliaries of "has gone", "is going" or "does not go"."""
    pairs = zip(parse.tokens, parse.word_of, strict=True)
    return {word for token, word in pairs if token.tag in TAGS[tense] and not token.dep.startswith("aux")}


def other_words(parse: Parse) -> set[int]:
    verbs = {word for token, word in zip(parse.tokens, parse.word_of, strict=True) if token.pos in ("VERB", "AUX")}
    return set(range(len(parse.words))) - verbs


def report(args: argparse.Namespace) -> None:
    model = load_model(args)
    sources = list(ParallelText(model, args.input).sources.values())
    lines = [source.line for source in sources]
    parses = SentenceParser(Tagger("en"), lines).parse(lines)
    for controller in map(load_controller, args.controller):
        picked = picked_in(model, controller, sources)
        kinds = {f"plain {tense} verbs": [plain_verbs(parse, tense) for parse in parses] for tense in TAGS}
        for kind, words in (kinds | {"words that are no verb": list(map(other_words, parses))}).items():
            hits = sum(len(own.intersection(found)) for own, found in zip(words, picked, strict=True))
            total = sum(map(len, words))
            print(f"{controller.name} picks {Rate.of(hits, total)} of {total:,} {kind}")


if __name__ == "__main__":
    parser = ModelParser("rule.py", __doc__, "--input TEXT --controller FILE")
    parser.add_argument("--input", type=Path, required=True)
    parser.add_argument("--controller", type=Path, action="append", required=True)
    report(parser.parse(None))
