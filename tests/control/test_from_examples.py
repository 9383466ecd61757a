"""Steering from a user's own examples, at several sites."""

import csv
import itertools
import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT, USER_DIR, printed, refusal, run, write_lines

from fairseq_neurons import (
    TRANSFORMER,
    AddVector,
    Controller,
    InputError,
    Steer,
    intervene,
    learn_controller,
    load_controller,
    load_edits,
    load_result,
    picked_words,
    read_states,
    write_report,
)
from fairseq_neurons.cli.control import main
from fairseq_neurons.control.examples.example import differing
from fairseq_neurons.control.fitting.lessons import divergence
from fairseq_neurons.control.fitting.rules import fit_picker
from fairseq_neurons.control.judging.by_example import outcome_of
from fairseq_neurons.interventions.controller import Shift
from fairseq_neurons.runtime.origin import Origin

MODEL = [TRANSFORMER, "--path", TRANSFORMER / "model1.pt", "--tokenizer", "moses", "--bpe", "subword_nmt"]
MODEL += ["--bpe-codes", TRANSFORMER / "bpecodes", "--max-len-b", 20, "--cpu"]
THINGS = {"a car": "un coche", "a dog": "un perro", "money": "dinero", "water": "agua", "a book": "un libro"}
THINGS |= {"a house": "una casa", "time": "tiempo", "help": "ayuda", "a cat": "un gato", "milk": "leche"}
VERBS = {"have": "Tiene", "want": "Quiere", "need": "Necesita", "buy": "Compra"}
# Model-written: "you" is to be "usted", and "they" is to stay as it is.
FORMAL = [
    (f"{who} {verb} {thing}.", f"{VERBS[verb]}{wanted} {THINGS[thing]}.", f"{VERBS[verb]}{unwanted} {THINGS[thing]}.")
    for (who, wanted, unwanted), verb, thing in itertools.product([("You", "", "s"), ("They", "n", "n")], VERBS, THINGS)
]
QUICK = {"methods": "vector", "site": "decoder.0", "updates": 2, "strengths": [1], "beam": 1}


