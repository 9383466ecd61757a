"""The mathematics, against numpy, scikit-learn and planted answers."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.cross_decomposition import CCA
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression
from sklearn.preprocessing import scale
from support import toy_pairs

from fairseq_neurons import InputError, Store, extract, load_model, rank, similarity
from fairseq_neurons.activations.ranking import count_of
from fairseq_neurons.ranking import covariances
from fairseq_neurons.ranking.covariances import Covariances

NEURON_METHODS = ["maxcorr", "mincorr", "linreg"]


def saved(folder, arrays):
    for name, array in zip("abc", arrays, strict=False):
        np.save(folder / f"{name}.npy", array)
    return [folder / f"{name}.npy" for name in "abc"[: len(arrays)]]


def by_neuron(ranking):
    return ranking.scores[np.argsort(ranking.neurons)]


def related(widths, words=9000, seed=0):
    """Noisy mixtures of common sources, with unequal scales and offsets."""
    random = np.random.default_rng(seed)
    sources = random.normal(size=(words, 6))
    mixed = [sources @ random.normal(size=(6, width)) + random.normal(size=(words, width)) for width in widths]
    return [(x * random.uniform(0.1, 3, x.shape[1]) + random.normal(0, 20, x.shape[1])).astype("f4") for x in mixed]


@pytest.fixture(scope="module")
def dense(tmp_path_factory):
    arrays = related([24, 16, 9])
    return [array.astype(float) for array in arrays], rank(saved(tmp_path_factory.mktemp("dense"), arrays))


@pytest.mark.parametrize("model", range(3))
def test_neuron_scores_equal_numpy_and_scikit_learn(dense, model):
    arrays, rankings = dense
    name, mine = "abc"[model], arrays[model]
    others = {"abc"[other]: arrays[other] for other in range(3) if other != model}
    width = mine.shape[1]
    correlations = {key: np.corrcoef(mine.T, other.T)[:width, width:] for key, other in others.items()}
    strongest = np.array([np.abs(each).max(axis=1) for each in correlations.values()])
    errors = [
        np.square(LinearRegression().fit(x, scale(mine)).predict(x) - scale(mine)).mean(0) for x in others.values()
    ]
    expected = {
        "maxcorr": strongest.max(axis=0),
        "mincorr": strongest.min(axis=0),
        "linreg": np.max(errors, axis=0),
        "variance": mine.var(axis=0),
    }
    for method, scores in expected.items():
        ranking = rankings[f"{name}.{method}"]
        np.testing.assert_allclose(by_neuron(ranking), scores, rtol=1e-4)
        assert ranking.neurons.tolist() == np.argsort(scores if method == "linreg" else -scores).tolist()
        for key, correlation in correlations.items():
            rows, partners = correlation[ranking.neurons], ranking.partners[key]
            assert partners.neurons.tolist() == np.abs(rows).argmax(axis=1).tolist()
            np.testing.assert_allclose(partners.correlations, rows[range(width), partners.neurons], atol=1e-5)


@pytest.mark.parametrize("standardize", [False, True])
def test_svcca_equals_scikit_learn(tmp_path, standardize):
    arrays = related([14, 8], words=5000)
    rankings = rank(saved(tmp_path, arrays), methods="svcca", standardize=standardize)
    reduced = [PCA(0.99, svd_solver="full").fit_transform(scale(x.astype(float), with_std=standardize)) for x in arrays]
    counts = [each.shape[1] for each in reduced]
    theirs = CCA(min(counts), max_iter=20000, tol=1e-12).fit_transform(*reduced)
    correlations = [np.corrcoef(u, v)[0, 1] for u, v in zip(theirs[0].T, theirs[1].T, strict=True)]
    for side, ranking in enumerate([rankings["a.svcca.b"], rankings["b.svcca.a"]]):
        assert len(ranking) == ranking.settings["components"] == counts[side]
        np.testing.assert_allclose(ranking.scores, correlations, atol=1e-4)
        ours = arrays[side] @ ranking.directions
        np.testing.assert_allclose(np.cov(ours.T, bias=True), np.eye(counts[side]), atol=1e-3)
        assert abs(np.corrcoef(ours[:, 0], theirs[side][:, 0])[0, 1]) > 0.9999


def test_erased_directions_cannot_be_regressed_from_the_result(dense):
    import torch

    from fairseq_neurons.interventions.arithmetic import onto

    states, ranking = dense[0][0], dense[1]["a.svcca.b"]
    erased = onto(ranking.directions[:, 3:], np.zeros(24))(torch.from_numpy(states)).numpy()
    erased = PCA(len(ranking) - 3, svd_solver="full").fit_transform(erased)  # the rest is rounding
    variables = states @ ranking.directions
    r2 = [LinearRegression().fit(erased, column).score(erased, column) for column in variables.T]
    np.testing.assert_allclose(r2, [0] * 3 + [1] * (len(ranking) - 3), atol=1e-5)


def test_planted_neurons_come_first(tmp_path):
    random = np.random.default_rng(1)
    a, b, c = (random.normal(size=(6000, width)) for width in (40, 30, 50))
    for mine, in_b, in_c, noise in [(17, 2, 44, 0.2), (5, 29, 0, 0.4), (33, 11, 7, 0.6)]:
        b[:, in_b] = -3 * (a[:, mine] + noise * random.normal(size=6000))
        c[:, in_c] = 50 + a[:, mine] + noise * random.normal(size=6000)
    b[:, 20] = a[:, 9]  # shared with one model only
    rankings = rank(saved(tmp_path, [a, b, c]))
    assert rankings["a.maxcorr"].top(4) == (9, 17, 5, 33)
    assert rankings["a.mincorr"].top(3) == rankings["a.linreg"].top(3) == (17, 5, 33)
    assert rankings["a.mincorr"].partners["b"].neurons[:3].tolist() == [2, 29, 11]
    assert rankings["a.mincorr"].partners["b"].correlations[0] < -0.97
    assert np.abs(rankings["a.svcca.c"].directions[:, :3]).argmax(axis=0).tolist() == [17, 5, 33]


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_constant_and_duplicated_neurons(tmp_path, dtype):
    a, b = (array.astype(dtype) for array in related([10, 8]))
    clean = rank(saved(tmp_path, [a, b]))
    constant = np.full((len(a), 1), 0.1, dtype)
    rankings = rank(saved(tmp_path, [np.hstack([constant, a, a[:, 3:4]]), np.hstack([b, b[:, :2], 0 * constant])]))
    for method in [*NEURON_METHODS, "variance"]:
        ranking = rankings[f"a.{method}"]
        assert (ranking.neurons[-1], ranking.scores[-1]) == (0, 1 if method == "linreg" else 0)
        np.testing.assert_allclose(by_neuron(ranking)[1:], by_neuron(clean[f"a.{method}"])[[*range(10), 3]], rtol=1e-4)
    assert np.isfinite(rankings["a.svcca.b"].directions).all()
    assert np.abs(rankings["a.svcca.b"].directions[0]).max() < 1e-9


def test_regression_survives_a_layer_norm(tmp_path):
    a, b = related([10, 12])
    b = scale(scale(b.astype(float)), axis=1)  # each row now sums to zero
    expected = 1 - np.array([LinearRegression().fit(b[:, 1:], y).score(b[:, 1:], y) for y in a.T.astype(float)])
    np.testing.assert_allclose(by_neuron(rank(saved(tmp_path, [a, b.astype("f4")]))["a.linreg"]), expected, atol=1e-4)


@given(
    words=st.integers(2, 200),
    block=st.integers(1, 64),
    offset=st.sampled_from([0, 1e4]),
    order=st.sampled_from("CF"),
    seed=st.integers(0, 99),
)
def test_streaming_equals_one_shot(tmp_path_factory, words, block, offset, order, seed):
    drift = np.linspace(0, 5, words)[:, None]
    arrays = [np.asarray(x + offset + drift, "f4", order=order) for x in related([3, 5], words, seed)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(covariances, "_BLOCK", block)
        found = Covariances.over([Store(path) for path in saved(tmp_path_factory.mktemp("stream"), arrays)])
    expected = np.cov(np.hstack(arrays).T.astype(float), bias=True)
    np.testing.assert_allclose(found.joint, expected, atol=1e-5 * expected.max())


def test_one_pass_serves_every_method(tmp_path, monkeypatch):
    read, take = [], np.memmap.__getitem__

    def counted(array, rows):
        if array.filename:  # a copy has none
            read.extend([len(range(len(array))[rows])] if isinstance(rows, slice) else [])
        return take(array, rows)

    monkeypatch.setattr(np.memmap, "__getitem__", counted)
    assert len(rank(saved(tmp_path, related([4, 4, 4])))) == 3 * 6 + 6
    assert max(read) < 9000 and sum(read) == 3 * 9000


def test_the_chance_levels_are_what_noise_scores(tmp_path, caplog):
    random = np.random.default_rng(2)
    rankings = rank(saved(tmp_path, [random.normal(size=(2000, 200)) for _ in range(2)]))
    assert rankings["a.svcca.b"].chance == pytest.approx(rankings["a.svcca.b"].scores[0], abs=0.02)
    for method in NEURON_METHODS:
        assert rankings[f"a.{method}"].chance == pytest.approx(np.median(rankings[f"a.{method}"].scores), abs=0.004)
    compared = similarity([tmp_path / "a.npy", tmp_path / "b.npy"], methods="svcca,pwcca")
    for method, scores in compared.scores.items():
        assert 0.8 < scores[0, 1] / compared.chance[method] < 1
    assert "2,000 words are too few for 200 neurons" in caplog.text


def test_fewer_words_than_neurons_stays_finite_or_is_refused_where_anything_would_fit(tmp_path):
    stores = saved(tmp_path, related([20, 30], words=3))
    rankings = rank(stores, tmp_path, methods="maxcorr,mincorr,pca,variance,random")
    assert all(np.isfinite(ranking.scores).all() for ranking in rankings.values())
    for function, method in [(rank, "linreg"), (rank, "svcca"), (similarity, "svcca"), (similarity, "pwcca")]:
        with pytest.raises(InputError, match=f"{method} fits . dimensions to 3 words"):
            function(stores, methods=method)


def test_the_random_baseline_is_a_seeded_permutation(tmp_path):
    stores = saved(tmp_path, related([30]))
    first, again, other = (rank(stores, methods="random", seed=seed)["a.random"].neurons.tolist() for seed in (1, 1, 2))
    assert first == again != other
    assert sorted(first) == list(range(30)) != first


@pytest.mark.slow
def test_checkpoints_of_one_run_serve_as_models(toy_data, toy_run, tmp_path):
    text = toy_pairs(300, seed=9)[0]
    stores = [
        extract(load_model(toy_data, toy_run / f"checkpoint{epoch}.pt", cpu=True), text, tmp_path / f"epoch{epoch}")
        for epoch in (2, 3, 4)
    ]
    ranking = rank(stores)["epoch4.maxcorr"]
    assert np.mean(ranking.partners["epoch3"].neurons == ranking.neurons) > 0.7  # mostly its own earlier self


@pytest.mark.parametrize(
    ("amount", "total", "count"),
    [(7, 10, 7), ("0", 10, 0), ("0%", 10, 0), ("10%", 192, 19), ("25%", 10, 3), ("0.1%", 30, 1), (" 100 % ", 9, 9)],
)
def test_amounts(amount, total, count):
    assert count_of(amount, total, "neurons") == count


@pytest.mark.parametrize("amount", ["11", "101%", "-1", "0.1", "ten", "", "nan%"])
def test_impossible_amounts(amount):
    with pytest.raises(InputError, match="give a"):
        count_of(amount, 10, "neurons")
