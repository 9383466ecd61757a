"""Attribution over a text, and its JSON Lines file."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property, partial
from pathlib import Path
from statistics import median
from typing import TYPE_CHECKING, Any

from fairseq_neurons.activations.ranking import Ranking
from fairseq_neurons.relevance.sentence_results import Trace, trace_fields
from fairseq_neurons.relevance.trust.results import Suspicion
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.figures import FORMATS, Drawing
from fairseq_neurons.runtime.files import AnyPath, atomic_write, parse_json
from fairseq_neurons.runtime.origin import Origin
from fairseq_neurons.runtime.results import Result
from fairseq_neurons.runtime.tables import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FILE = "relevance.jsonl"
PICTURES = 5
_ROUNDING = 1e-3  # of a conservation error
_WITHOUT_A_TOTAL = ("occlusion", "gradient")  # older files hold a conservation error for them too, which means nothing


def ranking_name(origin: Origin) -> str:
    return f"{Path(origin.checkpoint or 'model').stem}.relevance"


@dataclass(frozen=True, repr=False)
class Relevance(Result):
    """The causes of each output word. `trace_relevance` makes it.

    Attributes:
        traces: One for each line. A trace has `source`, `target`, `attention`, `probability`, `flags`, `suspicion`,
            `log_probability`, `source_share`, `contrast`, `states` and `output`, whose `source` is the matrix of
            target words × source words.
        origin: The model, text, site and edits behind it.
        settings: The options that made it.
        ranking: Of neurons. Only lrp makes one, and it has a file of its own.
    """

    kind = "relevance"
    noun = "a sentence's relevance"
    command = "relevance"
    unsaved = frozenset({"ranking"})
    max_bytes = 4 << 30

    traces: Sequence[Trace]
    origin: Origin
    settings: dict[str, Any]
    ranking: Ranking | None = None

    def __repr__(self) -> str:
        return f"Relevance({len(self.traces)} lines, by {self.method})"

    @property
    def method(self) -> str:
        return self.settings.get("method", "lrp")  # the only one in format 1

    @cached_property
    def scores(self) -> Suspicion:
        """The sentences' scores and flags, as `score_suspicion` gives them, with the `aucs` for any labels."""
        lines = [trace.scored() for trace in self.traces if trace.source]
        return Suspicion(lines, self.origin, self.settings | {"lines": len(self.traces)})

    def by_suspicion(self) -> list[Trace]:
        """The traces, the most suspicious first."""
        return sorted((trace for trace in self.traces if trace.source), key=lambda trace: -trace.suspicion)

    # What it shows.

    def findings(self) -> list[str]:
        return [*self.scores.findings(), *self._on_contrasts(), *self._on_conservation(self.by_suspicion())]

    def _on_contrasts(self) -> list[str]:
        if not (count := self.settings.get("contrasts_left_out")):
            return []
        return [
            f"Contrasts left out, as they have the translation's own tokens or a word that the model lacks: {count:,}."
        ]

    def _on_conservation(self, traces: Sequence[Trace]) -> list[str]:
        """Only for the methods that can miss their total."""
        errors = [error for trace in traces if (error := trace.output.conservation_error) is not None]
        if not errors or not {"biases", "steps"} & {*self.settings}:
            return []
        sentence = f"Relative conservation error: median {median(errors):.2g}, largest {max(errors):.2g}."
        if "steps" in self.settings:
            return [f"{sentence} More --steps make it smaller."]
        if max(errors) < _ROUNDING:
            return [sentence]
        if self.settings["biases"] == "conserve":
            cure = " Where inputs nearly cancel, this rule gives them huge shares of either sign: prefer absorb."
            return [sentence + cure if max(errors) > 1 else sentence]
        return [
            f"{sentence} That is no fault: biases and epsilon keep a part, which in a deep model can be many times "
            "the logit. Compare the words of a row with each other, and do not read them as parts of the logit."
        ]

    def tables(self) -> list[Table]:
        return self.scores.tables()

    def figures(self, count: int = PICTURES) -> list[Drawing]:
        """Of the most suspicious sentences. An empty translation has nothing to draw."""
        return [
            Drawing(_picture(trace), f"Line {trace.line + 1}, by the method {self.method}", partial(_draw, trace))
            for trace in [trace for trace in self.by_suspicion() if trace.target][:count]
        ]

    def records(self) -> list[dict[str, Any]]:
        return self.scores.records()

    # Its files.

    @property
    def file_name(self) -> str:
        return FILE

    def files(self) -> list[str]:
        """Any line may have been drawn."""
        names = [FILE, *self.scores.csv_files]
        if self.method == "lrp":
            names.append(f"{ranking_name(self.origin)}.json")
        return names + [f"{_picture(trace)}.{suffix}" for trace in self.traces for suffix in FORMATS]

    def write(self, folder: Path) -> None:
        head = {"kind": self.kind, "format": self.format}
        made_by = {"origin": asdict(self.origin), "settings": self.settings}
        with atomic_write(folder / FILE) as file:
            for trace in self.traces:
                file.write(json.dumps(head | trace.to_json() | made_by).encode() + b"\n")
        self.scores.write_csv_files(folder)
        if self.ranking:
            self.ranking.write(folder)

    @classmethod
    def from_bytes(cls, content: bytes, path: Path) -> "Relevance":
        """Each line is a result of one sentence."""
        lines = []
        for number, line in enumerate(content.split(b"\n"), 1):
            if line.strip():
                where = Path(f"{path}, line {number}")
                fields = parse_json(line, where, what=cls.noun, newest_format=cls.format, cure=cls.cure())
                lines.append(cls.from_fields(fields, where))
                if (lines[-1].origin, lines[-1].settings) != (lines[0].origin, lines[0].settings):
                    raise InputError(f"{where} comes from another run than the first line: give one run's file")
        if not lines:
            raise InputError(f"{path} is empty: {cls.cure()}")
        return cls([line.traces[0] for line in lines], lines[0].origin, lines[0].settings)

    @classmethod
    def prepared(cls, fields: dict[str, Any], path: Path) -> dict[str, Any]:
        adds_up = fields["conservation_error"] is not None and fields["settings"].get("method") not in _WITHOUT_A_TOTAL
        return {"traces": [trace_fields(fields, adds_up)], "origin": fields["origin"], "settings": fields["settings"]}


def load_relevance(path: AnyPath) -> Relevance:
    """Read a result of `trace_relevance`, without its ranking, which has a file of its own.

    Args:
        path: A relevance.jsonl.
    """
    return Relevance.read(path)


def _picture(trace: Trace) -> str:
    return f"pictures/line-{trace.line + 1}"


def _draw(trace: Trace) -> "Figure":
    from fairseq_neurons.relevance.figure import plot_relevance  # matplotlib is slow to import

    return plot_relevance(trace)
