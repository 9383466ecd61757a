"""Following a run, against each checkpoint loaded and measured by itself."""

import shutil

import numpy as np
import pytest
import torch
from support import counting, refusal, toy_pairs, write_lines

from fairseq_neurons import (
    Erase,
    InputError,
    extract,
    follow_training,
    intervene,
    label_words,
    load_model,
    load_result,
    probe_layers,
    write_report,
)
from fairseq_neurons.cli.training import main
from fairseq_neurons.development import following

pytestmark = pytest.mark.slow
SOURCE, _ = toy_pairs(150, seed=5)


@pytest.fixture(scope="module")
def final(toy_data, toy_run):
    return load_model(toy_data, toy_run / "checkpoint4.pt", cpu=True, beam=1, max_len_b=9, min_len=2)


def cka(first, second):
    first, second = (np.asarray(each, float) - np.mean(each, axis=0) for each in (first, second))
    return np.sum((first.T @ second) ** 2) / np.linalg.norm(first.T @ first) / np.linalg.norm(second.T @ second)


def top_by_maxcorr(states, other, count):
    width = states.shape[1]
    return set(np.argsort(-np.abs(np.corrcoef(states.T, other.T)[:width, width:]).max(axis=1))[:count])


def test_each_reading_is_that_of_its_checkpoint(final, toy_data, toy_run, stock_lstm, tmp_path):
    first = extract(load_model(toy_data, toy_run / "checkpoint1.pt", cpu=True), SOURCE, tmp_path / "first.store")
    last = extract(final, SOURCE, tmp_path / "last.store")
    other = extract(load_model(toy_data, stock_lstm, cpu=True), SOURCE, tmp_path / "other.store")
    files = [toy_run / name for name in ("checkpoint_last.pt", "checkpoint4.pt", "checkpoint1.pt")]
    found = follow_training(final, files, SOURCE, properties="last-word,length", against=[other], top=8)
    updates = [torch.load(files[place])["optimizer_history"][-1]["num_updates"] for place in (2, 1)]
    assert [(each.name, each.updates) for each in found.checkpoints] == [
        ("checkpoint1.pt", updates[0]),
        ("checkpoint4.pt", updates[1]),
    ]
    values = {}
    for reading in found.readings:
        values.setdefault(reading.measure, []).append(reading.value)
    early, late, others = first.activations, last.activations, other.activations
    assert values["linear CKA"] == pytest.approx([cka(early, late), 1], abs=1e-4) and values["linear CKA"][0] < 0.999
    by_variance = [set(np.argsort(-states.var(axis=0))[:8]) for states in (early, late)]
    assert values["variance"] == [len(by_variance[0] & by_variance[1]) / 8, 1]
    shared = top_by_maxcorr(late, others, 8)
    assert values["MaxCorr"] == [len(top_by_maxcorr(early, others, 8) & shared) / 8, 1]
    assert values["MaxCorr, with it as the partner"] == [len(top_by_maxcorr(late, early, 8) & shared) / 8]
    alone = probe_layers([first, last], label_words(last, "length"))
    assert values["length (R²)"] == pytest.approx([layer.score.value for layer in alone.layers])


def test_the_command_carries_on_and_shows_itself(toy_data, toy_run, tmp_path, monkeypatch, capsys):
    out = tmp_path / "out"
    flags = [toy_data, "--checkpoints", toy_run, "--input", write_lines(tmp_path / "en", SOURCE), "--output", out]
    flags += ["--cpu", "--neuron-site", "decoder", "--beam", 1, "--max-len-b", 9, "--regex", "^el$", "--method", "cka"]
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        counting(patch, following, "load_like", stop_after=3)
        main(list(map(str, flags)))
    loads = counting(monkeypatch, following, "load_like")
    main(list(map(str, flags)))
    assert len(loads) == 1 and "At decoder, similarity to the final model" in capsys.readouterr().out
    found = load_result(out / "development.json")
    assert [each.name for each in found.checkpoints] == [f"checkpoint{epoch}.pt" for epoch in range(1, 5)]
    assert found.origin.checkpoint == "checkpoint4.pt" and len(found.to_pandas()) == 4 * 4
    assert {path.suffix for path in out.glob("[!.]*")} == {".json", ".csv", ".tex", ".png", ".pdf"}
    assert not (out / ".development.stores").exists()
    write_report(out, tmp_path / "report.html")
    assert "Over training" in (tmp_path / "report.html").read_text("utf-8")
    assert "a different result" in refusal(main, [*flags, "--top", 3], capsys)
    main(list(map(str, [*flags, "--top", 3, "--overwrite", "--checkpoints", *toy_run.glob("checkpoint[14].pt")])))
    assert load_result(out / "development.json").settings["top"] == "3"


def test_what_is_no_run_is_refused(final, toy_run, tmp_path):
    def refused(message, checkpoints, **options):
        with pytest.raises(InputError, match=message):
            follow_training(final, checkpoints, SOURCE, **options)

    refused("no folder with checkpoint", tmp_path)
    refused("two or more updates, and there are 1", [toy_run / "checkpoint4.pt", toy_run / "checkpoint_last.pt"])
    state = torch.load(shutil.copy(toy_run / "checkpoint4.pt", tmp_path / "averaged.pt"))
    next(each for each in state["model"].values() if each.dim() == 2).add_(1)
    torch.save(state, tmp_path / "averaged.pt")
    refused("have different weights", [toy_run, tmp_path / "averaged.pt"])
    refused("read different words", toy_run, sites="encoder,decoder")
    refused("cannot take 9999", toy_run, top=9999)
    with pytest.raises(InputError, match="no checkpoint: leave"), intervene(final, Erase([0])):
        follow_training(final, toy_run, SOURCE)
