"""Ranking, probing and erasing a concept in models from Hugging Face, whose prompts and tags are no words."""

import numpy as np
import pytest

from fairseq_neurons import Erase, EraseConcept, InputError, extract, fit_eraser, intervene, label_words, probe, rank

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def lines(sample):
    return sample[0][:80]


@pytest.fixture(scope="module")
def store(tiny_t5, lines, tmp_path_factory):
    return extract(tiny_t5, lines, tmp_path_factory.mktemp("t5") / "t5.store", site="encoder.0")


def test_partners_may_split_words_otherwise(store, hub, model, lines, tmp_path):
    partners = {"nllb": hub.ours("nllb"), "lstm": model}
    stores = {name: extract(each, lines, tmp_path / f"{name}.store") for name, each in partners.items()}
    ranking = rank([store, *stores.values()], methods="maxcorr")["t5.maxcorr"]
    assert store.words == len(" ".join(lines).split())
    for name, other in stores.items():
        pair = store.activations[:, ranking.neurons[0]], other.activations[:, ranking.partners[name].neurons[0]]
        assert ranking.partners[name].correlations[0] == pytest.approx(np.corrcoef(*pair)[0, 1], abs=1e-4)


def test_a_concept_is_probed_and_erased_inside_t5(store, tiny_t5, lines, tmp_path):
    (labels,) = label_words(store, "tense")
    assert labels.corpus.piece == "last"  # its pieces come with the model, and by no --bpe
    assert len(probe(store, labels)["t5.probe.tense"]) == store.width
    with intervene(tiny_t5, EraseConcept(fit_eraser(store, labels))):
        edited = extract(tiny_t5, lines, tmp_path / "edited.store", site="encoder.0")
    gaps = [np.subtract(*(x.activations[labels.codes == n].mean(axis=0) for n in (0, 1))) for x in (store, edited)]
    assert np.abs(gaps[1]).max() < 1e-4 * np.abs(gaps[0]).max()


def test_a_multilingual_models_language_codes_choose_the_tagger(hub, spanish, sample, tmp_path):
    nllb = hub.ours("nllb", "eng_Latn", "spa_Latn")
    source, target = (side[:4] for side in sample)
    encoder = extract(nllb, source, tmp_path / "encoder.store")
    decoder = extract(nllb, source, tmp_path / "decoder.store", site="decoder", target=target)
    assert label_words(encoder, "pos")[0].settings["tags"].startswith("en_core_")
    assert label_words(decoder, "pos")[0].settings["tags"] == spanish.name


def test_one_language_pairs_mean_is_not_taken_for_anothers(hub, lines, tmp_path):
    models = {language: hub.ours("m2m", "en", language) for language in ("es", "fr")}
    stores = {language: extract(each, lines[:5], tmp_path / f"{language}.store") for language, each in models.items()}
    assert stores["es"].origin != stores["fr"].origin
    with pytest.raises(InputError, match="language pair"), intervene(models["fr"], Erase([0], mean=stores["es"])):
        models["fr"].translate(lines[0])
