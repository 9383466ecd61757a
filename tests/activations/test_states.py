"""Reading and writing exact states, and edits that are any function."""

import threading
from dataclasses import replace

import numpy as np
import pytest
import torch

from fairseq_neurons import (
    BUNDLE,
    Apply,
    Erase,
    EraseHeads,
    InputError,
    Ranking,
    SetNeurons,
    SetStates,
    Steer,
    extract,
    intervene,
    load_edits,
    load_ranking,
    read_states,
    sentence_vectors,
)

LINES = ["She didn't photograph Ana.", "", "Run!", "My grandparents celebrated their anniversary, quietly."]


def scores(model, lines, edits, beam=2):
    with intervene(model, edits):
        found = model.generate([model.encode(line) for line in lines], beam=beam)
    return [round(float(hypotheses[0]["score"]), 4) for hypotheses in found]


def test_pieces_are_what_the_encoder_returns(transformer):
    first, blank, *_ = read_states(transformer, LINES)
    tokens = transformer.encode(LINES[0])
    stock = transformer.models[0].encoder(tokens[None], torch.tensor([len(tokens)]))["encoder_out"][0][:, 0]
    np.testing.assert_allclose(first.values, stock.detach(), atol=1e-5)
    assert first.pieces[:3] + first.pieces[-1:] == ["She", "didn", "&apos;t", "</s>"]
    assert first.word_of[:3] + first.word_of[-1:] == [0, 1, 1, None] and blank.values.shape == (0, 192)


@pytest.mark.parametrize("site", ["encoder.0", "decoder.1"])
@pytest.mark.parametrize("pool", ["first", "last", "mean"])
def test_words_are_the_rows_of_a_store(transformer, site, pool, tmp_path):
    store = extract(transformer, LINES, tmp_path / "a.store", site=site, pool=pool)
    read = read_states(transformer, LINES, site=site, per="word", pool=pool)
    np.testing.assert_allclose(np.vstack([each.values for each in read]), store.activations, atol=1e-4)


@pytest.mark.parametrize("per", ["piece", "word"])
@pytest.mark.parametrize("name", ["model", "transformer"])
def test_a_sentences_own_states_change_nothing(name, per, sample, request):
    model, lines = request.getfixturevalue(name), sample[0][:5]
    own = read_states(model, lines, site="encoder.1", per=per)
    untouched = scores(model, lines, [])
    assert scores(model, lines, map(SetStates, own)) == pytest.approx(untouched, abs=2e-4)
    halved = [SetStates(replace(each, values=each.values / 2)) for each in own]
    assert all(ours != theirs for ours, theirs in zip(scores(model, lines, halved), untouched, strict=True))


def test_another_sentences_states_give_its_translation(transformer):
    (other,) = read_states(transformer, ["The cat is white."])
    with intervene(transformer, SetStates(other)):
        assert transformer.translate("The dog is black.") == "El gato es blanco."
    with pytest.raises(InputError, match="has 6 rows, and the sentence has 3 pieces"):
        scores(transformer, ["Go."], SetStates(other.values))


def test_written_states_are_read_back(transformer):
    (own,) = read_states(transformer, LINES[:1], site="decoder.0", target=["No lo hizo."])
    with intervene(transformer, SetStates(replace(own, values=own.values + 1), pieces=[0, 2])):
        (after,) = read_states(transformer, LINES[:1], site="decoder.0", target=["No lo hizo."])
    np.testing.assert_allclose((after.values - own.values).mean(axis=1), [1, 0, 1, 0, 0], atol=1e-5)


@pytest.mark.parametrize("name", ["model", "transformer"])
def test_the_last_piece_is_end_of_sentence(name, request):
    model = request.getfixturevalue(name)
    with intervene(model, SetNeurons({3: 7.0}, pieces=[-1])):
        read = read_states(model, LINES)
    for each in read:
        assert [piece for piece, row in zip(each.pieces, each.values, strict=True) if row[3] == 7] in (["</s>"], [])
    assert sum((each.values[:, 3] == 7).sum() for each in read) == 3