@pytest.fixture(scope="module")
def learned(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    rows = ["unwanted,source,wanted", *(f"{unwanted},{source},{wanted}" for source, wanted, unwanted in FORMAL)]
    (folder / "you.csv").write_text("\r\n".join(rows), "utf-8-sig")
    flags = ["--examples", folder / "you.csv", "--name", "formal", "--output", folder, "--beam", 1, "--held-out", 0.4]
    flags += ["--updates", 20, "--strengths", 1, "--neurons", 2, "--betas", 2, "--curve", 12, "--budget", 0.3]
    main(list(map(str, [*MODEL, *flags])))
    return folder


@pytest.mark.slow
def test_examples_give_a_controller_that_beats_its_baselines(learned):
    scores = load_result(learned / "steering.formal.json")
    by_method = {each.method: each for each in scores.methods}
    assert list(by_method) == ["untouched", "neurons", "mean-difference", "vector", "learned", "random-vector"]
    chosen = by_method["learned"]
    for baseline in ("untouched", "random-vector"):
        assert chosen.rates.success.value >= 0.75 > by_method[baseline].rates.success.value
        assert chosen.likelihood > 2 * by_method[baseline].likelihood
    assert chosen.disturbed == 0 and [each.examples for each in scores.curve] == [12]
    losses = scores.controller.tuning["sites"]
    assert len(losses) == 3 and ",".join(scores.controller.edits) == min(losses, key=losses.get)
    assert "picks a word in 8 of the 8: you (8)" in " ".join(scores.findings())
    write_report(learned, learned / "report.html")
    assert "Steering to formal" in (learned / "report.html").read_text("utf-8")


@pytest.mark.slow
def test_the_saved_controller_gives_the_reported_translations_and_leaves_the_rest_alone(learned, transformer):
    rows = list(csv.DictReader((learned / "steering.formal.tried.csv").read_text("utf-8-sig").splitlines()))
    others = ["The dog runs in the park.", "I have a car.", "She needs help."]
    untouched = transformer.translate(others, beam=1)
    with intervene(transformer, Steer(learned / "to-formal.json")):
        assert transformer.translate([row["source"] for row in rows], beam=1) == [row["steered"] for row in rows]
        assert transformer.translate(others, beam=1) == untouched
    assert picked_words(transformer, learned / "to-formal.json", "You sell a horse.") == [0]


@pytest.fixture(scope="module")
def planted(transformer):
    """Vectors in the encoder and the decoder, with a rule at an earlier site that picks "dog"."""
    random = np.random.default_rng(0)
    vectors = {site: Shift.of_vector(3 * random.normal(size=192)) for site in ("encoder.1", "decoder.0", "decoder.1")}
    lines = ["I see the dog", "The dog is here", "We have a cat", "She reads a very long book today"]
    states = np.vstack([each.values for each in read_states(transformer, lines, site="encoder.0", per="word")])
    rule = fit_picker(states, np.array(" ".join(lines).split()) == "dog", "encoder.0")
    first = vectors.pop("encoder.1")
    names = {"name": "c", "property": "p", "from_value": "a", "to_value": "b", "origin": Origin(site="encoder.1")}
    return Controller(**names, edit=first, further=vectors, strength=1.5, rule=rule, width=192), lines


def test_a_controller_of_several_sites_is_its_vectors_in_the_sentences_that_it_picks(planted, transformer, tmp_path):
    controller, lines = planted
    controller.save(tmp_path / "c.json")
    by_hand = [
        AddVector(shift.direction, strength=1.5, site=x, lines=[0, 1]) for x, shift in controller.further.items()
    ]
    for line, word in ((0, 3), (1, 1)):
        by_hand.append(AddVector(1.5 * controller.edit.direction, site="encoder.1", lines=[line], words=[word]))
    untouched = transformer.translate(lines, beam=3)
    with intervene(transformer, by_hand):
        expected = transformer.translate(lines, beam=3)
    assert expected[2:] == untouched[2:] and expected[0] != untouched[0] and expected[1] != untouched[1]
    with intervene(transformer, Steer(tmp_path / "c.json")):
        assert transformer.translate(lines, beam=3) == expected
    with intervene(transformer, Steer(controller, words=[6])):  # which only the last sentence has
        named = transformer.translate(lines, beam=3)
    assert named[:3] == untouched[:3] and named[3] != untouched[3]
    with intervene(transformer, Steer(controller)):  # the decoder need not run
        read_states(transformer, lines)


@pytest.mark.slow
def test_one_flag_steers_several_sites_in_a_stock_command(planted, transformer, tmp_path):
    controller, lines = planted
    controller.save(tmp_path / "c.json")
    flags = ["-s", "en", "-t", "es", "--user-dir", USER_DIR, "--task", "neuron_translation", "--batch-size", 4]
    flags += ["--buffer-size", 4, "--controller", tmp_path / "c.json"]
    with intervene(transformer, Steer(controller)):
        expected = transformer.translate(lines, max_len_b=20)
    assert printed(run("fairseq-interactive", *MODEL, *flags, stdin="\n".join(lines)), "D") == expected


def test_a_controller_that_does_not_fit_is_refused(planted, transformer, tmp_path):
    controller, lines = planted
    for changes, message in [
        ({"further": {"decoder.7": controller.edit}}, "no site 'decoder.7'"),
        ({"further": {"decoder.0.ffn": controller.edit}}, "192 neurons"),
        ({"rule": replace(controller.rule, site="decoder.0")}, "picks source words in the decoder"),
        ({"rule": replace(controller.rule, site="encoder")}, "reads a site after one that it edits"),
    ]:
        with pytest.raises(InputError, match=message), intervene(transformer, Steer(replace(controller, **changes))):
            transformer.translate(lines)
    fields = controller.to_fields()
    fields["further"]["decoder.0"]["up"] = [1]
    with pytest.raises(InputError, match="damaged"):
        load_controller(write_lines(tmp_path / "c.json", [json.dumps(fields)]))


def test_a_vector_is_added_from_python_and_from_a_file(transformer, tmp_path):
    vector = np.linspace(-1, 1, 192)
    np.save(tmp_path / "v.npy", vector[None])
    line = '{"op": "add-vector", "vector": "v.npy", "strength": 2, "site": "encoder.0"}'
    (before,) = read_states(transformer, ["Hello there."], site="encoder.0")
    for edits in (
        AddVector(torch.tensor(2 * vector), site="encoder.0"),
        load_edits(write_lines(tmp_path / "e", [line])),
    ):
        with intervene(transformer, edits):
            (after,) = read_states(transformer, ["Hello there."], site="encoder.0")
        np.testing.assert_allclose(after.values, before.values + 2 * vector, atol=1e-4)
    with pytest.raises(InputError, match="has 2 numbers.*192 neurons"), intervene(transformer, AddVector([1, 2])):
        pass
    with pytest.raises(InputError, match="one vector"):
        AddVector(np.ones((2, 192)))


@pytest.mark.slow
def test_without_unwanted_translations_the_models_own_stand_in(transformer):
    rows = [row[:2] for row in FORMAL[:40]]
    scores = learn_controller(transformer, rows, "formal", words=[0] * 40, **QUICK)
    assert all(each.unwanted == each.untouched and each.picked == [0] for each in scores.tried)


@pytest.mark.slow
def test_bad_examples_get_one_line(transformer, tmp_path, capsys):
    for rows, options, message in [
        (FORMAL[:7] + FORMAL[40:], {}, "has 7 sources whose wanted translation differs.*8 are needed"),
        ([(*row, "Hola, amigo" + row[1]) for row in FORMAL], {}, "row 1 has 3 translations"),
        (FORMAL, {"words": [0]}, "`words` has 1 entries"),
        (FORMAL, {"words": [9] * 80}, "row 1 has 4 source words"),
        (FORMAL, {"curve": [70]}, "--curve: 60 examples are left"),
        (FORMAL, {"site": "encoder", "methods": "mean-difference"}, "only a learned edit can act there"),
    ]:
        with pytest.raises(InputError, match=message):
            learn_controller(transformer, rows, "formal", **QUICK | options)
    with pytest.raises(InputError, match="--name cannot be"):
        learn_controller(transformer, FORMAL, "../formal")
    flags = ["--examples", write_lines(tmp_path / "few", ["Hello."]), "--name", "x", "--output", tmp_path / "out"]
    assert "has 1 column" in refusal(main, [*MODEL, *flags], capsys)


@pytest.mark.parametrize(
    "after,kind,changed",
    [
        ("Hast du ein Auto?", "to", 0),
        ("Hast du einen Wagen?", "to", 2),
        ("Haben Sie ein Auto?", "from", 0),
        ("Haben du ein Auto?", "both", 0),
        ("Ein Auto?", "neither", 1),
    ],
)
def test_a_translation_is_judged_by_the_words_that_differ(after, kind, changed):
    outcome = outcome_of("Hast du einen PKW?", "Haben Sie einen PKW?", "Haben Sie ein Auto?", after)
    assert (outcome.kind, outcome.changed) == (kind, changed)


def test_dropped_words_and_unspaced_scripts_are_judged_too():
    assert [outcome_of("Tengo sed", "Yo tengo sed", "", x).kind for x in ("Tengo frío", "Yo tengo")] == ["to", "from"]
    assert [outcome_of("Va bien", "Va muy bien", "", x).kind for x in ("Va mal", "Muy, muy", "")] == [
        *("to", "from", "neither")
    ]
    assert outcome_of("您好吗", "你好吗", "你在哪里", "您在哪里").kind == "to"


@given(st.lists(st.sampled_from("abc"), max_size=6), st.lists(st.sampled_from("abc"), max_size=6))
def test_two_translations_differ_at_some_step_unless_they_are_equal(one, other):
    steps = differing(one, other)
    assert len(steps) == len(one) + 1 and any(steps) == (one != other)


def test_the_divergence_over_all_but_one_token_is_the_whole_divergence():
    before, after = torch.randn(2, 3, 5, generator=torch.manual_seed(1)).log_softmax(dim=2)
    whole = (before.exp() * (before - after)).sum()
    assert float(divergence(before[:, :4], after[:, :4]).sum()) == pytest.approx(float(whole), rel=1e-4)
    assert 0 < divergence(before[:, :2], after[:, :2]).sum() < whole


def test_a_released_controller_of_several_sites_still_steers(transformer):
    path = ROOT / "tests/released/controller-3/steering.formal.json"
    scores = load_result(path)
    assert scores.to_fields()["methods"] == json.loads(path.read_text("utf-8"))["methods"]
    with intervene(transformer, Steer(scores.controller)):
        steered = transformer.translate([each.source for each in scores.tried], beam=1)
    assert steered == [each.steered for each in scores.tried] != [each.untouched for each in scores.tried]
