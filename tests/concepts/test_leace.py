"""LEACE against concept-erasure and scikit-learn, and as an edit of a model."""

import numpy as np
import pytest
import torch
from concept_erasure import LeaceEraser
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression
from support import refusal, write_lines

from fairseq_neurons import Store, extract, intervene, label_words, load_edits, load_labels
from fairseq_neurons.cli.concept import main
from fairseq_neurons.concepts.check import check_erasure
from fairseq_neurons.concepts.leace import fit_eraser
from fairseq_neurons.interventions.concept import ConceptEraser


def planted(folder, seed, classes, words=3000, offset=0):
    """Correlated neurons, whose means depend on the class."""
    random = np.random.default_rng(seed)
    true = random.integers(classes, size=words)
    states = (random.normal(size=(words, 12)) + random.normal(size=(classes, 12))[true]) @ random.normal(size=(12, 12))
    states = (offset + states).astype("f4")
    np.save(folder / "a.npy", states)
    return states.astype(float), true


@given(st.integers(0, 1000), st.integers(2, 5), st.booleans(), st.sampled_from([0, 1000]))
def test_it_equals_concept_erasure(tmp_path_factory, seed, classes, shrinkage, offset):
    folder = tmp_path_factory.mktemp("leace")
    states, true = planted(folder, seed, classes + 1, offset=offset)
    labels = load_labels(folder / "a.npy", true.reshape(-1, 10)).without([str(classes)])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("fairseq_neurons.activations.store._NUMBERS_A_BLOCK", 1)  # three blocks
        ours = fit_eraser(folder / "a.npy", labels, shrinkage=shrinkage)
    kept = true < classes
    theirs = LeaceEraser.fit(torch.tensor(states[kept]), torch.tensor(np.eye(classes)[true[kept]]), shrinkage=shrinkage)
    np.testing.assert_allclose(ours.erase(states), theirs(torch.tensor(states)), rtol=0, atol=1e-5)
    change = np.mean(np.sum((ours.erase(states) - states)[kept] ** 2, axis=1)) / states[kept].var(axis=0).sum()
    assert len(ours.right) == classes - 1 and ours.settings["variance_changed"] == pytest.approx(change)


def test_a_probe_trained_afterwards_is_at_chance(tmp_path):
    states, true = planted(tmp_path, 0, 3)
    labels = load_labels(tmp_path / "a.npy", true.reshape(-1, 10))
    erased = fit_eraser(tmp_path / "a.npy", labels).erase(states)
    assert LogisticRegression(max_iter=500).fit(states, true).score(states, true) > 0.9
    assert LogisticRegression().fit(erased, true).score(erased, true) == np.bincount(true).max() / len(true)
    check = check_erasure(Store(tmp_path / "a.npy"), labels, shrinkage=True, seed=1)
    assert check.before.low > 0.9 and check.after.value == pytest.approx(check.chance, abs=0.06)


@pytest.mark.parametrize("shrinkage", [True, False])
@pytest.mark.parametrize("words", [4, 3000])
def test_singular_states_and_a_very_rare_class_are_erased_too(tmp_path, shrinkage, words):
    states, true = planted(tmp_path, 0, 2, words)
    states[:, 0] = 5
    states[:, 1] = -states[:, 2]
    true[:3] = 2, 1, 0
    np.save(tmp_path / "a.npy", states)
    erased = fit_eraser(tmp_path / "a.npy", load_labels(tmp_path / "a.npy", [true]), shrinkage=shrinkage).erase(states)
    for code in range(3):
        np.testing.assert_allclose(erased[true == code].mean(axis=0), states.mean(axis=0), atol=1e-6)


@pytest.mark.slow
def test_the_saved_edit_erases_the_concept_inside_the_model(model, sample, tmp_path, capsys):
    store = extract(model, sample[0][:150], tmp_path / "m.store", site="encoder.0")
    main([str(store.path), "--property", "last-word", "--output", str(tmp_path / "out")])
    assert "erased states" in capsys.readouterr().out
    with intervene(model, load_edits(tmp_path / "out" / "m.last-word.edits.jsonl")):
        edited = extract(model, sample[0][:150], tmp_path / "edited.store", site="encoder.0")
    eraser = ConceptEraser.read(tmp_path / "out" / "m.last-word.concept.json")
    np.testing.assert_allclose(edited.activations, eraser.erase(store.activations), atol=1e-5)
    codes = label_words(store, "last-word")[0].codes
    np.testing.assert_allclose(*(edited.activations[codes == code].mean(axis=0) for code in (0, 1)), atol=1e-5)


def test_bad_input_gets_one_line(tmp_path, capsys):
    np.save(tmp_path / "same.npy", np.array([[1.0, 2], [3, 1], [3, 1], [1, 2]]))
    np.save(tmp_path / "nan.npy", np.array([[1.0, 2], [3, np.nan], [3, 1], [1, 2]]))
    flags = ["--input", write_lines(tmp_path / "text", ["a b", "c d"]), "--output", tmp_path / "out"]
    for store, more, message in [
        ("same", ["--property", "last-word"], "nothing to erase"),
        ("nan", ["--property", "last-word"], "neuron 1 is nan at word 1"),
        ("same", ["--regex", "z"], "every word has the label 'no'"),
        ("same", ["--property", "last-word,position"], "an eraser is for one property"),
        ("same", ["--regex", "a", "--language", "es"], "--language needs a --property"),
        ("same", [], "give --property"),
    ]:
        assert message in refusal(main, [tmp_path / f"{store}.npy", *flags, *more], capsys)
    assert not (tmp_path / "out").exists()


def test_the_check_finds_what_an_eraser_from_too_few_words_leaves(tmp_path):
    random = np.random.default_rng(0)
    true = random.integers(2, size=1200)
    np.save(tmp_path / "a.npy", random.normal(size=(1200, 250)) + 0.5 * true[:, None])
    labels = load_labels(tmp_path / "a.npy", true.reshape(-1, 4))
    assert check_erasure(Store(tmp_path / "a.npy"), labels, shrinkage=True, seed=1).after.low > 0.55
