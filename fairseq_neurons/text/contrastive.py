"""Contrastive test sets: for each source, a right translation and one or more wrong ones."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.text.examples import ExampleRow, Examples, ExampleSet, RowShape, as_table, examples_in
from fairseq_neurons.text.reading import Text, canonical
from fairseq_neurons.text.table import TextTable

_SHAPE = RowShape(
    "the contrastive examples",
    "a source, its right translation and at least one wrong one",
    sources=1,
    translations=2,
    more_translations=True,
)


@dataclass(frozen=True)
class ContrastiveSet:
    """The two texts have a line for each translation. An example's right one comes first."""

    examples: ExampleSet
    error_types: Mapping[tuple[int, str], str] = field(
        default_factory=dict
    )  # by a row's number and a wrong translation

    @cached_property
    def sources(self) -> Text:
        return self.examples.text(lambda row: row.sources * len(row.translations))

    @cached_property
    def translations(self) -> Text:
        return self.examples.text(lambda row: row.translations)

    @cached_property
    def starts(self) -> list[int]:
        """Each example's first line."""
        return list(itertools.accumulate((len(row.translations) for row in self.examples.rows[:-1]), initial=0))


def read_contrastive(given: Examples) -> ContrastiveSet:
    """From a table, from a list of rows, or from the JSON of a published set."""
    table = as_table(given, _SHAPE)
    records = {row.number: row.record for row in table.rows if isinstance(row.record, dict)}
    if any({"errors", "true_ind"} & record.keys() for record in records.values()):
        table = _published(table)
    examples = examples_in(table, _SHAPE)
    examples = replace(examples, rows=tuple(map(_without_copies, examples.rows)))
    return ContrastiveSet(examples.without(_has_no_rival), _error_types(records))


def _error_types(records: Mapping[int, dict[str, Any]]) -> dict[tuple[int, str], str]:
    types = {}
    for number, record in records.items():
        for error in record.get("errors") or ():
            if isinstance(error, dict) and error.get("contrastive") and error.get("type"):
                types[number, " ".join(canonical(error["contrastive"]).split())] = str(error["type"])
    return types


def _without_copies(row: ExampleRow) -> ExampleRow:
    right, *wrong = row.translations
    return replace(row, translations=(right, *(each for each in wrong if each != right)))


def _has_no_rival(row: ExampleRow) -> str | None:
    return "the wrong translation equals the right one" if len(row.translations) == 1 else None


def _published(table: TextTable) -> TextTable:
    rows = []
    for row in table.rows:
        if row.record is None and table.unit == "line":
            continue
        try:
            cells = _sentences(row.record) if row.record else []
            rows.append(replace(row, cells=(*((cell or "").strip() for cell in cells), "", "", ""), record={}))
        except (KeyError, TypeError, IndexError, AttributeError):
            raise InputError(
                f'{table.where(row)}: give its "source", its "reference" and "errors" with a "contrastive" each, '
                'or its "src", a list "dst" and the index "true_ind" of the right one'
            ) from None
    return replace(table, rows=rows, header=(), chosen=True)


def _sentences(entry: dict[str, Any]) -> list[str | None]:
    """As LingEval97, MuCoW and ContraPro list them, or as the sets of Voita et al. (2019) do."""
    if "true_ind" in entry:
        wrong = entry["dst"].copy()
        right = wrong.pop(entry["true_ind"])
        return [entry["src"], right, *wrong]
    source = entry["source"] if "source" in entry else entry["src segment"]
    right = entry["reference"] if "reference" in entry else entry["ref segment"]
    return [source, right, *(error and error["contrastive"] for error in entry["errors"] or ())]
