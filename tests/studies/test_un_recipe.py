import json

import pytest
from support import ROOT, run, write_lines

RECIPE = ROOT / "recipes" / "un"
LANGUAGES = ("en", "ar", "es", "fr", "ru", "zh")
PARTS = ("analysis", "valid", "test", "train1", "train2", "train3")


def corpus(folder, numbers):
    for language in LANGUAGES:
        write_lines(
            folder / f"my corpus.{language}", (f"{language} {'决议' * (language == 'zh')}{n}." for n in numbers)
        )
    return ["python", RECIPE / "split.py", folder / "my corpus", "--output", folder / "text"]


@pytest.mark.slow
def test_the_parts_are_disjoint_and_line_up_in_all_languages(tmp_path):
    result = run(*corpus(tmp_path, [*range(200), 7]))
    read = {path.name: path.read_text("utf-8").splitlines() for path in (tmp_path / "text").iterdir()}
    numbers = {name: [int(line[3:-1]) for line in read[f"{name}.en"]] for name in PARTS}
    assert sorted(sum(numbers.values(), [])) == list(range(200)) and "1 repeated" in result.stdout
    for name in PARTS:
        assert read[f"{name}.ru"] == [f"ru {n}." for n in numbers[name]]
        assert read[f"{name}.tok.zh"] == [f"zh 决 议 {n} ." for n in numbers[name]]


@pytest.mark.slow
def test_files_that_do_not_line_up_are_refused(tmp_path):
    command = corpus(tmp_path, range(200))
    write_lines(tmp_path / "my corpus.fr", ["a", "b"])
    result = run(*command, check=False)
    assert result.returncode and "my corpus.fr ends before line 3" in result.stderr
    assert not (tmp_path / "text").exists()


@pytest.mark.slow
def test_the_overlap_of_two_rankings(tmp_path):
    for name, shift in (("a", 0), ("b", 3)):
        neurons = [(n + shift) % 100 for n in range(100)]
        ranking = {"format": 1, "method": "maxcorr", "neurons": neurons, "scores": [1] * 100}
        write_lines(tmp_path / name, [json.dumps(ranking)])
    shown = run("python", RECIPE / "overlap.py", tmp_path / "a", tmp_path / "b").stdout
    assert "top 10: 7 shared (chance: 1.0;" in shown and "top 50: 47 shared (chance: 25.0;" in shown
