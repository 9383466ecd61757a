"""Finding where two files stop translating each other, on the bundled sample with planted shifts."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_neurons.text import correspondence
from fairseq_neurons.text.correspondence import LineShift, are_unrelated, find_shift

SLIPS = {
    "a line lost": (-1, lambda lines, at: [*lines[:at], *lines[at + 1 :], "Y una frase más."]),
    "a line lost, and a blank at the end": (-1, lambda lines, at: [*lines[:at], *lines[at + 1 :], ""]),
    "a line lost, so that the file is shorter": (-1, lambda lines, at: [*lines[:at], *lines[at + 1 :]]),
    "a line too many": (1, lambda lines, at: [*lines[:at], "Capítulo primero", *lines[at:-1]]),
    "a blank too many": (1, lambda lines, at: [*lines[:at], "", *lines[at:-1]]),
    "two lines too many": (2, lambda lines, at: [*lines[:at], "Capítulo primero", "", *lines[at:-2]]),
}


@pytest.mark.parametrize("slip", SLIPS)
@pytest.mark.parametrize("at", [0, 1, 17, 30, 48])
def test_a_shift_is_found_where_it_starts(sample, slip, at):
    offset, shifted = SLIPS[slip]
    shift = find_shift(sample[0][:60], shifted(sample[1][:60], at))
    assert shift.offset == offset and abs(shift.line - at) <= 2


def test_a_shift_that_a_later_slip_undoes(sample):
    source, target = sample
    shift = find_shift(source, [*target[:700], *target[701:730], "Fin.", *target[730:]])
    assert shift.offset == -1 and abs(shift.line - 700) <= 2


def test_blocks_change_nothing(sample, monkeypatch):
    source, target = sample[0][:100], [*sample[1][:55], *sample[1][56:101]]
    whole = correspondence._evidence(source, target)
    monkeypatch.setattr(correspondence, "_BLOCK", 7)
    assert (correspondence._evidence(source, target) == whole).all()


@given(st.integers(0, 1100), st.integers(1, 100), st.floats(0, 0.9))
def test_lines_that_correspond_pass_however_many_are_blank(sample, start, size, blank):
    draw = random.Random(start)
    source, target = (side[start : start + size] for side in sample)
    target = ["" if draw.random() < blank else line for line in target]
    assert find_shift(source, target) is None and not are_unrelated(source, target)


def test_a_few_wrong_translations_are_no_shift(sample):
    source, target = (side[:40] for side in sample)
    for line in (3, 4, 20, 39):
        target[line] = sample[1][500 + line]
    assert find_shift(source, target) is None and not are_unrelated(source, target)


def test_another_text_of_the_same_length_is_unrelated_and_no_shift(sample):
    source, target = sample[0][:300], sample[1][600:900]
    assert are_unrelated(source, target) and find_shift(source, target) is None


def test_the_message_counts_lines_from_one():
    described = LineShift(line=20, offset=-1).describe(lambda line: f"line {line + 1}")
    assert described == "from about line 21 on, each translation stands one line above its source"
