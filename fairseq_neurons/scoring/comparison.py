"""The scores of several edits beside the untouched model's."""

from dataclasses import astuple, dataclass, field
from pathlib import Path
from typing import Any

from fairseq_neurons.runtime.figures import Drawing
from fairseq_neurons.runtime.files import write_text
from fairseq_neurons.runtime.intervals import Interval
from fairseq_neurons.runtime.origin import Origin
from fairseq_neurons.runtime.results import Result
from fairseq_neurons.runtime.tables import Table, fixed
from fairseq_neurons.scoring.counts import RowCounts
from fairseq_neurons.scoring.scale import Scale

_OFF_TARGET = "off_target"
_LANGUAGES_NAMED = 3


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Comparison(Result):
    """The scores of several edits and of the untouched model. `compare_edits` makes it.

    Each dict is by the edits' names, with "untouched" first, so `comparison.scores["untouched"]["bleu"].value` is a
    number.

    Attributes:
        scores: By metric, the score with its 95% interval.
        changes: By metric, the difference from `baseline`, with its 95% interval over the same resamples.
        baseline: The name of the row that `changes` are measured from.
        extras: Further figures of the metrics, such as "length_ratio" and "off_target.de".
        changed: The percentage of translations that differ from the baseline's. Empty if no metric needed any.
        edits: What each did, in words.
        translations: A line for each line of the source. A result that was read from its file has none.
        translation_files: Where those are saved, within the result's folder.
        metrics: Each one's `name` and `title`.
        signatures: sacreBLEU's, by metric.
        sentences: How many lines of the source were `scored` and `left_out`.
        examples: The same of the contrastive set.
        origin: The model and the text, with any edits that were active around all rows.
        settings: The options that made it.
    """

    kind = "comparison"
    noun = "a comparison of edits"
    command = "evaluate"
    unsaved = frozenset({"translations"})

    scores: dict[str, dict[str, Interval]]
    changes: dict[str, dict[str, Interval]]
    baseline: str
    extras: dict[str, dict[str, float]]
    changed: dict[str, float]
    edits: dict[str, list[str]]
    translations: dict[str, list[str]] = field(default_factory=dict)
    translation_files: dict[str, str]
    metrics: tuple[Scale, ...]
    signatures: dict[str, str]
    sentences: RowCounts
    examples: RowCounts
    origin: Origin
    settings: dict[str, Any]

    def __post_init__(self) -> None:
        names = {scale.name for scale in self.metrics}
        same_rows = self.baseline in self.scores and set(self.scores) == set(self.changes) == set(self.extras)
        if not (
            names and same_rows and all(set(row) == names for row in (*self.scores.values(), *self.changes.values()))
        ):
            raise ValueError("it does not have every metric for every edit; make the file again")

    def __repr__(self) -> str:
        return f"Comparison({', '.join(self.scores)} by {', '.join(scale.name for scale in self.metrics)})"

    @property
    def heading(self) -> str:
        return "Edits compared"

    @property
    def _others(self) -> list[str]:
        return [name for name in self.scores if name != self.baseline]

    def findings(self) -> list[str]:
        return [*map(self._finding, self.metrics), *self._cautions()]

    def _finding(self, scale: Scale) -> str:
        before = self.scores[self.baseline][scale.name]
        if not self._others:
            return f"The untouched model's {scale.title} is {_shown(before, scale)}."
        changes = {name: self.changes[name][scale.name] for name in self._others}
        clear = [name for name, change in changes.items() if change.low > 0 or change.high < 0]
        start = f"{fixed(before.value, scale.digits)} ({self.baseline})"
        if not clear:
            return f"No edit clearly moves {scale.title} from {start}: every change's 95% interval includes 0."
        most = max(clear, key=lambda name: abs(changes[name].value))
        after = fixed(self.scores[most][scale.name].value, scale.digits)
        sentence = (
            f"The edit '{most}' takes {scale.title} from {start} to {after}, a change of "
            f"{_shown(changes[most], scale, signed=True)}."
        )
        if len(changes) == 1:
            return sentence
        return (
            f"{sentence} That is the largest clear change: {len(clear)} of {len(changes)} have an interval without 0."
        )

    def _cautions(self) -> list[str]:
        return list(filter(None, [self.sentences.note("lines"), self.examples.note("contrastive examples")]))

    def tables(self) -> list[Table]:
        """One for each metric."""
        return list(map(self._table, self.metrics))

    def _table(self, scale: Scale) -> Table:
        columns = {
            "edit": list(self.scores),
            scale.title: [_shown(row[scale.name], scale) for row in self.scores.values()],
        }
        if self._others:
            changes = {name: _shown(self.changes[name][scale.name], scale, signed=True) for name in self._others}
            columns["change"] = [changes.get(name, "") for name in self.scores]
        if self.changed and self._others and scale == self.metrics[0]:
            columns["translations changed (%)"] = [fixed(self.changed[name], 1) for name in self.scores]
        if scale.name == _OFF_TARGET:
            columns["written in (%)"] = list(map(self._languages, self.scores))
        rows = [list(columns), *map(list, zip(*columns.values(), strict=True))]
        return Table(f"{scale.title[0].upper()}{scale.title[1:]} by edit", rows, note=self._note(scale))

    def _languages(self, name: str) -> str:
        """The commonest wrong ones, and always those in no language: they are not off target, but no success either."""
        prefix = f"{_OFF_TARGET}."
        shares = {key.removeprefix(prefix): share for key, share in self.extras[name].items() if key.startswith(prefix)}
        unidentified = shares.pop("unidentified", None)
        named = list(shares.items())[:_LANGUAGES_NAMED] + ([("no language", unidentified)] if unidentified else [])
        return ", ".join(f"{language} {fixed(share, 1)}" for language, share in named)

    def _note(self, scale: Scale) -> str:
        contrastive = scale.name.startswith("contrastive") and self.examples.scored
        count, noun = (
            (self.examples.scored, "contrastive example") if contrastive else (self.sentences.scored, "sentence")
        )
        parts = [f"On {count:,} {noun}{'s' * (count != 1)}, with 95% intervals."]
        if self._others:
            parts.append(f"Changes are from '{self.baseline}', paired by {noun}.")
        if scale.name in self.signatures:
            parts.append(f"sacreBLEU: {self.signatures[scale.name]}")
        return " ".join([*self._cautions(), *parts])

    def figures(self) -> list[Drawing]:
        caption = f"How far each edit moves each score from that of '{self.baseline}', with paired 95% intervals"
        return [Drawing(self.stem, caption, self._plot)] if self._others else []

    def _plot(self) -> Any:
        from fairseq_neurons.scoring.figure import plot_changes  # matplotlib takes a second to import

        changes = {name: self.changes[name] for name in self._others}
        return plot_changes(changes, self.metrics, self.baseline, self.scores[self.baseline])

    def records(self) -> list[dict[str, Any]]:
        records = []
        for name, scores in self.scores.items():
            record: dict[str, Any] = {"edit": name}
            for metric, score in scores.items():
                record |= _columns(metric, score) | _columns(f"{metric}_change", self.changes[name][metric])
            records.append(record | ({"changed": self.changed[name]} if self.changed else {}) | self.extras[name])
        languages = {key: 0.0 for record in records for key in record if key.startswith(f"{_OFF_TARGET}.")}
        return [record | languages | record for record in records]  # a language that an edit never wrote has 0

    def files(self) -> list[str]:
        return [*super().files(), f"{self.stem}.tex", *self.translation_files.values()]

    def write(self, folder: Path) -> None:
        for name, lines in self.translations.items():
            write_text(folder / self.translation_files[name], "".join(f"{line}\n" for line in lines))
        super().write(folder)


def _shown(interval: Interval, scale: Scale, *, signed: bool = False) -> str:
    value, low, high = (fixed(end, scale.digits, signed=signed) for end in astuple(interval))
    return f"{value} ({low} to {high})"


def _columns(name: str, interval: Interval) -> dict[str, float]:
    return {name: interval.value, f"{name}_low": interval.low, f"{name}_high": interval.high}
