"""The results of a control sweep."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, InstanceOf

from fairseq_neurons.control.figure import plot_control
from fairseq_neurons.control.judging.outcomes import KINDS
from fairseq_neurons.control.measurements import EDITS, SHOWN, Conversion, Measurement
from fairseq_neurons.interventions.controller import Controller, load_controller
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.figures import Drawing
from fairseq_neurons.runtime.files import numbered_apart, write_csv
from fairseq_neurons.runtime.origin import Origin
from fairseq_neurons.runtime.results import Result
from fairseq_neurons.runtime.tables import Table

TRIALS_FILE = "control-trials.csv"


def controller_names(to_values: Sequence[str]) -> list[str]:
    """The stems of their files."""
    return numbered_apart(["to-" + re.sub(r"[^\w+-]", "_", value)[:80] for value in to_values])


@dataclass(frozen=True, eq=False, repr=False)
class ControlSweep(Result):
    """How well each edit steers. `control_sweep` makes it.

    Attributes:
        directions: For each change, such as from present to past, its points on dev and test trials.
        settings: The options that made it.
        controllers: By their files' stems, such as "to-past".
        origin: The model, text, site and edits behind it.
    """

    kind = "control"
    noun = "a control sweep"
    command = "control"
    unsaved = frozenset({"controllers"})  # each has a file of its own

    directions: Annotated[list[Conversion], Field(alias="control", min_length=1)]
    settings: dict[str, Any]
    controllers: dict[str, InstanceOf[Controller]] = field(default_factory=dict)
    origin: Origin = field(default_factory=Origin)

    def __repr__(self) -> str:
        return f"ControlSweep({', '.join(each.title() for each in self.directions)})"

    def findings(self) -> list[str]:
        return [_finding(conversion) for conversion in self.directions]

    def table(self) -> list[list[str]]:
        """For people to read: the settings chosen on the dev trials, scored on the test trials."""
        rows = [["", "edit", "trials", *SHOWN, "/".join(KINDS), "BLEU"]]
        for conversion in self.directions:
            for place, measurement in enumerate(conversion.chosen().values()):
                rates = measurement.rates
                bleu = measurement.bleu
                row = ["" if place else conversion.title(), measurement.title(), str(rates.trials)]
                row += [str(getattr(rates, name) or "") for name in SHOWN]
                row.append("/".join(str(rates.counts[kind]) for kind in KINDS))
                row.append(f"{bleu.value:.1f} ({bleu.low:.1f}-{bleu.high:.1f})" if bleu else "")
                rows.append(row)
        return rows

    def tables(self) -> list[Table]:
        note = "Chosen on dev trials, scored on test trials, with 95% intervals."
        for conversion in self.directions:
            if sites := conversion.chosen()[conversion.method].sites:
                note += f" To {conversion.to_value}, the controller edits {', '.join(sites)}."
        cautions = [caution for conversion in self.directions for caution in conversion.cautions]
        return [Table("Steering", self.table(), labels=2, note=" ".join([note, *cautions]))]

    def figures(self) -> list[Drawing]:
        caption = "Clean success, success, collateral change and BLEU as the edit grows stronger."
        return [Drawing(self.stem, caption, partial(plot_control, self))]

    def records(self) -> list[dict[str, Any]]:
        records = []
        for conversion in self.directions:
            records += [_record(conversion, "test", measurement) for measurement in conversion.test]
            records += [_record(conversion, "dev", measurement) for measurement in conversion.dev]
        return records

    def files(self) -> list[str]:
        """Not its controllers, which cost hours and stand without it."""
        return [*super().files(), TRIALS_FILE]

    def write(self, folder: Path) -> None:
        super().write(folder)
        rows = [row for conversion in self.directions for row in _trial_rows(conversion)]
        if rows:
            write_csv(folder / TRIALS_FILE, [list(rows[0]), *(row.values() for row in rows)])
        for name, controller in self.controllers.items():
            replace(controller, name=name).write(folder)

    @classmethod
    def prepared(cls, fields: dict[str, Any], path: Path) -> dict[str, Any]:
        """With the controllers that still lie beside it. Format 1 keeps its origin among the settings."""
        controllers = {}
        for name in controller_names([conversion["to_value"] for conversion in fields["control"]]):
            with suppress(InputError):
                controllers[name] = load_controller(path.parent / f"{name}.json")
        return {"origin": fields["settings"].get("origin", {}), **fields, "controllers": controllers}


def _finding(conversion: Conversion) -> str:
    chosen = conversion.chosen()
    rates = chosen[conversion.method].rates
    edit = EDITS[conversion.method]
    cleanly = f" cleanly in {rates.clean}, and by the paper's measure" if rates.clean else ""
    sentences = [
        f"{conversion.title()}: {edit} succeeds{cleanly} in {rates.success} of {rates.trials:,} trials, and changes "
        f"{rates.collateral.value:.0%} of the other words."
    ]
    if "random" in chosen:
        sentences.append(f"Random neurons succeed in {chosen['random'].rates.success.value:.0%}.")
    for method in ("mean-difference", "random-vector"):
        if method in chosen and method != conversion.method:
            other = chosen[method].rates
            how = "is clean" if other.clean else "succeeds"
            sentences.append(f"{EDITS[method].capitalize()} {how} in {(other.clean or other.success).value:.0%}.")
    if "picked" in chosen and (picked := chosen["picked"].rates.clean):
        sentences.append(f"Where it picks its own words, {picked.value:.0%} are clean.")
    if "rewritten" in chosen and (rewritten := chosen["rewritten"].rates.clean):
        sentences.append(f"Rewriting the source instead is clean in {rewritten.value:.0%}.")
    return " ".join([*sentences, *conversion.cautions])


def _trial_rows(conversion: Conversion) -> Iterator[dict[str, Any]]:
    for trial in conversion.trials:
        for method, after in trial["after"].items():
            yield {
                "property": conversion.property,
                "to_value": conversion.to_value,
                "method": method,
                "line": trial["line"],
                "source": after.get("source", trial["source"]),
                "word": trial["word"],
                "picked": " ".join(map(str, after.get("picked", ()))),
                "lemma": trial["lemma"],
                "before": trial["before"],
                "after": after["translation"],
                **{name: after[name] for name in ("verdict", "outcome", "faithful")},
            }


def _record(conversion: Conversion, split: str, measurement: Measurement) -> dict[str, Any]:
    record = {name: getattr(conversion, name) for name in ("property", "from_value", "to_value")}
    record["split"] = split
    record |= {name: getattr(measurement, name) for name in ("method", "neurons", "strength", "alpha", "chosen")}
    record["sites"] = " ".join(measurement.sites)
    record["trials"] = measurement.rates.trials
    record |= {kind: measurement.rates.counts[kind] for kind in KINDS}
    for name, interval in measurement.intervals().items():
        record[name] = interval and interval.value
        record[f"{name}_low"] = interval and interval.low
        record[f"{name}_high"] = interval and interval.high
    return record
