"""A sparse store gives what the same numbers give in a plain array, but for the statistics that suit it."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import assert_same_array

from fairseq_neurons import InputError, Store, explain, rank
from fairseq_neurons.activations import store as store_module
from fairseq_neurons.activations.moments import Moments, firing_rates
from fairseq_neurons.activations.store import write_store
from fairseq_neurons.ranking import sparse_products
from fairseq_neurons.runtime.origin import Origin


def sparse_rows(words, width, seed, share=0.1):
    random = np.random.default_rng(seed)
    return (random.exponential(size=(words, width)) * (random.random((words, width)) < share)).astype(np.float32)


def stored(rows, path, *, sparse=True, lines=None):
    with write_store(path, rows.shape[1], rows.dtype, sparse=sparse) as writer:
        for part in np.array_split(rows, 3):
            writer.append(part)
        writer.finish(lines or ("word",) * len(rows), Origin())
    return Store(path)


@given(st.integers(4, 30), st.sampled_from([0, 0.1, 1]), st.sampled_from(["float16", "float32"]))
def test_it_is_indexed_like_an_array(tmp_path_factory, words, share, dtype):
    rows = sparse_rows(words, 5, words, share).astype(dtype)
    store = stored(rows, tmp_path_factory.mktemp("sparse") / "a.store")
    assert (store.sparse, store.words, store.width, store.dtype) == (True, words, 5, dtype)
    at = np.s_
    for index in at[:], at[1:3], at[3:1], at[-1], at[::2], at[:, 2], at[2, 3], at[1:, [4, 0]], at[[3, 0], [1, 2]]:
        assert_same_array(store.activations[index], rows[index])
    assert_same_array(store.activations[rows[:, 0] > 0], rows[rows[:, 0] > 0])
    for whole in store.activations, np.vstack(list(store.blocks(3))), np.vstack(list(store.rows_by([1, words - 1]))):
        assert_same_array(np.asarray(whole), rows)
    np.testing.assert_array_equal(firing_rates(store), (rows > 0).mean(axis=0))


def test_the_file_is_a_list_of_what_is_not_zero(tmp_path):
    rows = sparse_rows(200, 500, 0, share=0.01)
    path = stored(rows, tmp_path / "a.store").path
    entries = np.load(path)
    assert len(entries) == np.count_nonzero(rows) and path.stat().st_size < rows.nbytes / 20
    np.testing.assert_array_equal(rows[entries["word"], entries["neuron"]], entries["value"])
    np.save(tmp_path / "bare.npy", entries)
    (tmp_path / "cut.store").write_bytes(path.read_bytes()[:-5])
    for name in ("bare.npy", "cut.store"):
        with pytest.raises(InputError, match="truncated or damaged"):
            Store(tmp_path / name)


def test_moments_by_group(tmp_path, monkeypatch):
    monkeypatch.setattr(store_module.Store.matrices, "__defaults__", (64,))
    rows = sparse_rows(300, 7, 0)
    codes = np.random.default_rng(0).integers(-1, 3, 300)
    found = Moments.over(stored(rows, tmp_path / "a.store"), codes, 3, covariance=True)
    np.testing.assert_allclose(found.means, [rows[codes == code].mean(axis=0) for code in range(3)], atol=1e-6)
    np.testing.assert_allclose(found.variances, [rows[codes == code].var(axis=0) for code in range(3)], atol=1e-6)
    np.testing.assert_allclose(found.covariance, np.cov(rows[codes >= 0].T, bias=True), atol=1e-6)


def test_rankings_equal_those_of_the_plain_arrays(tmp_path, monkeypatch):
    monkeypatch.setattr(sparse_products, "_ROWS", 300)
    monkeypatch.setattr(sparse_products, "_UNITS_AT_ONCE", 4)
    first = sparse_rows(1000, 10, 0)
    arrays = {"a": first, "b": first[:, :3:-1] + sparse_rows(1000, 6, 1), "c": first[:, :5] + 100, "d": -first[:, 2:]}
    arrays["c"] += sparse_rows(1000, 5, 2)
    arrays["d"] += sparse_rows(1000, 8, 3)
    methods = "maxcorr,mincorr,linreg,svcca,variance"
    plain = rank(
        [stored(rows, tmp_path / f"{name}.npy", sparse=False) for name, rows in arrays.items()], methods=methods
    )
    mixed = [stored(rows, tmp_path / f"{name}.store", sparse=name in "ab") for name, rows in arrays.items()]
    for name, ranking in rank(mixed, methods=methods).items():
        np.testing.assert_allclose(ranking.scores, plain[name].scores, atol=1e-4)
        np.testing.assert_array_equal(ranking.neurons, plain[name].neurons)


def test_a_coincidence_of_rare_features_is_no_partnership(tmp_path, caplog):
    first, second = (sparse_rows(4000, 300, seed, share=0.004) for seed in (0, 1))
    first[:, 0] = second[:, 0] = np.arange(4000) == 7
    second[:, 1] = first[:, 1] = np.arange(4000) % 100 == 0
    stores = [stored(first, tmp_path / "a.store"), stored(second, tmp_path / "b.store")]
    rankings = rank(stores)
    assert {each.method for each in rankings.values()} == {"maxcorr", "mincorr", "variance", "random"}
    ranking = rankings["a.maxcorr"]
    assert ranking.neurons[0] == 1 and ranking.scores[ranking.place_of(0)] == 0
    noise = np.median(ranking.scores)
    assert ranking.chance == pytest.approx(noise, rel=0.25) and noise > 0.1  # Gaussian noise would score 0.05
    assert not caplog.records
    rank([stored(first[:999], tmp_path / "c.store"), stored(second[:999], tmp_path / "d.store")], methods="maxcorr")
    assert "fire on fewer than 10 of its 999 words" in caplog.text


@pytest.mark.slow
def test_a_feature_is_explained_by_where_it_fires(tmp_path, sample):
    lines = tuple(sample[0][:100])
    words = np.array(" ".join(lines).split())
    rows = np.zeros((len(words), 2), np.float32)
    rows[words == "the", 0] = 1 + np.arange((words == "the").sum())
    catalogue = explain(stored(rows, tmp_path / "a.store", lines=lines), output=tmp_path, language="en")
    fires, dead = catalogue.entries
    assert fires.fires == (words == "the").mean() and [word for word, *_ in fires.highest_words] == ["the"]
    assert list(fires.examples) == ["highest", "firing"] and not fires.lowest_words
    shown = [one for some in fires.examples.values() for one in some]
    assert [one.words[one.marked[0]] for one in shown] == ["the"] * 6 and len({one.line for one in shown}) == 6
    assert max(shown[0].values) == rows.max()
    assert (dead.fires, dead.highest_words, dead.examples) == (0, [], {"highest": [], "firing": []})
    header, row, _ = catalogue.table()
    assert (header[0], header[-1], row[-1]) == ("feature", "fires on", f"{fires.fires:.2%}")
