"""The rule for overwriting, on a function that writes what it is told. test_overwrite_flag.py has the commands."""

import re
import shutil
import threading
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import write_lines

from fairseq_neurons import InputError
from fairseq_neurons.runtime import files
from fairseq_neurons.runtime.calls import AtLeast, difference, facts_of
from fairseq_neurons.runtime.folders import claim, replacing, save_text, saving, writes
from fairseq_neurons.runtime.jobs import resumable
from fairseq_neurons.runtime.ledger import LEDGER
from fairseq_neurons.text.reading import Text


@writes("a.json")
def job(source, output=None, *, seed=1, points=(), stale=(), worked=None, overwrite=False, progress=False):
    if worked is not None:
        worked.append(True)
    with replacing(output, stale) as staging:
        files.write_text(staging / "a.json", f"{seed} {np.random.default_rng().random()}")  # as a GPU rounds
        for point in points:
            files.write_text(staging / "points" / point, point)


@writes()
def growing(output, points, *, overwrite=False):
    claim("a.json", points=AtLeast(points))
    with replacing(output) as staging:
        files.write_text(staging / "a.json", " ".join(points))


@writes(file=True)
def single(content, output, *, overwrite=False):
    claim(Path(output).name)
    with saving(output) as file:
        file.write(content)


def snapshot(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def assert_refused(message, folder, *args, **options):
    before, worked = snapshot(folder), []
    with pytest.raises(InputError, match=message):
        job(*args, folder, worked=worked, **options)
    assert snapshot(folder) == before and not worked


def test_the_same_call_succeeds_again_and_another_is_refused_before_it_starts(tmp_path):
    out = tmp_path / "out"
    job(write_lines(tmp_path / "text", ["a"]), out, worked=[])
    job(str(write_lines(tmp_path / "moved", ["a"])), out, worked=[], progress=True)
    assert_refused("made with seed 1, not 2: .* --overwrite", out, tmp_path / "text", seed=2)
    assert_refused("a difference in the source", out, write_lines(tmp_path / "text", ["b"]))
    job(tmp_path / "text", out, seed=2, overwrite=True)
    assert (out / "a.json").read_text().startswith("2 ")


def test_a_column_of_a_file_is_told_by_both(tmp_path):
    table = write_lines(tmp_path / "table", ["a\tb"])
    job(f"{table}#1", tmp_path, worked=[])
    assert_refused("a difference in the source", tmp_path, f"{table}#2")
    write_lines(table, ["c\tb"])
    assert_refused("a difference in the source", tmp_path, f"{table}#1")


def test_a_folder_can_be_moved(tmp_path):
    job("text", tmp_path / "here")
    job("text", shutil.move(tmp_path / "here", tmp_path / "there"))
    assert sorted(snapshot(tmp_path)) == [f"there/{LEDGER}", "there/a.json"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda folder: write_lines(folder / "a.json", ["my notes"]), "has been changed since"),
        (lambda folder: (folder / LEDGER).unlink(), "no run has recorded it"),  # as an earlier release left it
        (lambda folder: write_lines(folder / LEDGER, ['{"entries": 3}']), "no run has recorded it"),
    ],
)
def test_a_file_that_may_be_the_users_takes_overwrite(change, message, tmp_path):
    job("text", tmp_path)
    change(tmp_path)
    assert_refused(message, tmp_path, "text")
    job("text", tmp_path, overwrite=True)
    job("text", tmp_path)


@pytest.mark.parametrize(
    "given_as", [str, Path, lambda path: f"{path}#2", lambda path: Text(str(path), ("a",)), lambda path: [path]]
)
def test_not_even_overwrite_replaces_an_input(given_as, tmp_path):
    source = given_as(write_lines(tmp_path / "a.json", ["a"]))
    assert_refused("is an input", tmp_path, source, overwrite=True)


def test_only_what_a_run_wrote_is_removed(tmp_path, caplog):
    out = tmp_path / "out"
    job("text", out, points=["old", "changed"])
    for name in ("points/changed", "points/mine", "../outside"):
        write_lines(out / name, ["mine"])
    stale = ["points/old", "points/changed", "points/mine", "../outside", str(tmp_path / "outside")]
    job("text", out, stale=stale, overwrite=True)
    assert sorted(snapshot(tmp_path)) == [
        f"out/{LEDGER}",
        "out/a.json",
        "out/points/changed",
        "out/points/mine",
        "outside",
    ]
    assert "and 1 more may belong to the earlier result" in caplog.text


