"""How a controller that was learned from examples did on those that were held out."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, InstanceOf

from fairseq_neurons.control.judging.outcomes import KINDS, Rates
from fairseq_neurons.control.measurements import EDITS, method_title
from fairseq_neurons.interventions.controller import Controller, load_controller
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import write_csv
from fairseq_neurons.runtime.origin import Origin
from fairseq_neurons.runtime.results import Result
from fairseq_neurons.runtime.tables import Table
from fairseq_neurons.text.left_out import left_out_note

_WORDS_SHOWN = 6
_EXAMPLES_SHOWN = 8


@dataclass(frozen=True)
class MethodScores:
    """Of one method on the test examples, at the setting that the dev examples chose."""

    method: str  # one of `defaults.METHODS`; or untouched, or random-vector
    sites: list[str]
    strength: float
    neurons: int | None  # how many it sets
    examples: int  # that it was fitted to
    likelihood: float  # of a wanted piece that differs
    rates: Rates  # over the examples that ask for a change
    bleu: float  # against the wanted translations
    disturbed: int  # of the examples that ask for none

    def title(self) -> str:
        return method_title(self.method, self.strength, self.neurons)


@dataclass(frozen=True)
class Tried:
    """One test example under the controller."""

    source: str
    picked: list[int]
    wanted: str
    unwanted: str
    untouched: str
    steered: str
    outcome: str | None  # None if it asks for no change

    @property
    def picked_words(self) -> list[str]:
        words = self.source.split()
        return [words[place] for place in self.picked]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class SteeringScores(Result):
    """What `learn_controller` returns: the controller, and how each method did on the examples that were held out.

    Attributes:
        name: Of what is wanted, such as "informal".
        methods: The scores of the untouched model, of each method, and of a random vector.
        curve: Those of the controller's method when it is fitted to fewer examples.
        tried: Each test example, with the words that were picked and its translation under the controller.
        cautions: What these figures cannot show, in sentences.
        settings: The options, and how many examples each part had.
        controller: None only if its file no longer lies beside the one that was read.
        baselines: The other methods' controllers, and one draw of the random vector, by method. They are not saved.
        origin: The model, text, site and edits behind it.
    """

    kind = "steering"
    noun = "the scores of a controller"
    command = "control"
    unsaved = frozenset({"controller", "baselines"})

    name: Annotated[str, Field(pattern=r"^[\w+-]+$")]
    methods: Annotated[list[MethodScores], Field(min_length=2)]
    curve: list[MethodScores]
    tried: list[Tried]
    cautions: list[str]
    settings: dict[str, Any]
    controller: InstanceOf[Controller] | None = None
    baselines: dict[str, InstanceOf[Controller]] = field(default_factory=dict)
    origin: Origin = field(default_factory=Origin)

    def __repr__(self) -> str:
        return f"SteeringScores({self.name})"

    @property
    def heading(self) -> str:
        return f"Steering to {self.name}"

    @property
    def stem(self) -> str:
        return f"steering.{self.name}"

    @property
    def chosen(self) -> MethodScores:
        """Those of the controller."""
        return [each for each in self.methods if each.method != "random-vector"][-1]

    def findings(self) -> list[str]:
        untouched = self.methods[0].rates
        rates = self.chosen.rates
        found = [
            f"With {EDITS[self.chosen.method]}, {rates.success} of {rates.trials:,} held-out examples get the wanted "
            f"form, against {untouched.success.value:.0%} untouched, and {rates.collateral.value:.0%} of the other "
            "words change."
        ]
        if self.settings.get("rule"):
            found.append(self._of_the_rule())
        if others := [each for each in self.tried if each.outcome is None]:
            found.append(f"It changes {self.chosen.disturbed:,} of the {len(others):,} that ask for no change.")
        left_out = left_out_note(sum(self.settings["examples"].values()), self.settings["left_out"], "examples")
        return [*found, *filter(None, [left_out]), *self.cautions]

    def _of_the_rule(self) -> str:
        asking = [each for each in self.tried if each.outcome]
        words = Counter(word.strip(".,;:!?\"'").lower() for each in self.tried for word in each.picked_words)
        commonest = ", ".join(f"{word} ({count})" for word, count in words.most_common(_WORDS_SHOWN))
        found = sum(bool(each.picked) for each in asking)
        return f"Its rule picks a word in {found:,} of the {len(asking):,}" + (f": {commonest}." if words else ".")

    def tables(self) -> list[Table]:
        note = "Settings were chosen on the dev examples, and these are the test examples, with 95% intervals."
        tables = [Table(self.heading, _rows(self.methods), labels=2, note=note)]
        if self.curve:
            rows = _rows([*self.curve, self.chosen])
            sizes = ["examples", *(str(each.examples) for each in [*self.curve, self.chosen])]
            tables.append(
                Table("With fewer examples", [[size, *row[2:]] for size, row in zip(sizes, rows, strict=True)])
            )
        rows = [[each.source, " ".join(each.picked_words), each.untouched, each.steered] for each in self.tried]
        header = ["source", "picked", "untouched", "steered"]
        return [*tables, Table("Some test examples", [header, *rows[:_EXAMPLES_SHOWN]], labels=len(header))]

    def records(self) -> list[dict[str, Any]]:
        records = []
        for each in [*self.methods, *self.curve]:
            record = {name: value for name, value in vars(each).items() if name != "rates"}
            record |= {"sites": " ".join(each.sites), "trials": each.rates.trials, **each.rates.counts}
            for name, rate in {"produced": each.rates.success, "collateral": each.rates.collateral}.items():
                record |= {name: rate.value, f"{name}_low": rate.low, f"{name}_high": rate.high}
            records.append(record)
        return records

    def files(self) -> list[str]:
        """Not its controller, which stands without it."""
        return [*super().files(), f"{self.stem}.tried.csv"]

    def write(self, folder: Path) -> None:
        super().write(folder)
        rows = [vars(each) | {"picked": " ".join(each.picked_words)} for each in self.tried]
        write_csv(folder / f"{self.stem}.tried.csv", [list(rows[0]), *(row.values() for row in rows)])
        if self.controller:
            self.controller.write(folder)

    @classmethod
    def prepared(cls, fields: dict[str, Any], path: Path) -> dict[str, Any]:
        controller = None
        with suppress(InputError):
            controller = load_controller(path.parent / Path(f"to-{fields['name']}.json").name)
        return fields | {"controller": controller}


def _rows(methods: list[MethodScores]) -> list[list[str]]:
    rows = [["edit", "sites", "likelihood", "produced", "/".join(KINDS), "collateral", "BLEU"]]
    for each in methods:
        rates = each.rates
        counts = "/".join(str(rates.counts[kind]) for kind in KINDS)
        figures = [f"{each.likelihood:.3f}", str(rates.success), counts, str(rates.collateral), f"{each.bleu:.1f}"]
        rows.append([each.title(), _shortened(each.sites), *figures])
    return rows


def _shortened(sites: list[str]) -> str:
    """Such as "encoder.1,3 decoder.0,2"."""
    by_side: dict[str, list[str]] = {}
    for site in sites:
        side, _, layer = site.partition(".")
        by_side.setdefault(side if layer else f"{side} ", []).append(layer)
    return " ".join(f"{side.strip()}.{','.join(layers)}".rstrip(".") for side, layers in by_side.items())
