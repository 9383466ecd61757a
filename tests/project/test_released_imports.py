"""Imported models, as their first release wrote them. Add to tests/released; never change it.

Each has the log-probabilities that `transformers` gave two translations before the import.
"""

import pytest
from support import ROOT

from fairseq_neurons import load_model, score_translations


@pytest.mark.parametrize("family", ["t5", "marian"])
def test_an_imported_model_still_scores_as_its_original_did(family):
    folder = ROOT / "tests" / "released" / "imported-1" / family
    rows = [line.split("\t") for line in (folder / "log-probabilities.tsv").read_text("utf-8").splitlines()]
    sources, targets, expected = map(list, zip(*rows, strict=True))
    model = load_model(folder, folder / "model.pt", source_lang="en", target_lang="es", cpu=True)
    found = [each.log_probabilities.sum() for each in score_translations(model, sources, targets)]
    assert found == pytest.approx(list(map(float, expected)), abs=2e-3)
