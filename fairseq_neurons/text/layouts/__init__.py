"""The ways in which published text is laid out, other than a sentence a line. Each is read as a table."""

from collections.abc import Sequence

from fairseq_neurons.text.choice import FileChoice
from fairseq_neurons.text.layouts.delimited import read_delimited
from fairseq_neurons.text.layouts.fairseq_output import read_fairseq_output
from fairseq_neurons.text.layouts.json_records import read_json_records
from fairseq_neurons.text.layouts.numbered import read_numbered
from fairseq_neurons.text.layouts.segments import read_segments
from fairseq_neurons.text.table import TextTable


def table_in(lines: Sequence[str], name: str, choice: FileChoice, *, expected: bool = False) -> TextTable | None:
    """None for plain text. Where several columns are `expected`, any commas that divide the lines evenly will do."""
    expected = expected or choice.ending in (".csv", ".tsv") or choice.columns not in ((), ("1",))
    return (
        read_fairseq_output(lines, name)
        or read_json_records(lines, name)
        or read_segments(lines, name)
        or read_delimited(lines, name, expected=expected, named=choice.columns)
        or read_numbered(lines, name)
    )
