"""No command that reads or writes stores replaces a user's file, an input or a different result."""

import numpy as np
import pytest
from labelled import stored
from support import refusal

from fairseq_neurons import InputError, Store, export_neurox, extract, rank
from fairseq_neurons.cli import concept, convert, probe, similarity
from fairseq_neurons.cli import rank as rank_command

LABELS = "--property last-word"
# A command, its arguments, a change that gives another result, and one of its files.
RUNS = {
    "rank": (rank_command, "a.store b.store --output out", "--kept-variance 0.5", "a.svcca.b.npy"),
    "similarity": (similarity, "a.store b.store --method cka --output out", "--standardize", "similarity.csv"),
    "probe": (probe, f"a.store {LABELS} --output out", "--split none", "a.probe.last-word.json"),
    "layers": (probe, f"a.store b.store {LABELS} --method gaussian --output out", "--seed 2", "layers.last-word.csv"),
    "explain": (probe, "a.store --explain a.variance.json --output out", "--min-count 2", "a.variance.catalogue.csv"),
    "concept": (concept, f"a.store {LABELS} --no-check --output out", "--no-shrinkage", "a.last-word.edits.jsonl"),
    "export": (convert, "a.store --output out/a.hdf5", "b.store", "a.hdf5"),
}


@pytest.fixture(autouse=True)
def stores(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("fairseq_neurons.runtime.results.Result.save_figures", lambda *_: None)  # which takes seconds
    random = np.random.default_rng(0)
    lines = [" ".join(random.choice(list("abcdef"), 4)) for _ in range(60)]
    made = [stored(tmp_path / f"{name}.store", random.normal(size=(240, 3)), lines, model=name) for name in "ab"]
    rank(made[:1], tmp_path, methods="variance")
    (tmp_path / "out").mkdir()
    return made


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("[!.]*") if path.is_file()}


@pytest.mark.parametrize("name", RUNS)
def test_only_the_same_run_or_overwrite_replaces_a_file(name, tmp_path, capsys):
    command, arguments, change, file = RUNS[name]
    mine = tmp_path / "out" / file
    mine.write_text("mine")
    assert "--overwrite" in refusal(command.main, arguments.split(), capsys)
    assert contents(tmp_path / "out") == {mine: b"mine"}
    command.main(f"{arguments} --overwrite".split())
    first = contents(tmp_path / "out")
    command.main(arguments.split())
    assert "a different result" in refusal(command.main, f"{arguments} {change}".split(), capsys)
    assert contents(tmp_path / "out") == first
    command.main(f"{arguments} {change} --overwrite".split())
    assert contents(tmp_path / "out") != first


def test_more_methods_are_added_to_a_folder_of_rankings(stores, tmp_path):
    rank(stores, "out", methods="maxcorr")
    rank(stores, "out", methods="maxcorr,random,pca", seed=5, kept_variance=0.5)
    assert len(list(tmp_path.glob("out/*.json"))) == 6
    with pytest.raises(InputError, match="a different result"):
        rank(stores[:1], "out", methods="variance")


def test_an_import_or_an_extraction_leaves_the_users_array_and_its_own_input(stores, model, tmp_path, capsys):
    export_neurox(stores[:1], "a.hdf5")
    np.save("mine.npy", np.ones((2, 2)))
    assert "no run has recorded it" in refusal(convert.main, ["a.hdf5", "--output", "mine.npy"], capsys)
    with pytest.raises(InputError, match="mine.npy exists"):
        extract(model, ["Hello."], "mine.npy")
    assert Store("mine.npy").activations.tolist() == [[1, 1], [1, 1]]
    with pytest.raises(InputError, match="is an input of this run"):
        export_neurox(["a.store"], "a.store", overwrite=True)
