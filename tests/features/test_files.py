"""Folders of features: both ways against sparsify, and those that are refused."""

import copy
import json
import shutil

import pytest
import safetensors.torch
import torch
from autoencoders import drawn, import_sparsify, saved

from fairseq_neurons import InputError
from fairseq_neurons.model.architectures import features_of
from fairseq_neurons.model.features.attaching import attach_features
from fairseq_neurons.model.features.files import read_autoencoder

pytestmark = pytest.mark.slow

STATES = torch.randn(50, 192, generator=torch.Generator().manual_seed(0))


@pytest.fixture(scope="module")
def sparsify():
    return import_sparsify()


def attached(model, *given, **reading):
    member = copy.copy(model.models[0])
    attach_features(member, map(str, given), reading)
    return features_of(member)


@torch.no_grad()
def check_alike(ours, theirs):
    found = theirs(STATES)
    features = torch.zeros(len(STATES), theirs.num_latents).scatter(1, found.latent_indices, found.latent_acts)
    torch.testing.assert_close(ours.encode(STATES), features)
    torch.testing.assert_close(ours.reconstruct(STATES), found.sae_out)


def test_sparsify_opens_ours(sparsify, trained):
    check_alike(read_autoencoder(trained), sparsify.Sae.load_from_disk(trained))


@pytest.mark.parametrize(
    ("size", "precision"), [({"expansion_factor": 2}, "float32"), ({"num_latents": 99}, "bfloat16")]
)
def test_we_open_sparsifys(size, precision, sparsify, transformer, tmp_path, caplog):
    theirs = sparsify.Sae(192, sparsify.SaeConfig(k=5, **size), dtype=getattr(torch, precision))
    for weight in theirs.parameters():
        torch.nn.init.normal_(weight, std=0.1, generator=torch.Generator().manual_seed(weight.numel()))
    theirs.W_dec.data = theirs.W_dec.data.flip(0)
    theirs.save_to_disk(tmp_path / "layers.1")
    with pytest.raises(InputError, match=r"give a folder in it, such as .*layers\.1"):
        attached(transformer, tmp_path)
    with pytest.raises(InputError, match="name it, as in encoder="):
        attached(transformer, tmp_path / "layers.1")
    check_alike(attached(transformer, f"encoder.1={tmp_path / 'layers.1'}")["encoder.1"], theirs.float())
    assert "only its width was checked" in caplog.text


@pytest.mark.parametrize("setting", [{"activation": "groupmax"}, {"transcode": True}, {"skip_connection": True}])
def test_sparsifys_other_kinds_are_refused(setting, sparsify, tmp_path):
    sparsify.Sae(8, sparsify.SaeConfig(k=2, **setting)).save_to_disk(tmp_path)
    with pytest.raises(InputError, match=f"has {next(iter(setting))} .*: give a plain TopK autoencoder"):
        read_autoencoder(tmp_path)


def test_features_of_another_model_site_or_direction_are_refused(trained, transformer, model, tmp_path):
    other = saved(drawn(192), tmp_path)
    assert list(attached(transformer, f"{trained},decoder={other}")) == ["encoder", "decoder"]
    with pytest.raises(InputError, match=r"features of another model \(model1.pt with fingerprint"):
        attached(model, trained)
    with pytest.raises(InputError, match=r"features of encoder, not of encoder\.1"):
        attached(transformer, f"encoder.1={trained}")
    with pytest.raises(InputError, match=r"192 neurons, and encoder\.1\.ffn has 512"):
        attached(transformer, f"encoder.1.ffn={other}")
    with pytest.raises(InputError, match=r"another language pair \(en-es, not en-fr\)"):
        attached(transformer, trained, languages="en-fr")
    with pytest.raises(InputError, match="a second set of features for encoder"):
        attached(transformer, trained, f"encoder={other}")


def with_settings(**changed):
    return lambda content: json.dumps(json.loads(content) | changed).encode()


def scaled(factor):
    return lambda content: safetensors.torch.save({k: v * factor for k, v in safetensors.torch.load(content).items()})


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("sae.safetensors", lambda content: content[:-9], "truncated or damaged"),
        ("sae.safetensors", lambda _: b"", "truncated or damaged"),
        ("sae.safetensors", lambda _: safetensors.torch.save({"W_enc": torch.ones(2)}), "does not hold just"),
        ("sae.safetensors", scaled(torch.nan), "not finite"),
        ("sae.safetensors", scaled(2), "describes other features"),
        ("cfg.json", with_settings(k=9), "describes other features"),
        ("cfg.json", with_settings(k=999), "do not fit the weights"),
        ("cfg.json", with_settings(d_in="192"), "do not fit the weights"),
        ("cfg.json", lambda _: b"[1]", "not the settings"),
        ("features.json", with_settings(format=99), "upgrade fairseq-neurons"),
        ("features.json", with_settings(origin=None), "has no origin"),
    ],
)
def test_a_damaged_folder_is_refused(name, damage, message, trained, transformer, tmp_path):
    path = shutil.copytree(trained, tmp_path / "copy") / name
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(InputError, match=message):
        attached(transformer, path.parent)
