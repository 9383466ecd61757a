"""Minimal pairs: two sources that differ a little, with a translation of each."""

from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import lines_fingerprint
from fairseq_neurons.text.examples import ExampleRow, Examples, ExampleSet, RowShape, read_examples

MAX_PAIRS = 10_000
_SHAPE = RowShape(
    "the pairs", "a source, another source, a translation of the first and one of the second", sources=2, translations=2
)

PairsLike = ExampleSet | Examples


def as_pairs(pairs: PairsLike) -> ExampleSet:
    """A table (a `str` is a path), or a list with four sentences for each pair."""
    if isinstance(pairs, ExampleSet):
        return pairs
    found = read_examples(pairs, _SHAPE)
    if len(found.rows) > MAX_PAIRS:
        raise InputError(
            f"{found.name} has {len(found.rows):,} pairs, and the limit is {MAX_PAIRS:,}: use a part of it"
        )
    return found.without(_what_is_equal)


def pairs_fingerprint(pairs: ExampleSet) -> str:
    return lines_fingerprint("\t".join(row.sources + row.translations) for row in pairs.rows)


def _what_is_equal(row: ExampleRow) -> str | None:
    if len(set(row.sources)) == 1:
        return "the two sources are equal"
    return "the two translations are equal" if len(set(row.translations)) == 1 else None
