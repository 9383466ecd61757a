"""How often the checks of a text refuse an ordinary one, and how often they notice a slip. No model is run.

Usage: python recipes/text-checks/rates.py CORPORA [--slices N] [--models NAME ...]
"""

import argparse
import logging
import random
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fairseq_neurons import BUNDLE, InputError, load_model
from fairseq_neurons.demo import TRANSFORMER
from fairseq_neurons.model.inputs.parallel import ParallelText
from fairseq_neurons.runtime.tables import aligned
from fairseq_neurons.text.correspondence import are_unrelated, find_shift
from fairseq_neurons.text.reading import Text, as_text, text_of

SIZES = (1, 3, 6, 12, 40, 200)
CODES = {"bpe": "subword_nmt", "bpe_codes": TRANSFORMER / "bpecodes"}
MODELS: dict[str, tuple[str, Callable[[], Any]]] = {
    "lstm": ("es", lambda: load_model(BUNDLE, BUNDLE / "model1.pt", tokenizer="moses")),
    "transformer": ("es", lambda: load_model(TRANSFORMER, TRANSFORMER / "model1.pt", tokenizer="moses", **CODES)),
    "t5-fr": ("fr", lambda: load_model("google-t5/t5-small", source_lang="en", target_lang="fr")),
    "t5-de": ("de", lambda: load_model("google-t5/t5-small", source_lang="en", target_lang="de")),
}


@dataclass(frozen=True)
class Corpus:
    name: str
    english: list[str]
    translation: list[str] | None = None
    language: str | None = None


def corpora(folder: Path) -> Iterator[Corpus]:
    """Without the first 2,000 lines of the long ones, on which the weights and thresholds were chosen."""

    def lines(name: str) -> list[str]:
        return (folder / name).read_text("utf-8").rstrip("\n").split("\n")

    for language in ("es", "fr", "ru", "ar", "zh"):
        english, translation = (lines(f"un/UNv1.0.devset.{side}")[2000:] for side in ("en", language))
        yield Corpus(f"UN {language}", english, translation, language)
    for language in ("es", "fr", "zh"):
        rows = [line.split("\t") for line in lines(f"tatoeba/en-{language}.tsv")]
        for order, chosen in {"sorted": rows, "shuffled": random.Random(0).sample(rows, len(rows))}.items():
            english, translation = ([row[side] for row in chosen[2000:]] for side in (0, 1))
            yield Corpus(f"Tatoeba {language}, {order}", english, translation, language)
    yield Corpus("CoCoA de", lines("cocoa/test.en"), lines("cocoa/test.informal.de"), "de")
    yield Corpus("WinoMT", [line.split("\t")[2] for line in lines("winomt/en.txt")])
    yield Corpus("EWT", list(as_text(folder / "ud/en_ewt-ud-dev.conllu").lines))
    yield Corpus("PUD", [], list(as_text(folder / "ud/es_pud-ud-test.conllu", as_written=True).lines), "es")


def refusal(model: Any, source: Text, target: Text | None) -> str | None:
    try:
        ParallelText(model, source, target, references=[target] if target else ())
    except InputError as error:
        return str(error)
    return None


def outcomes(
    corpus: Corpus, models: list[tuple[str, Any]], size: int, draw: random.Random
) -> Iterator[tuple[str, Any]]:
    """For one slice: what was tried, and whether it was refused."""
    start = draw.randrange(len(corpus.english or corpus.translation or ()) - size)
    source = text_of(corpus.english[start : start + size] or ["Yes."] * size, "the source")
    target = text_of(corpus.translation[start : start + size], "the target") if corpus.translation else None
    for language, model in models:
        fitting = target if language == corpus.language else None
        yield "ordinary, with a model", refusal(model, source, fitting)
        if fitting and corpus.english:
            yield "swapped", refusal(model, fitting, source)
    if not (corpus.english and corpus.translation and target):
        return
    yield (
        "ordinary, for order alone",
        find_shift(source.lines, target.lines) or are_unrelated(source.lines, target.lines),
    )
    kind = "sorted Tatoeba" if "sorted" in corpus.name else "other corpora"
    lost = draw.randrange(size // 2 + 1)
    shifted = [*target.lines[:lost], *target.lines[lost + 1 :], corpus.translation[start + size]]
    shift = find_shift(source.lines, shifted)
    yield f"line lost, {kind}", shift
    if shift:
        yield "… and placed within 2 lines", abs(shift.line - lost) <= 2


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--slices", type=int, default=30, help="of each size from each corpus; fewer of the long ones")
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    args = parser.parse_args()
    logging.disable(logging.INFO)
    models = [(MODELS[name][0], MODELS[name][1]()) for name in args.models]
    draw = random.Random(2)
    tried = Counter[tuple[str, int]]()
    refused = Counter[tuple[str, int]]()
    for corpus in corpora(args.corpora):
        for size in SIZES:
            for _ in range(max(args.slices * 12 // max(size, 12), 1)):
                for what, outcome in outcomes(corpus, models, size, draw):
                    tried[what, size] += 1
                    refused[what, size] += bool(outcome)
                    if outcome and what.startswith("ordinary"):
                        print(f"false alarm on {size} lines of {corpus.name}: {outcome}")
    kinds = dict.fromkeys(what for what, _ in tried)
    rows = [[what, *(f"{refused[what, size]}/{tried[what, size]}" for size in SIZES)] for what in kinds]
    print(aligned([["refused, by lines", *map(str, SIZES)], *rows], labels=1))


if __name__ == "__main__":
    main()
