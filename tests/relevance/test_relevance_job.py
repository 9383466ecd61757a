"""-relevance as a job: its folder, its files, resuming, and text as people save it."""

import json
import unicodedata
from pathlib import Path

import numpy as np
import pytest
from support import refusal, write_lines

from fairseq_neurons import BUNDLE, Erase, InputError, intervene, load_relevance, load_result, trace_relevance
from fairseq_neurons.cli.relevance import main
from fairseq_neurons.relevance.attributing import Attributor
from fairseq_neurons.relevance.methods.base import SentenceBySentence

pytestmark = pytest.mark.slow
MODEL = [BUNDLE, "--path", BUNDLE / "model1.pt", "--tokenizer", "moses", "--cpu", "--beam", 1, "--max-len-b", 10]
LINES = ["I run.", "", "My dog sleeps.", "We eat bread today."]
RELEASED = Path(__file__).parents[1] / "released"


def names_in(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("[!.]*") if path.is_file())


@pytest.fixture
def traced_lines(monkeypatch):
    """The lines that are traced, a part each. Tracing is interrupted once the list holds None."""
    lines = []
    trace = Attributor.trace

    def counting(attributor, pairs):
        if None in lines and len(lines) > 2:
            raise KeyboardInterrupt
        lines.extend(pair.line for pair in pairs)
        return trace(attributor, pairs)

    monkeypatch.setattr(SentenceBySentence, "sentences_a_part", 1)
    monkeypatch.setattr(Attributor, "trace", counting)
    return lines


def test_a_stopped_run_resumes_but_only_under_the_same_edits(model, traced_lines, tmp_path):
    def run(folder, neuron=1):
        with intervene(model, Erase([neuron], lines=[0])):
            return trace_relevance(model, LINES, tmp_path / folder, method="lrp", beam=1)

    for folder in ("same", "other"):
        traced_lines[:] = [None]
        with pytest.raises(KeyboardInterrupt):
            run(folder)
    traced_lines.clear()
    resumed = run("same")
    assert traced_lines == [3] and resumed.origin.edits == resumed.ranking.origin.edits != []
    run("other", neuron=2)
    assert traced_lines == [3, 0, 2, 3]
    run("whole")
    assert not list((tmp_path / "same").rglob("*.npz"))
    assert names_in(tmp_path / "same") == ["model1.relevance.json", "relevance.jsonl", "suspicion.csv"]
    for name in names_in(tmp_path / "same"):
        assert (tmp_path / "same" / name).read_bytes() == (tmp_path / "whole" / name).read_bytes()


def test_another_run_is_refused_or_leaves_no_old_picture_or_ranking(tmp_path, capsys):
    folder = tmp_path / "out"
    common = [*MODEL, "--output", folder, "--pictures", 1]
    main(list(map(str, [*common, "--input", write_lines(tmp_path / "first", ["", "I run."]), "--method", "lrp"])))
    assert {"pictures/line-2.pdf", "model1.relevance.json"} < {*names_in(folder)}
    (folder / "pictures/mine.png").touch()
    second = ["--input", write_lines(tmp_path / "second", ["I run."]), "--method", "occlusion"]
    assert "--overwrite" in refusal(main, [*common, *second], capsys)
    for flags in (["--overwrite"], []):  # the same command again needs none
        main(list(map(str, [*common, *second, "--erase-neurons", 3, "--neuron-site", "encoder.0", *flags])))
    pictures = ["pictures/line-1.pdf", "pictures/line-1.png", "pictures/mine.png"]
    assert names_in(folder) == [*pictures, "relevance.jsonl", "suspicion.csv"]
    result = load_result(folder / "relevance.jsonl")
    assert result.method == "occlusion" and "encoder.0" in result.origin.edits[0]
    assert "no use for --neuron-site" in refusal(main, [*common, *second, "--neuron-site", "encoder.0"], capsys)


def test_faults_are_found_before_the_work_starts(model, traced_lines, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="cannot write there"):
        trace_relevance(model, LINES, tmp_path / "file" / "out")
    long = "a " * 600
    with pytest.raises(InputError, match=r"line 2 is longer than .* \(likewise lines 3, 5\)"):
        trace_relevance(model, ["Hi.", long, "a," * 300, "Hi.", long], tmp_path / "out")
    with pytest.raises(InputError, match="the target, line 2 is longer"):
        trace_relevance(model, ["Hi.", "Hi."], tmp_path / "out", target=["Hola.", long])
    assert traced_lines == [] and not (tmp_path / "out").exists()