@pytest.mark.parametrize("place", [{"site": "encoder.0"}, {"site": "decoder.1"}, {"words": [0], "lines": [2]}])
def test_a_function_is_an_edit_in_beam_search(transformer, place):
    def zeroing(states):
        states[:, :90] = 0  # in place, which must not matter
        return states

    expected = scores(transformer, LINES, Erase(range(90), **place))
    assert scores(transformer, LINES, Apply(zeroing, **place)) == expected != scores(transformer, LINES, [])


def test_a_function_must_keep_the_shape(model):
    with pytest.raises(InputError, match="returned the shape"):
        scores(model, LINES, Apply(lambda states: states[:, :3]))


def test_sentence_vectors_are_the_mean_of_the_pieces(transformer):
    vectors = sentence_vectors(transformer, LINES)
    np.testing.assert_allclose(vectors[2], read_states(transformer, ["Run!"])[0].values[:-1].mean(axis=0), atol=1e-5)
    assert np.isnan(vectors).all(axis=1).tolist() == [False, True, False, False]


def test_a_ranking_across_sites_erases_at_each(transformer, tmp_path):
    sites = ["decoder.1.cross_heads", "encoder.0.heads", "decoder.1.cross_heads"]
    made = Ranking(name="h", method="mine", heads=True, sites=sites, neurons=np.array([1, 1, 0]), scores=np.ones(3))
    made.save(tmp_path)
    expected = scores(transformer, LINES, [EraseHeads([1], site=site) for site in sites[:2]])
    assert scores(transformer, LINES, Erase(load_ranking(tmp_path / "h.json").top(2))) == expected
    assert expected != scores(transformer, LINES, EraseHeads([1], site=sites[0]))


def test_the_edits_file_steers_and_erases_heads(model, transformer, tmp_path):
    path = tmp_path / "edits.jsonl"
    path.write_text(f'{{"op": "steer", "controller": "{BUNDLE}/to-past.json", "strength": 2, "pieces": [0, -2]}}')
    steer = Steer(BUNDLE / "to-past.json", strength=2, pieces=[0, -2])
    assert scores(model, LINES, load_edits(path)) == scores(model, LINES, steer) != scores(model, LINES, [])
    path.write_text('{"op": "erase-heads", "heads": "0-1", "site": "encoder.1.heads"}')
    erase = Erase(range(2 * 192 // transformer.models[0].encoder.layers[1].self_attn.num_heads), site="encoder.1.heads")
    assert scores(transformer, LINES, load_edits(path)) == scores(transformer, LINES, erase)


def test_an_edit_acts_on_its_own_thread_alone(model):
    untouched, found = model.translate(LINES[0]), []
    with intervene(model, Erase(range(150))):
        other = threading.Thread(target=lambda: found.append(model.translate(LINES[0])))
        other.start()
        other.join()
        assert model.translate(LINES[0]) != untouched
    assert found == [untouched]


def test_threads_edit_one_model_at_once(transformer):
    edits = [Erase(range(start, start + 100), site="encoder.1", words=[1]) for start in (0, 40, 80)]
    expected, found = [scores(transformer, LINES, edit) for edit in edits], {}
    together = threading.Barrier(len(edits))

    def work(number):
        together.wait()
        found[number] = [scores(transformer, LINES, edits[number]) for _ in range(2)]

    threads = [threading.Thread(target=work, args=[number]) for number in range(len(edits))]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert found == {number: [own, own] for number, own in enumerate(expected)}


def test_a_store_records_the_edits_that_it_was_made_under(model, tmp_path):
    def recorded(edits):
        with intervene(model, edits):
            return extract(model, LINES, tmp_path / "a.store", overwrite=True).origin.edits

    assert recorded([]) == [] and recorded(Erase([3], words=[0]))[0].startswith("Erase 3 at encoder, words 0 (#")
    assert recorded(SetNeurons({1: 2.0})) == recorded(SetNeurons({1: 2.0})) != recorded(SetNeurons({1: 2.5}))
