import itertools

import numpy as np
import pytest
import torch
from autoencoders import drawn
from sacrebleu import corpus_bleu
from sklearn.decomposition import PCA

from fairseq_neurons import Apply, InputError, intervene, load_result, read_states, score_translations, train_features
from fairseq_neurons.features import learner, pieces, training
from fairseq_neurons.features.learner import REVIVAL, Learner, gradients
from fairseq_neurons.features.pieces import PieceReader, shuffled_rows
from fairseq_neurons.features.settings import FeatureSettings
from fairseq_neurons.model.features.autoencoder import Autoencoder
from fairseq_neurons.model.features.files import read_autoencoder
from fairseq_neurons.model.inputs.parallel import ParallelText

TINY = {"count": 32, "active": 4, "steps": 12, "step_size": 256}


@pytest.mark.parametrize("dead", [[], [1, 5], range(0, 256, 2)])
def test_the_gradients_are_those_of_the_dense_formula(dead):
    autoencoder = drawn(12, width=256)
    states = torch.randn(600, 12, generator=torch.Generator().manual_seed(1))
    is_dead = torch.zeros(256, dtype=torch.bool).index_fill(0, torch.tensor(dead, dtype=torch.long), True)
    encoder, bias, decoder, centre = weights = [weight.clone().requires_grad_() for weight in autoencoder.weights]

    def top(scores):
        return scores * (scores >= scores.topk(4).values[:, -1:])

    scores = ((states - centre) @ encoder.T + bias).relu()
    error = states - top(scores) @ decoder - centre
    loss = error.square().sum() + REVIVAL * (error.detach() - top(scores * is_dead) @ decoder).square().sum()
    found, fired = gradients(autoencoder, states, is_dead)
    torch.testing.assert_close(tuple(found), torch.autograd.grad(loss / (2 * 600), weights))
    assert torch.equal(fired, top(scores).gt(0).any(dim=0))


def planted(seed=0):
    """States that are each three of 48 directions, far from the origin and at a large scale."""
    random = torch.Generator().manual_seed(seed)
    directions = torch.nn.functional.normalize(torch.randn(48, 24, generator=random), dim=1)
    chosen = torch.rand(6000, 48, generator=random).argsort(dim=1) < 3
    return directions, 100 * (chosen * (1 + torch.rand(6000, 48, generator=random))) @ directions + 500


def test_planted_directions_are_found():
    directions, states = planted()
    student = Learner(states, 64, FeatureSettings(active=3), steps=500)
    for rows in itertools.islice(shuffled_rows(states, 256, np.random.default_rng(0)), 500):
        student.learn(states[rows])
    found = student.result()
    assert ((directions @ found.decoder.T).amax(dim=1) > 0.95).float().mean() > 0.9
    assert (found.reconstruct(states) - states).square().mean() < 0.1 * states.var(dim=0).mean()
    torch.testing.assert_close(found.decoder.norm(dim=1), torch.ones(64))


def test_the_auxiliary_loss_revives_dead_features(monkeypatch):
    def alive():
        _, states = planted()
        student = Learner(states, 64, FeatureSettings(active=3), steps=200)
        student._learning.encoder[:32] *= 0.1  # too weak ever to be among the strongest
        for rows in itertools.islice(shuffled_rows(states, 256, np.random.default_rng(0)), 200):
            student.learn(states[rows])
        return int(student.result().encode(states).gt(0).any(dim=0).sum())

    revived = alive()
    monkeypatch.setattr(learner, "REVIVAL", 0)
    assert revived > alive() + 10


@pytest.mark.parametrize(("name", "site"), [("model", "encoder"), ("transformer", "encoder.1"), ("model", "decoder.0")])
def test_it_learns_from_every_piece_and_no_padding(name, site, sample, request):
    model = request.getfixturevalue(name)
    text, target = sample[0][:12], sample[1][:12] if "decoder" in site else None
    found = torch.cat(list(PieceReader(ParallelText(model, text, target), site).read(range(12)))).numpy()
    expected = np.vstack([each.values for each in read_states(model, text, site=site, target=target)])
    np.testing.assert_allclose(np.sort(found, axis=0), np.sort(expected, axis=0), atol=1e-4)


