"""SITE.features is a site like any other, and an edit there moves only the reconstruction."""

import numpy as np
import pytest
import torch
from autoencoders import drawn, with_drawn_features
from hypothesis import given
from hypothesis import strategies as st
from pretend_gpu import pretend_gpu
from support import SENTENCES

from fairseq_neurons import (
    AddToNeurons,
    Erase,
    InputError,
    ProjectOut,
    ScaleNeurons,
    SetNeurons,
    intervene,
    list_sites,
    read_states,
    score_translations,
)
from fairseq_neurons.model.architectures import architecture_of, features_of
from fairseq_neurons.model.features.autoencoder import largest
from fairseq_neurons.model.features.site import on_states
from fairseq_neurons.model.identity import model_fingerprint
from fairseq_neurons.model.inputs.parallel import ParallelText
from fairseq_neurons.model.running.decoding import Decoding
from fairseq_neurons.model.running.gradients import true_gradients
from fairseq_neurons.model.running.recording import Recording

SOURCES = ["The dog sleeps.", "We bought three old books."]
TARGETS = ["El perro duerme.", "Compramos tres libros viejos."]
SITES = {
    "model": ["encoder.embeddings", "encoder.0", "encoder", "decoder.0", "decoder"],
    "transformer": ["encoder.0.heads", "encoder.1.ffn", "encoder.1", "encoder", "decoder.0.cross_heads", "decoder"],
}
EVERYWHERE = [(name, site) for name, sites in SITES.items() for site in sites]


def scores(model, edits=(), text=(SOURCES, TARGETS)):
    with intervene(model, edits):
        return np.concatenate([each.log_probabilities for each in score_translations(model, *text)])


def states(model, site, edits=()):
    with intervene(model, edits):
        return np.vstack([each.values for each in read_states(model, SOURCES, site=site)])


@given(st.integers(1, 5), st.sampled_from([7, 32, 160, 161, 1024]), st.integers(1, 7), st.integers(0, 99))
def test_the_shortcut_finds_what_topk_finds(rows, width, k, seed):
    values = torch.randn(2, rows, width, generator=torch.Generator().manual_seed(seed)).round(decimals=1)  # with ties
    found, places = largest(values, k)
    assert torch.equal(found.sort(descending=True).values, values.topk(k).values)
    assert torch.equal(values.gather(-1, places), found)
    assert all(len(set(row)) == k for row in places.flatten(0, 1).tolist())


@pytest.mark.parametrize(("name", "site"), EVERYWHERE)
def test_an_edit_adds_the_change_in_the_reconstruction_and_nothing_else(name, site, request):
    model = with_drawn_features(request.getfixturevalue(name), site)
    decoder = features_of(model.models[0])[site].decoder
    features = f"{site}.features"
    assert (scores(model, ScaleNeurons({3: 1}, site=features)) == scores(model, AddToNeurons({3: 0}, site=site))).all()
    edited = scores(model, AddToNeurons({3: 5}, site=features, words=[1]))
    np.testing.assert_allclose(edited, scores(model, AddToNeurons(5 * decoder[3], site=site, words=[1])), atol=1e-4)
    assert np.abs(edited - scores(model)).max() > 1e-3


def test_without_an_edit_the_model_is_exactly_itself(transformer):
    model = with_drawn_features(transformer, "encoder", "decoder.0")
    names = list(list_sites(model))
    assert names[names.index("encoder") + 1] == "encoder.features" and list_sites(model)["decoder.0.features"] == 64
    assert model_fingerprint(model.models[0]) == model_fingerprint(transformer.models[0])
    with intervene(model, [ScaleNeurons({0: 1}, site=f"{site}.features") for site in ("encoder", "decoder.0")]):
        assert model.translate(SENTENCES[:3]) == transformer.translate(SENTENCES[:3])
    with pytest.raises(InputError, match="add --features DIR"):
        read_states(transformer, SOURCES, site="encoder.features")


def test_features_are_read_and_erased_by_the_formula(model):
    model = with_drawn_features(model, "encoder")
    encoder, bias, decoder, centre = (weight.numpy() for weight in features_of(model.models[0])["encoder"].weights)
    x = states(model, "encoder")
    before = np.maximum((x - centre) @ encoder.T + bias, 0)
    z = np.where(before >= np.sort(before)[:, [-4]], before, 0)
    np.testing.assert_allclose(states(model, "encoder.features"), z, atol=1e-5)
    busiest = int((z > 0).sum(axis=0).argmax())
    erased = states(model, "encoder", Erase([busiest], site="encoder.features"))
    np.testing.assert_allclose(erased, x - np.outer(z[:, busiest], decoder[busiest]), atol=1e-5)


def test_a_later_tap_sees_the_features_as_an_edit_left_them(model):
    model = with_drawn_features(model, "encoder")
    first, second = SetNeurons({3: 9}, site="encoder.features"), ScaleNeurons({3: 0.5}, site="encoder.features")
    expected = states(model, "encoder.features")
    expected[:, 3] = 9
    assert (states(model, "encoder.features", first) == expected).all()
    with intervene(model, first):
        nested = scores(model, second)
    np.testing.assert_allclose(nested, scores(model, [first, second]), atol=1e-4)
    between = ProjectOut(np.ones(192), site="encoder")  # after which the features must be found afresh
    with intervene(model, first):
        afresh = drawn(192).encode(torch.from_numpy(states(model, "encoder", between)))
        np.testing.assert_allclose(states(model, "encoder.features", between), afresh, atol=1e-5)


def test_the_gradient_by_a_feature_is_that_along_its_direction(transformer):
    model = with_drawn_features(transformer, "encoder.1")
    sites = architecture_of(model.models[0]).sites()
    text = ParallelText(model, SOURCES, TARGETS)
    (batch,) = text.batches()

    def slopes(*names):
        recording = Recording({name: sites[name] for name in names})
        with true_gradients(model.models[0]):
            with recording.listening(for_gradients=True):
                total = Decoding(model).follow(batch, text.targets(batch, None)).log_probabilities().sum()
            return recording.gradients(total)

    plain, tapped = slopes("encoder.0", "encoder.1"), slopes("encoder.0", "encoder.1.features")
    torch.testing.assert_close(tapped["encoder.1.features"][0], plain["encoder.1"][0] @ drawn(192).decoder.T)
    torch.testing.assert_close(tapped["encoder.0"], plain["encoder.0"], atol=1e-5, rtol=1e-4)


@pytest.mark.slow
def test_a_second_memory_moves_with_the_first(zoo):
    model = with_drawn_features(zoo.model("fconv"), "encoder")
    direction = features_of(model.models[0])["encoder"].decoder[3]
    text = (["the red dog"], ["el perro rojo"])
    edited = scores(model, AddToNeurons({3: 5}, site="encoder.features"), text)
    np.testing.assert_allclose(edited, scores(model, AddToNeurons(5 * direction, site="encoder"), text), atol=1e-4)


@pytest.mark.parametrize("precision", [torch.float16, torch.bfloat16])
def test_features_follow_the_states_to_the_gpu_and_keep_their_precision(precision):
    autoencoder = drawn(8, width=256)
    x = torch.randn(2, 3, 8, generator=torch.Generator().manual_seed(0)).to(precision)
    doubled = on_states(autoencoder, lambda features: 2 * features)
    with pretend_gpu() as gpu:
        edited = doubled(x.cuda()).cpu()
    assert gpu.launched and edited.dtype == precision
    assert torch.equal(edited, doubled(x)) and not torch.equal(edited, x)
