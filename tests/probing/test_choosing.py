"""A figure that leads was chosen on other words than score it, and its baselines learn from the same words as it."""

import numpy as np
import pytest
from labelled import stored
from sklearn.metrics import balanced_accuracy_score

from fairseq_neurons import explain, load_labels, probe, probe_layers
from fairseq_neurons.probing.probes.split import make_split


def text_of(random, sentences, vocabulary=30):
    return [" ".join(f"w{n}x" for n in random.integers(vocabulary, size=8)) for _ in range(sentences)]


def test_the_best_of_many_noise_neurons_scores_as_chance(tmp_path):
    leading, highest = [], []
    for seed in range(12):
        random = np.random.default_rng(seed)
        store = stored(tmp_path / "a.store", random.normal(size=(320, 400)), text_of(random, 40))
        labels = load_labels(store, random.integers(2, size=(40, 8)))
        (ranking,) = probe(store, labels, metric="balanced_accuracy").values()
        assert ranking.scores[0] == ranking.probe["best"][0]["balanced_accuracy"]
        leading.append(ranking.scores[0])
        highest.append(ranking.scores.max())
    assert np.mean(leading) == pytest.approx(0.5, abs=0.04) and np.mean(highest) > 0.63


@pytest.mark.parametrize("method", ["gaussian", "linear", "means"])
@pytest.mark.parametrize("split", ["sentence", "word"])
def test_held_out_states_have_no_say_in_a_ranking(tmp_path, method, split):
    random = np.random.default_rng(0)
    lines, marks, states = text_of(random, 60), random.integers(2, size=(60, 8)), random.normal(size=(480, 9))
    labels = load_labels(stored(tmp_path / "a.store", states, lines), marks)
    (before,) = probe(tmp_path / "a.store", labels, methods=method, split=split).values()
    held_out = make_split(labels, split, 0.25, 1).test >= 0
    states[held_out, before.neurons[-1]] = 9 * marks.ravel()[held_out]
    (after,) = probe(stored(tmp_path / "a.store", states, lines), labels, methods=method, split=split).values()
    assert after.neurons.tolist() == before.neurons.tolist() and after.probe["best"] == before.probe["best"]


def test_a_probe_without_held_out_words_says_that_it_flatters(tmp_path):
    random = np.random.default_rng(0)
    store = stored(tmp_path / "a.store", random.normal(size=(320, 4)), text_of(random, 40))
    labels = load_labels(store, random.integers(2, size=(40, 8)))
    for split, flatters in {"none": True, "sentence": False}.items():
        assert ("flatters" in probe(store, labels, split=split)["a.probe"].findings()[0]) == flatters


def test_the_best_of_many_noise_layers_scores_as_chance(tmp_path):
    leading, highest = [], []
    for seed in range(8):
        random = np.random.default_rng(seed)
        lines = text_of(random, 40)
        stores = [stored(tmp_path / f"{n}.store", random.normal(size=(320, 2)), lines) for n in range(16)]
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("fairseq_neurons.runtime.intervals.RESAMPLES", 50)
            labels = load_labels(stores[0], random.integers(2, size=(40, 8)))
            curve = probe_layers(stores, labels, methods="gaussian", metric="balanced_accuracy")
        leading.append(curve.best.score.value)
        highest.append(max(layer.score.value for layer in curve.layers))
    assert 0.45 < np.mean(leading) < 0.52 < 0.55 < np.mean(highest)


def test_a_catalogue_of_noise_leads_with_chance(tmp_path):
    excess, highest, matches = [], [], []
    for seed in range(6):
        random = np.random.default_rng(seed)
        store = stored(tmp_path / "a.store", random.normal(size=(400, 150)), text_of(random, 50, vocabulary=12))
        catalogue = explain(store, labels=[load_labels(store, random.integers(2, size=(50, 8)))])
        excess.append(catalogue.leaders["word"].share - catalogue.leaders["word"].chance)
        highest.append(max(entry.word for entry in catalogue.entries) - catalogue.settings["word_chance"])
        matches += [match for entry in catalogue.entries for match in entry.matches]
    assert abs(np.mean(excess)) < 0.02 and np.mean(highest) > 0.035
    assert all(match.training >= 0.2 for match in matches)
    assert sum(match.correlation for match in matches) < 0.1 * len(matches) + 0.2


def test_word_identity_sees_a_word_as_the_model_did_and_under_its_priors(tmp_path):
    random = np.random.default_rng(0)
    lines = [" ".join(random.choice(["a", "b", "a)", "A"], 8)) for _ in range(300)]
    store = stored(tmp_path / "a.store", random.normal(size=(2400, 2)), lines)
    words = np.array(" ".join(lines).split())
    closing = load_labels(store, (words == "a)").reshape(-1, 8))
    assert probe(store, closing)["a.probe"].probe["baselines"]["word_identity"]["f1"] == 1
    rare = (words == "b") & (random.random(2400) < 0.3)  # never the commoner class of any word
    labels = load_labels(store, rare.reshape(-1, 8))
    test = make_split(labels, "sentence", 0.25, 1).test >= 0
    for equal, wanted in {False: 0.5, True: balanced_accuracy_score(rare[test], words[test] == "b")}.items():
        baseline = probe(store, labels, equal_priors=equal)["a.probe"].probe["baselines"]["word_identity"]
        assert baseline["balanced_accuracy"] == pytest.approx(wanted)


def test_a_linear_probe_that_holds_few_words_has_baselines_and_layers_with_as_few(tmp_path, monkeypatch):
    monkeypatch.setattr("fairseq_neurons.probing.probes.linear.MAX_NUMBERS", 400)
    random = np.random.default_rng(0)
    lines = text_of(random, 300, vocabulary=200)
    wide, narrow = (stored(tmp_path / f"{n}.store", random.normal(size=(2400, n)), lines) for n in (8, 1))
    labels = load_labels(wide, [[int(word[-2]) % 2 for word in line.split()] for line in lines])
    gaussian, linear = (each.probe for each in probe(wide, labels, methods="gaussian,linear").values())
    assert gaussian["baselines"]["word_identity"]["accuracy"] > 0.99
    assert linear["baselines"]["word_identity"]["accuracy"] < 0.7
    curve = probe_layers([narrow, wide], labels)
    assert curve.classes == linear["classes"] and sum(each["train"] for each in curve.classes.values()) <= 52
