"""How often the rules for tense, number and gender, run on spaCy's tags, agree with a treebank's gold features."""

import argparse
from collections import Counter
from pathlib import Path

from fairseq_neurons.control.examples.properties import property_named
from fairseq_neurons.linguistics.features import GENDERS
from fairseq_neurons.linguistics.parses import Parse, SentenceParser
from fairseq_neurons.linguistics.tagging import Tagger
from fairseq_neurons.text.conllu import read_trees
from fairseq_neurons.text.reading import read_file


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("treebank", type=Path, help="CoNLL-U")
    parser.add_argument("--language", default="es")
    args = parser.parse_args()
    trees = list(read_trees(read_file(args.treebank), str(args.treebank)))
    lines = [" ".join(tree.text.split()) for tree in trees]
    tagged = SentenceParser(Tagger(args.language), lines).parse(lines)
    print("| property | gold words | found | of those, right | found where the gold has none |")
    for name in ("tense", "finite-tense", "number", "gender"):
        find = property_named(name, args.language).find
        counts = Counter[str]()
        for tree, ours in zip(trees, tagged, strict=True):
            gold = Parse.of(ours.words, tree.by_word(ours.words) or [])
            # The list of people says which nouns count, but their gender is the treebank's.
            wanted = {
                mark.words[0]: GENDERS.get(mark.tokens[0].features.get("Gender", ""))
                if name == "gender"
                else mark.value
                for mark in find(gold)
            }
            found = {mark.words[0]: mark.value for mark in find(ours)}
            for word, value in wanted.items():
                counts.update(gold=bool(value), found=bool(value) and word in found, right=found.get(word, "") == value)
            counts.update(surplus=len(found.keys() - wanted.keys()))
        shares = f"{counts['found'] / counts['gold']:.1%} | {counts['right'] / counts['found']:.1%}"
        print(f"| {name} | {counts['gold']:,} | {shares} | {counts['surplus']} |")


if __name__ == "__main__":
    main()
