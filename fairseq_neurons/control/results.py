"""The results of a control sweep, and its JSON and CSV files."""

from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from fairseq_neurons.control.outcomes import KINDS, Rate, Rates
from fairseq_neurons.interventions.controller import Controller
from fairseq_neurons.runtime.files import write_csv, write_json

FORMAT = 1
_RATES = ("success", "faithful", "collateral")


@dataclass(frozen=True)
class Point:
    method: str  # untouched, neurons, random or learned
    neurons: int | None
    strength: float
    alpha: float | None  # the value that the best neuron was set to
    rates: Rates
    bleu: Rate | None = None  # on the test trials only
    chosen: bool = False  # on the dev trials

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "Point":
        rates = saved["rates"] | {name: saved["rates"][name] and Rate(**saved["rates"][name]) for name in _RATES}
        return replace(cls(**saved), rates=Rates(**rates), bleu=saved["bleu"] and Rate(**saved["bleu"]))


@dataclass(frozen=True)
class Direction:
    property: str
    from_value: str
    to_value: str
    neurons: list[int]  # best first
    test: list[Point]
    dev: list[Point]
    examples: list[dict[str, Any]]

    def title(self) -> str:
        return f"{self.property}: {self.from_value} → {self.to_value}"


@dataclass(frozen=True, repr=False)
class ControlSweep:
    directions: list[Direction]
    settings: dict[str, Any]
    controllers: dict[str, Controller] = field(default_factory=dict)  # by file stem

    def __repr__(self) -> str:
        return f"ControlSweep({', '.join(each.title() for each in self.directions)})"

    def table(self) -> list[list[str]]:
        """For people to read: the settings chosen on the dev trials, scored on the test trials."""
        rows = [["", "edit", "trials", "from/to/both/neither", *_RATES, "BLEU"]]
        for direction in self.directions:
            for place, point in enumerate(each for each in direction.test if each.chosen):
                rates, setting = point.rates, f" k={point.neurons} β={point.strength:g}"
                setting = {"untouched": "", "learned": f" × {point.strength:g}"}.get(point.method, setting)
                row = ["" if place else direction.title(), point.method + setting, str(rates.trials)]
                row += ["/".join(str(rates.counts[kind]) for kind in KINDS)]
                row += [str(getattr(rates, name) or "") for name in _RATES]
                bleu = point.bleu
                rows.append([*row, f"{bleu.value:.1f} ({bleu.low:.1f}-{bleu.high:.1f})" if bleu else ""])
        return rows

    def save(self, folder: Path) -> None:
        for name, controller in self.controllers.items():
            controller.save(folder / f"{name}.json")
        header = ["property", "from_value", "to_value", "split", "method", "neurons", "strength", "alpha", "chosen"]
        header += ["trials", *KINDS, *(name + end for name in (*_RATES, "bleu") for end in ("", "_low", "_high"))]
        rows: list[list[Any]] = [header]
        for each in self.directions:
            for split, point in [("test", one) for one in each.test] + [("dev", one) for one in each.dev]:
                row: list[Any] = [each.property, each.from_value, each.to_value, split, point.method, point.neurons]
                row += [point.strength, point.alpha, point.chosen, point.rates.trials]
                row += [point.rates.counts[kind] for kind in KINDS]
                for rate in (*(getattr(point.rates, name) for name in _RATES), point.bleu):
                    row += asdict(rate).values() if rate else [None] * 3
                rows.append(row)
        write_csv(folder / "control.csv", rows)
        fields = {"format": FORMAT, "settings": self.settings, "control": list(map(asdict, self.directions))}
        write_json(folder / "control.json", fields)

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "ControlSweep":
        directions = [
            Direction(**each | {split: list(map(Point.from_json, each[split])) for split in ("test", "dev")})
            for each in saved["control"]
        ]
        return cls(directions, saved["settings"])
