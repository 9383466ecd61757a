"""The models of the study, and its texts. No sentence is in two of them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fairseq_neurons import BUNDLE, load_model
from fairseq_neurons.text.reading import read_file
from recipes.tatoeba.prepare import read_pairs, split

ROLES = ("subject", "partner", "untrained")
_UN_LINES = {"learned": slice(1000), "compared": slice(1000, 1800)}
_COMPARED = 3000  # of Tatoeba's sentences


@dataclass(frozen=True)
class Texts:
    learned: list[str]  # by the autoencoders
    compared: list[str]  # for ranking and probing
    steered: list[str]
    scored: list[tuple[str, str]]  # with their references, for erasure


@dataclass(frozen=True)
class Family:
    language: str
    count: int  # of features
    steps: int
    learned: int  # Tatoeba sentences
    steered: int
    scored: int
    trials: int

    def texts(self, data: Path) -> Texts:
        """Those that are scored or steered are from the parts of Tatoeba that the bundled models never saw."""
        parts = split(read_pairs(data / "tatoeba" / f"en-{self.language}.tsv"))
        everyday = list(dict.fromkeys(english for english, _ in parts["train"]))
        official = list(dict.fromkeys(read_file(data / "un" / "UNv1.0.devset.en")))
        return Texts(
            learned=official[_UN_LINES["learned"]] + everyday[_COMPARED : _COMPARED + self.learned],
            compared=official[_UN_LINES["compared"]] + everyday[:_COMPARED],
            steered=[english for english, _ in parts["valid"][: self.steered]],
            scored=parts["test"][: self.scored],
        )

    def load(self, role: str, untrained: Path, **flags: Any) -> Any:
        """Only the subject's translations are studied, so those of the others are cut short."""
        flags |= {"source_lang": "en", "target_lang": self.language, "beam": 1}
        flags["max_len_b"] = 40 if role == "subject" else 2
        if self.language == "es":
            folder = untrained if role == "untrained" else BUNDLE
            checkpoint = folder / f"model{ROLES.index(role) + 1}.pt"
            return load_model(folder, checkpoint, tokenizer="moses", unkpen=100, **flags)
        if role == "untrained":
            return load_model(untrained, untrained / "untrained.pt", **flags)
        return load_model("google-t5/t5-small" if role == "subject" else "google/flan-t5-small", **flags)


FAMILIES = {
    "lstm": Family("es", count=1536, steps=1000, learned=16_000, steered=2400, scored=1000, trials=100),
    "t5": Family("fr", count=2048, steps=600, learned=4000, steered=1200, scored=200, trials=50),
}
