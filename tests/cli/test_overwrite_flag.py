"""Every command that writes follows the one rule for overwriting. A new command joins by a line in COMMANDS."""

import importlib
import os
import shlex
import shutil

import numpy as np
import pytest
from matplotlib.figure import Figure
from support import ROOT, refusal, write_lines

from fairseq_neurons import BUNDLE, extract
from fairseq_neurons.demo import TRANSFORMER
from fairseq_neurons.runtime import folders

LSTM = f"'{BUNDLE}' --path '{BUNDLE}/model1.pt' --tokenizer moses --cpu --beam 1 --max-len-b 20"
SUBWORDS = f"--tokenizer moses --bpe subword_nmt --bpe-codes '{TRANSFORMER}/bpecodes'"
MODEL = f"'{TRANSFORMER}' --path '{TRANSFORMER}/model1.pt' {SUBWORDS} --cpu --beam 1 --max-len-b 20"
STEERING = (
    "--input many.en --method neurons --neurons 3 --betas 4 --trials 10 --one-way --pattern el=el --pattern la=la"
)
ERASING = "--source en --reference es --amounts 1 --random-rankings 0 --metric bleu"

# The command's flags; what makes it give a different result; and one file that it writes.
COMMANDS = {
    "extract": (f"{LSTM} --input en --output out/mine.npy", "--input other.en", "mine.npy"),
    "convert": ("a.store --output out/a.hdf5", "a.store", "a.hdf5"),
    "rank": ("a.npy b.npy --method maxcorr,pca --output out", "--standardize", "a.pca.npy"),
    "rank --method specific": ("a.npy b.npy --method specific --output out", "--min-firing 0.2", "b.specific.json"),
    "similarity": ("a.npy b.npy --method cka --output out", "--standardize", "similarity.csv"),
    "probe": ("a.store --property last-word --output out", "--seed 2", "a.probe.last-word.json"),
    "probe --explain": ("a.store --explain r.json --top 1 --output out", "--min-count 2", "r.catalogue.csv"),
    "probe over layers": (
        "a.store b.store --property last-word --method gaussian --output out",
        "--seed 2",
        "layers.last-word.json",
    ),
    "concept": (
        "a.store --property last-word --no-check --output out",
        "--no-shrinkage",
        "a.last-word.edits.jsonl",
    ),
    "erase": (f"{LSTM} --ranking r.json {ERASING} --output out", "--replacement mean", "erasure.csv"),
    "evaluate": (f"{LSTM} --source en --reference es --output out", "--seed 2", "comparison.csv"),
    "heads": (
        f"{MODEL} --source en --reference es --output out",
        "--neuron-site encoder.0.heads",
        "heads.importance.json",
    ),
    "heads --attention": (
        f"{MODEL} --source en --attention 1 --neuron-site encoder.0.heads --output out",
        "--source other.en",
        "attention.json",
    ),
    "features": (
        f"{LSTM} --input many.en --count 16 --active 2 --steps 2 --step-size 16 --output out",
        "--seed 2",
        "sae.safetensors",
    ),
    "lens": (f"{MODEL} --input en --lens logit --output out", "--top 2", "lens.csv"),
    "patch": (f"{MODEL} --pairs pairs.tsv --neuron-site encoder --confirm 0 --output out", "--seed 2", "patching.csv"),
    "relevance": (f"{LSTM} --input en --pictures 1 --output out", "--method gradient", "suspicion.csv"),
    "control": (f"{LSTM} --property start {STEERING} --output out", "--property opening", "control.json"),
    "report": ("r.json --output out/report.html", None, "report.html"),
}
WITH_TESTS_OF_THEIR_OWN = {"demo", "import_", "training"}
USERS_FILES = ["notes.txt", ".staging/a", "pictures/a.png", "relevance.parts/a.npz", "progress/a", "translations/a.txt"]


@pytest.fixture(scope="module")
def inputs(model, sample, tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    english, spanish = sample
    for name, lines in {
        "en": english[:2],
        "es": spanish[:2],
        "other.en": english[2:4],
        "many.en": english[:300],
    }.items():
        write_lines(folder / name, lines)
    write_lines(folder / "pairs.tsv", (TRANSFORMER / "gender.tsv").read_text("utf-8").splitlines()[:4])
    write_lines(folder / "r.json", ['{"format": 1, "method": "mine", "neurons": [3, 1, 2], "scores": [2, 1, 0]}'])
    for seed, (name, site) in enumerate({"a": "encoder", "b": "encoder.embeddings"}.items()):
        extract(model, english[:60], folder / f"{name}.store", site=site)
        np.save(folder / name, np.random.default_rng(seed).normal(size=(200, 4)))
    return folder


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("command", COMMANDS)
def test_one_rule(command, inputs, tmp_path, monkeypatch, capsys):
    flags, otherwise, written = COMMANDS[command]
    main = importlib.import_module(f"fairseq_neurons.cli.{command.split()[0]}").main
    monkeypatch.chdir(shutil.copytree(inputs, tmp_path / "work"))
    monkeypatch.setattr(Figure, "savefig", lambda figure, file, **options: file.write(os.urandom(8)))  # it is slow
    out = tmp_path / "work" / "out"
    for name in (*USERS_FILES, written):
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        write_lines(out / name, ["mine"])

    def refused(more):
        before = snapshot(tmp_path)
        with monkeypatch.context() as patch:
            patch.setattr(
                folders, "move_in", lambda *args, **options: pytest.fail("it was not refused before its work")
            )
            line = refusal(main, shlex.split(f"{flags} {more}"), capsys)
        assert snapshot(tmp_path) == before and "--overwrite" in line
        return line

    assert written in refused("")
    main(shlex.split(f"{flags} --overwrite"))
    main(shlex.split(flags))
    first = snapshot(out)
    assert first[out / written] != b"mine\n"
    if otherwise:
        assert "a different result" in refused(otherwise)
        main(shlex.split(f"{flags} {otherwise} --overwrite"))
        assert snapshot(out) != first
    assert all((out / name).read_text() == "mine\n" for name in USERS_FILES)


@pytest.mark.parametrize("overwrite", [[], ["--overwrite"]])
def test_an_input_with_a_results_name_stays(overwrite, inputs, tmp_path, capsys):
    pairs = shutil.copy(inputs / "pairs.tsv", tmp_path / "patching.csv")
    main = importlib.import_module("fairseq_neurons.cli.patch").main
    assert "is an input" in refusal(
        main, [*shlex.split(MODEL), "--pairs", pairs, "--output", tmp_path, *overwrite], capsys
    )
    assert pairs.read_bytes() == (inputs / "pairs.tsv").read_bytes()


def test_every_command_that_writes_is_listed():
    modules = (ROOT / "fairseq_neurons" / "cli").glob("*.py")
    writing = {path.stem for path in modules if '"--output",' in path.read_text("utf-8")}
    assert writing - WITH_TESTS_OF_THEIR_OWN == {command.split()[0] for command in COMMANDS}
