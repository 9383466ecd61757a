"""The demo, as the command that a new user runs."""

import re

import pytest
from browsing import NARROW, WIDE, check_look, chromium
from support import refusal, run, write_lines

from fairseq_neurons import load_result
from fairseq_neurons.cli.demo import main
from fairseq_neurons.linguistics import tagging
from fairseq_neurons.report.results import read_results


@pytest.mark.slow
def test_the_demo_runs_the_study_and_reports_its_own_numbers(tmp_path):
    result = run("fairseq-neurons-demo", cwd=tmp_path)
    folder = tmp_path / "demo-output"
    page = (folder / "report.html").read_text("utf-8")
    said = " ".join(result.stdout.split())
    assert "warning" not in result.stderr.lower() and len(result.stdout.splitlines()) < 30
    assert len(page.encode()) < 5_000_000 and "Shared neurons" in page
    assert all(link.startswith(("#", "data:")) for link in re.findall(r'(?:src|href)="([^"]*)', page))
    kinds = {file.result.kind for file in read_results([folder]).files}
    assert kinds == {"ranking", "catalogue", "erasure", "patching", "control", "controller", "relevance"}

    sweep = load_result(folder / "erasure/erasure.json")
    assert sweep.settings["source"]["text"] != sweep.settings["rankings"]["model1.maxcorr"]["text"]
    assert "<unk>" not in "".join(path.read_text("utf-8") for path in folder.glob("erasure/translations/*"))
    points = [point for point in sweep.points if (point.unit, point.amount) == ("directions", "10%")]
    bleu = {end: [point.score.bleu for point in points if point.end == end] for end in ("top", "pca", "random")}
    top, principal, random = (sum(scores) / len(scores) for scores in bleu.values())
    assert (
        f"from {sweep.untouched.score.bleu:.1f} to {top:.1f}. As many random directions take it to {random:.1f}" in said
    )
    assert f"no second model, to {principal:.1f}. So variance alone" in said and max(top, principal) < random / 2

    wide = load_result(folder / "wide/erasure/erasure.json")
    most, least = (wide.curve("wide1.maxcorr", end)[0].score for end in ("top", "bottom"))
    assert f"to {most.bleu:.1f}. The least shared take it to {least.bleu:.1f}" in said
    assert most.bleu_change < 3 * least.bleu_change < 0 and "(2019) found, but variance alone" in said

    names = ["heads/erasure.json", "patching/patching.json", "control/control.json", "relevance/relevance.jsonl"]
    (transformer,) = {load_result(folder / name).origin.model for name in names}
    assert transformer != sweep.origin.model and "tense: past → present" in said

    with chromium() as browser:
        tab = browser.new_page()
        tab.goto((folder / "report.html").as_uri())
        assert tab.locator(".neurons tbody tr").count() == 192 and tab.locator(".trace").count() == 5
        assert (
            tab.evaluate("Object.keys(JSON.parse(document.querySelector('.neurons script').text).cards).length") == 192
        )
        check_look(tab, [(WIDE, "dark"), (NARROW, "light")])


@pytest.mark.slow
def test_the_users_own_text_stays_text_and_needs_no_tagger(sample, tmp_path, monkeypatch, capsys):
    def missing(language):
        raise tagging.MissingPipeline("no pipeline is installed")

    monkeypatch.setattr(tagging, "_load", missing)
    source = ["", *sample[0][:72]]
    source[4::4] = [f"Tom {number} types <script>alert(1)</script> here." for number in range(18)]
    main(["--source", f"{write_lines(tmp_path / '<i>mine', source)}#as-is", "--output", str(tmp_path)])
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "&lt;script&gt;alert(1)" in page and "<script>alert" not in page and "<i>" not in page
    translated = (tmp_path / "erasure/translations/untouched.txt").read_text("utf-8").splitlines()
    assert [line for line, text in enumerate(translated) if text] == list(range(4, 73, 4))
    assert "steering is left out, because no pipeline" in capsys.readouterr().err and "Shared neurons" in page
    assert "BLEU is against the untouched translation" in page
    assert round(load_result(tmp_path / "erasure/erasure.json").untouched.score.bleu) == 100


@pytest.mark.slow
def test_bad_input_gets_one_line(tmp_path, capsys):
    one, two = write_lines(tmp_path / "one", ["Hello there."]), write_lines(tmp_path / "two", ["Hola.", "Adiós."])
    output = ["--output", tmp_path / "out"]
    assert "one is too short" in refusal(main, ["--source", one, *output], capsys)
    assert "has 1 lines but" in refusal(main, ["--source", one, "--reference", two, *output], capsys)
    assert "add --source" in refusal(main, ["--reference", two, *output], capsys)
    assert not (tmp_path / "out").exists()
