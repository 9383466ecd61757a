"""The models of the study, and its texts. No sentence is in two of them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fairseq_neurons import BUNDLE, load_model
from fairseq_neurons.text.reading import read_file
from recipes.tatoeba.prepare import read_pairs, split

ROLES = ("subject", "partner", "untrained")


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
    learned: tuple[int, int]  # sentences of the UN text, and of Tatoeba
    compared: tuple[int, int]
    steered: int
    scored: int
    trials: int

    def texts(self, data: Path) -> Texts:
        """Those that are scored or steered are from the parts of Tatoeba that the bundled models never saw."""
        parts = split(read_pairs(data / "tatoeba" / f"en-{self.language}.tsv"))
        everyday = list(dict.fromkeys(english for english, _ in parts["train"]))
        official = list(dict.fromkeys(read_file(data / "un" / "UNv1.0.devset.en")))
        return Texts(
            learned=official[: self.learned[0]] + everyday[self.compared[1] :][: self.learned[1]],
            compared=official[self.learned[0] :][: self.compared[0]] + everyday[: self.compared[1]],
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
    "lstm": Family(
        "es",
        count=1536,
        steps=1000,
        learned=(1000, 16_000),
        compared=(800, 3000),
        steered=2400,
        scored=1000,
        trials=100,
    ),
    "t5": Family(
        "fr", count=2048, steps=500, learned=(600, 2500), compared=(550, 1800), steered=900, scored=150, trials=40
    ),
}
