"""Files that users stored with a release must open in every later one. Add to tests/released; never change it."""

from pathlib import Path

import numpy as np

from fairseq_neurons import (
    AddToNeurons,
    Erase,
    ScaleNeurons,
    SetNeurons,
    Steer,
    Store,
    extract,
    import_neurox,
    intervene,
    load_edits,
    load_ranking,
    load_relevance,
    write_report,
)

FORMAT_1 = Path(__file__).parents[1] / "released" / "format-1"


def test_a_store_opens_and_still_belongs_with_new_ones(model, tmp_path):
    old = Store(FORMAT_1 / "model1.store")
    assert old.sentences() == [["Nobody", "owns", "(purple)", "glorps."], [], ["Don't", "wave,", "Inés!"]]
    new = extract(model, [" ".join(words) for words in old.sentences()], tmp_path / "new.store")
    assert (old.origin.model, old.origin.text) == (new.origin.model, new.origin.text)
    np.testing.assert_allclose(old.activations, new.activations, atol=1e-4)


def test_rankings_open_and_still_fit_their_model(model):
    untouched = model.translate("The dog is black.")
    for name, size in {"model1.maxcorr": 192, "model1.svcca.model2": 6}.items():
        ranking = load_ranking(FORMAT_1 / f"{name}.json")
        assert len(ranking) == size and list(ranking.against) == ["model2"]
        with intervene(model, Erase(ranking.top("100%"))):
            assert model.translate("The dog is black.") != untouched


def test_a_neurox_export_comes_back_whole(tmp_path):
    old, (back,) = Store(FORMAT_1 / "model1.store"), import_neurox(FORMAT_1 / "model1.hdf5", tmp_path / "a.store")
    assert (back.origin, back.sentences()) == (old.origin, old.sentences())
    np.testing.assert_array_equal(back.activations, old.activations)


def test_edits_mean_what_they_meant(model):
    def score(edits):
        with intervene(model, edits):
            return model.generate([model.encode("The dog sleeps.")], beam=1)[0][0]["positional_scores"].tolist()

    ranking = load_ranking(FORMAT_1 / "model1.maxcorr.json")
    expected = [
        SetNeurons({12: 3, 64: -10}, words=[1, 2], lines=[0]),
        AddToNeurons(dict.fromkeys(range(10), 0.5), words=[1], site="encoder.0"),
        ScaleNeurons({7: 2}, site="decoder.1"),
        Erase(ranking.top("10%"), mean=Store(FORMAT_1 / "model1.store")),
        Erase(ranking.bottom(3), decoder_start=True),
    ]
    scores = [score([edit]) for edit in load_edits(FORMAT_1 / "edits.jsonl")]
    assert scores == [score([edit]) for edit in expected] and score([]) not in scores


def test_controllers_of_both_kinds_still_steer(model):
    for name, start in {"learned": "La perro duerme", "neurons": "Los los niños"}.items():
        with intervene(model, Steer(FORMAT_1 / f"{name}.json")):
            assert model.translate("The dog sleeps in the garden.", beam=1).startswith(start)


def test_results_open_and_make_a_report(tmp_path):
    trace, blank = load_relevance(FORMAT_1 / "relevance.jsonl").traces
    assert trace.output.source[0, 2] == 0.6747822 and trace.contrast.instead_of == "Yo" and not blank.source
    assert load_ranking(FORMAT_1 / "model1.probe.last-word.json").probe["best"][0]["neuron"] == 61
    names = ["similarity", "erasure", "control", "model1.maxcorr.catalogue", "model1.probe.last-word"]
    write_report([FORMAT_1 / "relevance.jsonl", *(FORMAT_1 / f"{x}.json" for x in names)], tmp_path / "a.html")
    page = (tmp_path / "a.html").read_text("utf-8")
    for shown in (
        "Similarity",
        "Untouched: BLEU 21.0",
        "80% (49-94)",
        '<button class="open"',
        "last-word",
        '<article class="trace"',
    ):
        assert shown in page
