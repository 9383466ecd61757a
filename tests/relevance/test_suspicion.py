"""A score for every translation: the quick path, empty translations, and the user's labels."""

import csv
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score
from support import refusal, write_lines

from fairseq_neurons import (
    Apply,
    Erase,
    InputError,
    intervene,
    load_result,
    score_suspicion,
    score_translations,
    trace_relevance,
    write_report,
)
from fairseq_neurons.cli.relevance import main
from fairseq_neurons.relevance.methods import METHODS
from fairseq_neurons.relevance.trust import run
from fairseq_neurons.relevance.trust.aucs import aucs_of
from fairseq_neurons.relevance.trust.labels import read_labels
from fairseq_neurons.relevance.trust.lines import ScoredLine
from fairseq_neurons.report.traces import trace_data

SOURCES = ["I run.", "", "My dog sleeps.", "We eat bread.", "Tom is here."]
TARGETS = ["Corro.", "", "Mañana llueve.", "", "Tom está aquí."]
RELEASED = Path(__file__).parents[1] / "released"


def rows_of(path):
    return list(csv.DictReader(path.read_text("utf-8").splitlines()))


def scores(lines):
    return [[line.line, line.suspicion, line.log_probability, line.source_share] for line in lines]


@pytest.mark.parametrize("method", METHODS)
def test_every_method_gives_the_quick_paths_scores_and_the_empty_translation_first(method, transformer):
    quick = score_suspicion(transformer, SOURCES, target=TARGETS).by_suspicion()
    steps = 2 if method == "integrated-gradients" else None
    traced = trace_relevance(transformer, SOURCES, target=TARGETS, method=method, steps=steps).by_suspicion()
    np.testing.assert_allclose(scores(traced), scores(quick), atol=1e-4)
    assert [line.described_flags() for line in traced] == [line.described_flags() for line in quick]
    assert [line.line for line in quick[:2]] == [3, 2] and quick[0].described_flags() == "empty translation"


def test_a_model_that_writes_nothing_ranks_first(model):
    for found in (score_suspicion, trace_relevance):
        (line,) = found(model, ["My dog sleeps."], max_len_a=0, max_len_b=0, min_len=0).by_suspicion()
        assert not line.target and line.suspicion == 1


def test_the_log_probability_is_the_mean_over_the_pieces_and_the_end(transformer):
    expected = score_translations(transformer, SOURCES[4:], TARGETS[4:])[0].log_probabilities.mean()
    (line,) = score_suspicion(transformer, SOURCES[4:], target=TARGETS[4:], source_share=False).lines
    assert line.log_probability == pytest.approx(expected, abs=1e-5) and line.source_share is None


def test_without_alti_the_share_is_the_methods(model):
    pair = {"text": SOURCES[4:], "target": TARGETS[4:]}
    result = trace_relevance(model, **pair)
    (trace,) = result.traces
    assert trace.source_share == pytest.approx(np.abs(trace.output.source).sum(axis=1).mean())
    assert result.settings["source_share"] == "occlusion"
    assert trace_relevance(model, **pair, method="attention").traces[0].source_share is None


def test_edits_apply_and_one_that_alti_cannot_follow_costs_only_the_share(transformer):
    pair = {"text": SOURCES[4:], "target": TARGETS[4:]}
    (untouched,) = score_suspicion(transformer, **pair).lines
    with intervene(transformer, Erase(range(100))):
        (erased,) = score_suspicion(transformer, **pair).lines
    with intervene(transformer, Apply(lambda states: states.detach() * 2, site="encoder.0.heads")):
        (hidden,) = score_suspicion(transformer, **pair).lines
    assert erased.suspicion > untouched.suspicion and hidden.source_share is None and hidden.log_probability < 0


