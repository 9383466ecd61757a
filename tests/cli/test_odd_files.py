"""Every command that runs a model, on text that nobody cleaned, in a folder with spaces, and on a full disk."""

import errno
import json
import os

import numpy as np
import pytest
from support import refusal, run, write_lines

from fairseq_neurons import BUNDLE, Store, Sweep
from fairseq_neurons.cli import erase, extract, probe, rank, relevance, report, similarity

MODEL = [BUNDLE, "--path", BUNDLE / "model1.pt", "--tokenizer", "moses", "--beam", 1, "--max-len-b", 20, "--cpu"]
SPACES = ["\r", "\u2028", "\x85", "  ", "\u00a0", "\t"]


@pytest.fixture(autouse=True)
def no_curves(monkeypatch):
    """Drawing them takes longer than these sweeps do."""
    monkeypatch.setattr(Sweep, "figures", lambda self: [])


def commands(text, reference, folder, rankings):
    store, sweep = folder / "a b.store", ["--amounts", "5", "--random-rankings", 0, "--output", folder]
    ranking, stores = rankings / "model1.maxcorr.json", sorted(rankings.glob("*.store"))
    return {
        extract: [*MODEL, "--input", text, "--output", store],
        erase: [*MODEL, "--source", text, "--reference", reference, "--ranking", ranking, *sweep],
        relevance: [*MODEL, "--input", text, "--pictures", 0, "--output", folder],
        rank: [*stores, "--output", folder],
        similarity: [*stores, "--output", folder],
        probe: [stores[0], "--property", "last-word", "--output", folder],
        report: [ranking, "--output", folder / "report.html"],
    }


def outputs(lines, folder, rankings, ending):
    folder.mkdir()
    for side, own in zip(("my source", "my reference"), lines, strict=True):
        (folder / side).write_bytes(ending.join(own).encode())
    for command, flags in list(commands(folder / "my source", folder / "my reference", folder, rankings).items())[:3]:
        command.main(list(map(str, flags)))
    traces = [json.loads(line) for line in (folder / "relevance.jsonl").read_text("utf-8").splitlines()]
    translations = (folder / "translations/untouched.txt").read_text("utf-8").splitlines()
    store, bleu = Store(folder / "a b.store"), json.loads((folder / "erasure.json").read_text())["untouched"]["bleu"]
    assert len(traces) == len(translations) == len(store.sentences()) == len(lines[0])
    assert [trace["source"] for trace in traces] == store.sentences()
    return np.array(store.activations), (store.sentences(), translations, bleu, traces)


@pytest.mark.slow
@pytest.mark.parametrize("count", [9, 17])  # one more than a multiple of 8, to which fairseq trims its batches
def test_odd_spaces_give_the_clean_result_line_for_line(count, sample, rankings, tmp_path):
    clean = [side[:count] for side in sample]
    odd = [[line.replace(" ", SPACES[n % len(SPACES)], 2) for n, line in enumerate(side)] for side in clean]
    expected = outputs(clean, tmp_path / "clean", rankings, "\n")
    found = outputs([["\ufeff" + side[0], *side[1:]] for side in odd], tmp_path / "odd one", rankings, "\r\n")
    np.testing.assert_array_equal(found[0], expected[0])
    assert found[1] == expected[1]


def test_a_word_that_is_only_a_zero_width_space_moves_no_other(rankings, tmp_path):
    lines = [["The \u200b dog is black.", "\u200b", "I see."], ["El perro es negro.", "\u200b", "Ya veo."]]
    activations, (sentences, translations, *_) = outputs(lines, tmp_path / "out", rankings, "\n")
    assert (
        sentences == [line.split() for line in lines[0]] and len(activations) == 8 and "veo" in translations[2].lower()
    )


@pytest.mark.slow
def test_words_are_printed_in_an_ascii_locale(tmp_path):
    np.save(tmp_path / "a.npy", np.random.default_rng(0).normal(size=(400, 2)))
    text, labels = (
        write_lines(tmp_path / x, [f"{x}{n % k} {x}" for n in range(200)]) for x, k in (("a", 200), ("é", 1))
    )
    flags = ["--input", text, "--labels", labels, "--output", tmp_path]
    assert "\\xe9" in run("fairseq-neurons-probe", tmp_path / "a.npy", *flags, env={"PYTHONIOENCODING": "ascii"}).stdout


def test_a_full_disk_gets_one_line_and_leaves_no_part_of_a_file(sample, rankings, tmp_path, monkeypatch, capsys):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    texts, folder = [write_lines(tmp_path / str(n), side[:3]) for n, side in enumerate(sample)], tmp_path / "out"
    folder.mkdir()
    (folder / "a b.store").write_bytes(old := (rankings / "model2.store").read_bytes())
    monkeypatch.setattr(os, "fsync", full)
    for command, flags in commands(*texts, folder, rankings).items():
        line = refusal(command.main, [*flags, "--overwrite"], capsys)
        assert str(folder) in line and "No space left on device" in line
    assert [path.read_bytes() for path in folder.rglob("*") if path.is_file()] == [old]
