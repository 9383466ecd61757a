"""Whatever decides a result is in its origin, and in the key of its parts."""

import json
from contextlib import ExitStack

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from support import ROOT, write_lines

from fairseq_neurons import (
    Apply,
    Erase,
    InputError,
    ScaleNeurons,
    SetNeurons,
    Store,
    extract,
    intervene,
    load_model,
    load_ranking,
)
from fairseq_neurons.demo import TRANSFORMER
from fairseq_neurons.model.inputs.batches import as_sentence
from fairseq_neurons.model.provenance import computation_key, origin_of, resumable_on
from fairseq_neurons.model.running.decoding import Decoding
from fairseq_neurons.runtime.calls import facts_of

LINES = ["Nobody's well-known neighbour was unbelievably tired.", "The Dog sleeps."]
USUAL = {"tokenizer": "moses", "bpe": "subword_nmt", "cpu": True, "beam": 2, "max_len_b": 12}


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    """The codes always have one path, so that only their contents can tell them apart."""
    path = tmp_path_factory.mktemp("codes") / "codes"
    codes = (TRANSFORMER / "bpecodes").read_text("utf-8").splitlines()

    def loaded(merges=None, **flags):
        write_lines(path, codes[:merges])
        return load_model(TRANSFORMER, TRANSFORMER / "model1.pt", **USUAL | {"bpe_codes": path} | flags)

    return loaded


def outcome(model):
    """The key, and the translations with the scores of their pieces."""
    decoding = Decoding(model)
    key = facts_of(computation_key(model))
    (batch,) = decoding.batches((line, as_sentence(model, text, "")) for line, text in enumerate(LINES))
    found = decoding.search(batch)
    with torch.no_grad():
        states = decoding.follow(batch, found).features
    return key, ([each.line for each in found], states.float().sum().item())


@pytest.fixture(scope="module")
def usual(load):
    model = load()
    return model, *outcome(model)


@pytest.mark.parametrize(
    "change",
    [
        {"merges": 1500},
        {"moses_no_dash_splits": True},
        {"moses_no_escape": True},
        {"lowercase": True},
        {"bf16": True},
        {"model_overrides": "{'no_scale_embedding': True}"},
    ],
    ids=lambda change: next(iter(change)),
)
def test_a_model_that_is_loaded_otherwise_has_another_key(change, load, usual):
    key, result = outcome(load(**change))
    assert key != usual[1]
    assert result != usual[2] or "moses_no_escape" in change or "moses_no_dash_splits" in change


def test_loading_it_again_gives_the_same_key(load, usual):
    assert outcome(load()) == usual[1:]


SEARCHES = {
    "beam": st.integers(1, 4),
    "lenpen": st.sampled_from([0.0, 1.0, 3.0]),
    "unkpen": st.sampled_from([-20.0, 0.0]),
    "min_len": st.integers(1, 11),
    "max_len_b": st.integers(2, 12),
    "no_repeat_ngram_size": st.sampled_from([0, 2]),
    "temperature": st.sampled_from([0.3, 1.0]),
    "unnormalized": st.booleans(),
}
NUMBERS = st.sampled_from([0.0, 2.0, 2.000001, 50.0])
NEURONS = st.integers(0, 3)
PLACES = st.fixed_dictionaries({}, optional={"words": st.just([1]), "lines": st.just([1]), "site": st.just("decoder")})
EDITS = st.one_of(
    st.builds(lambda neuron, at: Erase([neuron], **at), NEURONS, PLACES),
    st.builds(lambda neuron, value: Erase([neuron], mean=np.full(192, value)), NEURONS, NUMBERS),
    st.builds(lambda neuron, value, at: SetNeurons({neuron: value}, **at), NEURONS, NUMBERS, PLACES),
    st.builds(lambda neuron, value: ScaleNeurons({neuron: value}), NEURONS, NUMBERS),
    st.builds(lambda factor: Apply(lambda states: states * factor), NUMBERS),
)
CHANGES = EDITS | st.one_of([st.tuples(st.just(name), values) for name, values in SEARCHES.items()])


