"""A class for each word of a store."""

import re
from array import array
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from fairseq_neurons.activations.store import Store
from fairseq_neurons.probing.labels.corpus import Corpus, is_text_of
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import fingerprint
from fairseq_neurons.text.reading import canonical

MAX_CLASSES = 500
IGNORED = -1
_AFFIRMATIVE = ("yes", "1", "true")


@dataclass(frozen=True, eq=False)
class Labels:
    """A label for each word of a store. `label_words` and `load_labels` make them.

    The label of row n is `classes[codes[n]]`, unless `codes[n]` is -1: that word is left out.

    Attributes:
        name: Goes into the names of files.
        source: Where they came from, for messages and records.
        classes: Their names, sorted.
        codes: For each word, the place of its class, or -1.
        corpus: The store's words.
        settings: How they were made.
    """

    name: str | None
    source: str
    classes: tuple[str, ...]
    codes: np.ndarray
    corpus: Corpus
    settings: dict[str, Any] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"Labels({self.source}: {self.counts})"

    @property
    def counts(self) -> dict[str, int]:
        """The number of words in each class."""
        found = np.bincount(self.codes[self.codes >= 0], minlength=len(self.classes))
        return dict(zip(self.classes, found.tolist(), strict=True))

    @property
    def positive(self) -> int | None:
        """Of two classes, the one that F1 is of: the one chosen, or that means yes, or else the rarer."""
        if len(self.classes) != 2:
            return None
        if "positive" in self.settings:
            return self.classes.index(self.settings["positive"])
        saying_yes = [place for place, name in enumerate(self.classes) if _folded(name) in _AFFIRMATIVE]
        return saying_yes[0] if saying_yes else int(np.argmin(list(self.counts.values())))

    @property
    def positive_class(self) -> str | None:
        return None if self.positive is None else self.classes[self.positive]

    @property
    def title(self) -> str | None:
        """What a result calls it."""
        return self.name or self.settings.get("labels") or self.settings.get("regex")

    @property
    def file_ending(self) -> str:
        """Of the stems of its results' files."""
        return f".{file_safe(self.name)}" if self.name else ""

    @property
    def fingerprint(self) -> str:
        return fingerprint(["\n".join(self.classes).encode(), self.codes.astype("<i2").tobytes()])

    @property
    def types(self) -> np.ndarray | None:
        """Each word's type; None for a plain array without its text."""
        return self.corpus.types if self.corpus.text else None

    def only(self, positive: str) -> "Labels":
        """One class against the rest."""
        (place,) = self._places([positive], "--positive")
        name = self.classes[place]
        settings = {**self.settings, "positive": name}
        if len(self.classes) == 2:
            return replace(self, settings=settings)
        names = [name if other == place else f"not {name}" for other in range(len(self.classes))]
        return replace(_renamed(self, names), settings=settings)

    def without(self, ignored: Iterable[str]) -> "Labels":
        """Words of these classes are left out."""
        places = self._places([ignored] if isinstance(ignored, str) else ignored, "--ignore")
        settings = {**self.settings, "ignored": [self.classes[place] for place in places]}
        names = [None if place in places else name for place, name in enumerate(self.classes)]
        return replace(_renamed(self, names), settings=settings) if places else self

    def with_whole_numbers_alike(self) -> "Labels":
        """1 and 1.0 become one class, spelled the shorter way. pandas writes either, by what else a column holds."""
        shortest = {as_whole_number(name): name for name in sorted(self.classes, key=len, reverse=True)}
        return _renamed(self, [shortest[as_whole_number(name)] for name in self.classes])

    def _places(self, names: Iterable[str], flag: str) -> list[int]:
        folded = [_folded(name) for name in self.classes]
        wanted = [canonical(str(name)).strip() for name in names]
        for name in wanted:
            if _folded(name) not in folded:
                listed = ", ".join(self.classes[:12]) + (", ..." if len(self.classes) > 12 else "")
                raise InputError(f"{flag} {name}: no word of {self.source} has that label; choose from {listed}")
        return [self.classes.index(name) if name in self.classes else folded.index(_folded(name)) for name in wanted]


def as_whole_number(label: str) -> str:
    """1.0 as 1, and any other label as it is."""
    return re.sub(r"^(-?\d+)\.0*$", r"\1", label)


def _folded(label: str) -> str:
    return as_whole_number(label).casefold()


def file_safe(name: str) -> str:
    return re.sub(r"[^\w=+-]", "_", canonical(name))[:80]


def check_labels(store: Store, labels: Labels) -> None:
    text = labels.corpus.text
    if len(labels.codes) != store.words or (text and not is_text_of(store, text)):
        raise InputError(f"{labels.source} labels another text than that of {store.path}: label this store's words")


class LabelCollector:
    """Takes labels sentence by sentence, and keeps two bytes for each."""

    def __init__(self, name: str | None, source: str, corpus: Corpus, **settings: Any) -> None:
        self._empty = Labels(name, source, (), np.empty(0, np.int16), corpus, settings)
        self._codes = array("h")
        self.seen: dict[str | None, int] = {None: IGNORED}

    def add(self, labels: Iterable[str | None]) -> None:
        for label in labels:
            if label not in self.seen:
                if len(self.seen) > MAX_CLASSES:
                    raise InputError(
                        f"{self._empty.source} has over {MAX_CLASSES} different labels, such as {str(label)[:20]!r}: "
                        "give classes or numbers, not words"
                    )
                self.seen[label] = len(self.seen) - 1
            self._codes.append(self.seen[label])

    def finish(self) -> Labels:
        in_order_seen = replace(self._empty, codes=np.frombuffer(self._codes, np.int16))
        return _renamed(in_order_seen, [label for label in self.seen if label is not None])


def _renamed(labels: Labels, names: list[Any]) -> Labels:
    """`names` has the new class of each old one; None leaves it out."""
    classes = sorted({name for name in names if name is not None})
    new_codes = [IGNORED if name is None else classes.index(name) for name in names]
    table = np.array([*new_codes, IGNORED], np.int16)  # IGNORED is -1, and so picks the last item
    return replace(labels, classes=tuple(classes), codes=table[labels.codes])
