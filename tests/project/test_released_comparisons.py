"""Comparisons of conditions, edits and checkpoints, and a regression. Add to tests/released; never change it."""

import json

import pytest
from support import ROOT

from fairseq_neurons import Erase, intervene, load_result

RELEASED = ROOT / "tests" / "released"
FINDINGS = {
    "specific-1/questions.specific.json": "of the 192 neurons as its own",
    "comparison-1/comparison.json": "'to-plural' takes BLEU from 42.2 (untouched) to 21.8",
    "development-1/development.json": "linear CKA is 0.59 after 100 updates",
    "regression-1/others.probe-linear.length.json": "neuron 99 alone reaches R²",
}


@pytest.mark.parametrize("name", FINDINGS)
def test_it_opens_whole_and_shows_itself(name):
    saved = json.loads((RELEASED / name).read_text("utf-8"))
    result = load_result(RELEASED / name)
    fields = result.to_fields()
    assert [key for key in saved if key not in ("format", "version") and fields[key] != saved[key]] == []
    assert FINDINGS[name] in result.findings()[0]
    assert len(result.to_pandas()) and r"\toprule" in result.to_latex()


def test_the_specific_ranking_still_fits_its_model(transformer):
    ranking = load_result(RELEASED / "specific-1" / "questions.specific.json")
    untouched = transformer.translate("Where is the black dog?")
    with intervene(transformer, Erase(ranking.top("90%"))):
        assert transformer.translate("Where is the black dog?") != untouched