def test_every_change_gives_the_same_result_or_another_key(usual):
    model, key, result = usual
    results = {json.dumps(key): result}

    @settings(max_examples=50)
    @given(CHANGES)
    def check(change):
        with ExitStack() as undo:
            if isinstance(change, tuple):
                undo.callback(setattr, model.cfg.generation, change[0], model.cfg.generation[change[0]])
                setattr(model.cfg.generation, *change)
            else:
                undo.enter_context(intervene(model, change))
            key, result = outcome(model)
        assert results.setdefault(json.dumps(key), result) == result

    check()
    assert len(set(map(str, results.values()))) > 15


def test_parts_of_other_codes_are_not_reused(load, usual, tmp_path):
    with pytest.raises(KeyboardInterrupt), resumable_on(load(merges=1500), tmp_path, "job") as parts:
        parts.kept("line 1", lambda: "by the wrong codes")
        raise KeyboardInterrupt
    with resumable_on(usual[0], tmp_path, "job") as parts:
        assert parts.kept("line 1", lambda: "by the right ones") == "by the right ones"


def test_the_targets_own_codes_count(load, usual):
    model, other = load(), load(merges=1500)
    model.bpe.target = other.bpe
    origins = [origin_of(each) for each in (model, other, usual[0])]
    assert len({origin.settings["codes"] for origin in origins}) == 3
    assert "subword codes" in origins[1].other_reading(origins[2].settings)


@pytest.mark.slow
@pytest.mark.parametrize(("kind", "tags"), [("tagged", "__en__ → __fr__"), ("tags-for-eos", "__fr__ → __fr__")])
def test_two_target_languages_are_told_apart(kind, tags, zoo, tmp_path):
    flags = {"source_lang": "en", "bpe": "subword_nmt", "bpe_codes": zoo.codes, "cpu": True}
    models = [load_model(zoo.data, zoo.checkpoint(kind), target_lang=each, **flags) for each in ("es", "fr")]
    spanish, french = (extract(model, ["the red cat"], tmp_path / f"{n}.store") for n, model in enumerate(models))
    assert spanish.origin.model == french.origin.model and french.origin.settings["tags"] == tags
    assert french.origin.other_reading(spanish.origin.settings) == "language pair (en-fr, not en-es)"
    assert computation_key(models[0]) != computation_key(models[1])
    with pytest.raises(InputError, match="en-es"), intervene(models[1], Erase([0], mean=spanish)):
        models[1].translate("the red cat")


def test_files_of_earlier_releases_are_taken_for_their_model(model, transformer):
    released = ROOT / "tests" / "released"
    old = [Store(released / "format-1" / "model1.store"), load_ranking(released / "format-2" / "heads.importance.json")]
    for file, own in zip(old, (model, transformer), strict=True):
        now = origin_of(own)
        assert file.origin.model == now.model and file.origin.other_reading(now.settings) is None


def test_an_origin_says_that_the_checks_were_skipped(load, usual):
    assert origin_of(load(skip_text_checks=True)).unchecked and not origin_of(usual[0]).unchecked


@pytest.mark.parametrize(("word", "reached"), [(1, True), (9, False)])
def test_an_edit_counts_in_a_resumed_run_only_if_it_had_acted(word, reached, model, tmp_path):
    edit = SetNeurons({0: 1.0}, words=[word])
    with pytest.raises(KeyboardInterrupt), intervene(model, edit), resumable_on(model, tmp_path, "job") as parts:
        parts.kept("line 1", lambda: model.translate("The dog sleeps.", beam=1))
        raise KeyboardInterrupt
    with ExitStack() as stack:
        if not reached:
            stack.enter_context(pytest.raises(InputError, match="never applied"))
        with intervene(model, edit), resumable_on(model, tmp_path, "job") as parts:
            assert parts.kept("line 1", lambda: None) is not None
