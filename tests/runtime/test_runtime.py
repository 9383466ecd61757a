"""Folders, parts, threads, progress, and results as tables."""

import gzip
import io
import json
import os
import threading
import time

import numpy as np
import pytest
import torch
from support import assert_same_array, write_lines

from fairseq_neurons import InputError, load_edits, load_ranking, load_result, rank
from fairseq_neurons.runtime import progress, threads
from fairseq_neurons.runtime.files import read_whole
from fairseq_neurons.runtime.folders import owning
from fairseq_neurons.runtime.intervals import Interval, wilson
from fairseq_neurons.runtime.jobs import Parts, resumable
from fairseq_neurons.runtime.tables import Table, fixed
from fairseq_neurons.runtime.team import distributed, team
from fairseq_neurons.text.reading import as_text

RANKING = {"format": 1.0, "method": "mine", "neurons": [3, 1], "scores": [2, 1]}


def test_a_second_run_waits_for_the_first(tmp_path, caplog):
    events = []

    def second():
        with owning(tmp_path):
            events.append("second")

    with owning(tmp_path), owning(tmp_path):
        other = threading.Thread(target=second)
        other.start()
        while other.is_alive() and "another run is writing" not in caplog.text:
            time.sleep(0.01)
        events.append("first")
    other.join()
    assert events == ["first", "second"] and not list(tmp_path.iterdir())


def test_an_unwritable_output_fails_at_once(tmp_path):
    file = write_lines(tmp_path / "file", [])
    for folder, message in {file: "is a file", file / "out": "cannot write there"}.items():
        with pytest.raises(InputError, match=message), owning(folder):
            pass


def test_a_refused_run_keeps_an_earlier_ones_parts(tmp_path):
    for job, error in (("first", KeyboardInterrupt), ("second", InputError)):
        with pytest.raises(error), resumable(tmp_path / "parts", job) as parts:
            parts.kept("a", lambda job=job: job)
            raise error
    with resumable(tmp_path / "parts", "first") as parts:
        assert parts.kept("a", lambda: "again") == "first"
    assert not list(tmp_path.iterdir())


def test_a_rerun_of_rank_leaves_no_ranking_of_the_earlier_stores(tmp_path):
    def stores(names, seed):
        for name in names:
            np.save(tmp_path / name, np.random.default_rng([seed, ord(name)]).normal(size=(200, 4)))
        return [tmp_path / f"{name}.npy" for name in names]

    out = tmp_path / "out"
    rank(stores("abcd", 0), out)
    rank(stores("xy", 0), out, methods="maxcorr")
    write_lines(out / "a.maxcorr.mine.json", [json.dumps(RANKING)])
    with pytest.raises(InputError, match="different result"):
        rank(stores("ab", 1), out, methods="mincorr")
    rank(stores("ab", 1), out, methods="mincorr", overwrite=True)
    rank(stores("ab", 1), out, methods="variance")  # of the same stores, so it adds to them
    expected = ["a.maxcorr.mine", "a.mincorr", "a.variance", "b.mincorr", "b.variance", "x.maxcorr", "y.maxcorr"]
    assert sorted(path.stem for path in out.glob("[!.]*")) == expected


@pytest.fixture(params=["pipe", "standard input", "gz"])
def stream(request, tmp_path, monkeypatch):
    def make(text):
        if request.param == "gz":
            (tmp_path / "a.gz").write_bytes(gzip.compress(text.encode()))
            return tmp_path / "a.gz"
        if request.param == "standard input":
            monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
            return "-"
        reader, writer = os.pipe()
        request.addfinalizer(lambda: os.close(reader))
        with open(writer, "wb") as file:  # noqa: PTH123
            file.write(text.encode())
        return f"/dev/fd/{reader}"

    return make


