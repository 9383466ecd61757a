from dataclasses import replace

import numpy as np
import pytest
import torch
from fairseq.models.lstm import LSTMModel
from support import SENTENCES

from fairseq_neurons import (
    BUNDLE,
    Erase,
    InputError,
    SetNeurons,
    Steer,
    Store,
    extract,
    intervene,
    load_controller,
    load_model,
    load_ranking,
)
from fairseq_neurons.model.inputs.settings import TextSettings

STRONG = dict.fromkeys(range(0, 192, 3), 2.0)


def attended(model, sentences):
    """What the decoder receives at its first step under beam search, by source sentence length: longest first."""
    decoder, seen = model.models[0].decoder, []
    original = decoder.extract_features
    decoder.extract_features = lambda tokens, encoder_out, state: (
        seen.append(encoder_out) or original(tokens, encoder_out, state)
    )
    try:
        model.translate(sentences, beam=2)
    finally:
        del decoder.extract_features
    return [part[:, ::2] for part in seen[0]]


def test_erasing_zeroes_those_neurons_everywhere_and_nothing_else(model):
    states, hidden, cell, padding = attended(model, SENTENCES)
    with intervene(model, Erase([3, 7])):
        erased, erased_hidden, erased_cell, _ = attended(model, SENTENCES)
    assert states[~padding][:, [3, 7]].ne(0).all()
    states[..., [3, 7]] = 0
    assert torch.equal(erased[~padding], states[~padding])
    assert torch.equal(erased_hidden, hidden) and torch.equal(erased_cell, cell)


def test_erasing_can_reach_the_decoders_start_and_use_the_mean(model):
    mean = np.linspace(-1, 1, 192)
    _, hidden, cell, _ = attended(model, SENTENCES)
    with intervene(model, Erase([5], mean=mean, decoder_start=True)):
        states, *starts, padding = attended(model, SENTENCES)
    assert states[~padding][:, 5].eq(mean[5]).all()
    for edited, expected in zip(starts, (hidden, cell), strict=True):
        expected[-1, :, 5] = mean[5]
        assert torch.equal(edited, expected)


def test_erased_neurons_translate_like_a_decoder_that_cannot_read_them(model, spare_model):
    attention = spare_model.models[0].decoder.attention
    with torch.no_grad():
        attention.input_proj.weight[:80] = 0
        attention.output_proj.weight[:, :80] = 0
    with intervene(model, Erase(range(80))):
        erased = model.translate(SENTENCES)
    assert erased == spare_model.translate(SENTENCES)
    assert erased != model.translate(SENTENCES)


def test_a_word_is_the_users_word_with_all_its_pieces(model):
    # The first two have the same tokens.
    sentences = ["Yes, I don't know.", "Yes , I don't know .", "Go on"]
    with intervene(model, SetNeurons({9: 7.0}, words=[1, 3])):
        states = attended(model, sentences)[0]
    edited = sorted(row.eq(7).nonzero().flatten().tolist() for row in states[..., 9].t())
    assert edited == [[1], [1, 3, 4], [2, 5, 6]]


def test_a_bare_model_counts_tokens_as_words(model):
    tokens = torch.tensor([[4, 5, 6, 2], [1, 1, 7, 2]])
    with intervene(model.models[0], SetNeurons({0: 7.0}, words=[0, 1])):
        states = model.models[0].encoder(tokens, torch.tensor([4, 2]))[0]
    assert states[..., 0].t().eq(7).tolist() == [[True, True, False, False], [True, False, False, False]]


@pytest.mark.parametrize("kind", ["neurons", "directions", "words"])
def test_a_padded_batch_translates_like_single_sentences(model, rankings, kind):
    edit = {
        "neurons": Erase(range(80), decoder_start=True),
        "directions": Erase(load_ranking(rankings / "model1.svcca.model2.json").top("10%")),
        "words": SetNeurons(STRONG, words=[0, 2]),
    }[kind]
    with intervene(model, edit):
        together, alone = model.translate(SENTENCES), [model.translate(sentence) for sentence in SENTENCES]
    assert together == alone
    assert together != model.translate(SENTENCES)


