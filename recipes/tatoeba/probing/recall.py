"""How many of the words that a treebank's gold features mark are found by each built-in property, from spaCy's tags."""

import argparse
from collections import Counter
from pathlib import Path

from fairseq_neurons.linguistics.features import NAMED
from fairseq_neurons.linguistics.negation import tagged_as_negation
from fairseq_neurons.linguistics.patterns import NO, YES
from fairseq_neurons.linguistics.pieces import TaggedWord
from fairseq_neurons.linguistics.tagging import Tagger
from fairseq_neurons.text.conllu import read_trees
from fairseq_neurons.text.reading import read_file

PROPERTIES = ("tense", "past", "number", "plural-nouns", "gender", "pos", "negation")


def gold_label(name: str, word: TaggedWord) -> str | None:
    if name == "negation":  # by the treebank's features alone, without our lists
        return YES if any(map(tagged_as_negation, word.tokens)) else NO
    return NAMED[name](word)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("treebank", type=Path, help="CoNLL-U")
    parser.add_argument("--language", required=True)
    args = parser.parse_args()
    trees = list(read_trees(read_file(args.treebank), str(args.treebank)))
    lines = [" ".join(tree.text.split()) for tree in trees]
    counts = {name: Counter[str]() for name in PROPERTIES}
    for tree, line, tagged in zip(trees, lines, Tagger(args.language).tag(lines, entities=False), strict=True):
        for gold_tokens, our_tokens in zip(tree.by_word(line.split()) or [], tagged, strict=True):
            gold = TaggedWord.of(gold_tokens, "last")
            ours = TaggedWord.of(our_tokens, "last")
            for name in PROPERTIES:
                wanted = gold_label(name, gold)
                found = NAMED[name](ours)
                is_marked = wanted not in (None, NO)
                counts[name].update(gold=is_marked, found=found not in (None, NO), right=is_marked and found == wanted)
    print("| property | gold words | recall | precision |")
    for name, count in counts.items():
        if count["gold"]:
            shares = f"{count['right'] / count['gold']:.1%} | {count['right'] / max(count['found'], 1):.1%}"
            print(f"| {name} | {count['gold']:,} | {shares} |")


if __name__ == "__main__":
    main()
