"""Each measure against its definition on the activations themselves."""

import csv
import itertools
import json

import numpy as np
import pytest
from sklearn.cross_decomposition import CCA
from sklearn.decomposition import PCA
from support import refusal

from fairseq_neurons import similarity
from fairseq_neurons.cli.similarity import main


@pytest.fixture
def layers(tmp_path):
    random = np.random.default_rng(0)
    shared = random.normal(size=(600, 3))
    arrays = [
        (shared @ random.normal(size=(3, width)) + random.normal(size=(600, width))) * np.geomspace(1, 0.03, width) + 5
        for width in (8, 5, 12)
    ]
    for name, array in zip(("a", "b", "=c"), arrays, strict=True):
        np.save(tmp_path / f"{name}.npy", array)
    return [array - array.mean(axis=0) for array in arrays], [tmp_path / f"{name}.npy" for name in ("a", "b", "=c")]


def svcca(x, y):
    x, y = (PCA(0.99).fit_transform(each) for each in (x, y))
    count = min(x.shape[1], y.shape[1])
    left, right = CCA(count, max_iter=20_000, tol=1e-12).fit_transform(x, y)
    return np.mean([np.corrcoef(left[:, n], right[:, n])[0, 1] for n in range(count)])


def pwcca(x, y):
    basis = np.linalg.qr(x)[0]
    rotation, correlations, _ = np.linalg.svd(basis.T @ np.linalg.qr(y)[0], full_matrices=False)
    return np.average(correlations, weights=np.abs((basis @ rotation).T @ x).sum(axis=1))


def cka(x, y):
    k, m = x @ x.T, y @ y.T
    return (k * m).sum() / np.sqrt((k * k).sum() * (m * m).sum())


@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize("measure", [svcca, pwcca, cka])
def test_against_the_definition(layers, measure, standardize):
    arrays, paths = layers
    arrays = [array / array.std(axis=0) for array in arrays] if standardize else arrays
    scores = similarity(paths, methods=measure.__name__, standardize=standardize).scores[measure.__name__]
    for a, b in itertools.permutations(range(3), 2):
        assert scores[a, b] == pytest.approx(measure(arrays[a], arrays[b]), abs=1e-4)


def test_a_rotated_copy_with_a_dead_and_a_doubled_neuron_is_the_same_layer(layers, tmp_path):
    (x, *_), (path, *_) = layers
    turned = x @ np.linalg.qr(np.random.default_rng(1).normal(size=(8, 8)))[0]
    halves = turned[:, :1] / np.sqrt(2)
    np.save(tmp_path / "turned.npy", np.hstack([halves, halves, turned[:, 1:], np.ones((600, 1))]).astype("float32"))
    for scores in similarity([path, tmp_path / "turned.npy"]).scores.values():
        np.testing.assert_allclose(scores, 1, atol=1e-4)


def test_the_command(layers, tmp_path, capsys):
    arrays, paths = layers
    main([*map(str, paths), "--output", str(tmp_path / "out")])
    assert f"{cka(*arrays[:2]):.2f}" in capsys.readouterr().out.split("cka")[-1]
    saved = json.loads((tmp_path / "out" / "similarity.json").read_text())
    assert saved["names"] == ["a", "b", "=c"] and saved["similarity"]["cka"][0][1] == pytest.approx(cka(*arrays[:2]))
    with (tmp_path / "out" / "similarity.csv").open() as file:
        last = list(csv.DictReader(file))[-1]
    assert (last["store"], float(last["pwcca"])) == ("'=c", round(pwcca(arrays[2], arrays[1]), 4))
    assert (tmp_path / "out" / "similarity.pdf").read_bytes().startswith(b"%PDF")
    np.save(paths[1], arrays[1][1:])
    assert "different texts" in refusal(main, [*paths, "--output", tmp_path], capsys)
    assert "not 1" in refusal(main, [paths[0], "--output", tmp_path], capsys)
