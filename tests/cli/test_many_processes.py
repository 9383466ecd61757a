"""Two processes on loopback give what one gives, and a killed run carries on where it stopped."""

import importlib
import json
import socket
import sys

import numpy as np
import pytest
from support import counting, run, write_lines

from fairseq_neurons import BUNDLE, Erase, Store, control_sweep, extract, intervene, load_ranking, rank
from fairseq_neurons.activations import extraction
from fairseq_neurons.activations.moments import RunningMoments
from fairseq_neurons.activations.word_states import StateReader
from fairseq_neurons.cli import control, erase
from fairseq_neurons.control.fitting.learning import Teacher
from fairseq_neurons.control.fitting.tuning import Tuning
from fairseq_neurons.demo import TRANSFORMER
from fairseq_neurons.linguistics.tagging import Tagger
from fairseq_neurons.model.running.decoding import Decoding
from fairseq_neurons.ranking import covariances
from fairseq_neurons.runtime.ledger import LEDGER

MODEL = [BUNDLE, "--path", BUNDLE / "model1.pt", "-s", "en", "-t", "es", "--tokenizer", "moses", "--cpu"]
SEARCH = ["--beam", 1, "--max-len-b", 25]


def torchrun(command, *arguments, check=True, cwd=None):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    launch = ["torchrun", "--nproc-per-node", 2, "--master-addr", "127.0.0.1", "--master-port", port, "--no-python"]
    loopback = {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
    return run(
        *launch,
        command if command == "python" else f"fairseq-neurons-{command}",
        *arguments,
        check=check,
        cwd=cwd,
        env=loopback,
    )


def contents(folder):
    """The ledger has the fingerprints of PDFs, and those the time."""
    files = (path for path in folder.rglob("[!.]*") if path.is_file() and path.suffix not in (".pdf", ".png"))
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


# The command, with parts so small that a short text has several.
EXTRACTING = """
import os, signal
from fairseq_neurons.activations import extraction
from fairseq_neurons.cli.extract import main
from fairseq_neurons.runtime.jobs import Parts
extraction._WORDS_IN_MEMORY = 300
"""
KILLED = """
save = Parts.save
Parts.save = lambda *arguments: save(*arguments) or os.kill(os.getpid(), signal.SIGKILL)
"""


@pytest.fixture
def long_text(model, sample, tmp_path_factory, monkeypatch):
    """Of three parts or more, with its store."""
    monkeypatch.setattr(extraction, "_WORDS_IN_MEMORY", 300)
    folder = tmp_path_factory.mktemp("long")
    text = write_lines(folder / "text", ["", "", *sample[0][:120]])
    return text, extract(model, text, folder / "a.store")


def assert_only_file_is(expected, folder):
    (store,) = map(Store, (path for path in folder.iterdir() if path.name != LEDGER))
    assert (store.origin, store.lines()) == (expected.origin, expected.lines())
    np.testing.assert_allclose(store.activations, expected.activations, atol=1e-5)


@pytest.mark.slow
def test_extraction(long_text, tmp_path):
    result = torchrun(
        "python", "-c", f"{EXTRACTING}main()", *MODEL, "--input", long_text[0], "--output", tmp_path / "a.store"
    )
    assert_only_file_is(long_text[1], tmp_path)
    assert result.stdout.count("a.store") == 1


@pytest.mark.slow
def test_a_killed_extraction_resumes(long_text, model, tmp_path, monkeypatch):
    flags = [*MODEL, "--max-len-b", 30, "--input", long_text[0], "--output", tmp_path / "a.store"]
    process = run("python", "-c", f"{EXTRACTING}{KILLED}main()", *flags, check=False)
    assert process.returncode and "Traceback" not in process.stderr and not (tmp_path / "a.store").exists()
    read = counting(monkeypatch, StateReader, "read")
    extract(model, long_text[0], tmp_path / "a.store")
    assert_only_file_is(long_text[1], tmp_path)
    assert min(line for _, batch, *_ in read for line in batch.lines) > 20


@pytest.mark.parametrize("change", ["damage", "text", "edit", "pool"])
def test_a_part_is_reused_only_if_it_is_whole_and_still_right(change, model, sample, tmp_path, monkeypatch):
    monkeypatch.setattr(extraction, "_WORDS_IN_MEMORY", 50)
    text, options = sample[0][:20], {"pool": "mean" if change == "pool" else "last"}
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        counting(patch, StateReader, "read", stop_after=2)
        with intervene(model, Erase([1]) if change == "edit" else []):
            extract(model, ["Other words.", *text[1:]] if change == "text" else text, tmp_path / "a.store", **options)
    first, second = tmp_path.glob(".a.store.parts/*")
    if change == "damage":
        first.write_bytes(first.read_bytes()[:-50])
        second.write_bytes(second.read_bytes()[:500] + bytes(8) + second.read_bytes()[508:])
    resumed, whole = (extract(model, text, tmp_path / name).path.read_bytes() for name in ("a.store", "b.store"))
    assert resumed == whole


@pytest.fixture
def arrays(tmp_path):
    random = np.random.default_rng(0)
    shared = random.normal(size=(15_000, 6)) + np.linspace(0, 9, 15_000)[:, None]
    for name in "ab":
        np.save(tmp_path / name, (shared @ random.normal(size=(6, 12)) + random.normal(size=(15_000, 12))).astype("f4"))
    return [tmp_path / "a.npy", tmp_path / "b.npy"]


@pytest.mark.slow
def test_ranking(arrays, tmp_path):
    torchrun("rank", *arrays, "--output", tmp_path / "two")
    for name, expected in rank(arrays).items():
        found = load_ranking(tmp_path / "two" / f"{name}.json")
        assert np.array_equal(found.neurons, expected.neurons)
        np.testing.assert_allclose(found.scores, expected.scores, rtol=1e-9)
        if expected.directions is not None:
            np.testing.assert_allclose(found.directions, expected.directions, atol=1e-6)


@pytest.mark.slow
def test_one_process_fails_and_all_stop_with_its_line(arrays, tmp_path):
    damaged = np.load(arrays[1])
    damaged[5000, 3] = np.nan  # in the second process's share
    np.save(arrays[1], damaged)
    result = torchrun("rank", *arrays, "--output", tmp_path / "out", check=False)
    assert result.returncode and result.stderr.count("neuron 3 is nan at word 5000") == 1
    assert "RuntimeError" not in result.stderr and not (tmp_path / "out").exists()


def test_an_interrupted_ranking_resumes(arrays, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        blocks = counting(patch, RunningMoments, "add")
        rank(arrays, tmp_path / "whole")
    monkeypatch.setattr(covariances, "_SECONDS_BETWEEN_SAVES", 0)
    monkeypatch.setattr(covariances.time, "monotonic", lambda: 0)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        counting(patch, RunningMoments, "add", stop_after=3)
        rank(arrays, tmp_path / "resumed")
    added = counting(monkeypatch, RunningMoments, "add")
    rank(arrays, tmp_path / "resumed")
    assert len(added) == len(blocks) - 3 > 0 and contents(tmp_path / "resumed") == contents(tmp_path / "whole")


@pytest.mark.slow
def test_erasure(rankings, sample, tmp_path, capsys):
    source, reference = (write_lines(tmp_path / name, side[:30]) for name, side in zip("ab", sample, strict=True))
    flags = [*MODEL, *SEARCH, "--ranking", rankings / "model1.svcca.model2.json", "--amounts", "5,20%"]
    flags += ["--source", source, "--reference", reference, "--random-rankings", 1, "--output"]
    erase.main(list(map(str, [*flags, tmp_path / "one"])))
    result = torchrun("erase", *flags, tmp_path / "two")
    one, two = contents(tmp_path / "one"), contents(tmp_path / "two")
    assert one == two
    assert result.stdout.replace("two", "one") == capsys.readouterr().out and result.stderr.count(": BLEU") == 11


@pytest.mark.slow
def test_control(spanish, sample, tmp_path):
    flags = [*MODEL, *SEARCH, "--property", "number", "--input", write_lines(tmp_path / "text", sample[0][:400])]
    flags += ["--neurons", 3, "--betas", "2,8", "--strengths", "0.5,1", "--updates", 3, "--trials", 10]
    flags += ["--method", "neurons,learned", "--neuron-site", "encoder", "--output"]
    control.main(list(map(str, [*flags, tmp_path / "one"])))
    torchrun("control", *flags, tmp_path / "two")
    assert contents(tmp_path / "one") == contents(tmp_path / "two") and len(contents(tmp_path / "two")) == 5


@pytest.mark.slow
def test_an_interrupted_control_sweep_resumes(model, spanish, sample, tmp_path, monkeypatch):
    options = {"methods": "learned", "strengths": [1], "updates": 3, "trials": 10, "site": "encoder", "beam": 1}
    control_sweep(model, "number", sample[0][:400], tmp_path / "whole", **options)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        counting(patch, Tuning, "tune", stop_after=1)
        control_sweep(model, "number", sample[0][:400], tmp_path / "resumed", **options)
    monkeypatch.delattr(Teacher, "_learn")
    searched, tagged = counting(monkeypatch, Decoding, "search"), counting(monkeypatch, Tagger, "tag")
    control_sweep(model, "number", sample[0][:400], tmp_path / "resumed", **options)
    assert contents(tmp_path / "resumed") == contents(tmp_path / "whole")
    assert sum(len(batch.lines) for _, batch in searched) == 4 * 10  # the second direction: dev, test, random, picking
    assert not any(isinstance(lines, list) for _, lines in tagged)  # which is how the whole text is given


QUESTIONS = {
    "heads": "--source en --reference es",
    "lens": "--input en --lens decoder",
    "patch": "--pairs pairs.tsv --neuron-site encoder,encoder.0.heads --confirm 2",
    "relevance": "--input en --method lrp --pictures 0",
}


@pytest.fixture
def in_batches(transformer_flags, sample, tmp_path, monkeypatch):
    """The flags of a model that reads five sentences in three batches."""
    monkeypatch.chdir(tmp_path)
    for name, side in zip(("en", "es"), sample, strict=True):
        write_lines(tmp_path / name, side[:5])
    write_lines(tmp_path / "pairs.tsv", (TRANSFORMER / "gender.tsv").read_text("utf-8").splitlines()[:5])
    return [*transformer_flags, *SEARCH, "--batch-size", 2]


@pytest.mark.slow
@pytest.mark.parametrize("command", QUESTIONS)
def test_a_question_about_batches(command, in_batches, tmp_path, capsys):
    flags = [*in_batches, *QUESTIONS[command].split(), "--output"]
    importlib.import_module(f"fairseq_neurons.cli.{command}").main(list(map(str, [*flags, "alone"])))
    result = torchrun(command, *flags, "shared", cwd=tmp_path)
    assert contents(tmp_path / "alone") == contents(tmp_path / "shared") != {}
    assert result.stdout.replace("to shared", "to alone") == capsys.readouterr().out
    assert "runs in one process" not in result.stderr


@pytest.mark.slow
@pytest.mark.parametrize(("line", "reached"), [(0, True), (4, True), (5, False)])
def test_an_edit_must_act_in_some_process(line, reached, in_batches, tmp_path):
    write_lines(tmp_path / "edits", [json.dumps({"op": "erase", "neurons": [1], "line": line})])
    flags = [*in_batches, "--input", "en", "--method", "attention", "--pictures", 0, "--interventions", "edits"]
    result = torchrun("relevance", *flags, "--output", "out", cwd=tmp_path, check=reached)
    assert result.stderr.count("was never applied") == (not reached)
    assert (tmp_path / "out" / "relevance.jsonl").exists() == reached
