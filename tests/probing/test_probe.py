"""Probes against scikit-learn, and on planted neurons."""

import json
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import accuracy_score, balanced_accuracy_score, f1_score
from sklearn.naive_bayes import GaussianNB
from support import refusal, run, write_lines

from fairseq_neurons import (
    Erase,
    InputError,
    Store,
    explain,
    fit_eraser,
    heatmap,
    intervene,
    label_words,
    load_labels,
    load_ranking,
    probe,
    rank,
)
from fairseq_neurons.cli.probe import main
from fairseq_neurons.probing.explaining.catalogue import Catalogue
from fairseq_neurons.probing.explaining.variance import variance_explained
from fairseq_neurons.probing.probes.split import make_split

POSITION, WORD, INSIDE, NOT = 3, 7, 11, 13


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    """Noise, with one neuron each for position, word identity, parentheses and the word "not"."""
    folder, random = tmp_path_factory.mktemp("planted"), np.random.default_rng(0)
    vocabulary = ["not", *(f"w{letter}{other}" for letter in "abcdefgh" for other in "abcde")]
    of_word, lines, rows = random.normal(size=len(vocabulary)), [], []
    for _ in range(600):
        types = random.integers(len(vocabulary), size=random.integers(6, 12))
        words, states = [vocabulary[each] for each in types], random.normal(size=(len(types), 16))
        if random.random() < 0.5:
            start = random.integers(4)
            words[start], words[start + 2] = f"({words[start]}", f"{words[start + 2]})"
            states[start : start + 3, INSIDE] += 6
        states[:, POSITION] += 3 * np.arange(len(types))
        states[:, WORD] += 8 * of_word[types]
        states[:, NOT] += 9 * (types == 0)
        lines.append(" ".join(words))
        rows.append(states)
    np.save(folder / "a.npy", np.vstack(rows).astype("f4"))
    np.save(folder / "b.npy", (0.3 * random.normal(size=np.vstack(rows).shape) - np.vstack(rows))[:, ::-1])
    write_lines(folder / "text", lines)
    return folder


@settings(max_examples=20)
@given(st.integers(0, 1000), st.integers(2, 4), st.booleans(), st.sampled_from([0, 1000]))
def test_every_neuron_scores_as_gaussian_naive_bayes(tmp_path_factory, seed, classes, equal, offset):
    random, path = np.random.default_rng(seed), tmp_path_factory.mktemp("nb") / "a.npy"
    true = random.choice(classes, 400, p=random.dirichlet([8] * classes))
    states = offset + random.normal(size=(classes, 5))[true] + random.normal(size=(400, 5)) * (1 + true[:, None])
    np.save(path, states)
    labels = load_labels(path, true.reshape(-1, 4))
    (ranking,) = probe(path, labels, equal_priors=equal, seed=seed).values()
    split = make_split(labels, "sentence", 0.25, seed)
    train, test = split.train >= 0, split.test >= 0
    assert (train != test).all() and (test.reshape(-1, 4) == test[::4, None]).all()
    training = []
    for place, neuron in enumerate(ranking.neurons):
        oracle = GaussianNB(priors=[1 / classes] * classes if equal else None)
        guess = oracle.fit(states[train, neuron, None], true[train]).predict(states[test, neuron, None])
        wanted = {"accuracy": accuracy_score, "balanced_accuracy": balanced_accuracy_score}
        wanted = {name: metric(true[test], guess) for name, metric in wanted.items()}
        wanted |= {"f1": f1_score(true[test], guess, pos_label=labels.positive)} if classes == 2 else {}
        assert {name: each[place] for name, each in ranking.probe["neuron_scores"].items()} == pytest.approx(wanted)
        learned = true[train], oracle.predict(states[train, neuron, None])
        training.append(f1_score(*learned, pos_label=labels.positive) if classes == 2 else accuracy_score(*learned))
    assert ranking.probe["training_scores"] == pytest.approx(training) == sorted(training, reverse=True)


