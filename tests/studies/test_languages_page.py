"""The manual's pages on languages and on comparing edits, run as they are printed but on fewer sentences."""

import re

import pytest
from support import blocks

import fairseq_neurons


@pytest.mark.slow
def test_the_study_of_t5s_languages(hub, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(fairseq_neurons, "load_model", hub.ours)  # which skips if the model cannot be had
    monkeypatch.chdir(tmp_path)
    script, replaced = re.subn(
        r"RANKED, SCORED = .*", "RANKED, SCORED = 20, 4", "\n".join(blocks("docs/languages.md", "python"))
    )
    assert replaced == 1
    exec(script, {})
    printed = capsys.readouterr().out
    counts = re.findall(r"has ([\d,]+) of the 12,288 .* would have ([\d,]+)", printed)
    assert [int(own.replace(",", "")) > int(chance.replace(",", "")) for own, chance in counts] == [True] * 3
    for language in ("fr", "de", "ro"):
        (row,) = re.findall(rf"^{language} {{.*", printed, re.MULTILINE)
        scores = {name: int(score) for name, score in re.findall(r"'(\w\w) units': (\d+)", row)}
        own = scores.pop(language)
        assert own < min(scores.values())
    german = {name: int(share) for name, share in re.findall(r"^(.*): (\d+)% German", printed, re.MULTILINE)}
    assert german["own units"] >= 75 and german["untouched"] == german["random units"] == 0


def test_the_python_of_comparing_edits(transformer, capsys):
    exec(blocks("docs/evaluate.md", "python")[0], {"model": transformer})
    assert "takes chrF from" in capsys.readouterr().out
