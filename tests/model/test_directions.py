"""One model in several directions, against the same model loaded for each."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import counting

from fairseq_neurons import InputError, SetNeurons, in_direction, intervene, load_model, read_states
from fairseq_neurons.model.provenance import origin_of
from fairseq_neurons.model.running.decoding import Decoding
from fairseq_neurons.model.state import working

LINES = ["The red dog sees the cat.", "English is a big bird."]


@pytest.fixture(scope="module")
def french(hub):
    return hub.ours("t5", target_lang="fr")


@pytest.mark.parametrize("name", ["t5", "m2m", "mbart50"])
def test_an_imported_model_is_as_if_loaded_for_the_direction(hub, name):
    first = hub.ours(name)
    loaded = hub.ours(name, target_lang="fr")
    before = first.translate(LINES)
    other = in_direction(first, target_lang="fr")
    assert other.models[0] is first.models[0]
    assert first.translate(LINES, target_lang="fr") == other.translate(LINES) == loaded.translate(LINES)
    assert first.translate(LINES) == in_direction(other, target_lang="es").translate(LINES) == before
    with working(first):
        assert origin_of(first) != origin_of(other) == origin_of(loaded)
    (ours,), (theirs,) = (read_states(each, LINES[:1], site="decoder") for each in (other, loaded))
    assert ours.pieces == theirs.pieces and np.array_equal(ours.values, theirs.values)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["tagged", "tags-for-eos"])
def test_fairseqs_multilingual_task(zoo, kind):
    lines = ["the big bird sees the red dog"]
    first = zoo.model(kind)
    assert first.translate(lines, target_lang="fr") == zoo.load(kind, target_lang="fr").translate(lines)
    assert first.translate(lines, target_lang="fr") != first.translate(lines)


def test_an_edit_finds_its_word_and_line_in_every_direction(tiny_t5, french):
    edit = SetNeurons(dict.fromkeys(range(8), 30.0), words=[0], lines=[1])
    with intervene(french, edit):
        expected = french.translate(LINES)
        (_, expected_states) = read_states(french, LINES)
    with intervene(tiny_t5, edit):
        assert tiny_t5.translate(LINES, target_lang="fr") == expected
        (_, states) = read_states(in_direction(tiny_t5, target_lang="fr"), LINES)
    assert expected != french.translate(LINES) and np.array_equal(states.values, expected_states.values)


def test_two_threads_keep_their_directions(tiny_t5, french):
    models = [tiny_t5, in_direction(tiny_t5, "en", "fr")] * 2
    with ThreadPoolExecutor(2) as threads:
        found = list(threads.map(lambda each: each.translate(LINES), models))
    assert found == [tiny_t5.translate(LINES), french.translate(LINES)] * 2 and found[0] != found[1]


def test_translate_follows_settings_that_were_changed_since(hub):
    model = hub.ours("t5")
    long = model.translate(LINES[0], target_lang="fr")
    model.cfg.generation.max_len_b = 3
    assert len(model.translate(LINES[0], target_lang="fr")) < len(long)


def test_what_cannot_be_honoured_is_refused(hub, model, tiny_t5):
    assert model.translate("Run!", target_lang="spa") == model.translate("Run!")
    with pytest.raises(InputError, match=r"loaded for en-es.*load a model for en-fr"):
        model.translate("Run!", target_lang="fr")
    with pytest.raises(InputError, match="no target language 'ja'"):
        tiny_t5.translate("Run!", target_lang="ja")
    with pytest.raises(InputError, match=r"no setting 'tgt_lang'.*target_lang"):
        tiny_t5.translate("Run!", tgt_lang="fr")
    with pytest.raises(InputError, match="no setting 'beams'"):
        model.translate("Run!", beams=2)
    prompted = load_model(hub.folder("t5"), source_lang="en", target_lang="es", source_prefix="say:", cpu=True)
    with pytest.raises(InputError, match="no tag or prompt would tell it"):
        prompted.translate("Run!", target_lang="fr")


@pytest.mark.parametrize("per", ["piece", "word"])
def test_several_sites_are_read_in_one_pass(transformer, per, monkeypatch):
    lines = [LINES[0], "", LINES[1]]
    with monkeypatch.context() as patch:
        passes = counting(patch, Decoding, "follow")
        found = read_states(transformer, lines, site=["encoder", "decoder.?.ffn"], per=per)
    assert len(passes) == 1 and list(found)[:2] == ["encoder", "decoder.0.ffn"]
    for site, states in found.items():
        for own, alone in zip(states, read_states(transformer, lines, site=site, per=per), strict=True):
            assert (own.site, own.pieces) == (site, alone.pieces) and np.array_equal(own.values, alone.values)
    with pytest.raises(InputError, match="give read_states a list"):
        read_states(transformer, lines, site="encoder,decoder")