def test_every_method_finds_the_planted_neuron(planted, tmp_path):
    rank([planted / "a.npy"], tmp_path, methods="variance")
    flags = ["--property", "parentheses", "--method", "gaussian,linear,means", "--input", planted / "text"]
    main(list(map(str, [planted / "a.npy", *flags, "--output", tmp_path, "--ranking", tmp_path / "a.variance.json"])))
    gaussian, linear, means = (
        load_ranking(tmp_path / f"a.probe{kind}.parentheses.json") for kind in ("", "-linear", "-means")
    )
    assert gaussian.neurons[0] == linear.neurons[0] == INSIDE and INSIDE in means.neurons[:2]
    best, runner_up = gaussian.probe["best"]
    assert best["f1"] > 0.95 > 0.3 > runner_up["f1"]
    assert best["places"] == {"a.variance": 2}
    assert gaussian.probe["baselines"]["word_identity"]["f1"] == pytest.approx(0.8, abs=0.05)  # it sees the marks
    assert linear.probe["linear"]["selectivity"]["f1"] > 0.3


def test_a_neuron_for_one_word_fails_the_split_by_word_type(planted):
    lines = (planted / "text").read_text().splitlines()
    marks = [[int(word.strip("()") in ("not", "waa")) for word in line.split()] for line in lines]
    labels = load_labels(planted / "a.npy", marks, text=lines)
    (by_sentence,), (by_word,) = (probe(planted / "a.npy", labels, split=by).values() for by in ("sentence", "word"))
    assert by_sentence.scores[by_sentence.place_of(NOT)] > 0.4
    assert by_sentence.probe["baselines"]["word_identity"]["f1"] == 1
    assert by_word.scores[by_word.place_of(NOT)] < 0.2


def test_the_catalogue_says_what_the_planted_neurons_track(planted, tmp_path):
    ranking = rank([planted / "a.npy", planted / "b.npy"], methods="maxcorr")["a.maxcorr"]
    catalogue = explain(planted / "a.npy", ranking, tmp_path, top=4, text=planted / "text")
    entries = {entry.neuron: entry for entry in catalogue.entries}
    assert entries[POSITION].position > 0.95 > 0.05 > entries[POSITION].word
    assert entries[WORD].word > 0.95 > 0.05 > entries[WORD].position
    assert entries[INSIDE].matches[0].property in ("parentheses", "enclosed")
    assert entries[NOT].highest_words[0][0] == "not"
    assert entries[WORD].partners["b"] == (15 - WORD, pytest.approx(-1, abs=0.01))
    assert "--language" in catalogue.settings["left_out"]
    assert len(json.loads((tmp_path / "a.maxcorr.catalogue.json").read_text())["entries"]) == 4


@given(st.integers(0, 1000), st.integers(1, 12))
def test_variance_explained_follows_its_definition(tmp_path_factory, seed, min_count):
    random, path = np.random.default_rng(seed), tmp_path_factory.mktemp("variance") / "a.npy"
    groups = random.integers(20, size=300)
    states = 500 + random.normal(size=(20, 3))[groups] + random.normal(size=(300, 3))
    np.save(path, states)
    parts = [states[groups == group] for group in range(20) if (groups == group).sum() >= min_count]
    within = np.average([part.var(axis=0) for part in parts], axis=0, weights=list(map(len, parts)))
    shares = variance_explained(Store(path), groups, min_count).shares
    np.testing.assert_allclose(shares, 1 - within / np.vstack(parts).var(axis=0), atol=1e-9)


def test_a_probe_of_a_real_model_can_be_erased(model, rankings, tmp_path):
    store = rankings / "model1.store"
    found = probe(store, label_words(store, "tense"), tmp_path, methods="gaussian,linear,means")
    assert found["model1.probe-linear.tense"].probe["linear"]["scores"]["accuracy"] > 0.9
    for name in found:
        with intervene(model, Erase(load_ranking(tmp_path / f"{name}.json").top("90%"))):
            assert model.translate("She closed the door.") != "Ella cerró la puerta."


@pytest.mark.slow
def test_probing_imports_neither_fairseq_nor_torch(planted, tmp_path):
    code = "import sys; from fairseq_neurons.cli.probe import main; main(); assert 'torch' not in sys.modules"
    run(
        sys.executable,
        "-c",
        code,
        planted / "a.npy",
        "--regex",
        "^no",
        "--input",
        planted / "text",
        "--output",
        tmp_path,
    )
    assert load_ranking(tmp_path / "a.probe.json").neurons[0] == NOT


