"""One schema for Python, files and the explorer; and what an edit is called in the results made under it."""

import threading
from functools import partial

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import fairseq_neurons
from fairseq_neurons import (
    BUNDLE,
    AddToNeurons,
    Apply,
    Erase,
    EraseHeads,
    InputError,
    ProjectOut,
    ScaleNeurons,
    SetNeurons,
    SetStates,
    Steer,
    extract,
    intervene,
    load_controller,
    read_states,
)
from fairseq_neurons.interventions.describing import describe
from fairseq_neurons.interventions.edit_lines import LineReader, as_call, as_line

PAST = BUNDLE / "to-past.json"
NUMBERS = st.lists(st.integers(0, 99), min_size=1, max_size=4, unique=True)
VALUES = st.floats(-1e9, 1e9).map(lambda value: value + 0.0)
PLACES = st.fixed_dictionaries(
    {}, optional={"site": st.just("encoder.0"), "words": NUMBERS, "lines": NUMBERS, "member": st.integers(0, 2)}
)
BY_NEURON = st.dictionaries(st.integers(0, 99), VALUES, min_size=1, max_size=4)
MAKERS = st.one_of(
    st.builds(partial, st.sampled_from([SetNeurons, AddToNeurons, ScaleNeurons]), BY_NEURON),
    st.builds(partial, st.sampled_from([Erase, EraseHeads]), NUMBERS),
    st.builds(partial, st.just(ProjectOut), st.lists(st.floats(0.1, 9), min_size=1, max_size=3)),
    st.builds(partial, st.just(Steer), st.just(PAST), strength=st.none() | VALUES),
)


def said(edit):
    return describe([(edit, "encoder")])


@settings(max_examples=60, derandomize=True, deadline=None)
@given(MAKERS, PLACES)
def test_an_edit_reads_back_from_its_line_and_from_its_python(make, place):
    edit = make(**place)
    from_line = LineReader(lambda _, name: load_controller(name)).read(as_line(edit, lambda _: str(PAST)), "line 1")
    from_call = eval(as_call(edit, lambda _: str(PAST)), {type(edit).__name__: type(edit)})
    assert said(from_line) == said(from_call) == said(edit)
    assert getattr(fairseq_neurons, type(edit).__name__) is type(from_line)


@pytest.mark.parametrize("convert", [np.asarray, torch.tensor, list])
def test_a_vector_has_a_value_for_every_neuron(model, convert):
    vector = np.linspace(-1, 1, 192)
    (before,) = read_states(model, ["Hello there."])
    with intervene(model, AddToNeurons(convert(vector))):
        (after,) = read_states(model, ["Hello there."])
    np.testing.assert_allclose(after.values, before.values + vector, atol=1e-6)
    with pytest.raises(InputError, match="has 2 numbers.*192 neurons"), intervene(model, SetNeurons(convert([3, 5]))):
        pass


def test_python_takes_numbers_as_a_file_does():
    for numbers in ("1-3", range(1, 4), np.arange(1, 4), torch.arange(1, 4), list(np.arange(1, 4))):
        assert Erase(numbers, words=np.int64(2)).neurons == (1, 2, 3)
    assert Erase(3, words=2).words == (2,)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Erase(np.array([True, False])), "whole number"),
        (lambda: Erase([0.5]), "whole number"),
        (lambda: Erase(None), "whole number"),
        (lambda: Erase({1: 2}), "whole number"),
        (lambda: Erase([1], mean="mine.store"), "a Store"),
        (lambda: Erase([1], site=3), "encoder.0"),
        (lambda: Erase([1], member="0"), "whole number"),
        (lambda: AddToNeurons(np.ones((2, 3))), "a vector"),
        (lambda: AddToNeurons({1: "much"}), "finite"),
        (lambda: SetNeurons({"one": 1}), "whole number"),
        (lambda: ProjectOut("d.npy"), "must be a vector"),
        (lambda: SetStates([["a"]]), "rows of finite numbers"),
        (lambda: Steer(3), "a controller, or its file"),
        (lambda: Steer(PAST, strength="2"), "finite"),
    ],
)
def test_a_bad_field_is_an_input_error(make, message):
    with pytest.raises(InputError, match=message):
        make()


FACTOR = 1


class Scaling(torch.nn.Module):
    def __init__(self, factor):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.tensor(float(factor)))

    def forward(self, states):
        return states * self.weight


def recursive(factor):
    def scale(states, times=2):
        return scale(states * factor, times - 1) if times else states

    return scale


@pytest.mark.parametrize(
    "scaling",
    [
        lambda k: lambda h: h * k,
        lambda k: lambda h, k=k: h * k,
        lambda k: eval(f"lambda h: h * {k}"),
        lambda k: eval("lambda h: sum(h * k for _ in 'a')", {"k": np.array(k)}),
        lambda k: partial(torch.mul, other=k),
        lambda k: Scaling(k).forward,
        Scaling,
        recursive,
    ],
)
def test_a_function_is_known_by_its_values(scaling):
    assert said(Apply(scaling(2))) == said(Apply(scaling(2))) != said(Apply(scaling(3)))


def test_a_function_that_cannot_be_looked_into_is_like_no_other():
    lock = threading.Lock()
    edit = Apply(lambda states: lock and states)
    assert said(edit) != said(edit)


def test_origins_follow_a_value_that_changes_inside_the_block(model, tmp_path, monkeypatch):
    origins = []
    with intervene(model, Apply(lambda states: states * FACTOR)):
        for number, factor in enumerate((2, 3, 2)):
            monkeypatch.setitem(globals(), "FACTOR", factor)
            origins.append(extract(model, ["Hello there."], tmp_path / f"{number}.store").origin)
    assert origins[0].edits == origins[2].edits != origins[1].edits
