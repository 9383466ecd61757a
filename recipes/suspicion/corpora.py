"""The models and the human translations on which suspicion and the flags are fitted, and those that test them."""

import random
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from fairseq.hub_utils import GeneratorHubInterface

from fairseq_neurons import load_model
from fairseq_neurons.demo.models import WIDE
from fairseq_neurons.text.reading import as_text, read_file
from recipes.tatoeba.bundled import lstm, transformer
from recipes.tatoeba.prepare import read_pairs, split

Pair = tuple[str, str]

_SEARCH: dict[str, Any] = {"cpu": True, "beam": 1, "max_len_a": 2, "max_len_b": 20}
_UN_LINES = {"dev": slice(2000, 3000), "test": slice(3000, 4000)}


def _of_the_hub(name: str, language: str) -> GeneratorHubInterface:
    return load_model(name, source_lang="en", target_lang=language, **_SEARCH)


MODELS: dict[str, Callable[[str], GeneratorHubInterface]] = {  # each from its target language
    "LSTM": lambda _: lstm(1, unkpen=0, **_SEARCH),
    "Transformer": lambda _: transformer(**_SEARCH),
    "wide LSTM": lambda _: load_model(WIDE, WIDE / "model1.pt", tokenizer="moses", **_SEARCH),
    "t5-small": partial(_of_the_hub, "google-t5/t5-small"),
    "flan-t5-small": partial(_of_the_hub, "google/flan-t5-small"),
}


def _tatoeba(data: Path, language: str, part: str) -> list[Pair]:
    return split(read_pairs(data / f"tatoeba/en-{language}.tsv"))["valid" if part == "dev" else "test"]


def _un(data: Path, language: str, part: str) -> list[Pair]:
    return _side_by_side(data / "un/UNv1.0.devset.en", data / f"un/UNv1.0.devset.{language}")[_UN_LINES[part]]


def _cocoa(data: Path, language: str, part: str) -> list[Pair]:
    stem = data / "cocoa" / ("train" if part == "dev" else "test")
    return _side_by_side(Path(f"{stem}.en"), Path(f"{stem}.formal.{language}"))


def _pud(data: Path, language: str, part: str) -> list[Pair]:
    """News and Wikipedia. The treebank's comments hold each sentence in English too."""
    text = "\n".join(read_file(data / f"ud/{language}_pud-ud-test.conllu"))
    pairs = [(source, target) for target, source in re.findall(r"^# text = (.+)\n# text_en = (.+)$", text, re.M)]
    return pairs[part == "test" :: 2]


def _side_by_side(source: Path, target: Path) -> list[Pair]:
    return list(zip(as_text(source).lines, as_text(target).lines, strict=True))


CORPORA = {"Tatoeba": _tatoeba, "UN": _un, "CoCoA-MT": _cocoa, "PUD": _pud}


def shuffled_pairs(data: Path, corpus: str, language: str, part: str) -> list[Pair]:
    """One for each distinct source. `part` is dev or test."""
    pairs = [pair for pair in dict(CORPORA[corpus](data, language, part)).items() if all(pair)]
    random.Random(1).shuffle(pairs)
    return pairs
