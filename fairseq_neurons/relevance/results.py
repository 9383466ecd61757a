"""What relevance found in each sentence, and its JSON Lines file."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from fairseq_neurons.activations.ranking import Ranking
from fairseq_neurons.activations.ranking_files import save_ranking
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import AnyPath, atomic_write, parse_json, write_csv
from fairseq_neurons.runtime.origin import Origin
from fairseq_neurons.text.reading import read_file

FORMAT = 1
FILE = "relevance.jsonl"
_CURE = f"give a {FILE} that fairseq-neurons-relevance wrote"


@dataclass(frozen=True, eq=False)
class Shares:
    """A row for each thing explained. Over the source and target words together, its absolute values add up to 1."""

    source: np.ndarray
    target: np.ndarray
    other: np.ndarray  # of end-of-sentence, the decoder's first input and language tags, on the same scale
    scale: np.ndarray  # what the row was divided by
    value: np.ndarray  # the one explained

    @classmethod
    def of(cls, source: np.ndarray, target: np.ndarray, arrived: np.ndarray, value: np.ndarray) -> "Shares":
        words = np.hstack([source, target])
        scale = np.abs(words).sum(axis=1)
        scale[scale == 0] = 1
        return cls(
            source / scale[:, None], target / scale[:, None], (arrived - words.sum(axis=1)) / scale, scale, value
        )

    @property
    def conservation_error(self) -> float:
        """How far the relevance that arrived at the inputs is from the values explained, as a share of those."""
        arrived = (self.source.sum(axis=1) + self.target.sum(axis=1) + self.other) * self.scale
        return float(np.abs(arrived - self.value).sum() / (np.abs(self.value).sum() or 1))

    def to_json(self) -> dict[str, Any]:
        shares = {f"{name}_relevance": _rounded(getattr(self, name)) for name in ("source", "target", "other")}
        sizes = {"scale": self.scale.tolist(), "value": self.value.tolist()}
        return shares | sizes | {"conservation_error": self.conservation_error}

    @classmethod
    def from_json(cls, saved: dict[str, Any], source: int, target: int) -> "Shares":
        rows = len(saved["value"])
        return cls(
            np.array(saved["source_relevance"], float).reshape(rows, source),
            np.array(saved["target_relevance"], float).reshape(rows, target),
            *(np.array(saved[name], float).reshape(rows) for name in ("other_relevance", "scale", "value")),
        )


def _rounded(array: np.ndarray) -> list[Any]:
    return (array.round(7) + 0.0).tolist()  # without negative zeros


@dataclass(frozen=True, eq=False)
class Contrast:
    word: int  # of the translation; its length, if the translation ended there
    instead_of: str  # empty, if the other translation ended there
    shares: Shares  # one row


@dataclass(frozen=True)
class Flag:
    kind: str
    side: str  # source or target
    word: int
    score: float
    suspicion: float  # how far past its threshold, from 0 to 1


@dataclass(frozen=True, eq=False, repr=False)
class Trace:
    line: int  # from 0
    source: list[str]
    target: list[str]
    output: Shares  # a row for each target word
    attention: np.ndarray
    probability: np.ndarray  # of each target word
    states: dict[str, Shares] = field(default_factory=dict)
    contrast: Contrast | None = None
    flags: list[Flag] = field(default_factory=list)

    def __repr__(self) -> str:
        return f"Trace({' '.join(self.source)!r} → {' '.join(self.target)!r})"

    @property
    def suspicion(self) -> float:
        """Each kind counts once, so that a long sentence does not win by its length."""
        return sum({flag.kind: flag.suspicion for flag in sorted(self.flags, key=lambda flag: flag.score)}.values())

    def rows_of(self, state: str) -> list[str]:
        """The words that the rows of one of `states` belong to."""
        return self.target if state.startswith(("context", "decoder")) else self.source

    def described_flags(self) -> str:
        return "; ".join(f"{flag.kind}: {getattr(self, flag.side)[flag.word]}" for flag in self.flags)

    def to_json(self) -> dict[str, Any]:
        fields = {"line": self.line, "source": self.source, "target": self.target, **self.output.to_json()}
        fields |= {"attention": _rounded(self.attention), "probability": self.probability.tolist()}
        fields |= {"flags": list(map(asdict, self.flags)), "suspicion": self.suspicion}
        fields["states"] = {name: shares.to_json() for name, shares in self.states.items()}
        if contrast := self.contrast:
            fields["contrast"] = {"word": contrast.word, "instead_of": contrast.instead_of, **contrast.shares.to_json()}
        return fields

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "Trace":
        source, target = (list(map(str, saved[side])) for side in ("source", "target"))
        sizes, contrast = (len(source), len(target)), saved.get("contrast")
        return cls(
            int(saved["line"]),
            source,
            target,
            Shares.from_json(saved, *sizes),
            np.array(saved["attention"], float).reshape(sizes[::-1]),
            np.array(saved["probability"], float),
            {name: Shares.from_json(each, *sizes) for name, each in saved["states"].items()},
            contrast and Contrast(contrast["word"], contrast["instead_of"], Shares.from_json(contrast, *sizes)),
            [Flag(**each) for each in saved["flags"]],
        )

    @classmethod
    def blank(cls, line: int) -> "Trace":
        matrix, vector = np.zeros((0, 0)), np.zeros(0)
        return cls(line, [], [], Shares(matrix, matrix, vector, vector, vector), matrix, vector)


@dataclass(frozen=True, repr=False)
class Relevance:
    traces: Sequence[Trace]  # one for each line of the text
    origin: Origin
    settings: dict[str, Any]
    ranking: Ranking | None = None  # which has a file of its own

    def __repr__(self) -> str:
        return f"Relevance({len(self.traces)} lines)"

    def by_suspicion(self) -> list[Trace]:
        return sorted((trace for trace in self.traces if trace.source), key=lambda trace: -trace.suspicion)

    def table(self) -> Iterator[list[Any]]:
        yield ["line", "suspicion", "flags", "source", "translation"]
        for trace in self.by_suspicion():
            yield [
                trace.line + 1,
                trace.suspicion,
                trace.described_flags(),
                *map(" ".join, (trace.source, trace.target)),
            ]

    def save(self, folder: Path) -> None:
        made_by = {"origin": asdict(self.origin), "settings": self.settings}
        with atomic_write(folder / FILE) as file:
            for trace in self.traces:
                file.write(json.dumps({"format": FORMAT, **trace.to_json(), **made_by}).encode() + b"\n")
        write_csv(folder / "suspicion.csv", self.table())
        if self.ranking:
            save_ranking(self.ranking, folder)


def load_relevance(path: AnyPath) -> Relevance:
    path, traces, saved = Path(path), [], {}
    for number, line in enumerate(read_file(path), 1):
        if not line.strip():
            continue
        where = Path(f"{path}, line {number}")
        saved = parse_json(line.encode(), where, what="a sentence's relevance", newest_format=FORMAT, cure=_CURE)
        try:
            traces.append(Trace.from_json(saved))
            traces[-1].described_flags()
            origin, settings = Origin.from_json(saved["origin"]), dict(saved["settings"])
        except (KeyError, IndexError, TypeError, ValueError, AttributeError):
            raise InputError(f"{where}: a field is missing or damaged; {_CURE}") from None
    if not traces:
        raise InputError(f"{path} is empty: {_CURE}")
    return Relevance(traces, origin, settings)