def test_it_beats_the_log_probability_on_lost_words_and_keeps_up_on_other_sentences(transformer, sample):
    pairs = [(source, target) for source, target in zip(*sample, strict=True) if len(target.split()) > 5][:60]
    sources, good = map(list, zip(*pairs, strict=True))
    cut = [" ".join(target.split()[:-2]) + "." for target in good]
    labels = ["ok"] * 60 + ["cut"] * 60 + ["other"] * 10
    result = score_suspicion(transformer, sources * 2 + sources[:10], target=good + cut + good[10:20], labels=labels)
    behind = {each.errors: each.behind.value for each in result.aucs if each.score == "log_probability"}
    assert behind["cut"] > 0.01 and behind["other"] > -0.005
    assert len({line.suspicion for line in result.lines}) == 130
    assert sum(bool(line.flags) for line in result.lines[:60]) <= 9


@settings(max_examples=5, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 5), st.booleans()), min_size=2, max_size=30))
def test_aucs_equal_scikit_learns_ties_included(drawn):
    drawn = [*drawn, (2, True), (3, False)]
    lines = [
        ScoredLine(0, ["a"], ["b"], suspicion=score, log_probability=score, label="error" if wrong else "good")
        for score, wrong in drawn
    ]
    suspicion, log_probability, length = aucs_of(lines)
    expected = roc_auc_score([wrong for _, wrong in drawn], [score for score, _ in drawn])
    assert [each.auc.value for each in (suspicion, log_probability, length)] == pytest.approx(
        [expected, 1 - expected, 0.5]
    )
    assert suspicion.auc.low <= expected <= suspicion.auc.high and suspicion.behind.high == 0


def test_the_interval_has_the_width_that_theory_gives():
    """Without any effect, an AUC's variance is (m + n + 1) / 12mn."""
    drawn = np.random.default_rng(1).random(400)
    lines = [ScoredLine(0, [], [], suspicion=x, label="good" if n % 4 else "error") for n, x in enumerate(drawn)]
    auc = aucs_of(lines)[0].auc
    assert auc.high - auc.low == pytest.approx(2 * 1.96 * (401 / (12 * 100 * 300)) ** 0.5, rel=0.15)


@pytest.mark.parametrize(
    "content,column",
    [
        ("0\n\n1\n1\n0\n", ""),
        ("\ufeffOK\r\n\r\nBad\r\n1.0\r\nFalse\r\n\r\n", ""),
        ("label\n0\n\n1\n1\n0\n", ""),
        ('"no"\n\n"yes"\n"yes"\n"no"', ""),
        ("text,wrong\na,0\nb,\nc,1\nd,1\ne,0\n", "#wrong"),
    ],
)
def test_labels_as_people_save_them(content, column, tmp_path):
    path = tmp_path / ("labels.csv" if column else "labels")
    path.write_bytes(content.encode())
    expected = {0: "good", 2: "error", 3: "error", 4: "good"}
    assert read_labels(f"{path}{column}", 5, {0, 2, 3, 4}) == expected
    assert read_labels(np.array([0, np.nan, 1, 1, 0]), 5, range(5)) == expected