@pytest.mark.slow
def test_the_report_is_what_other_tools_measure(trained, transformer, sample):
    result = load_result(trained / "features.json")
    autoencoder = read_autoencoder(trained)
    held_out, learned = training._split(ParallelText(transformer, sample[0][:700]), 1)
    text, target = ([side[line] for line in held_out] for side in sample)
    states, seen = (
        np.vstack([each.values for each in read_states(transformer, [sample[0][line] for line in lines])])
        for lines in (held_out, learned)
    )
    assert (result.held_out.pieces, result.training.pieces, result.translated) == (len(states), len(seen), 70)
    features = autoencoder.encode(torch.from_numpy(states))
    components = PCA(8, svd_solver="full").fit(seen)
    for found, rebuilt in {
        result.reconstruction: (features @ autoencoder.decoder + autoencoder.centre).numpy(),
        result.components: components.inverse_transform(components.transform(states)),
    }.items():
        assert found.variance_left == pytest.approx(np.square(rebuilt - states).mean() / states.var(0).mean(), abs=1e-3)
    assert result.dead == (features.sum(dim=0) == 0).sum()
    assert result.reconstruction.variance_left < 0.7 * result.components.variance_left
    with intervene(transformer, Apply(autoencoder.reconstruct)):
        bleu = corpus_bleu(transformer.translate(text), [target]).score
        scores = np.concatenate([each.log_probabilities for each in score_translations(transformer, text, target)])
    assert result.reconstruction.bleu.value == pytest.approx(bleu, abs=0.01)
    assert result.reconstruction.loss.value == pytest.approx(-scores.mean() / np.log(2), abs=1e-3)
    assert result.untouched.loss.value < result.reconstruction.loss.value < result.components.loss.value


def test_a_seed_decides_the_features_even_across_an_interruption(model, sample, tmp_path, monkeypatch):
    monkeypatch.setattr(pieces, "_NUMBERS_A_BUFFER", 192 * 400)
    monkeypatch.setattr(training, "_SECONDS_BETWEEN_SAVES", 0)
    monkeypatch.setattr(training, "_TRANSLATED", 3)
    read, steps = [], []
    reading, learn = training._Training._read, Learner.learn
    monkeypatch.setattr(training._Training, "_read", lambda *args: read.append(reading(*args)) or read[-1])

    def run(name, seed=1, stop=None):
        def counted(self, states):
            if self.step == stop:
                raise KeyboardInterrupt
            steps.append(self.step)
            learn(self, states)

        monkeypatch.setattr(Learner, "learn", counted)
        train_features(model, sample[0][:150], tmp_path / name, seed=seed, **TINY)
        return {path.name: path.read_bytes() for path in (tmp_path / name).glob("[!.]*")}

    whole = run("whole")
    buffers = len(read)
    assert buffers > 2 and max(map(len, read)) < 500
    with pytest.raises(KeyboardInterrupt):
        run("broken", stop=7)
    assert not any((tmp_path / "broken").glob("[!.]*"))
    read[:], steps[:] = [], []
    assert run("broken") == whole and steps == list(range(7, 12)) and len(read) < buffers
    assert run("other", seed=2)["sae.safetensors"] != whole["sae.safetensors"]


def test_a_decoder_site_learns_from_the_models_own_translations(model, sample, tmp_path):
    result = train_features(model, sample[0][:60], tmp_path, site="decoder.1", **TINY)
    assert result.origin.site == "decoder.1" and not result.has_reference
    assert result.untouched.bleu.value == pytest.approx(100) and result.reconstruction.bleu.value < 100


def test_no_held_out_sentence_is_trained_on(model, sample):
    lines = sample[0][:60] * 3
    held_out, others = training._split(ParallelText(model, lines), 1)
    assert len(held_out) == 6 and len(others) == 3 * 54
    assert not {lines[line] for line in held_out} & {lines[line] for line in others}


@pytest.mark.parametrize(
    ("lines", "options", "message"),
    [
        (20, {}, "20 different sentences, which is too few"),
        (60, {}, r"1,536 features need 15,360: give more text, or --count \d+ or less"),
        (60, {"active": 192}, "--active 192 is not sparse"),
        (60, {"site": "encoder.features"}, "give encoder$"),
        (60, {"site": "encoder.7"}, "no site 'encoder.7'"),
        (60, {"count": 10**6}, "up to 16,384"),
    ],
)
def test_refusals(lines, options, message, model, sample, tmp_path, monkeypatch):
    monkeypatch.setattr(Autoencoder, "__init__", lambda *_: pytest.fail("training has begun"))
    with pytest.raises(InputError, match=message):
        train_features(model, sample[0][:lines] * 50, tmp_path / "out", **options)
    assert not any(tmp_path.rglob("*.*"))