@pytest.mark.parametrize("around_mean", [False, True])
def test_directions_follow_the_papers_formula(model, rankings, around_mean):
    ranking = load_ranking(rankings / "model1.svcca.model2.json")
    mean = Store(rankings / "model1.store").activations.mean(axis=0) * around_mean
    states = attended(model, SENTENCES[:1])[0][:, 0].numpy()
    with intervene(model, Erase(ranking.bottom(30), mean=mean if around_mean else None)):
        erased = attended(model, SENTENCES[:1])[0][:, 0].numpy()
    kept = ranking.directions[:, :-30]
    np.testing.assert_allclose(erased, (states - mean) @ kept @ np.linalg.inv(kept.T @ kept) @ kept.T + mean, atol=1e-5)


def test_erasing_every_direction_leaves_nothing(model, rankings):
    with intervene(model, Erase(load_ranking(rankings / "model1.svcca.model2.json").top("100%"))):
        assert not attended(model, ["Hello."])[0].any()


def test_blocks_nest_and_undo_themselves(model):
    before = attended(model, ["Hello."])[0]
    with intervene(model, [SetNeurons({0: 1.5, 1: 1.5}), Erase([1])]):
        with pytest.raises(ZeroDivisionError), intervene(model, SetNeurons({2: 2.5}, words=[0])):
            assert attended(model, ["Hello."])[0][1, 0, :3].tolist() == [1.5, 0, 2.5]
            _ = 1 / 0
        assert attended(model, ["Hello."])[0][1, 0, :3].tolist() == [1.5, 0, before[1, 0, 2]]
    assert torch.equal(attended(model, ["Hello."])[0], before)


def test_from_pretrained_and_float16_accept_the_same_ranking(model, rankings):
    edit = Erase(load_ranking(rankings / "model1.maxcorr.json").top("50%"))
    hub = LSTMModel.from_pretrained(str(BUNDLE), "model1.pt")
    with intervene(hub, edit), intervene(model, edit):
        assert hub.translate(SENTENCES[:3], max_len_b=30) == model.translate(SENTENCES[:3])
    half = load_model(BUNDLE, BUNDLE / "model1.pt", tokenizer="moses", fp16=True, cpu=True, max_len_b=5)
    with intervene(half, edit):
        states = attended(half, ["Hello."])[0]
    assert states.dtype == torch.float16 and not states[..., list(edit.neurons)].any()


@pytest.mark.slow
def test_a_stock_bidirectional_lstm(toy_data, stock_lstm):
    stock = load_model(toy_data, stock_lstm, cpu=True, max_len_b=10)
    with intervene(stock, SetNeurons({23: 7.0}, words=[1])):
        states = attended(stock, ["the big unseen dog", "red cat"])[0]
    assert states.eq(7).nonzero().tolist() == [[1, 0, 23], [1, 1, 23]]


def test_an_edit_that_never_applies_is_an_error(model):
    with pytest.raises(InputError, match="never applied"), intervene(model, Erase([1])):
        pass
    with (
        pytest.raises(InputError, match=r"words \[2\] was never applied"),
        intervene(model, SetNeurons({1: 1}, words=[2])),
    ):
        model.translate("Hello, Ana.")


def test_a_mean_or_a_controller_of_another_language_pair_is_refused(model, tmp_path, monkeypatch):
    store = extract(model, SENTENCES, tmp_path / "s.store")
    controller = load_controller(BUNDLE / "to-past.json")
    edits = [Erase([1], mean=store), Steer(replace(controller, origin=store.origin))]
    monkeypatch.setattr("fairseq_neurons.model.provenance.languages", lambda _: ("en", "fr"))
    for edit in edits:
        with pytest.raises(InputError, match=r"language pair \(en-es, not en-fr\)"), intervene(model, edit):
            pass
        with pytest.raises(InputError, match="en-es, not en-de"), intervene(model.models, edit, languages="en-de"):
            pass
    monkeypatch.setattr(model, "text_settings", TextSettings(skip_text_checks=True), raising=False)
    with intervene(model, edits):
        assert model.translate("Hello.")


def test_edits_that_do_not_fit_are_refused(model, rankings):
    with pytest.raises(InputError, match="neuron 192 is out of range.*0 to 191"), intervene(model, Erase([192])):
        pass
    foreign = Erase(load_ranking(rankings / "model2.maxcorr.json").top(3))
    with (
        pytest.raises(InputError, match=r"model2.maxcorr.json ranks another model \(model2.pt"),
        intervene(model, foreign),
    ):
        pass
    with pytest.raises(InputError, match="count from 0"):
        Erase([-1])
    with pytest.raises(InputError, match="finite"):
        SetNeurons({1: float("nan")})
    with pytest.raises(InputError, match="Linear cannot be read or edited"), intervene(torch.nn.Linear(1, 1), []):
        pass
