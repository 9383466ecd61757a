"""A folder of features, its sparse store and their results must open in every later release. Never change them."""

import json
from pathlib import Path

import numpy as np
from test_released_format_2 import holds

from fairseq_neurons import TRANSFORMER, Erase, Store, extract, intervene, load_model, load_ranking, load_result

RELEASED = Path(__file__).parents[1] / "released" / "features-1"


def test_the_features_still_give_their_store_and_fit_their_ranking(tmp_path):
    subwords = {"bpe": "subword_nmt", "bpe_codes": TRANSFORMER / "bpecodes"}
    model = load_model(
        TRANSFORMER, TRANSFORMER / "model1.pt", tokenizer="moses", features=RELEASED / "features", **subwords
    )
    old = Store(RELEASED / "transformer.store")
    assert old.sparse and old.sentences() == [["Hello,", "Inés."], [], ["The", "dog", "is", "black."]]
    best = load_ranking(RELEASED / "transformer.variance.json").top(1)
    with intervene(model, Erase(best)):
        new = extract(model, old.lines(), tmp_path / "new.store", site="encoder.features")
    expected = old.activations[:]
    assert expected[:, best[0]].any() and new.origin.features == old.origin.features
    expected[:, best[0]] = 0
    np.testing.assert_allclose(new.activations[:], expected, atol=1e-3)


def test_their_results_open_whole():
    for name in ("features/features.json", "transformer.variance.catalogue.json"):
        assert holds(load_result(RELEASED / name).to_fields(), json.loads((RELEASED / name).read_text("utf-8")))
