"""The user's verdict on each translation: good, wrong, or wrong in a named way."""

import os
from collections import Counter
from collections.abc import Collection, Iterable
from contextlib import suppress

from fairseq_neurons.probing.labels.lines import LabelLines, cleaned
from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.runtime.files import AnyPath

Labels = AnyPath | Iterable[object]

GOOD = "good"
WRONG = "error"
MOST_KINDS = 20
_SPELLINGS = {
    **dict.fromkeys(("0", "false", "no", "none", "ok", "good", "correct"), GOOD),
    **dict.fromkeys(("1", "true", "yes", "error", "bad", "wrong"), WRONG),
}
_CURE = "write 0 or ok for a good translation, and 1 or the kind of error for a wrong one"


def read_labels(labels: Labels, lines: int, scored: Collection[int]) -> dict[int, str]:
    """By line, for those of a text's `lines` that are `scored` and have a label."""
    given = LabelLines.read(labels) if isinstance(labels, str | os.PathLike) else _listed(labels)
    given.check_one_column()
    if len(given.lines) < max(scored) + 1 or any(given.lines[lines:]):
        raise InputError(
            f"{given.name} has {len(given.lines):,} lines but the text has {lines:,}: give one label for each line, "
            "a blank line where there is none, and no heading"
        )
    found = {line: _label(given, line) for line in given.filled if line in scored}
    counts = Counter(found.values())
    if GOOD not in counts or len(counts) == 1:
        lacking = "good" if GOOD not in counts else "wrong"
        raise InputError(f"{given.name} marks no translation as {lacking}, and an AUC needs both: {_CURE}")
    if len(counts) > MOST_KINDS + 1:
        raise InputError(f"{given.name} names {len(counts) - 1:,} kinds of error, and the limit is {MOST_KINDS}")
    return found


def _listed(labels: Iterable[object]) -> LabelLines:
    """None and NaN stand for no label."""
    spelled = ["" if label is None else cleaned(str(label)) for label in labels]
    return LabelLines("the list of labels", ["" if label in ("nan", "<NA>") else label for label in spelled])


def _label(given: LabelLines, line: int) -> str:
    label = given.label(line).casefold()
    number = None
    with suppress(ValueError):
        number = float(label.replace(",", "."))
    if number is None:
        return _SPELLINGS.get(label, label)
    if number not in (0, 1):
        raise InputError(f"{given.where(line)} has the number {label[:20]}, which is no label: {_CURE}")
    return WRONG if number else GOOD
