"""The bundled models and sample sentences."""

import re
import runpy

import pytest
import sacrebleu
import torch
from support import ROOT

from fairseq_neurons import BUNDLE, load_model


def test_the_bundle_is_small_and_has_no_optimiser_state():
    assert sum(path.stat().st_size for path in BUNDLE.iterdir()) <= 25_000_000
    states = [torch.load(BUNDLE / f"model{number}.pt") for number in (1, 2, 3)]
    assert [state["cfg"]["common"]["seed"] for state in states] == [1, 2, 3]
    assert not any("last_optimizer_state" in state for state in states)


def test_common_nouns_have_their_plurals_and_genders(model):
    forms = [stem + ending for stem in ("amig", "niñ", "herman", "hij", "chic") for ending in ("o", "a", "os", "as")]
    forms += ["profesor", "profesora", "profesores", "doctor", "doctora", "abogado", "abogada", "libros", "ciudades"]
    assert [form for form in forms if form not in model.tgt_dict] == []


def letters(sentence):
    return re.sub(r"\W+", "", sentence.casefold())


def test_the_sample_is_parallel_and_without_repeats(sample):
    assert len(set(map(letters, sample[0]))) == len(sample[1]) >= 600


@pytest.mark.slow
def test_no_sample_sentence_is_from_tatoeba(corpora, sample):
    corpus = set(map(letters, re.split("[\t\n]", (corpora / "tatoeba/en-es.tsv").read_text("utf-8"))))
    assert [sentence for sentence in sample[0] + sample[1] if letters(sentence) in corpus] == []


@pytest.fixture(scope="module")
def held_out(corpora):
    recipe = runpy.run_path(str(ROOT / "recipes/tatoeba/prepare.py"))
    pairs = recipe["split"](recipe["read_pairs"](corpora / "tatoeba/en-es.tsv"))["test"]
    return [list(side) for side in zip(*pairs[:1000], strict=True)]


@pytest.mark.slow
@pytest.mark.parametrize("number", [1, 2, 3])
def test_each_model_reaches_30_bleu_on_held_out_tatoeba(held_out, number):
    model = load_model(BUNDLE, BUNDLE / f"model{number}.pt", tokenizer="moses", max_tokens=500)
    assert sacrebleu.corpus_bleu(model.translate(held_out[0], beam=5), [held_out[1]]).score >= 30