def test_a_decomposed_target_gives_the_composed_result(model):
    target = "Él compró un camión."
    composed, decomposed = (
        trace_relevance(model, ["He bought a truck."], target=[unicodedata.normalize(form, target)]).traces[0]
        for form in ("NFC", "NFD")
    )
    assert composed.to_json() == decomposed.to_json() and composed.probability.min() > 0.01


@pytest.mark.parametrize("number", [1, 2])
def test_released_files_open_whole(number, tmp_path):
    path = RELEASED / f"format-{number}/relevance.jsonl"
    result = load_result(path)
    result.save(tmp_path)
    saved, again = (each.read_text("utf-8").splitlines() for each in (path, tmp_path / path.name))
    for old, new in zip(map(json.loads, saved), map(json.loads, again), strict=True):
        assert old.pop("origin").items() <= new["origin"].items()
        for name in old.keys() - {"format", "conservation_error", "states", "contrast"}:
            assert old[name] == new[name], name
        assert old["states"].keys() == new["states"].keys() and ("contrast" in old) == ("contrast" in new)
    assert result.method == ["lrp", "occlusion"][number - 1]
    assert len(result.to_pandas()) == 1 and r"\toprule" in result.to_latex()


@pytest.mark.parametrize(
    "damage",
    [
        {"attention": [[1]]},
        {"value": ["a", "b"]},
        {"flags": [{"kind": "omitted", "side": "source", "word": 9, "score": 1, "suspicion": 1}]},
        {"settings": {"method": "alti"}},
    ],
)
def test_a_damaged_line_is_named(damage, tmp_path):
    first, _ = (RELEASED / "format-1/relevance.jsonl").read_text("utf-8").splitlines()
    path = write_lines(tmp_path / "relevance.jsonl", [first, json.dumps(json.loads(first) | damage)])
    with pytest.raises(InputError, match=r"relevance\.jsonl, line 2"):
        load_relevance(path)


def test_attention_as_a_method_is_the_attention_beside_every_method(transformer):
    (trace,) = trace_relevance(transformer, ["The ambassador's car broke down."], method="attention").traces
    expected = trace.attention / trace.attention.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(trace.output.source, expected, atol=1e-6)


def test_it_shows_itself_and_a_users_text_stays_text(model, tmp_path):
    source = r"Tom & I paid $5 for <b>50% of a_b \input{x}"
    result = trace_relevance(model, ["I run.", "", source], target=["Corro.", "", "Pagamos $x^{$."], method="attention")
    assert sorted(result.to_pandas()["line"]) == [1, 3] and source in result.to_pandas()["source"].tolist()
    page = result._repr_html_()
    assert page.count("<img") == 2 and "&lt;b&gt;50%" in page and "<b>" not in page
    assert r"Tom \& I paid \$5" in result.to_latex() and r"\input" not in result.to_latex()
    result.save_figures(tmp_path)
    assert (tmp_path / "pictures/line-3.pdf").read_bytes().startswith(b"%PDF")


def test_text_that_does_not_fit_the_model_is_refused(transformer):
    lines = ["The amb@@ ass@@ ador ran .", "My gra@@ ndm@@ other sle@@ eps .", "We bo@@ ught len@@ ti@@ ls ."]
    with pytest.raises(InputError, match="pieces"):
        trace_relevance(transformer, lines, method="alti")
    with pytest.raises(InputError, match="pieces"):
        trace_relevance(transformer, ["I run."] * 3, target=lines, method="alti")


def test_files_of_the_users_are_never_removed_or_replaced(tmp_path, capsys):
    folder = tmp_path / "out"
    theirs = ["relevance.parts/notes.txt", ".relevance.parts/a.npz", ".staging/a", "pictures/line-2.png"]
    for name in theirs:
        (folder / name).parent.mkdir(parents=True)
        (folder / name).write_text("mine")
    flags = [*MODEL, "--input", write_lines(tmp_path / "en", ["I run.", ""]), "--method", "attention"]
    for pictures in (1, 0):
        main(list(map(str, [*flags, "--output", folder, "--pictures", pictures])))
    write_lines(tmp_path / "en", ["", "I run."])
    assert "--overwrite" in refusal(main, [*flags, "--output", folder], capsys)
    main(list(map(str, [*flags, "--output", folder, "--overwrite", "--pictures", 0])))
    assert [(folder / name).read_text() for name in theirs] == ["mine"] * 4


