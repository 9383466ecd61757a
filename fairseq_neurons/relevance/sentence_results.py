"""What attribution found in one sentence, and that sentence's line of a file."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any

import numpy as np

from fairseq_neurons.relevance.trust.lines import ScoredLine
from fairseq_neurons.runtime.results import Floats

_DECIMALS = 7  # of shares, in a file
_CHOOSING = ("context", "decoder")  # the states that choose a word. A neuron's row is for the word that it has read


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

    def without_own(self, words: Sequence[int]) -> "Shares":
        """Each row is for one of these target words. What it owes to that word itself goes to `other`."""
        own = np.eye(self.target.shape[1])[list(words)] * self.target
        rest = Shares.of(self.source, self.target - own, self.other + own.sum(axis=1), self.value, self.adds_up)
        return replace(rest, scale=rest.scale * self.scale)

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


@dataclass(frozen=True, eq=False, repr=False)
class Trace(ScoredLine):
    output: Shares  # a row for each target word
    attention: Floats
    probability: Floats  # of each target word
    states: dict[str, Shares] = field(default_factory=dict)
    contrast: ContrastShares | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.contrast and not 0 <= self.contrast.word <= len(self.target):
            raise ValueError(f"the target has no word {self.contrast.word} to contrast")

    @classmethod
    def blank(cls, line: int, adds_up: bool) -> "Trace":
        matrix = np.zeros((0, 0))
        vector = np.zeros(0)
        return cls(line, [], [], Shares(matrix, matrix, vector, vector, vector, adds_up), matrix, vector)

    def scored(self) -> ScoredLine:
        """Without its matrices."""
        return ScoredLine(**{each.name: getattr(self, each.name) for each in fields(ScoredLine)})

    def shown(self) -> "Trace":
        """For every page and picture. No word is its own cause there, though its first pieces lead to its last."""
        words = range(len(self.target))
        states = {name: self.states[name].without_own(words) for name in _CHOOSING if name in self.states}
        contrast = self.contrast
        if contrast and contrast.word in words:
            contrast = replace(contrast, shares=contrast.shares.without_own([contrast.word]))
        return replace(self, output=self.output.without_own(words), states=self.states | states, contrast=contrast)

    def rows_of(self, state: str) -> list[str]:
        """The words that the rows of one of `states` belong to."""
        return self.target if state.startswith(("context", "decoder")) else self.source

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
            "log_probability": self.log_probability,
            "source_share": self.source_share,
            "label": self.label,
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
