"""What attribution found in one sentence, and that sentence's line of a file."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

import numpy as np

from fairseq_neurons.runtime.results import Floats

_DECIMALS = 7  # of shares, in a file


@dataclass(frozen=True, eq=False)
class Shares:
    """A row for each thing explained. Over the source and target words together, its absolute values add up to 1."""

    source: Floats
    target: Floats
    other: Floats  # of a task's prefix, tags, end-of-sentence and the decoder's first input, on the same scale
    scale: Floats  # what the row was divided by
    value: Floats  # the one explained
    adds_up: bool = True  # the method sets out to share that value among the inputs

    @classmethod
    def of(
        cls, source: np.ndarray, target: np.ndarray, other: np.ndarray, value: np.ndarray, adds_up: bool
    ) -> "Shares":
        """From amounts in the units of `value`."""
        scale = np.abs(source).sum(axis=1) + np.abs(target).sum(axis=1)
        scale[scale == 0] = 1
        return cls(source / scale[:, None], target / scale[:, None], other / scale, scale, value, adds_up)

    @property
    def conservation_error(self) -> float | None:
        """How far the relevance that arrived at the inputs is from the values explained, as a share of those."""
        if not self.adds_up:
            return None
        arrived = (self.source.sum(axis=1) + self.target.sum(axis=1) + self.other) * self.scale
        return float(np.abs(arrived - self.value).sum() / (np.abs(self.value).sum() or 1))

    def to_json(self) -> dict[str, Any]:
        return {
            "source_relevance": _listed(self.source),
            "target_relevance": _listed(self.target),
            "other_relevance": _listed(self.other),
            "scale": self.scale.tolist(),
            "value": self.value.tolist(),
            "conservation_error": self.conservation_error,
        }


@dataclass(frozen=True, eq=False)
class ContrastShares:
    word: int  # of the translation; its length, if the translation ended there
    instead_of: str  # empty, if the other translation ended there
    shares: Shares  # one row


@dataclass(frozen=True)
class Flag:
    kind: str
    side: Literal["source", "target"]
    word: int
    score: float
    suspicion: float  # how far past its threshold, from 0 to 1


@dataclass(frozen=True, eq=False, repr=False)
class Trace:
    line: int  # from 0
    source: list[str]
    target: list[str]
    output: Shares  # a row for each target word
    attention: Floats
    probability: Floats  # of each target word
    states: dict[str, Shares] = field(default_factory=dict)
    contrast: ContrastShares | None = None
    flags: list[Flag] = field(default_factory=list)

    def __post_init__(self) -> None:
        for flag in self.flags:
            if not 0 <= flag.word < len(getattr(self, flag.side)):
                raise ValueError(f"the {flag.side} has no word {flag.word} to flag")
        if self.contrast and not 0 <= self.contrast.word <= len(self.target):
            raise ValueError(f"the target has no word {self.contrast.word} to contrast")

    def __repr__(self) -> str:
        return f"Trace({' '.join(self.source)!r} → {' '.join(self.target)!r})"

    @classmethod
    def blank(cls, line: int, adds_up: bool) -> "Trace":
        matrix = np.zeros((0, 0))
        vector = np.zeros(0)
        return cls(line, [], [], Shares(matrix, matrix, vector, vector, vector, adds_up), matrix, vector)

    @property
    def suspicion(self) -> float:
        """Each kind of flag counts once, so that a long sentence does not win by its length."""
        worst: dict[str, float] = {}
        for flag in self.flags:
            worst[flag.kind] = max(flag.suspicion, worst.get(flag.kind, 0))
        return sum(worst.values())

    def rows_of(self, state: str) -> list[str]:
        """The words that the rows of one of `states` belong to."""
        return self.target if state.startswith(("context", "decoder")) else self.source

    def described_flags(self) -> str:
        return "; ".join(f"{flag.kind}: {getattr(self, flag.side)[flag.word]}" for flag in self.flags)

    def to_json(self) -> dict[str, Any]:
        saved = {
            "line": self.line,
            "source": self.source,
            "target": self.target,
            **self.output.to_json(),
            "attention": _listed(self.attention),
            "probability": self.probability.tolist(),
            "flags": list(map(asdict, self.flags)),
            "suspicion": self.suspicion,
            "states": {name: shares.to_json() for name, shares in self.states.items()},
        }
        if contrast := self.contrast:
            choice = {"word": contrast.word, "instead_of": contrast.instead_of}
            saved["contrast"] = choice | contrast.shares.to_json()
        return saved


def trace_fields(saved: dict[str, Any], adds_up: bool) -> dict[str, Any]:
    """What `Trace.to_json` gave, as a trace's fields for pydantic. A matrix of the wrong size raises ValueError."""
    source = len(saved["source"])
    target = len(saved["target"])

    def shares(own: dict[str, Any], rows: int) -> dict[str, Any]:
        return {
            "source": np.reshape(own["source_relevance"], (rows, source)),
            "target": np.reshape(own["target_relevance"], (rows, target)),
            "other": np.reshape(own["other_relevance"], rows),
            "scale": np.reshape(own["scale"], rows),
            "value": np.reshape(own["value"], rows),
            "adds_up": adds_up,
        }

    contrast = saved.get("contrast")
    return saved | {
        "output": shares(saved, target),
        "attention": np.reshape(saved["attention"], (target, source)),
        "probability": np.reshape(saved["probability"], target),
        "states": {name: shares(own, len(own["value"])) for name, own in saved["states"].items()},
        "contrast": contrast and contrast | {"shares": shares(contrast, 1)},
    }


def _listed(array: np.ndarray) -> list[Any]:
    return (array.round(_DECIMALS) + 0.0).tolist()  # adding zero removes negative zeros