def test_parts_that_were_made_under_other_codes_are_not_reused(transformer_flags, traced_lines, tmp_path, capsys):
    codes = transformer_flags[transformer_flags.index("--bpe-codes") + 1]
    short = write_lines(tmp_path / "codes", codes.read_text("utf-8").splitlines()[:1500])
    texts = [write_lines(tmp_path / "en", LINES), write_lines(tmp_path / "es", ["Corro.", "", "Duerme.", "Comemos."])]
    flags = [*transformer_flags, "--input", texts[0], "--target", texts[1], "--output", tmp_path, "--pictures", 0]
    traced_lines.append(None)
    with pytest.raises(SystemExit):
        main(list(map(str, [*flags, "--bpe-codes", short, "--skip-text-checks"])))
    assert list(tmp_path.rglob("*.npz"))
    traced_lines.clear()
    main(list(map(str, [*flags, "--skip-text-checks"])))
    assert sorted(traced_lines) == [0, 2, 3]


def test_the_models_own_output_reads_back_as_the_same_tokens(model, tmp_path):
    source = ["The xylophonist likes quinoa."]
    (own,) = trace_relevance(model, source, method="attention", beam=1, unkpen=-3).traces
    line = " ".join(own.target)
    assert "<unk>" in line
    printed = write_lines(tmp_path / "out.txt", [f"D-0\t-0.5\t{line}"])
    for target in ([line], f"{printed}#D"):
        (given,) = trace_relevance(model, source, target=target, method="attention").traces
        np.testing.assert_allclose(given.probability, own.probability, rtol=1e-5)
    with pytest.raises(InputError, match="out.txt#D"):
        trace_relevance(model, source, target=printed)


@pytest.mark.parametrize("method", ["occlusion", "gradient"])
def test_a_method_that_shares_out_no_total_has_no_conservation_error(method, model, tmp_path):
    result = trace_relevance(model, ["I run.", ""], tmp_path, method=method, target=["Corro."], contrast=["Como."])
    saved = [json.loads(line) for line in (tmp_path / "relevance.jsonl").read_text("utf-8").splitlines()]
    assert [each["conservation_error"] for each in (*saved, saved[0]["contrast"])] == [None] * 3
    for each in (
        result,
        load_relevance(tmp_path / "relevance.jsonl"),
        load_result(RELEASED / "format-2/relevance.jsonl"),
    ):
        assert each.traces[0].output.conservation_error is None and "onservation" not in " ".join(each.findings())


def test_negation_in_a_language_without_a_list_is_not_checked(model, monkeypatch, tmp_path):
    pair = {"text": ["I do not run."], "target": ["Corro."], "method": "attention"}
    assert "not checked" not in " ".join(trace_relevance(model, **pair).findings())
    monkeypatch.setattr("fairseq_neurons.relevance.trust.judging.languages", lambda model: ("en", "cs"))
    trace_relevance(model, **pair, output=tmp_path)
    result = load_relevance(tmp_path / "relevance.jsonl")
    assert result.settings["negations"] == "not checked"
    assert "Negation was not checked" in " ".join(result.findings()) and "not checked" in result.to_latex()
    listed = trace_relevance(model, **pair, negations="ne")
    assert listed.settings["negations"] == ["ne"] and "lost negation: not" in listed.traces[0].described_flags()


def test_contrasts_that_cannot_be_used_are_left_out_and_counted(model):
    targets = ["Mi perro", "Mi perro", "Mi glorpo", "Mi perro", "Mi perro"]
    others = ["Mi gato", "Mi perro", "Mi blarfo", "Mi blarfo", ""]
    result = trace_relevance(model, ["My dog"] * 5, target=targets, contrast=others, method="gradient")
    assert [trace.contrast is not None for trace in result.traces] == [True, False, False, False, False]
    assert result.settings["contrasts_left_out"] == 3 and "lacks: 3." in " ".join(result.findings())
    with pytest.raises(InputError, match="line 1 is blank"):
        trace_relevance(model, ["", "My dog"], contrast=["Mi gato", "Mi gato"])
