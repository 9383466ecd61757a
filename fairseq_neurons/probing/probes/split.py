"""Which words a probe learns from, and which it is scored on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from fairseq_neurons.probing.labels.classes import IGNORED, Labels
from fairseq_neurons.probing.labels.measurements import Measurements
from fairseq_neurons.runtime.errors import InputError

By = Literal["sentence", "word", "none"]


@dataclass(frozen=True, eq=False)
class Split:
    classes: int
    train: np.ndarray  # for each word, its class, or IGNORED if it is not learned from
    test: np.ndarray  # likewise
    second_half: np.ndarray  # of the held-out sentences or types

    def counts(self, codes: np.ndarray) -> np.ndarray:
        return np.bincount(codes[codes >= 0], minlength=self.classes)

    def sizes(self, names: Sequence[str]) -> dict[str, dict[str, int]]:
        """Each class's numbers of words."""
        counts = zip(names, self.counts(self.train).tolist(), self.counts(self.test).tolist(), strict=True)
        return {name: {"train": train, "test": test} for name, train, test in counts}

    def of_the_held_out(self, labels: Labels) -> "Split":
        """The held-out sentences alone: their first half to learn from, and the second to score on."""
        train = np.where(self.second_half, IGNORED, self.test)
        test = np.where(self.second_half, self.test, IGNORED)
        return _learnable(Split(self.classes, train, test, self.second_half), labels, "sentence")


def make_split(labels: Labels, by: By, held_out: float, seed: int) -> Split:
    """Whole sentences or word types are held out, drawn so that each class lies on both sides if it can."""
    if isinstance(labels, Measurements):
        _check_varies(labels, labels.codes, "word")
    else:
        check_two_classes(labels)
    codes = labels.codes
    classes = len(labels.classes)
    groups = groups_of(labels, by)
    parts = _parts_of_groups(groups, codes, held_out if by != "none" else 1, seed)[groups]
    if by == "none":
        return Split(classes, train=codes, test=codes, second_half=parts == 2)
    train = np.where(parts == 0, codes, IGNORED)
    test = np.where(parts == 0, IGNORED, codes)
    return _learnable(Split(classes, train, test, second_half=parts == 2), labels, by)


def _learnable(split: Split, labels: Labels, by: By) -> Split:
    if isinstance(labels, Measurements):
        _check_varies(labels, split.train, "training word")
        _check_varies(labels, split.test, "held-out word")
    elif np.count_nonzero(split.counts(split.train) * split.counts(split.test)) < 2:
        rarest, count = min(labels.counts.items(), key=lambda item: item[1])
        units = "word types" if by == "word" else "sentences"
        raise InputError(
            f"{labels.source}: '{rarest}' ({count:,} words) occurs in too few {units} "
            "to both learn it and hold some out; use more text, or another --split"
        )
    return split


def _check_varies(labels: Measurements, codes: np.ndarray, word: str) -> None:
    values = np.unique(labels.values[codes >= 0])
    if len(values) < 2:
        found = f"every {word} has the value {values[0]:g}" if len(values) else f"no {word} has a value"
        raise InputError(f"{labels.source}: {found}, so there is nothing to predict; use more text, or another --split")


def check_two_classes(labels: Labels) -> None:
    if len(labels.classes) < 2:
        found = f"every word has the label '{labels.classes[0]}'" if labels.classes else "no word has a label"
        raise InputError(f"{labels.source}: {found}, so there is nothing to tell apart; use other text or labels")


def groups_of(labels: Labels, by: By) -> np.ndarray:
    """For each word, the number of its type or its sentence. A group is never divided."""
    if by != "word":
        return labels.corpus.distinct_sentences()
    if labels.types is None:
        raise InputError("a plain array has no words to split by: add --input TEXT")
    return labels.types


def _parts_of_groups(groups: np.ndarray, codes: np.ndarray, held_out: float, seed: int) -> np.ndarray:
    """0 to learn from, and 1 or 2 for the halves held out. Groups are drawn by the rarest class that they hold."""
    labelled = codes >= 0
    counts = np.bincount(codes[labelled])
    rarity = np.argsort(np.argsort(counts, kind="stable")).astype(np.int16)  # 0 for the rarest class
    strata = np.full(groups.max() + 1, len(counts), np.int16)
    np.minimum.at(strata, groups[labelled], rarity[codes[labelled]])
    parts = np.zeros(len(strata), np.int8)
    random = np.random.default_rng(seed)
    for stratum in range(len(counts)):
        members = random.permutation(np.flatnonzero(strata == stratum))
        most = len(members) if held_out == 1 else max(len(members) - 1, 0)  # one stays to be learned from
        taken = min(max(round(held_out * len(members)), 1), most)
        parts[members[:taken]] = 1 + np.arange(taken) % 2
    return parts
