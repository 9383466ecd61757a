"""How often each aligner finds the source of a noun or verb in a model's own English-Spanish translations.

The right links come from Apertium's bilingual dictionary, wherever it pairs a word with exactly one other.
"""

from collections.abc import Sequence

from fairseq_neurons.cli.command import ModelParser, load_model, running
from fairseq_neurons.control.judging.attention_alignment import attention_links
from fairseq_neurons.linguistics.alignment import FastAlign, Links
from fairseq_neurons.linguistics.patterns import bare
from fairseq_neurons.model.inputs.parallel import ParallelText
from fairseq_neurons.model.running.decoding import Decoding
from fairseq_neurons.model.running.translation import translate_sentences
from fairseq_neurons.text.reading import Text, as_text
from recipes.tatoeba.control import apertium

CONTENT = {"n", "vblex", "vbser"}
Gold = list[dict[int, int]]  # for each sentence, the source word of some of its target words


def words_of(line: str) -> list[str]:
    return [bare(word).lower() for word in line.split()]


def dictionary_links(sources: Sequence[str], targets: Sequence[str]) -> Gold:
    english = apertium.analyse((word for line in sources for word in words_of(line)), "en")
    spanish = apertium.analyse((word for line in targets for word in words_of(line)), "es")
    translated = apertium.spanish_lemmas(each for own in english.values() for each in own)
    gold = []
    for source, target in zip(sources, targets, strict=True):
        meanings = [{lemma for each in english[word] for lemma in translated[each]} for word in words_of(source)]
        pairs = []
        for place, word in enumerate(words_of(target)):
            lemmas = {each.lemma for each in spanish[word] if each.tags[0] in CONTENT}
            pairs += [(place, other) for other, meaning in enumerate(meanings) if lemmas & meaning]
        of_target = [place for place, _ in pairs]
        of_source = [other for _, other in pairs]
        gold.append({one: other for one, other in pairs if of_target.count(one) == of_source.count(other) == 1})
    return gold


def error_rate(found: Sequence[Links], gold: Gold) -> float:
    """Of the likeliest source word, which is the one that a trial edits. No link is an error."""
    wrong = [
        links[word][:1] != [source] for links, own in zip(found, gold, strict=True) for word, source in own.items()
    ]
    return sum(wrong) / len(wrong)


def diagonal(source: str, target: str) -> Links:
    count = len(target.split())
    return [[int((place + 0.5) / count * len(source.split()))] for place in range(count)]


def main() -> None:
    parser = ModelParser("aligners.py", __doc__, "--input TEXT --corpus SRC TGT")
    parser.add_argument("--input", required=True)
    parser.add_argument("--corpus", nargs=2, required=True)
    args = parser.parse(None)
    with running(parser):
        decoding = Decoding(load_model(args))
        by_line = ParallelText(decoding.model, args.input).sources
        sources = list(by_line.values())
        targets = list(translate_sentences(decoding, by_line).values())
        lines = [sentence.line for sentence in sources], [sentence.line for sentence in targets]
        found = {"the diagonal": list(map(diagonal, *lines))}
        found |= {str(reading): links for reading, links in attention_links(decoding, sources, targets).items()}
        for size in (100, 300, 1000, len(sources)):
            found[f"fast_align, on {size:,} of these sentences at a time"] = _in_runs(*lines, size)
        english, spanish = map(as_text, args.corpus)
        found["fast_align, on the corpus"] = FastAlign.cached(english, spanish).align(*lines)
        gold = dictionary_links(*lines)
        print(f"| aligner | wrong, of {sum(map(len, gold)):,} links |")
        for name, links in found.items():
            print(f"| {name} | {error_rate(links, gold):.1%} |")


def _in_runs(sources: list[str], targets: list[str], size: int) -> list[Links]:
    found = []
    for start in range(0, len(sources), size):
        source = Text("a run", tuple(sources[start : start + size]))
        target = Text("a run", tuple(targets[start : start + size]))
        found += FastAlign.trained(source, target).align(source.lines, target.lines)
    return found


if __name__ == "__main__":
    main()
