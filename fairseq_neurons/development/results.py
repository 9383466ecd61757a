"""How similarity, a probe's score and a ranking's stability develop over a run's checkpoints."""

from dataclasses import dataclass
from typing import Any, Literal

from fairseq_neurons.runtime.figures import Drawing
from fairseq_neurons.runtime.origin import Origin
from fairseq_neurons.runtime.results import Result
from fairseq_neurons.runtime.tables import Table, fixed

Question = Literal["similarity", "probe", "stability"]
TITLES: dict[Question, str] = {
    "similarity": "Similarity to the final model",
    "probe": "Probes",
    "stability": "Stability of rankings",
}
_SETTLED = 0.9


@dataclass(frozen=True)
class Checkpoint:
    name: str  # its file's
    updates: int
    weights: str  # a fingerprint of all that the file holds of the model


@dataclass(frozen=True)
class Reading:
    """One number of one checkpoint."""

    updates: int
    site: str
    question: Question
    measure: str  # for people, and with the site it names a curve
    value: float
    low: float | None = None  # of a probe's 95% interval
    high: float | None = None
    baseline: float | None = None  # what noise, a guess without the states, or a random ranking would score


Curves = dict[tuple[str, str], list[Reading]]  # by site and measure


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Development(Result):
    """How a model develops over the checkpoints of its training run. `follow_training` makes it.

    Attributes:
        checkpoints: Each has its file's `name` and its number of `updates`, in that order.
        readings: Each has the `updates`, `site`, `question` ("similarity", "probe" or "stability"), `measure`,
            `value` and `baseline`, and for a probe `low` and `high`.
        words: The length of the text.
        origin: Of the final model, which the checkpoints are compared with.
        settings: The options that made it.
    """

    kind = "development"
    noun = "the development of a run"
    command = "training"

    checkpoints: list[Checkpoint]
    readings: list[Reading]
    words: int
    origin: Origin
    settings: dict[str, Any]

    def __post_init__(self) -> None:
        if not self.readings or not {each.updates for each in self.readings} <= {x.updates for x in self.checkpoints}:
            raise ValueError("its readings are not those of its checkpoints; make the file again")

    def __repr__(self) -> str:
        return f"Development({len(self.checkpoints)} checkpoints, up to update {self.checkpoints[-1].updates:,})"

    @property
    def heading(self) -> str:
        return "Over training"

    def curves(self, question: Question) -> Curves:
        """The readings of one question by site and measure, each in the order of the updates."""
        found: Curves = {}
        for reading in self.readings:
            if reading.question == question:
                found.setdefault((reading.site, reading.measure), []).append(reading)
        return found

    def findings(self) -> list[str]:
        return [_finding(curve) for question in TITLES for curve in self.curves(question).values()]

    def tables(self) -> list[Table]:
        return [self._table(question) for question in TITLES if self.curves(question)]

    def _table(self, question: Question) -> Table:
        curves = self.curves(question)
        several = len({site for site, _ in curves}) > 1
        rows = [["checkpoint", "updates", *(f"{site}: {measure}" if several else measure for site, measure in curves)]]
        cells = [{reading.updates: _shown(reading) for reading in curve} for curve in curves.values()]
        for each in self.checkpoints:
            rows.append([each.name, f"{each.updates:,}", *(column.get(each.updates, "") for column in cells)])
        baselines = [curve[-1].baseline for curve in curves.values()]
        if any(baseline is not None for baseline in baselines):
            rows.append([_BASELINES[question], "", *("" if each is None else fixed(each, 2) for each in baselines)])
        final = self.origin.checkpoint or "the final model"
        notes = {
            "similarity": f"To {final}, from 0 to 1, over {self.words:,} words.",
            "probe": f"On the same held-out words of {self.words:,} at every checkpoint, with 95% intervals.",
            "stability": f"The share of the top {self.settings['top']} that is in the top of {final} too.",
        }
        at = "" if several else f" at {next(iter(curves))[0]}"
        return Table(TITLES[question] + at, rows, note=notes[question])

    def figures(self) -> list[Drawing]:
        caption = (
            "Each measure against the number of updates. A dotted line is the baseline of the curve in its colour."
        )
        return [Drawing(self.stem, caption, self._plot)]

    def _plot(self) -> Any:
        from fairseq_neurons.development.figure import plot_development  # matplotlib takes a second to import

        return plot_development({title: curves for each, title in TITLES.items() if (curves := self.curves(each))})

    def records(self) -> list[dict[str, Any]]:
        names = {each.updates: each.name for each in self.checkpoints}
        return [{"checkpoint": names[reading.updates], **vars(reading)} for reading in self.readings]

    def files(self) -> list[str]:
        return [*super().files(), f"{self.stem}.tex"]


_BASELINES = {"similarity": "noise", "probe": "best baseline", "stability": "chance"}


def _shown(reading: Reading) -> str:
    if reading.low is None or reading.high is None:
        return fixed(reading.value, 2)
    return f"{fixed(reading.value, 2)} ({fixed(reading.low, 2)} to {fixed(reading.high, 2)})"


def _finding(curve: list[Reading]) -> str:
    first, last = curve[0], curve[-1]
    subject = {
        "similarity": f"similarity to the final model by {first.measure}",
        "probe": f"the score for {first.measure}",
        "stability": f"the overlap with the final top by {first.measure}",
    }[first.question]
    sentence = f"At {first.site}, {subject} is {_shown(first)} after {first.updates:,} updates"
    if len(curve) > 1 and (first.question == "probe" or fixed(last.value, 2) != "1.00"):
        sentence += f", and {_shown(last)} after {last.updates:,}"
    elif len(curve) > 2:  # the last is the final model itself, which tells nothing
        unsettled = [place for place, each in enumerate(curve) if each.value < _SETTLED]
        start = unsettled[-1] + 1 if unsettled else 0
        if start < len(curve) - 1:
            sentence += f", and stays at {_SETTLED} or more from update {curve[start].updates:,} on"
        else:
            sentence += f", and still only {_shown(curve[-2])} after {curve[-2].updates:,}"
    if last.baseline is not None:
        sentence += f" ({_BASELINES[first.question]}: {fixed(last.baseline, 2)})"
    return f"{sentence}."
