"""The units of a condition, against planted ones and scipy's entropy."""

import shutil

import numpy as np
import pytest
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from support import counting, refusal

from fairseq_neurons import (
    Erase,
    InputError,
    extract,
    extract_sites,
    in_direction,
    intervene,
    load_result,
    rank,
    similarity,
    write_report,
)
from fairseq_neurons.cli.rank import main
from fairseq_neurons.ranking import specific

# How often each unit fires in a, b and c.
RATES = {
    "only a, seldom": (0.1, 0, 0),
    "mostly a, often": (0.9, 0.1, 0.1),
    "only b": (0, 0.5, 0),
    "all": (0.95, 0.9, 0.9),
    "too rare": (0.002, 0, 0),
    "dead": (0, 0, 0),
    "a and b": (0.5, 0.3, 0),
}


@pytest.fixture
def planted(tmp_path):
    random = np.random.default_rng(0)
    for name, words, rates in zip("abc", (3000, 1500, 2000), zip(*RATES.values(), strict=True), strict=True):
        np.save(tmp_path / f"{name}.npy", np.where(random.random((words, len(rates))) < rates, 2.0, -0.5))
    return [tmp_path / f"{name}.npy" for name in "abc"]


def own(ranking):
    return [list(RATES)[unit] for unit in ranking.top(ranking.specific.own)]


def test_planted_units_come_first(planted):
    found = rank(planted, methods="specific")
    assert own(found["a.specific"]) == ["only a, seldom", "mostly a, often", "a and b"]
    assert own(found["b.specific"]) == ["only b"] and own(found["c.specific"]) == []
    assert "not specific" in found["c.specific"].findings()[0]
    assert [each.specific.own_by_chance for each in found.values()] == [0, 0, 0]
    assert list(RATES)[found["a.specific"].neurons[-1]] == "only b"
    by_firing = rank(planted, methods="specific", specific_by="firing", min_firing=0.2)
    assert own(by_firing["a.specific"]) == ["mostly a, often", "a and b"]


def test_its_numbers_are_the_plain_ones_and_are_saved(planted, tmp_path, capsys):
    main([*map(str, planted), "--method", "specific", "--output", str(tmp_path / "out")])
    assert "a has 3 of the 7 neurons as its own" in capsys.readouterr().out
    ranking = load_result(tmp_path / "out" / "a.specific.json")
    rates = np.array([(np.load(path) > 0).mean(axis=0) for path in planted])[:, ranking.neurons]
    np.testing.assert_allclose(list(ranking.specific.firing.values()), rates)
    live = rates.any(axis=0)
    np.testing.assert_allclose(ranking.specific.entropy[live], scipy.stats.entropy(rates[:, live]))
    np.testing.assert_allclose(ranking.scores[:3], 1 - scipy.stats.entropy(rates[:, :3], base=3))
    assert (tmp_path / "out" / "a.specific.pdf").exists() and r"fires in b (\%)" in ranking.to_latex()
    assert ranking.to_pandas()["own"].sum() == 3
    with pytest.raises(InputError, match=r"made with min firing 0\.05, not 0\.2"):
        rank(planted, tmp_path / "out", methods="specific", min_firing=0.2)


def test_a_figure_does_not_outlive_its_ranking(planted, tmp_path):
    rank(planted, tmp_path, methods="specific")["a.specific"].save_figures(tmp_path)
    rank(planted, tmp_path, methods="specific", min_firing=0.2, overwrite=True)
    assert not list(tmp_path.glob("*.png"))


def test_too_little_text_shows_in_the_chance_level(tmp_path):
    for seed, name in enumerate("ab"):
        np.save(tmp_path / f"{name}.npy", np.random.default_rng(seed).normal(-1.3, size=(30, 2000)))
    found = rank([tmp_path / "a.npy", tmp_path / "b.npy"], methods="specific")["a.specific"].specific
    assert found.own > 200 and found.own_by_chance == pytest.approx(found.own, rel=0.3)


