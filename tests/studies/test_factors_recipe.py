"""The recipe whose models differ in one thing."""

import runpy

import numpy as np
import pytest
from support import ROOT, run, toy_pairs, write_lines

from fairseq_neurons import Ranking

RECIPE = ROOT / "recipes" / "factors"


def test_joining_uses_each_pair_once_and_keeps_the_sides_together():
    texts = runpy.run_path(str(RECIPE / "texts.py"))
    pairs = [texts["Pair"](*(f"{side}{number}" for side in "abcd")) for number in range(100)]
    joined = list(texts["joined"](pairs))
    assert sorted(word for pair in joined for word in pair.source.split()) == sorted(pair.source for pair in pairs)
    assert all(pair.source.replace("a", "d") == pair.target_tokens for pair in joined)
    assert {len(pair.source.split()) for pair in joined[:-1]} == {2, 3, 4, 5}


def test_stand_ins_are_less_shared_neurons_of_the_nearest_variance():
    of_like_variance = runpy.run_path(str(RECIPE / "erase.py"))["of_like_variance"]
    variances = np.arange(20.0) ** 2
    shared = Ranking(name="a.maxcorr", method="maxcorr", neurons=np.roll(np.arange(20), -7), scores=np.ones(20))
    variance = Ranking(name="a.variance", method="variance", neurons=np.arange(20)[::-1], scores=variances[::-1])
    assert list(shared.top("10%")) == [7, 8]
    assert sorted(of_like_variance(shared, variance).top("10%")) == [6, 9]


@pytest.mark.slow
def test_the_recipe_goes_from_the_text_to_the_tables(tmp_path):
    for part, count in {"train": 200, "valid": 40, "test": 8}.items():
        for language, lines in zip(("en", "es"), toy_pairs(200, seed=0), strict=True):
            write_lines(tmp_path / f"{part}.{language}", lines[:count])
            write_lines(tmp_path / f"{part}.tok.{language}", lines[:count])
    condition = "sgd0.5+uniform0.25+dropout0+width16"
    settings = {"WORK": str(tmp_path / "my work"), "UPDATES": "10", "JOBS": "1"}
    result = run(RECIPE / "run.sh", tmp_path, condition, env=settings)
    rows = [line for line in result.stdout.splitlines() if line.startswith(f"| `{condition}` |")]
    assert len(rows) == 4 and all(cell.count(",") == 1 for row in rows for cell in row.split(" | ")[1:])
    log = (tmp_path / f"my work/models/{condition}/seed2/train.log").read_text("utf-8")
    assert "LSTM(128, 16" in log and "optimizer='sgd'" in log and "LayerNorm" not in log
