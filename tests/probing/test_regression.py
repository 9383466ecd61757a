"""Probes of numbers, against scikit-learn and a planted neuron."""

from string import punctuation

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.metrics import r2_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support import refusal, write_lines

from fairseq_neurons import (
    InputError,
    Measurements,
    Store,
    fit_eraser,
    label_words,
    load_labels,
    load_result,
    probe,
    probe_layers,
    write_report,
)
from fairseq_neurons.cli.probe import main
from fairseq_neurons.probing.probes.settings import ProbeSettings

SENTENCES, LENGTH = 120, 8


@pytest.fixture
def planted(tmp_path):
    """The number is mostly neuron 3, negated, with a little of neuron 1 and a part that goes with the word."""
    random = np.random.default_rng(0)
    states = random.normal(50, 2, size=(SENTENCES * LENGTH, 6))
    states[:, 5] = 7
    words = random.integers(40, size=len(states))
    values = 1e4 - 3 * states[:, 3] + states[:, 1] + words / 5
    np.save(tmp_path / "a.npy", states)
    text = [" ".join(f"w{word}" for word in row) for row in words.reshape(SENTENCES, LENGTH)]
    return Store(tmp_path / "a.npy"), values, words, text


def lines_of(values):
    return [" ".join(map(str, row)) for row in np.reshape(values, (SENTENCES, LENGTH))]


@pytest.mark.parametrize("by", ["sentence", "word"])
def test_every_score_is_scikit_learns(planted, by):
    store, values, words, text = planted
    values[::17] = np.nan
    labels = load_labels(store, lines_of(values), text=text)
    found = probe(store, labels, methods="gaussian,linear", split=by)
    split = ProbeSettings(split=by).split_of(labels)
    train, test = split.train >= 0, split.test >= 0
    states = np.asarray(store.activations)

    def held_out(regression, neurons):
        return regression.fit(states[train][:, neurons], values[train]).score(states[test][:, neurons], values[test])

    single, linear = found["a.probe"], found["a.probe-linear"]
    assert single.top(2) == linear.top(2) == (3, 1) and single.neurons[-1] == 5
    np.testing.assert_allclose(single.scores, [held_out(LinearRegression(), [n]) for n in single.neurons], atol=1e-9)
    best = single.probe["best"][0]
    assert best["slope"] == pytest.approx(-3, abs=0.2) and best["score"]["low"] < best["r2"] < best["score"]["high"]
    ridge = make_pipeline(StandardScaler(), Ridge(alpha=linear.probe["linear"]["penalty"] * train.sum()))
    assert linear.probe["linear"]["scores"]["r2"] == pytest.approx(held_out(ridge, slice(None)), abs=1e-5)
    assert linear.probe["linear"]["control"]["r2"] < 0.05
    mean = values[train].mean()
    by_word = [values[train & (words == word)].mean() if word in words[train] else mean for word in words[test]]
    baselines = single.probe["baselines"]
    assert baselines["word_identity"]["r2"] == pytest.approx(r2_score(values[test], by_word))
    assert baselines["mean"]["r2"] == pytest.approx(r2_score(values[test], np.full(test.sum(), mean)))


def test_as_many_neurons_as_words_do_not_overfit(tmp_path):
    random = np.random.default_rng(0)
    np.save(tmp_path / "a.npy", random.normal(size=(400, 300)))
    labels = load_labels(tmp_path / "a.npy", random.normal(size=(400, 1)))
    assert (
        abs(probe(tmp_path / "a.npy", labels, methods="linear")["a.probe-linear"].probe["linear"]["scores"]["r2"]) < 0.1
    )


@pytest.mark.parametrize(
    ("labels", "kind", "measured", "warning"),
    [
        ("0 1", None, False, None),
        ("0 1 2 3", None, False, "taken as classes"),
        ("0 1 2 3", "numbers", True, None),
        ("1 2 3 4 5 6", None, True, "taken as measurements"),
        ("1 2 3 4 5 6", "classes", False, None),
        ("0.5 1e-3 -2 −3.25 4. .5 7", None, True, None),
        ("0.5 1 2 3 4 5 NA _", None, True, "240 of 960 words have no number"),
        ("1 2 3 4 5 6 7+", None, False, None),
    ],
)
def test_what_counts_as_numbers(planted, labels, kind, measured, warning, caplog):
    found = load_labels(planted[0], lines_of(np.resize(labels.split(), SENTENCES * LENGTH)), kind=kind)
    assert isinstance(found, Measurements) == measured
    assert warning in caplog.text if warning else not caplog.text


@pytest.mark.parametrize("slip", ["1,5", "inf", "surprisal", "1e999"])
def test_a_slip_among_numbers_names_its_line(planted, slip):
    store, values, _, _ = planted
    labels = list(map(str, values.round()))
    labels[LENGTH + 2] = slip
    with pytest.raises(InputError, match=f"line 2: '{slip}' is not a finite number"):
        load_labels(store, lines_of(labels))


def test_what_is_for_classes_is_refused(planted, tmp_path, capsys):
    store, values, _, _ = planted
    file = write_lines(tmp_path / "numbers", lines_of(values))
    for flag in ("--positive=1", "--metric=f1", "--equal-priors", "--method=means"):
        line = refusal(main, [store.path, "--labels", file, flag, "--output", tmp_path / "out"], capsys)
        assert "is for classes" in line and "--label-kind classes" in line
    with pytest.raises(InputError, match="is for classes"):
        fit_eraser(store, file)
    whole = load_labels(store, lines_of(np.arange(len(values)) % 7))
    assert whole.only("3").classes == ("3", "not 3") and len(fit_eraser(store, whole).right) > 1
    with pytest.raises(InputError, match="every word has the value 2"):
        probe(store, load_labels(store, lines_of(np.full(len(values), 2)), kind="numbers"))
    ignoring = load_labels(store, lines_of(np.where(values > np.median(values), -100, values))).without(["-100"])
    assert np.nanmin(ignoring.values) > 0 and ignoring.counts == {"measured": len(values) // 2}


def test_built_in_numbers_their_curve_and_their_report(rankings, tmp_path, capsys):
    stores = [Store(rankings / f"model{number}.store") for number in (1, 2)]
    length, last, frequency = label_words(stores[0], "length,last-word,frequency")
    words = [word for sentence in stores[0].sentences() for word in sentence]
    the = words.index("the")
    times = sum(word.lower().strip(punctuation + "“”‘’") == "the" for word in words)
    assert length.values[[the, words.index("it.")]].tolist() == [3, 2] and last.classes == ("no", "yes")
    assert frequency.values[the] == pytest.approx(np.log10(times))
    main([str(stores[0].path), "--property", "length", "--split", "word", "--output", str(tmp_path)])
    assert "alone reaches R²" in capsys.readouterr().out
    curve = probe_layers(stores, length, tmp_path, methods="linear,gaussian", split="word")
    single = load_result(tmp_path / "model1.probe.length.json").probe["best"][0]
    assert curve.layers[1].score.value == pytest.approx(single["r2"]) and curve.layers[0].lead.low > 0
    write_report(tmp_path, tmp_path / "report.html")
    assert "R²" in (tmp_path / "report.html").read_text("utf-8")
