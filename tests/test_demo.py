import json
import re

from support import refusal, run, write_lines

from fairseq_neurons import load_relevance
from fairseq_neurons.cli.demo import main
from fairseq_neurons.relevance.flags import KINDS


def test_the_demo_runs_the_study_and_reports_its_own_numbers(tmp_path):
    result = run("fairseq-neurons-demo", cwd=tmp_path)
    folder = tmp_path / "demo-output"
    page, saved = (folder / "report.html").read_text("utf-8"), json.loads((folder / "erasure/erasure.json").read_text())
    assert "warning" not in result.stderr and len(result.stdout.splitlines()) < 60
    assert page.count('<article class="card"') == 8 and "model1.probe.tense" in page
    assert page.count("in trials drawn at random") == 4 and "tense: present → past" in result.stdout
    traces = load_relevance(folder / "relevance/relevance.jsonl").traces
    assert all(kind in trace.described_flags() for kind, trace in zip(KINDS, traces, strict=True))
    assert page.count('<article class="trace"') == 5
    assert f"untouched: {saved['untouched']['bleu']:.1f}" in result.stdout
    assert all(
        f">{point['bleu']:.1f}<" in page for point in saved["points"] if point["end"] == "top" and point["count"]
    )
    assert all(link.startswith(("#", "data:")) for link in re.findall(r'(?:src|href)="([^"]*)', page))
    top, bottom = (point for point in saved["points"] if (point["method"], point["amount"]) == ("svcca", "10%"))
    assert top["bleu_high"] < bottom["bleu_low"]
    assert saved["settings"]["source"]["text"] != saved["settings"]["rankings"]["model1.maxcorr"]["text"]


def test_the_users_own_text_stays_text_and_keeps_its_lines(sample, tmp_path):
    source = ["", *sample[0][:3], "<script>alert(1)</script> is here.", *sample[0][3:7]]
    arguments = ["--source", str(write_lines(tmp_path / "<i>mine", source)), "--output", str(tmp_path)]
    main([*arguments, "--reference", str(write_lines(tmp_path / "es", ["", *sample[1][:8]]))])
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "&lt;script&gt;alert(1)" in page and "<script>alert" not in page and "<i>" not in page
    translated = (tmp_path / "erasure/translations/untouched.txt").read_text("utf-8").splitlines()
    assert [line for line, text in enumerate(translated) if text] == [4, 8]

    main(arguments)
    assert "BLEU is against the untouched translation" in (tmp_path / "report.html").read_text("utf-8")
    assert round(json.loads((tmp_path / "erasure/erasure.json").read_text())["untouched"]["bleu"]) == 100


def test_bad_input_gets_one_line(tmp_path, capsys):
    one, two = write_lines(tmp_path / "one", ["Hello there."]), write_lines(tmp_path / "two", ["Hola.", "Adiós."])
    output = ["--output", tmp_path / "out"]
    assert "one is too short" in refusal(main, ["--source", one, *output], capsys)
    assert "has 1 lines but" in refusal(main, ["--source", one, "--reference", two, *output], capsys)
    assert "add --source" in refusal(main, ["--reference", two, *output], capsys)
    assert not (tmp_path / "out").exists()
