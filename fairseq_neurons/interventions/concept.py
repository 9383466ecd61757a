"""A concept eraser: the smallest affine edit after which no linear classifier can read a concept."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from fairseq_neurons.runtime.files import stem_of, write_json
from fairseq_neurons.runtime.origin import Origin
from fairseq_neurons.runtime.results import Floats, Result
from fairseq_neurons.runtime.tables import Table


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ConceptEraser(Result):
    """A state x becomes x − ((x − mean) · rightᵀ) · leftᵀ. `fit_eraser` makes one, and `EraseConcept` applies it.

    Attributes:
        name: Its file's stem.
        origin: The model, text, site and edits behind it.
        settings: The options that made it.
        left: Neurons × rank.
        right: Rank × neurons.
        mean: Of the states that it was fitted on.
    """

    kind = "concept"
    noun = "a concept eraser"
    command = "concept"
    unsaved = frozenset({"name"})

    name: str
    origin: Origin = field(default_factory=Origin)
    settings: dict[str, Any] = field(default_factory=dict)
    left: Floats
    right: Floats
    mean: Floats

    def __post_init__(self) -> None:
        fitting = self.left.ndim == 2 and self.right.shape == self.left.shape[::-1]
        if not fitting or self.mean.shape != self.left.shape[:1]:
            raise ValueError("left, right and mean do not fit each other; fit the eraser again")
        if not all(np.isfinite(array).all() for array in (self.left, self.right, self.mean)):
            raise ValueError("the eraser holds a number that is not finite; fit it again")

    def __repr__(self) -> str:
        return f"ConceptEraser({self.name!r}: rank {len(self.right)} of {self.width} neurons)"

    @property
    def width(self) -> int:
        return len(self.mean)

    def erase(self, states: np.ndarray) -> np.ndarray:
        """Apply the eraser to any array whose last dimension is the neurons."""
        return states - (states - self.mean) @ self.right.T @ self.left.T

    @property
    def heading(self) -> str:
        return "Concept eraser"

    @property
    def stem(self) -> str:
        return self.name

    def records(self) -> list[dict[str, Any]]:
        return [{"eraser": self.name, "site": self.origin.site, "neurons": self.width, "rank": len(self.right)}]

    def tables(self) -> list[Table]:
        (record,) = self.records()
        return [Table(self.heading, [list(record), list(map(str, record.values()))], labels=2)]

    def files(self) -> list[str]:
        return [self.file_name]

    def write(self, folder: Path) -> None:
        write_json(folder / self.file_name, self.to_fields())

    @classmethod
    def prepared(cls, fields: dict[str, Any], path: Path) -> dict[str, Any]:
        return fields | {"name": stem_of(path)}