def test_every_reader_takes_a_stream(stream):
    assert as_text(stream("a b\nc\n")).lines == ("a b", "c")
    assert as_text(stream("# text = ab\n1\ta" + "\t_" * 7 + "\tSpaceAfter=No\n2\tb" + "\t_" * 8)).lines == ("a b",)
    assert load_ranking(stream(json.dumps(RANKING))).neurons.tolist() == [3, 1]
    assert load_result(stream(json.dumps(RANKING))).neurons.tolist() == [3, 1]
    assert load_edits(stream('{"op": "erase", "neurons": [4]}'))[0].neurons == (4,)
    with pytest.raises(InputError, match="larger than the limit"):
        read_whole(stream("a" * 2000), 1000, "")


def test_small_work_gets_one_thread_unless_the_user_has_chosen(monkeypatch):
    def chosen(large):
        with threads.using_threads(large=large):
            return torch.get_num_threads()

    monkeypatch.setattr(threads, "idle_cores", lambda: 2)
    monkeypatch.delenv("MKL_NUM_THREADS", raising=False)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    before = torch.get_num_threads()
    torch.set_num_threads(3)
    try:
        assert [chosen(False), chosen(True), torch.get_num_threads()] == [1, 2, 3]
        monkeypatch.setenv("OMP_NUM_THREADS", "3")
        assert chosen(False) == 3
    finally:
        torch.set_num_threads(before)


def test_a_log_gets_a_line_now_and_then_with_the_time_left(monkeypatch, capsys):
    clock = iter(range(0, 1000, 20))
    monkeypatch.setattr(progress, "time", type("Clock", (), {"monotonic": lambda: next(clock)}))
    with progress.progress_bar("erasing", 5, "points", wanted=True) as bar:
        for _ in range(5):
            bar.update()
    assert capsys.readouterr().err.splitlines() == [
        "erasing: 2 of 5 points, about 01:00 left",
        "erasing: 4 of 5 points, about 00:20 left",
    ]


def test_text_stays_text_in_latex_and_html():
    table = Table("a_b", [["name", "50%"], [r"[x] \input{y} <b>&", fixed(-0.001, 2)]])
    assert r"{[}x{]} \textbackslash{}input\{y\} \textless{}b\textgreater{}\& & 0.00 \\" in table.latex()
    assert "<b>" not in table.html() and "&lt;b&gt;&amp;" in table.html()


def test_wilsons_interval_is_the_published_one():
    found = wilson(81, 263)  # Newcombe (1998)
    assert (found.low, found.high) == pytest.approx((0.2553, 0.3662), abs=1e-4)


def test_only_an_earlier_runs_part_counts_as_resuming(tmp_path):
    first, second = Parts(tmp_path, "job"), Parts(tmp_path, "job")
    assert first.kept("key", lambda: 1) == first.kept("key", lambda: 2) == 1 and not first.resumed
    assert second.kept("key", lambda: 3) == 1 and second.resumed


def test_an_interval_takes_a_numbers_format():
    assert f"{Interval(37.74, 35.1, 40.25):.0f}" == "38 (35 to 40)"


def test_a_part_gives_back_its_arrays_as_they_were(tmp_path):
    arrays = [np.arange(3, dtype="f2"), np.ones((2, 3)).T, np.zeros((0, 4), int), np.array([True])]
    advanced = []
    for work in (lambda array: {"rows": [array], "sum": array.sum()}, None):
        found = Parts(tmp_path, "job").map(work, arrays, key=lambda array: array.shape, advance=advanced.append)
        for array, each in zip(arrays, found, strict=True):
            assert_same_array(each["rows"][0], array)
            assert each["sum"] == array.sum()
    assert sum(advanced) == 8


@pytest.mark.parametrize("missing", ["RANK", "MASTER_ADDR", "MASTER_PORT"])
def test_a_clusters_stray_variables_leave_one_process(missing, monkeypatch):
    for name, value in {"WORLD_SIZE": "2", "RANK": "0", "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": "0"}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.delenv(missing)
    with distributed():
        assert team().size == 1
