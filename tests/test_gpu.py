"""Every command that runs a model, on a stand-in for a GPU, and in half precision."""

import functools
import importlib
from contextlib import nullcontext

import numpy as np
import pytest
import torch
from pretend_gpu import GPU, pretend_gpu
from support import write_lines

from fairseq_neurons import BUNDLE, Store, extract, rank
from fairseq_neurons.activations import states
from fairseq_neurons.demo import TRANSFORMER
from fairseq_neurons.model import batches, loading
from fairseq_neurons.model.identity import model_fingerprint
from fairseq_neurons.model.seeding import seeded

pytestmark = pytest.mark.slow

SOURCES = ["The dog sleeps.", "The house is big."]
TARGETS = ["El perro duerme.", "La casa es grande."]
MODELS = {
    "lstm": f"{BUNDLE} --path {BUNDLE}/model1.pt",
    "transformer": f"{TRANSFORMER} --path {TRANSFORMER}/model1.pt --bpe subword_nmt --bpe-codes {TRANSFORMER}/bpecodes",
}
BOTH = "--source a.en --reference a.es --output out"
ARTICLES = r"--property article --pattern el=(?i)\bel\b --pattern la=(?i)\bla\b --input b.en --dev b.en --train b.en"
COMMANDS = {
    "sites": "sites",
    "words": "words --input a.en",
    "extract": "extract --input a.en --neuron-site all --pool mean --output out/a.store",
    "erase": f"erase {BOTH} --ranking RANKING --amounts 9 --random-rankings 0 --replacement mean",
    "control": f"control {ARTICLES} --neurons 2 --betas 1 --strengths 1 --updates 2 --trials 2 --budget 1 --output out",
    "relevance": "relevance --input a.en --output out --pictures 0",
}
# Each command meets the Transformer in both halves of precision; those with code for one architecture meet the LSTM.
CASES = [
    *((name, "transformer", "--fp16") for name in COMMANDS),
    *((name, "transformer", "--bf16") for name in COMMANDS),
    *((name, "lstm", "") for name in ("extract", "erase", "control", "relevance")),
]


@functools.cache
def loaded(kind, flags):
    with nullcontext() if "--cpu" in flags else pretend_gpu():
        search = "--tokenizer moses --beam 2 --max-len-b 5"
        return loading.load_from_arguments(f"{MODELS[kind]} {search} {flags}".split())


@pytest.fixture(scope="module")
def ranking_of(sample, tmp_path_factory):
    folder = tmp_path_factory.mktemp("rankings")
    stores = [extract(loaded(kind, "--cpu"), sample[0][:100], folder / f"{kind}.store") for kind in MODELS]
    rank(stores, folder, methods=["maxcorr"])
    return lambda kind: folder / f"{kind}.maxcorr.json"


@pytest.fixture
def run_on_gpu(tmp_path, monkeypatch):
    """The model is loaded only once, since that is slow."""
    monkeypatch.chdir(tmp_path)
    write_lines(tmp_path / "a.en", SOURCES)
    write_lines(tmp_path / "a.es", TARGETS)
    write_lines(tmp_path / "b.en", [f"The {noun} is new." for noun in ("car", "book", "house", "table")])
    write_lines(
        tmp_path / "pairs.tsv",
        ["\t".join([*pair, "Él duerme.", "Ella duerme."]) for pair in [("He sleeps.", "She sleeps.")]],
    )

    def run(command, kind, precision):
        model = loaded(kind, precision)
        name, *flags = command.split()
        with monkeypatch.context() as patch, pretend_gpu() as gpu:
            patch.setattr(loading, "load_from_arguments", lambda arguments: model)
            assert model.device == GPU
            importlib.import_module(f"fairseq_neurons.cli.{name}").main(["DATA", "--path", "model.pt", *flags])
        return gpu

    return run


@pytest.mark.parametrize(("name", "kind", "precision"), CASES)
def test_a_command_runs_on_the_gpu(name, kind, precision, run_on_gpu, ranking_of):
    gpu = run_on_gpu(COMMANDS[name].replace("RANKING", str(ranking_of(kind))), kind, precision)
    assert gpu.launched or name in ("sites", "words")
    assert set(gpu.seeded) <= {GPU}


@pytest.mark.parametrize(("precision", "tolerance"), [("", 1e-4), ("--fp16", 0.02), ("--bf16", 0.2)])
def test_the_store_is_the_cpus_in_any_precision(precision, tolerance, run_on_gpu, tmp_path):
    expected = extract(loaded("transformer", "--cpu"), SOURCES, tmp_path / "cpu.store")
    run_on_gpu("extract --input a.en --output gpu.store", "transformer", precision)
    found = Store(tmp_path / "gpu.store")
    assert found.dtype == np.float32 and found.origin.model == expected.origin.model
    np.testing.assert_allclose(found.activations[:], expected.activations[:], atol=tolerance)
    dtype = {"": torch.float32, "--fp16": torch.float16, "--bf16": torch.bfloat16}[precision]
    (member,) = loaded("transformer", precision).models
    assert next(member.parameters()).dtype == dtype and model_fingerprint(member) == expected.origin.model


def test_the_stand_in_finds_a_batch_that_was_left_on_the_cpu(run_on_gpu, monkeypatch):
    monkeypatch.setattr(batches.utils, "apply_to_sample", lambda move, sample: sample)
    with pytest.raises(RuntimeError, match="same device"):
        run_on_gpu("extract --input a.en --output a.store", "transformer", "")


def test_the_stand_in_finds_states_that_were_left_on_the_gpu(run_on_gpu, monkeypatch):
    monkeypatch.setattr(states._Pooling, "apply", lambda self, steps: steps[0].numpy())
    with pytest.raises(TypeError, match="cuda"):
        run_on_gpu("extract --input a.en --output a.store", "transformer", "")


def test_the_stand_in_finds_an_lstm_differentiated_in_eval_mode():
    with pretend_gpu(), pytest.raises(RuntimeError, match="training mode"):
        torch.nn.LSTM(2, 2).cuda().eval()(torch.ones(1, 1, 2).cuda())[0].sum().backward()


def test_seeding_repeats_and_leaves_the_callers_numbers():
    before = torch.get_rng_state()
    draws = []
    for _ in range(2):
        with seeded(3, torch.device("cpu")):
            draws.append(torch.rand(2))
    assert torch.equal(*draws) and torch.equal(before, torch.get_rng_state())
