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
from recipes.steering.common import controllers, german, keep_baselines, lines_of, translated

OTHER_SENTENCES = 200


def learn(model: GeneratorHubInterface, cocoa: Path, work: Path, curve: Sequence[int]) -> None:
    rows = list(zip(*(lines_of(cocoa / f"train.{name}") for name in ("en", "informal.de", "formal.de")), strict=True))
    options = {"methods": "neurons,mean-difference,learned", "neurons": [5], "betas": [4], "strengths": [1, 1.5]}
    options |= {"updates": 90, "held_out": 0.2, "budget": 0.3, "curve": curve, "overwrite": True}
    start = time.process_time()
    keep_baselines(learn_controller(model, rows, "informal", work, **options, beam=1, max_len_b=120), work)
    print(f"{time.process_time() - start:.0f} seconds of CPU")


def matches(annotated: str, output: str) -> bool:
    """As in Nadejde et al. (2022): some marked phrase has all its space-separated tokens in the output."""
    return any(set(phrase.split()) <= set(output.split()) for phrase in re.findall(r"\[F\](.*?)\[/F\]", annotated))


def score(model: GeneratorHubInterface, cocoa: Path, other: Path, work: Path) -> None:
    sources = lines_of(cocoa / "test.en")
    marked = [lines_of(cocoa / f"test.{name}.annotated.de") for name in ("informal", "formal")]
    references = [lines_of(cocoa / f"test.{name}.de") for name in ("informal", "formal")]
    systems = {"untouched": []} | {method: [Steer(each)] for method, each in controllers(work, "informal").items()}
    print("| edit | matched accuracy | matched | BLEU, informal references | BLEU, formal references |")
    for method, edits in systems.items():
        outputs = translated(model, sources, edits, work / f"test.{method}.json")
        found = Counter((matches(a, output), matches(b, output)) for a, b, output in zip(*marked, outputs, strict=True))
        matched = found[True, False] + found[False, True]
        scores = (f"{sacrebleu.corpus_bleu(outputs, [each]).score:.1f}" for each in references)
        print("", method, Rate.of(found[True, False], matched), f"{matched / len(sources):.1%}", *scores, "", sep=" | ")
    others = without_you(other)
    before, after = (
        translated(model, others, systems[x], work / f"other.{x}.json", 40) for x in ("untouched", "learned")
    )
    changed = sum(old != new for old, new in zip(before, after, strict=True))
    bleu = sacrebleu.corpus_bleu(after, [before]).score
    print(
        f'Of {len(others)} sentences without "you", {changed} change; BLEU against the untouched output is {bleu:.1f}'
    )


def without_you(path: Path) -> list[str]:
    sentences = dict.fromkeys(line.split("\t")[0] for line in lines_of(path))
    fitting = [line for line in sentences if not re.search(r"(?i)\b(you|y'|ya\b|u\b)", line) and len(line.split()) > 3]
    return fitting[:: len(fitting) // OTHER_SENTENCES][:OTHER_SENTENCES]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=("learn", "score"))
    parser.add_argument("cocoa", type=Path, help="holds train.en, train.informal.de, test.formal.annotated.de, ...")
    parser.add_argument("work", type=Path)
    parser.add_argument("--other", type=Path, help="to score: English text, in its first column")
    parser.add_argument("--curve", type=int, nargs="*", default=[12, 50])
    args = parser.parse_args()
    if args.step == "learn":
        learn(german(), args.cocoa, args.work, args.curve)
    else:
        score(german(), args.cocoa, args.other, args.work)


if __name__ == "__main__":
    main()
