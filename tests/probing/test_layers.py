"""The curve over layers, on stores in which a property is planted more or less strongly."""

import numpy as np
import pytest
from labelled import stored
from support import refusal, write_lines

from fairseq_neurons import InputError, Store, load_labels, probe
from fairseq_neurons.cli.probe import main
from fairseq_neurons.probing.probes.layer_curve import LayerCurve
from fairseq_neurons.probing.probes.layers import probe_layers
from fairseq_neurons.probing.probes.scores import Predictions

STRENGTHS = {"encoder.embeddings": 0, "encoder.2": 1.5, "encoder.10": 6, "encoder": 3}
NEURON = 4


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("layers")
    random = np.random.default_rng(0)
    lines = tuple(" ".join(random.choice(list("abcdefgh"), 8)) for _ in range(200))
    marks = random.integers(2, size=(200, 8))
    write_lines(folder / "labels", [" ".join(map(str, row)) for row in marks])
    for site, strength in STRENGTHS.items():
        states = random.normal(size=(marks.size, 6))
        states[:, NEURON] += strength * marks.ravel()
        stored(folder / f"m.{site}.store", states, lines, model="m", site=site)
    return folder


def test_the_curve_follows_the_planted_strengths_and_equals_single_probes(folder):
    stores = sorted(folder.glob("*.store"))
    labels = load_labels(stores[0], folder / "labels")
    curve = probe_layers(stores, labels, methods="linear,gaussian", metric="accuracy")
    linear, gaussian = curve.layers[::2], curve.layers[1::2]
    assert [layer.site for layer in linear] == list(STRENGTHS) and curve.best.site == "encoder.10"
    for layer, by_neuron, best_possible in zip(linear, gaussian, [0.5, 0.773, 0.999, 0.933], strict=True):
        assert layer.score.value == pytest.approx(best_possible, abs=0.06)
        (alone,) = probe(folder / f"{layer.store}.store", labels, methods="linear", metric="accuracy").values()
        assert layer.score.value == alone.probe["linear"]["scores"]["accuracy"]
        assert layer.control.value == alone.probe["linear"]["control"]["accuracy"]
        (alone,) = probe(folder / f"{layer.store}.store", labels, metric="accuracy").values()
        assert by_neuron.score.value == alone.scores[alone.place_of(by_neuron.neuron)]
    assert {layer.neuron for layer in gaussian[1:]} == {NEURON}
    assert linear[0].lead.low < 0 < linear[1].lead.low
    assert curve.baselines["word_identity"].value == alone.probe["baselines"]["word_identity"]["accuracy"]


def test_intervals_resample_whole_sentences():
    right = np.repeat(np.arange(400) % 2, 25)  # each sentence is all right or all wrong
    guesses = Predictions(right, np.ones_like(right), 2)
    scores = guesses.resampled(np.repeat(np.arange(400), 25), None, seed=1).score("accuracy")
    assert scores[0] == 0.5 and scores[1:].std() == pytest.approx(0.5 / 400**0.5, rel=0.1)


def test_the_command_draws_the_curve_and_leaves_no_stale_picture(folder, tmp_path, capsys):
    stores = sorted(map(str, folder.glob("*.store")))
    main([*stores, "--labels", str(folder / "labels"), "--name", "50%_$x", "--output", str(tmp_path)])
    assert "is read best from encoder.10" in capsys.readouterr().out
    assert {path.suffix for path in tmp_path.glob("[!.]*")} == {".json", ".csv", ".png", ".pdf"}
    curve = LayerCurve.read(tmp_path / "layers.50___x.json")
    assert r"50\%\_\$x" in curve.to_latex() and len(curve.to_pandas()) == len(STRENGTHS) + 3
    probe_layers(stores[:2], load_labels(stores[0], folder / "labels", name="50%_$x"), tmp_path, overwrite=True)
    assert {path.suffix for path in tmp_path.glob("[!.]*")} == {".json", ".csv"}


def test_stores_that_do_not_belong_together_are_refused(folder, tmp_path, capsys):
    store = folder / "m.encoder.store"
    np.save(tmp_path / "short.npy", Store(store).activations[:-1])
    flags = ["--labels", folder / "labels", "--output", tmp_path / "out"]
    assert "different texts" in refusal(main, [store, tmp_path / "short.npy", *flags], capsys)
    assert "is given twice" in refusal(main, [store, store, *flags], capsys)
    assert "for one store" in refusal(main, [store, store, *flags, "--explain", "x"], capsys)
    assert "means" in refusal(main, [store, folder / "m.encoder.2.store", *flags, "--method", "means"], capsys)
    with pytest.raises(InputError, match="needs a list of stores"):
        probe_layers(store, folder / "labels")
    assert not (tmp_path / "out").exists()


def test_one_model_in_two_language_pairs_gets_two_curves(folder, tmp_path):
    stores = []
    for pair in ("en-de", "en-fr"):
        for site in ("encoder.2", "encoder"):
            like = Store(folder / f"m.{site}.store")
            origin = {"model": "m", "site": site, "settings": {"languages": pair}}
            stores.append(stored(tmp_path / f"{pair}.{site}.store", like.activations, like.lines(), **origin))
    curve = probe_layers(stores, folder / "labels", methods="gaussian")
    assert [layer.model for layer in curve.layers] == ["en-de", "en-de", "en-fr", "en-fr"]
    assert "languages" not in curve.origin.settings