@pytest.mark.parametrize(
    "labels,message",
    [
        (["0", "0", "1", "0"], "has 4 lines but the text has 3"),
        (["0", "1"], "has 2 lines but the text has 3"),
        (["0", "1", "4"], "line 3 has the number 4"),
        (["fine", "bad", "fine"], "no translation as good"),
        (["0", "", "ok"], "no translation as wrong"),
    ],
)
def test_labels_that_would_give_a_wrong_auc_are_refused(labels, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read_labels(write_lines(tmp_path / "labels", labels), 3, range(3))


def test_the_command_with_labels(transformer_flags, tmp_path, capsys):
    files = {"--input": SOURCES, "--target": TARGETS, "--labels": ["ok", "", "unrelated", "empty", "ok"]}
    flags = [*transformer_flags]
    for flag, lines in files.items():
        flags += [flag, write_lines(tmp_path / flag[2:], lines)]
    main(list(map(str, [*flags, "--output", tmp_path / "quick", "--scores-only"])))
    printed = capsys.readouterr().out
    assert printed.startswith("line 4, suspicion 1.00: empty translation") and "an AUC of 1.00 (1.00 to" in printed
    main(list(map(str, [*flags, "--output", tmp_path / "whole", "--method", "alti", "--pictures", 1])))
    for folder, name in (("quick", "suspicion.json"), ("whole", "relevance.jsonl")):
        ranked = rows_of(tmp_path / folder / "suspicion.csv")
        assert [row["line"] for row in ranked[:2]] == ["4", "3"] and ranked[1]["label"] == "unrelated"
        assert float(ranked[1]["log_probability"]) < -3 and 0 < float(ranked[1]["source_share"]) < 1
        assert {row["errors"] for row in rows_of(tmp_path / folder / "auc.csv")} == {"all errors", "empty", "unrelated"}
        assert "AUC of 1.00" in " ".join(load_result(tmp_path / folder / name).findings())
        write_report(tmp_path / folder, tmp_path / f"{folder}.html")
        page = (tmp_path / f"{folder}.html").read_text("utf-8")
        assert "empty translation" in page and "(AUC)" in page
    assert (tmp_path / "whole/pictures/line-3.png").exists()
    unwanted = [*flags, "--output", tmp_path / "other", "--scores-only", "--method", "lrp"]
    assert "no use for --method" in refusal(main, unwanted, capsys)


def test_a_translation_without_a_source_is_refused(model):
    with pytest.raises(InputError, match="line 2 is blank, but not in the target"):
        score_suspicion(model, ["I run.", "", "Hi."], target=["Corro.", "Hola.", ""])


def test_a_stopped_run_resumes(model, monkeypatch, tmp_path):
    whole = score_suspicion(model, SOURCES, target=TARGETS)
    done = []
    scored = run._scored

    def stopping(*arguments):
        done.append(arguments[-1])
        if len(done) == 2:
            raise KeyboardInterrupt
        return scored(*arguments)

    monkeypatch.setattr(run, "_LINES_A_PART", 2)
    monkeypatch.setattr(run, "_scored", stopping)
    with pytest.raises(KeyboardInterrupt):
        score_suspicion(model, SOURCES, tmp_path, target=TARGETS)
    resumed = score_suspicion(model, SOURCES, tmp_path, target=TARGETS)
    assert len(done) == 3 and done[1] == done[2]
    assert [line.suspicion for line in resumed.lines] == pytest.approx([x.suspicion for x in whole.lines], abs=1e-4)


def test_the_released_file_opens_whole():
    path = RELEASED / "suspicion-1/suspicion.json"
    result = load_result(path)
    first = result.by_suspicion()[0]
    assert (first.line, first.label, first.described_flags()) == (3, "empty", "empty translation")
    assert result.aucs[0].auc.value == 1 == 1 - result.labelled([1, None, 0, 0, 1]).aucs[0].auc.value


def test_no_word_is_shown_as_its_own_cause(transformer):
    pair = {"text": ["The ambassador's tired."], "target": ["El embajador está cansadísimo."]}
    (trace,) = trace_relevance(
        transformer, **pair, contrast=["El embajador está cansadísima."], states="decoder"
    ).traces
    assert np.abs(trace.output.target.diagonal()).max() > 0.05 and trace.contrast.shares.target[0, 3]
    *words, contrast = trace_data(trace)["rows"]
    assert not any(row["target"][word] for word, row in enumerate(words)) and not contrast["target"][3]
    assert [np.abs([*row["source"], *row["target"]]).sum() for row in words] == pytest.approx([1] * 4, abs=0.01)
    shown = trace.shown()
    assert not shown.states["decoder"].target.diagonal().any()
    assert shown.output.conservation_error == pytest.approx(trace.output.conservation_error)