@given(arrays(float, (3, 5), elements=st.integers(0, 20).map(lambda count: count / 20)))
def test_no_unit_is_everyones_own(rates):
    assert not np.all([specific.are_own(rates, condition, 0) for condition in range(3)], axis=0).any()
    assert np.all((specific.entropy(rates) >= 0) & (specific.entropy(rates) <= np.log(3) + 1e-12))


def test_an_interrupted_count_carries_on(planted, tmp_path, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        counting(patch, specific, "_counts", stop_after=2)
        rank(planted, tmp_path / "out", methods="specific")
    calls = counting(monkeypatch, specific, "_counts")
    resumed = rank(planted, tmp_path / "out", methods="specific")
    assert len(calls) == 1
    assert resumed["a.specific"].to_fields() == rank(planted, methods="specific")["a.specific"].to_fields()


def test_several_sites_make_one_ranking_that_erases(transformer, sample, tmp_path):
    texts = {"questions": [line for line in sample[0] if line.endswith("?")][:40], "others": sample[0][:60]}
    stores = {name: extract_sites(transformer, text, tmp_path / name, "encoder.?.ffn") for name, text in texts.items()}
    paths = [store.path for own in stores.values() for store in own.values()]
    ranking = rank(paths, tmp_path / "out", methods="specific")["questions.specific"]
    assert len(set(ranking.sites)) > 1
    for place in (0, 5, len(ranking) - 1):
        values = stores["others"][ranking.sites[place]].neuron(ranking.neurons[place])
        assert ranking.specific.firing["others"][place] == pytest.approx((values > 0).mean())
    with intervene(transformer, Erase(ranking.top(1))):
        erased = extract(transformer, texts["questions"], tmp_path / "erased.store", site=ranking.sites[0])
    assert not erased.neuron(ranking.neurons[0]).any()
    write_report(tmp_path / "out", tmp_path / "report.html")
    assert "as its own" in (tmp_path / "report.html").read_text("utf-8")
    with pytest.raises(InputError, match=r"others has none of encoder\.\d\.ffn"):
        rank(paths[:-1], methods="specific")


def test_stores_that_do_not_fit_get_one_line(model, rankings, planted, sample, tmp_path, capsys):
    def refused(*stores, method="specific"):
        return refusal(main, [*stores, "--method", method, "--output", tmp_path / "out"], capsys)

    one = rankings / "model1.store"
    other_text = extract(model, sample[0][:9], tmp_path / "other.store").path
    assert "2 to 200 conditions, not 1" in refused(one)
    assert "differ in their model" in refused(other_text, rankings / "model2.store")
    assert "differ in their number of neurons" in refused(one, planted[0])
    assert "same text, languages and edits" in refused(one, shutil.copy(one, tmp_path / "copy.store"))
    assert "use only --method specific" in refused(one, other_text, method="specific,maxcorr")
    np.save(planted[1], np.full((3, len(RATES)), np.nan))
    assert "b.npy: neuron 0 is nan" in refused(*planted)


def test_two_directions_of_one_model_are_ranked_against_each_other(tiny_t5, sample, tmp_path):
    models = {"es": tiny_t5, "fr": in_direction(tiny_t5, target_lang="fr")}
    stores = [extract(model, sample[0][:80], tmp_path / f"{name}.store") for name, model in models.items()]
    found = rank(stores, methods="maxcorr,specific")
    width = stores[0].width
    plain = np.abs(np.corrcoef(stores[0].activations.T, stores[1].activations.T)[:width, width:]).max(axis=1)
    np.testing.assert_allclose(found["es.maxcorr"].scores, np.sort(plain)[::-1], atol=1e-4)
    assert found["fr.specific"].against["es"].settings["languages"] == "en-es"
    assert 0 < similarity(stores, methods="cka").scores["cka"][0, 1] < 1
