"""Every command that runs a model, on a stand-in for a GPU, and in half precision."""

import functools
import importlib
import json
from contextlib import nullcontext

import numpy as np
import pytest
import torch
from pretend_gpu import GPU, pretend_gpu
from support import ROOT, write_lines

import fairseq_neurons as fn
from fairseq_neurons import BUNDLE, Store, extract, rank
from fairseq_neurons.activations import word_states as states
from fairseq_neurons.cli import concept
from fairseq_neurons.demo import TRANSFORMER
from fairseq_neurons.explorer import opening
from fairseq_neurons.explorer.app import QUESTIONS
from fairseq_neurons.explorer.given_files import GivenFiles
from fairseq_neurons.model import loading
from fairseq_neurons.model.identity import model_fingerprint
from fairseq_neurons.model.inputs import batches
from fairseq_neurons.model.running.seeding import seeded
from fairseq_neurons.relevance.methods import METHODS
from fairseq_neurons.runtime.figures import Drawing

pytestmark = pytest.mark.slow

SOURCES = ["The dog sleeps.", "The house is big."]
TARGETS = ["El perro duerme.", "La casa es grande."]
MODELS = {
    "lstm": f"{BUNDLE} --path {BUNDLE}/model1.pt",
    "transformer": f"{TRANSFORMER} --path {TRANSFORMER}/model1.pt --bpe subword_nmt --bpe-codes {TRANSFORMER}/bpecodes",
}
BOTH = "--source a.en --reference a.es --output out"
ARTICLES = r"--property article --pattern el=(?i)\bel\b --pattern la=(?i)\bla\b --input test --dev dev --train train"
NOUNS = ("car", "book", "dog", "house", "table", "door")
COMMANDS = {
    "sites": "sites",
    "words": "words --input a.en",
    "extract": "extract --input a.en --neuron-site all --pool mean --output out/a.store",
    "erase": f"erase {BOTH} --ranking RANKING --amounts 9 --random-rankings 0 --replacement mean "
    "--metric bleu,loss,contrastive --contrastive wrong.tsv",
    "control": f"control {ARTICLES} --neurons 2 --betas 1 --strengths 1 --updates 1 --trials 10 --output out "
    "--budget 1 --method neurons,learned --neuron-site encoder",
    "examples": "control --examples wanted.tsv --name formal --method mean-difference,learned --updates 1 "
    "--strengths 1 --budget 0 --neuron-site encoder,decoder --output out",
    "evaluate": f"evaluate {BOTH} --interventions erase.jsonl --metric bleu,loss",
    "features": "features --input fifty --count 16 --active 2 --steps 2 --step-size 16 --output out",
    "heads": f"heads {BOTH} --attention 1",
    "patch": "patch --pairs pairs.tsv --neuron-site encoder.0,decoder.0* --confirm 1 --output out",
    "lens": "lens --input one.en --output out",
    **{method: f"relevance --input one.en --method {method} --output out --pictures 0" for method in METHODS},
}
COMMANDS["integrated-gradients"] += " --steps 2"
WITHOUT_A_MODEL = {"convert", "rank", "similarity", "probe", "concept", "report", "user-dir", "import-", "overview"}
# Each command meets the Transformer in both halves of precision; those with code for one architecture meet the LSTM.
CASES = [
    *((name, "transformer", "--fp16") for name in COMMANDS),
    *((name, "transformer", "--bf16") for name in COMMANDS),
    *((name, "lstm", "") for name in ("extract", "erase", "control", "patch", "lens", "lrp", "gradient")),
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
    monkeypatch.setattr("fairseq_neurons.control.defaults.MIN_TRIALS", 1)
    monkeypatch.setattr(Drawing, "save", lambda self, folder, overwrite=False: None)  # slow, and never on a GPU
    write_lines(tmp_path / "a.en", SOURCES)
    write_lines(tmp_path / "a.es", TARGETS)
    for part, ends in {"test": ["new"], "dev": ["big"], "train": ["white", "black"]}.items():
        write_lines(tmp_path / part, [f"The {noun} is {end}." for noun in NOUNS for end in ends])
    write_lines(tmp_path / "fifty", [f"The {noun} is number {number}." for noun in NOUNS for number in range(9)])
    write_lines(tmp_path / "erase.jsonl", ['{"op": "erase", "neurons": "0-9"}'])
    write_lines(tmp_path / "one.en", SOURCES[:1])
    write_lines(tmp_path / "pairs.tsv", ["He is tall.\tShe is tall.\tÉl es alto.\tElla es alta."])
    wanted = [f"You have {count} dogs.\tTiene {count} perros.\tTienes {count} perros." for count in range(2, 10)]
    write_lines(tmp_path / "wanted.tsv", wanted)
    write_lines(tmp_path / "wrong.tsv", ["He is tall.\tÉl es alto.\tElla es alta."])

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


def test_no_command_is_left_out():
    modules = [path.stem for path in (ROOT / "fairseq_neurons" / "cli").glob("*.py") if "def main(" in path.read_text()]
    here = {command.split()[0] for command in COMMANDS.values()} | {"explore"}
    here |= {"demo", "training"}  # these call the others
    assert {name.replace("_", "-") for name in modules} <= here | WITHOUT_A_MODEL


@pytest.mark.parametrize("precision", ["--fp16", "--bf16"])
def test_the_explorer_answers_every_question_on_the_gpu(precision, tmp_path, monkeypatch):
    """Not through its server, whose threads the stand-in would not see."""
    monkeypatch.setattr(opening, "load_from_arguments", lambda arguments: loaded("transformer", precision))
    files = GivenFiles.read([], write_lines(tmp_path / "corpus", SOURCES))
    fields = {
        "model": "model",
        "text": "He is tall.",
        "other": "She is tall.",
        "edits": [{"op": "set", "site": "encoder", "neurons": [3], "value": 5, "words": [0]}],
        "method": "attention",
        "site": "decoder.0.cross_heads",
        "heads": True,
        "unit": 1,
    }
    with pretend_gpu() as gpu:
        subject = opening.own_model(str(TRANSFORMER / "model1.pt"), [str(TRANSFORMER)], files)
        for question in QUESTIONS.values():
            known = {name: value for name, value in fields.items() if name in question.request.model_fields}
            json.dumps(question.answer(subject, question.request(**known)), allow_nan=False)
    assert gpu.launched


@pytest.fixture(scope="module")
def every_edit(sample, ranking_of):
    """The concept's eraser comes from its command, and from a store that the GPU filled."""
    folder = ranking_of("transformer").parent
    with pretend_gpu():
        store = extract(loaded("transformer", "--fp16"), sample[0][:100], folder / "gpu.store")
    concept.main([str(store.path), "--regex", "^[A-Z]", "--name", "capital", "--no-check", "--output", f"{folder}/c"])
    directions = np.random.default_rng(0).normal(size=(2, store.width))
    return [
        *fn.load_edits(next((folder / "c").glob("*.jsonl"))),
        fn.Erase(range(9), mean=store),
        fn.EraseHeads([0], site="decoder.0.cross_heads"),
        fn.SetNeurons({1: 2}, words=[1], lines=[0]),
        fn.AddToNeurons({2: 1}, site="decoder.0", words=[0]),
        fn.ScaleNeurons({3: 2}, site="encoder.0.ffn"),
        fn.ProjectOut(directions, mean=store),
        fn.Apply(torch.tanh, site="encoder.0.heads"),
    ]


@pytest.mark.parametrize(("precision", "tolerance"), [("", 1e-4), ("--fp16", 0.05), ("--bf16", 0.4)])
def test_every_edit_does_on_the_gpu_what_it_does_on_the_cpu(precision, tolerance, every_edit, tmp_path):
    def edited(model):
        with fn.intervene(model, every_edit):
            assert all(model.translate(SOURCES, beam=2))
            store = extract(model, SOURCES, tmp_path / "a.store", site="decoder", target=TARGETS, overwrite=True)
            return np.array(store.activations)

    expected = edited(loaded("transformer", "--cpu"))
    with pretend_gpu():
        found = edited(loaded("transformer", precision))
    np.testing.assert_allclose(found, expected, atol=tolerance)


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
    monkeypatch.setattr(states._Pooling, "apply", lambda self, states: states.numpy())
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
