"""What fairseq-generate and fairseq-interactive print: S-, T-, H- and D- lines, in any order, among log lines."""

import re
from collections.abc import Sequence

from fairseq_neurons.runtime.errors import InputError
from fairseq_neurons.text.layouts.sampling import first_lines
from fairseq_neurons.text.table import TableRow, TextTable

_LINE = re.compile(r"([DHST])-(\d{1,7})\t(.*)", re.DOTALL)
_SCORE = re.compile(r"-?(?:\d+\.\d+(?:e[-+]\d+)?|\de[-+]\d+|inf|nan)(?:\t|\s*$)")


def read_fairseq_output(lines: Sequence[str], name: str) -> TextTable | None:
    """A row for each sentence's number, with its best hypothesis. One that fairseq skipped is blank."""
    sample = first_lines(lines)
    printed = [match for match in map(_LINE.fullmatch, sample) if match]
    if 2 * len(printed) <= len(sample) and not any(_SCORE.match(match[3]) for match in printed):
        return None
    columns: dict[str, dict[int, str]] = {}
    numbers: dict[int, int] = {}
    previous = None
    for number, line in enumerate(lines, 1):
        if match := _LINE.fullmatch(line.lstrip()):
            letter, sentence, text = match[1], int(match[2]), match[3]
            if sentence in columns.get(letter, ()) and sentence != previous:
                raise InputError(f"{name}, line {number}: a second {letter}-{sentence}; give the output of one run")
            score = _SCORE.match(text) if letter in "DH" else None
            columns.setdefault(letter, {}).setdefault(sentence, text[score.end() if score else 0 :].strip())
            numbers.setdefault(sentence, number)
            previous = sentence
    header = tuple(sorted(columns))
    rows = []
    for sentence in range(max(numbers) + 1):
        cells = tuple(columns[letter].get(sentence, "") for letter in header)
        rows.append(TableRow(numbers.get(sentence, len(lines)), cells if any(cells) else ()))
    return TextTable(name, rows, header, "fairseq's output")