def test_another_result_is_not_removed_as_stale(tmp_path):
    single(b"other", tmp_path / "b.json")
    with pytest.raises(InputError, match="b.json holds a different result"):
        job("text", tmp_path, stale=["b.json"])
    assert sorted(snapshot(tmp_path)) == [LEDGER, "b.json"]


def test_an_error_changes_nothing(tmp_path):
    job("text", tmp_path)
    before = snapshot(tmp_path)
    with pytest.raises(OSError, match="full"), replacing(tmp_path, ["a.json"]) as staging:
        write_lines(staging / "new", ["new"])
        raise OSError("full")
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize("renames", range(8))
def test_a_run_that_is_killed_while_it_saves_can_be_run_again(renames, tmp_path, monkeypatch):
    job("text", tmp_path, points="pq")
    replace, done = Path.replace, []

    def killed(path, target):
        if len(done) == renames:
            raise KeyboardInterrupt
        done.append(replace(path, target))

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", killed)
        job("text", tmp_path, points="pq")
    job("text", tmp_path, points="pq")


def test_a_result_may_grow_but_not_shrink(tmp_path):
    growing(tmp_path, ["1", "2"])
    growing(tmp_path, ["3", "2", "1"])
    with pytest.raises(InputError, match="with points that this run leaves out"):
        growing(tmp_path, ["1", "2", "4"])


def test_a_view_is_drawn_again_unless_the_user_has_changed_it(tmp_path):
    page = tmp_path / "page.html"
    save_text(page, "first", view=True)
    save_text(page, "second", view=True)
    page.write_text("second, with my notes")
    with pytest.raises(InputError, match="has been changed"):
        save_text(page, "third", view=True)
    save_text(page, "third", view=True, overwrite=True)
    assert page.read_text() == "third"


def test_what_is_saved_by_itself_is_the_same_only_if_its_bytes_are(tmp_path):
    path = tmp_path / "a.json"
    path.touch()  # as mktemp does
    save_text(path, "first")
    save_text(path, "first")
    with pytest.raises(InputError, match="holds a different result"):
        save_text(path, "second")
    assert snapshot(tmp_path).keys() == {LEDGER, "a.json"} and path.read_text() == "first"


def test_runs_side_by_side_record_all_their_files(tmp_path):
    runs = [threading.Thread(target=single, args=(b"x", tmp_path / f"{number}.store")) for number in range(8)]
    for step in (threading.Thread.start, threading.Thread.join):
        list(map(step, runs))
    for number in range(8):
        single(b"x", tmp_path / f"{number}.store")


def test_a_users_file_among_the_parts_stays(tmp_path):
    with resumable(tmp_path, "job") as parts:
        parts.kept("key", lambda: 1)
        write_lines(tmp_path / "mine.npz", [])
    assert list(snapshot(tmp_path)) == ["mine.npz"]


def test_a_large_array_is_told_by_samples_and_a_large_text_by_all_of_it(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_BYTES_A_SAMPLE", 16)
    array, text, found = np.ones((1000, 4)), bytearray(b"a" * 9999), set()
    for step in range(2):
        array[:, 2], text[40] = step, step
        np.save(tmp_path / "a.npy", array)
        (tmp_path / "a.txt").write_bytes(text)
        found |= {files.file_fingerprint(tmp_path / name) for name in ("a.npy", "a.txt")}
    assert len(found) == 4


VALUES = st.recursive(
    st.none() | st.integers(2, 5) | st.sampled_from([0.5, float("inf"), "", "a", "a,b", "b" * 300, "\0"]),
    lambda inner: st.lists(inner, max_size=3),
    max_leaves=5,
)


@given(VALUES, VALUES)
def test_arguments_differ_exactly_if_their_values_do(first, second):
    assert (difference(facts_of({"x": first}), facts_of({"x": second})) is None) == (first == second)


@pytest.mark.parametrize(
    "made",
    [
        lambda n: np.full(5000, 1) * (np.arange(5000) != 2500 + n),  # where its repr has dots
        lambda n: re.compile("a" * 300 + str(n)),
        lambda n: Text("sentences", ("a", str(n))),
        lambda n: lambda words: len(words) * n,
        lambda n: [lambda: 1, lambda: 2][n],
        lambda n: {"a": {n, "b"}},
    ],
)
def test_objects_are_told_by_what_they_hold(made):
    assert facts_of({"x": made(0)}) == facts_of({"x": made(0)}) != facts_of({"x": made(1)})


def test_what_can_be_read_only_once_is_never_the_same():
    lines = iter(["a"])
    assert facts_of({"x": "-"}) != facts_of({"x": "-"}) and facts_of({"x": lines}) != facts_of({"x": lines})
    assert list(lines) == ["a"]
