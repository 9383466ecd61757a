"""Learn informal German from CoCoA-MT's training examples; then score its test set. Run it again to resume."""

import argparse
import re
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import sacrebleu
from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons import Steer, learn_controller
from fairseq_neurons.control.judging.outcomes import Rate
from recipes.steering.common import LONGEST, controllers, german, keep_baselines, lines_of, translated

OTHER_SENTENCES = 300
BASELINES_GET_EVERY = 3  # of the test sentences


def learn(model: GeneratorHubInterface, cocoa: Path, work: Path, curve: Sequence[int]) -> None:
    rows = list(zip(*(lines_of(cocoa / f"train.{name}") for name in ("en", "informal.de", "formal.de")), strict=True))
    start = time.process_time()
    scores = learn_controller(model, rows, "informal", work, curve=curve, overwrite=True, beam=1, max_len_b=LONGEST)
    keep_baselines(scores, work)
    print(f"{time.process_time() - start:.0f} seconds of CPU")


def matches(annotated: str, output: str) -> bool:
    """As in Nadejde et al. (2022): some marked phrase has all its space-separated tokens in the output."""
    return any(set(phrase.split()) <= set(output.split()) for phrase in re.findall(r"\[F\](.*?)\[/F\]", annotated))


def score(model: GeneratorHubInterface, cocoa: Path, other: Path, work: Path) -> None:
    sources = lines_of(cocoa / "test.en")
    marked = [lines_of(cocoa / f"test.{name}.annotated.de") for name in ("informal", "formal")]
    references = [lines_of(cocoa / f"test.{name}.de") for name in ("informal", "formal")]
    fitted = controllers(work, "informal")
    learned = [Steer(fitted.pop("learned"))]
    systems = {"untouched": [], "learned": learned}
    outputs = {name: translated(model, sources, edits, work / f"test.{name}.json") for name, edits in systems.items()}
    table(outputs, marked, references)
    others = without_you(other)
    before = translated(model, others, [], work / "other.untouched.json", 40)
    after = translated(model, others, learned, work / "other.learned.json", 40)
    changed = sum(old != new for old, new in zip(before, after, strict=True))
    bleu = sacrebleu.corpus_bleu(after, [before]).score
    print(f'Of {len(others)} sentences without "you", {changed} change. BLEU against the untouched output: {bleu:.1f}')
    some = slice(None, None, BASELINES_GET_EVERY)
    outputs = {name: lines[some] for name, lines in outputs.items()}
    for name, controller in fitted.items():
        outputs[name] = translated(model, sources[some], [Steer(controller)], work / f"test.{name}.json")
    table(outputs, [lines[some] for lines in marked], [lines[some] for lines in references])


def table(outputs: dict[str, list[str]], marked: list[list[str]], references: list[list[str]]) -> None:
    """The last two hold the informal translations, and the formal ones."""
    print(
        f"| {len(marked[0])} sentences | matched accuracy | matched | BLEU, informal references | BLEU, formal ones |"
    )
    for method, lines in outputs.items():
        found = Counter((matches(a, line), matches(b, line)) for a, b, line in zip(*marked, lines, strict=True))
        matched = found[True, False] + found[False, True]
        scores = (f"{sacrebleu.corpus_bleu(lines, [each]).score:.1f}" for each in references)
        print("", method, Rate.of(found[True, False], matched), f"{matched / len(lines):.1%}", *scores, "", sep=" | ")


def without_you(path: Path) -> list[str]:
    sentences = dict.fromkeys(line.split("\t")[0] for line in lines_of(path))
    fitting = [line for line in sentences if not re.search(r"(?i)\b(you|y'|ya\b|u\b)", line) and len(line.split()) > 3]
    return fitting[1 :: len(fitting) // OTHER_SENTENCES][:OTHER_SENTENCES]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=("learn", "score"))
    parser.add_argument("cocoa", type=Path, help="holds train.en, train.informal.de, test.formal.annotated.de, ...")
    parser.add_argument("work", type=Path)
    parser.add_argument("--other", type=Path, help="to score: English text, in its first column")
    parser.add_argument("--curve", type=int, nargs="*", default=[], help="also learn from only so many examples")
    args = parser.parse_args()
    if args.step == "learn":
        learn(german(), args.cocoa, args.work, args.curve)
    else:
        score(german(), args.cocoa, args.other, args.work)


if __name__ == "__main__":
    main()
