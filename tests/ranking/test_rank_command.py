"""fairseq-neurons-rank and its files."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from support import refusal

from fairseq_neurons import InputError, extract, load_ranking, rank
from fairseq_neurons.cli.rank import main
from fairseq_neurons.runtime.files import distinct_names


@pytest.fixture
def arrays(tmp_path):
    for seed, name in enumerate("ab"):
        np.save(tmp_path / f"{name}.npy", np.random.default_rng(seed).normal(size=(200, 5 + seed)))
    return [tmp_path / "a.npy", tmp_path / "b.npy"]


def test_the_files_have_the_documented_names_and_fields(arrays, tmp_path):
    output = tmp_path / "out"
    main([*map(str, arrays), "--method", "maxcorr,SVCCA", "--output", str(output)])
    names = {
        "a.maxcorr.json",
        "b.maxcorr.json",
        *(f"{p}.{e}" for p in ("a.svcca.b", "b.svcca.a") for e in ("json", "npy")),
    }
    assert {path.name for path in output.glob("[!.]*")} == names
    fields = json.loads((output / "b.maxcorr.json").read_text())
    assert (fields["format"], fields["method"], sorted(fields["neurons"])) == (2, "maxcorr", list(range(6)))
    assert fields["scores"] == sorted(fields["scores"], reverse=True)
    assert len(json.loads((output / "b.svcca.a.json").read_text())["scores"]) == 5


def test_rankings_come_back_as_they_were_saved(rankings, tmp_path):
    for name, ranking in rank([rankings / "model1.store", rankings / "model2.store"], tmp_path).items():
        fields = [
            vars(each)
            | {"version": each.version, "partners": {key: vars(value) for key, value in each.partners.items()}}
            for each in (ranking, load_ranking(tmp_path / f"{name}.json"))
        ]
        np.testing.assert_equal(*fields)


@pytest.mark.parametrize(
    ("paths", "names"),
    [
        (["x/a.store", "y/b.v2.store"], ["a", "b.v2"]),
        (["/s1/out/m.store", "/s2/out/m.store", "/s2/n.store"], ["s1-m", "s2-m", "n"]),
        (["m.store", "m.npy", "M.store"], ["m", "m-2", "M-3"]),
    ],
)
def test_stores_with_one_stem_get_distinct_names(paths, names):
    assert distinct_names(list(map(Path, paths))) == names


def test_bad_stores_get_one_line(model, rankings, sample, arrays, tmp_path, capsys):
    one, two = rankings / "model1.store", rankings / "model2.store"

    def refused(*arguments):
        return refusal(main, [*arguments, "--output", tmp_path / "out"], capsys)

    def array(values):
        np.save(tmp_path / "bad.npy", values)
        return tmp_path / "bad.npy"

    reordered = extract(model, sample[0][600:][::-1], tmp_path / "reordered.store").path  # as many words
    (tmp_path / "cut.store").write_bytes(two.read_bytes()[:100_000])
    with_nan = np.load(arrays[1])
    with_nan[150, 3] = np.nan
    assert "model1.store is only one store" in refused(one)
    assert "reordered.store and " in refused(reordered, two) and "different texts" in refused(reordered, two)
    assert "different texts" in refused(one, arrays[0])
    assert "same model" in refused(one, shutil.copy(one, tmp_path / "copy.store"))
    assert "same model" in refused(arrays[0], arrays[0])
    assert "cut.store is truncated" in refused(one, tmp_path / "cut.store")
    assert "maxcorr.json: not a store" in refused(one, rankings / "model1.maxcorr.json")
    assert "nowhere: No such file" in refused(one, tmp_path / "nowhere")
    assert "bad.npy: neuron 3 is nan at word 150" in refused(arrays[0], array(with_nan))
    assert "too large to square" in refused(arrays[0], array(np.load(arrays[1]) * 1e200))
    assert "no neuron varies" in refused(arrays[0], array(np.ones((200, 2))))
    assert "words × neurons" in refused(arrays[0], array(np.ones(200)))
    assert "words × neurons" in refused(arrays[0], array(np.array([[None]])))
    assert "the limit is 32,768" in refused(arrays[0], array(np.zeros((200, 33_000), "i1")))
    assert "--method cannot be 'best'" in refused(*arrays, "--method", "best")
    assert not (tmp_path / "out").exists()


MINIMAL = {"format": 1, "method": "mine", "neurons": [4, 0, 2], "scores": [3, 2, 1]}


def test_a_ranking_of_ones_own_needs_four_fields(tmp_path):
    (tmp_path / "mine.json").write_text(json.dumps(MINIMAL), encoding="utf-8-sig")
    ranking = load_ranking(tmp_path / "mine.json")
    assert (ranking.top(2), ranking.bottom(2), ranking.bottom(0)) == ((4, 0), (0, 2), ())


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "line 1: not a ranking"),
        (json.dumps(MINIMAL, indent=1)[:40], "line 4: not a ranking"),
        ("[1, 2]", "no format number"),
        (json.dumps(MINIMAL | {"format": 3}), "upgrade fairseq-neurons"),
        (json.dumps({"format": 1, "method": "x", "scores": []}), "no 'neurons'"),
        (json.dumps(MINIMAL | {"neurons": [1, 1, 2]}), "neuron 1 2 times"),
        (json.dumps(MINIMAL | {"neurons": [1.5, 0, 2]}), "whole numbers"),
        (json.dumps(MINIMAL | {"scores": [1]}), "3 neurons but 1 scores"),
        (json.dumps(MINIMAL | {"scores": "high"}), "'scores' must be a list of numbers"),
    ],
)
def test_bad_rankings(tmp_path, content, message):
    (tmp_path / "bad.json").write_text(content)
    with pytest.raises(InputError, match=f"bad.json.*{message}"):
        load_ranking(tmp_path / "bad.json")


def test_directions_must_be_the_rankings_own(rankings, tmp_path):
    path = shutil.copy(rankings / "model1.svcca.model2.json", tmp_path)
    with pytest.raises(InputError, match="is missing or damaged"):
        load_ranking(path)
    shutil.copy(rankings / "model2.svcca.model1.npy", tmp_path / "model1.svcca.model2.npy")
    with pytest.raises(InputError, match="does not hold the directions"):
        load_ranking(path)