def test_bad_input_gets_one_line(planted, tmp_path, capsys):
    start = [planted / "a.npy", "--input", planted / "text", "--output", tmp_path / "out"]
    for flags, message in [
        (["--property", "parenthesis"], "did you mean parentheses?"),
        (["--property", "quotes"], "every word has the label 'no'"),
        (["--property", "tense", "--language", "fi"], "python -m spacy download fi_core_news_md"),
        *(
            (["--property", "tense", "--language", code], "python -m spacy download nb_core_news_md")
            for code in ("no", "nb", "nob_Latn")
        ),
        *(
            (["--property", "tense", "--language", code], f"spaCy publishes no pipeline for '{code}'")
            for code in ("th", "tha_Thai", "nno_Latn")
        ),
        (["--property", "tense", "--language", "th_core_news_md"], "not installed: install it, or"),
        (["--regex", "("], "give a Python regular expression"),
        (["--property", "position", "--metric", "f1"], "--positive"),
        (["--property", "position", "--ignore", "x"], "no word of the property position has that label"),
    ]:
        assert message in refusal(main, [*start, *flags], capsys)
    states = np.load(planted / "a.npy")
    states[40, 2] = np.nan
    np.save(tmp_path / "nan.npy", states)
    assert "neuron 2 is nan at word 40" in refusal(main, [tmp_path / "nan.npy", *start[1:], "--regex", "a"], capsys)
    assert not (tmp_path / "out").exists()


def test_a_rerun_leaves_no_probe_or_heatmap_of_other_settings(planted, tmp_path):
    def probed(*flags):
        main(list(map(str, [planted / "a.npy", "--input", planted / "text", "--output", tmp_path, *flags])))
        return {str(path.relative_to(tmp_path)) for path in tmp_path.rglob("[!.]*") if path.is_file()}

    probed("--regex", "^no", "--method", "means")
    probed("--property", "last-word")
    assert probed("--regex", "^no") == {"a.probe.json", "a.probe-means.json", "a.probe.last-word.json"}
    with pytest.raises(SystemExit):
        probed("--regex", "^no", "--seed", 2)
    assert probed("--regex", "^no", "--seed", 2, "--overwrite") == {"a.probe.json", "a.probe.last-word.json"}
    probed("--explain", tmp_path / "a.probe.json", "--top", 3)
    (tmp_path / "a.probe.catalogue" / "mine.svg").touch()
    left = probed("--explain", tmp_path / "a.probe.json", "--top", 1, "--overwrite")
    assert {name for name in left if ".svg" in name} == {f"a.probe.catalogue/{x}.svg" for x in ("mine", "neuron-13")}


def test_all_neurons_explained_in_runs_equal_those_explained_at_once(planted, tmp_path, monkeypatch):
    at_once = explain(planted / "a.npy", text=planted / "text")
    monkeypatch.setattr("fairseq_neurons.probing.explaining.explanation._NEURONS_AT_ONCE", 5)
    in_runs = explain(planted / "a.npy", output=tmp_path, text=planted / "text")
    assert [entry.neuron for entry in in_runs.entries] == list(range(16)) and in_runs.table() == at_once.table()
    assert [entry.examples for entry in in_runs.entries] == [entry.examples for entry in at_once.entries]
    assert Catalogue.read(tmp_path / "a.catalogue.json").entries == in_runs.entries


def test_what_is_no_store_or_no_labels_is_refused(planted):
    stores = [planted / "a.npy", planted / "b.npy"]
    labels = label_words(stores[0], "last-word", text=planted / "text")
    for function in (probe, fit_eraser, label_words, load_labels, explain, heatmap):
        for wrong in (stores, np.load(stores[0])):
            with pytest.raises(InputError, match="one store is needed here.*probe_layers takes several"):
                function(wrong, labels)
    with pytest.raises(InputError, match="as label_words or load_labels returns them"):
        probe(stores[0], [["a", "b"]])
