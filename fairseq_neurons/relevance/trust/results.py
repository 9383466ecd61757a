"""The translations of a text, ranked by suspicion."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from itertools import groupby, islice
from pathlib import Path
from typing import Any

from fairseq_neurons.relevance.trust.aucs import ALL, Auc, aucs_of
from fairseq_neurons.relevance.trust.labels import GOOD, Labels, read_labels
from fairseq_neurons.relevance.trust.lines import ScoredLine, is_empty
from fairseq_neurons.runtime.files import write_csv, write_json
from fairseq_neurons.runtime.origin import Origin
from fairseq_neurons.runtime.results import Result
from fairseq_neurons.runtime.tables import Table, fixed

FILE = "suspicion.json"
RANKED = "suspicion.csv"
AUCS = "auc.csv"
NOT_CHECKED = "not checked"  # the setting `negations`, if there was no list to go by

_ROWS_IN_A_TABLE = 20
_FEW = 10  # labelled translations of a class, whose resamples give too narrow an interval
_TOO_FEW = f"With under {_FEW} translations on either side, the intervals are too narrow."
_NO_NEGATIONS = "Negation was not checked, since these languages have no built-in list: give --negations."
_TITLES = {
    "suspicion": "suspicion",
    "log_probability": "log-probability",
    "source_share": "source's share",
    "source_length": "source's length",
}


@dataclass(frozen=True, repr=False)
class Suspicion(Result):
    """How far each translation of a text can be trusted. `score_suspicion` makes it.

    Attributes:
        lines: One for each line that has a sentence. It has `line` (from 0), the words of `source` and `target`,
            `suspicion`, `log_probability`, `source_share`, `flags` and `label`.
        origin: The model, text and edits behind it.
        settings: The options that made it.
    """

    kind = "suspicion"
    noun = "a ranking of translations"
    command = "relevance"
    max_bytes = 1 << 30

    lines: Sequence[ScoredLine]
    origin: Origin
    settings: dict[str, Any]

    def __repr__(self) -> str:
        return f"Suspicion({len(self.lines)} translations)"

    def by_suspicion(self) -> list[ScoredLine]:
        """The lines, the most suspicious first."""
        return sorted(self.lines, key=lambda line: -line.suspicion)

    def labelled(self, labels: Labels) -> "Suspicion":
        """The same scores with these labels, without running the model again.

        Args:
            labels: A file or a list with a label for each line of the text: 0 or "ok" for a good translation, 1 or the
                kind of error for a wrong one, and a blank or None where it is not known.
        """
        numbers = {line.line for line in self.lines}
        found = read_labels(labels, self.settings.get("lines", max(numbers) + 1), numbers)
        return replace(self, lines=[replace(line, label=found.get(line.line)) for line in self.lines])

    @cached_property
    def aucs(self) -> list[Auc]:
        """With labels: for all `errors` and each kind, each `score`'s `auc`, and how far it is `behind` suspicion."""
        return aucs_of(self.lines)

    # What it shows.

    def findings(self) -> list[str]:
        flagged = sum(bool(line.flags) for line in self.lines)
        sentences = [f"{flagged:,} of {len(self.lines):,} sentences are flagged. A flag is a hint, not a verdict."]
        if empty := sum(is_empty(line.source, line.target) for line in self.lines):
            sentences.append(f"Empty translations, which rank first: {empty:,}.")
        return [*sentences, *self._on_labels(), *self._on_gaps()]

    def _on_labels(self) -> list[str]:
        if not self.aucs:
            return []
        ours, *others = (each for each in self.aucs if each.errors == ALL)
        beside = ", ".join(f"the {_TITLES[each.score]} {each.auc:.2f}" for each in others)
        labelled = [line for line in self.lines if line.label is not None]
        alarms = sum(bool(line.flags) for line in labelled if line.label == GOOD)
        found = sum(bool(line.flags) for line in labelled) - alarms
        return [
            f"At telling the {ours.wrong:,} translations labelled wrong from the {ours.good:,} good ones, suspicion "
            f"has an AUC of {ours.auc:.2f}. Beside it: {beside}. Chance is 0.50.",
            f"A flag is on {found:,} of the wrong ones, and on {alarms:,} of the good ones.",
            *([_TOO_FEW] if min(ours.wrong, ours.good) < _FEW else []),
        ]

    def _on_gaps(self) -> list[str]:
        sentences = [_NO_NEGATIONS] if self.settings.get("negations") == NOT_CHECKED else []
        if lines := self.settings.get("lines_left_out"):
            sentences.append(f"Lines left out for their length: {lines:,}.")
        if self.aucs and (unlabelled := sum(line.label is None for line in self.lines)):
            sentences.append(f"Lines without a label, which take no part in the AUCs: {unlabelled:,}.")
        return sentences

    def tables(self) -> list[Table]:
        return [self._worst(), *([self.auc_table()] if self.aucs else [])]

    def _worst(self) -> Table:
        scores = ["suspicion", "log_probability", "source_share"]
        rows = [["line", "source", "translation", "flags", *map(_TITLES.__getitem__, scores)]]
        for record in islice(self._records(), _ROWS_IN_A_TABLE):
            numbers = ["" if record[score] is None else fixed(record[score], 2) for score in scores]
            rows.append([*(str(record[column]) for column in rows[0][:4]), *numbers])
        note = " ".join(["Lines count from 1.", *self._on_gaps()])
        return Table("The most suspicious sentences", rows, labels=4, note=note)

    def auc_table(self) -> Table:
        """The `aucs`, for people."""
        scores = list(dict.fromkeys(each.score for each in self.aucs))
        rows = [["labelled as", "translations", *map(_TITLES.__getitem__, scores)]]
        for (errors, wrong), own in groupby(self.aucs, key=lambda each: (each.errors, each.wrong)):
            cells = {each.score: f"{each.auc:.2f}" for each in own}
            rows.append([errors, f"{wrong:,}", *(cells.get(score, "") for score in scores)])
        note = (
            f"Each row is against the {self.aucs[0].good:,} good translations. Intervals are 95%, and chance is 0.50."
        )
        if any(min(each.wrong, each.good) < _FEW for each in self.aucs):
            note += f" {_TOO_FEW}"
        return Table("How well each score finds the labelled errors (AUC)", rows, note=note)

    def records(self) -> list[dict[str, Any]]:
        return list(self._records())

    def _records(self) -> Iterator[dict[str, Any]]:
        has_labels = any(line.label for line in self.lines)
        for line in self.by_suspicion():
            yield {
                "line": line.line + 1,
                "suspicion": line.suspicion,
                "log_probability": line.log_probability,
                "source_share": line.source_share,
                **({"label": line.label} if has_labels else {}),
                "flags": line.described_flags(),
                "source": " ".join(line.source),
                "translation": " ".join(line.target),
            }

    # Its files.

    def files(self) -> list[str]:
        return [FILE, *self.csv_files]

    @property
    def csv_files(self) -> list[str]:
        return [RANKED, AUCS] if any(line.label for line in self.lines) else [RANKED]

    def write(self, folder: Path) -> None:
        write_json(folder / FILE, self.to_fields())
        self.write_csv_files(folder)

    def write_csv_files(self, folder: Path) -> None:
        _write_records(folder / RANKED, self.records())
        if self.aucs:
            _write_records(folder / AUCS, list(map(_auc_record, self.aucs)))


def _auc_record(auc: Auc) -> dict[str, Any]:
    record = asdict(auc)
    for name in ("auc", "behind"):
        interval = record.pop(name)
        record |= {name: interval["value"], f"{name}_low": interval["low"], f"{name}_high": interval["high"]}
    return record


def _write_records(path: Path, records: Sequence[dict[str, Any]]) -> None:
    write_csv(path, [*records[:1], *(record.values() for record in records)])
