"""The report: what it reads and refuses, and its page in a real browser."""

import gzip
import json
import os
import re
import shutil
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pytest
from autoencoders import with_drawn_features
from browsing import ARABIC, CHINESE, MARKUP, NARROW, WIDE, check_look, runs_leftwards
from support import ROOT, refusal, write_lines

from fairseq_neurons import (
    Erase,
    explain,
    extract,
    fit_eraser,
    intervene,
    label_words,
    load_ranking,
    load_result,
    probe,
    rank,
    trace_relevance,
    write_report,
)
from fairseq_neurons.cli.report import main
from fairseq_neurons.demo.models import MODELS, WIDE_MODELS
from fairseq_neurons.erasure.points import Score
from fairseq_neurons.heads.attention import attention_weights
from fairseq_neurons.heads.importance import rank_heads
from fairseq_neurons.lenses.lens import lens
from fairseq_neurons.model.identity import model_fingerprint
from fairseq_neurons.report.conclusions import conclusions_of
from fairseq_neurons.report.kinds import KINDS
from fairseq_neurons.report.models import BUNDLED, ModelNames
from fairseq_neurons.report.names import for_people
from fairseq_neurons.report.neuron_table import neuron_tables
from fairseq_neurons.report.page import write_page
from fairseq_neurons.report.results import ResultFile, Results, read_results
from fairseq_neurons.report.sections import sections_of
from fairseq_neurons.report.steering import steering_content
from fairseq_neurons.runtime.origin import Origin
from fairseq_neurons.runtime.results import Result
from fairseq_neurons.runtime.tables import Table
from fairseq_neurons.text.reading import Text

RELEASED = ROOT / "tests" / "released" / "format-1"


@pytest.fixture(scope="module")
def report(model, rankings, tmp_path_factory):
    """With the traces that it shows."""
    folder = tmp_path_factory.mktemp("report")
    store = extract(
        model, Text("foreign", (ARABIC, CHINESE, MARKUP)), folder / "foreign.store", site="encoder.embeddings"
    )
    explain(store, None, folder, top=3)
    probe(rankings / "model1.store", label_words(rankings / "model1.store", "last-word"), folder)
    traces = trace_relevance(model, ["My sister lives in Paris."], folder, method="lrp").traces
    others = [rankings / "model1.store", *(RELEASED / f"{name}.json" for name in ("erasure", "control"))]
    first = sorted(rankings.glob("model1.*.json"))
    write_report([folder, *first, *others], folder / "report.html", title="<b>mine")
    return folder / "report.html", traces


@pytest.fixture
def page(browser, report):
    """It may ask for nothing else, and may raise no error."""
    problems = []
    page = browser.new_page(viewport=WIDE)
    page.on("pageerror", problems.append)
    page.on("request", lambda request: request.is_navigation_request() or problems.append(request.url))
    page.goto(report[0].as_uri())
    yield page
    page.close()
    assert problems == []


@pytest.mark.slow
def test_it_opens_with_three_conclusions_that_lead_to_their_evidence(page):
    assert page.locator("h1").inner_text() == "<b>mine"
    summary = page.locator("#summary")
    assert summary.locator("li").count() == 3 and "random" in summary.locator("li").first.inner_text()
    assert page.locator("main h2").last.inner_text() == "Set-up and caveats"
    assert "model1." not in summary.inner_text() + page.locator("nav").inner_text()
    explained = page.locator(".terms dt").all_inner_texts()
    assert {"BLEU:", "Neuron:", "MaxCorr:", "k:", "β:", "From/to/both/neither:"} <= set(explained)
    assert len(explained) == len(set(explained))
    assert "BLEU:" in summary.locator(".terms dt").all_inner_texts()
    summary.locator("li", has_text="BLEU").first.get_by_role("link").click()
    assert page.locator("section:target img").evaluate("image => image.naturalWidth") > 0
    check_look(page, [(WIDE, "light"), (NARROW, "dark")])


@pytest.mark.slow
def test_the_table_sorts_searches_and_opens_any_card(page, rankings):
    table = page.locator("section", has=page.get_by_role("heading", name="The neurons of LSTM 1", level=2, exact=True))
    first = table.locator("tbody tr:visible").first
    best, widest, fitted = (load_ranking(rankings / f"model1.{x}.json") for x in ("maxcorr", "variance", "linreg"))
    assert first.get_attribute("data-neuron") == str(best.neurons[0])
    for name, neuron, order in (
        ("Variance", widest.neurons[0], "descending"),
        ("Variance", widest.neurons[-1], "ascending"),
        ("LinReg", fitted.neurons[0], "ascending"),
    ):
        table.get_by_role("button", name=name, exact=True).click()
        assert first.get_attribute("data-neuron") == str(neuron)
        assert table.locator("th[aria-sort]").get_attribute("aria-sort") == order

    for query in ("tense", "plural", "last-word"):
        table.locator("input").fill(query)
        assert 0 < table.locator("tbody tr:visible").count() < 100, query
    table.locator("input").fill(str(best.neurons[-1]))
    assert table.locator("tbody tr:visible").count() == 1
    first.get_by_role("button").press("Enter")
    assert page.locator("dialog h3").text_content() == f"neuron {best.neurons[-1]}"
    words = page.locator("dialog .contexts .sentence").first.locator(".word")
    words.first.focus()
    page.keyboard.press("ArrowRight")
    shown = float(page.locator("#tip").inner_text().replace("−", "-"))
    assert shown == pytest.approx(float(words.nth(1).get_attribute("data-value")), abs=0.006)
    check_look(page, [(NARROW, "light")])


@pytest.mark.slow
def test_a_search_puts_the_best_match_first_and_shows_the_right_end(page, rankings):
    table = page.locator("section", has=page.get_by_role("heading", name="The neurons of LSTM 1", level=2, exact=True))
    cards = json.loads(table.locator("script").text_content())["cards"].values()
    for query, name in (("tense", "tense: "), ("negation", "negation")):
        matches = [(match, card) for card in cards for match in card["matches"] if match["property"].startswith(name)]
        match, best = max(matches, key=lambda pair: pair[0]["training"])
        table.locator("input").fill(query)
        first = table.locator("tbody tr").first
        assert first.get_attribute("data-neuron") == str(best["neuron"])
        end = best["highest_words" if match["higher"] else "lowest_words"]
        assert first.locator(".typical bdi").all_inner_texts() == [word for word, *_ in end[:4]]
    assert not match["higher"] and "n't" in first.locator(".typical").inner_text()
    for keys in (["Tab", "Tab", "Enter"], ["Enter"]):
        table.locator("input").focus()
        for key in keys:
            page.keyboard.press(key)
        assert page.locator("dialog[open] h3").text_content() == f"neuron {best['neuron']}"
        assert page.locator("dialog .contexts h4").first.inner_text().startswith("Lowest")
        page.keyboard.press("Escape")


@pytest.mark.parametrize(
    ("top", "wanted"),
    [
        ((10, 8, 12), "harms its translations more than erasing random ones."),
        ((19, 17, 21), "harms its translations not clearly more than erasing random ones."),
        ((40, 38, 42), "changes its translations more than erasing random ones."),
    ],
)
def test_a_conclusion_follows_the_numbers(top, wanted):
    def scoring(point, value, low=0, high=100):
        return replace(point, score=Score(point.score.figures | {"bleu": value, "bleu_low": low, "bleu_high": high}))

    sweep = load_result(RELEASED / "erasure.json")
    points = [scoring(x, *top) if x.end == "top" else scoring(x, 20) for x in sweep.points]
    first, *_ = conclusions_of(replace(sweep, untouched=scoring(sweep.untouched, 30), points=points), "mine")
    assert first.claim.startswith("In mine, erasing the most shared neurons") and first.claim.endswith(wanted)
    assert f"from 30.0 to {top[0]}.0. With as many random ones, it goes to 20.0" in first.support


def test_models_with_one_checkpoint_name_are_told_apart():
    ranking = load_ranking(RELEASED / "model1.maxcorr.json")

    def of(model, checkpoint, store):
        return replace(
            ranking, name=f"{store}.variance", method="variance", against={}, origin=Origin(model, checkpoint)
        )

    results = [of("a" * 16, "best.pt", "small"), of("b" * 16, "best.pt", "big"), of("c" * 16, "t5-small.pt", "x")]
    results += [of("d" * 16, "best.pt", "y"), of("e" * 16, "best.pt", "y")]
    names = ModelNames(results)
    assert [names.of(each.origin) for each in results] == ["small", "big", "t5-small", "best #dddddd", "best #eeeeee"]
    assert names.spelled("x.svcca.big") == "SVCCA with big (t5-small)"


@pytest.mark.slow
def test_the_bundled_models_are_known_by_their_weights():
    titles = {model_fingerprint(x.load(["--cpu"]).models[0]): x.title for x in (MODELS | WIDE_MODELS).values()}
    assert {model: name.lower().removeprefix("the ") for model, name in BUNDLED.items()} == {
        model: title.lower() for model, title in titles.items()
    }


@pytest.mark.slow
def test_a_features_card_says_how_often_it_fires_and_has_no_low_end(browser, model, sample, tmp_path):
    store = extract(
        with_drawn_features(model, "encoder"), sample[0][:30], tmp_path / "a.store", site="encoder.features"
    )
    best = rank([store], tmp_path, methods="variance")["a.variance"].neurons[0]
    write_report([tmp_path, store.path], tmp_path / "a.html")
    page = browser.new_page()
    page.goto((tmp_path / "a.html").as_uri())
    card = page.locator(".cards .card").first
    assert card.locator("h3").text_content() == f"feature {best}" and "Lowest" not in card.inner_text()
    assert card.locator(".fires strong").inner_text() == f"{100 * (store.neuron(best) > 0).mean():.2g}%"
    page.close()


@pytest.mark.slow
def test_a_click_holds_an_output_word(page, report):
    (trace,) = report[1]
    words = page.locator(".trace .target .word")

    def lit():
        return page.locator(".trace .source .word").evaluate_all("all => all.map(word => +word.dataset.value)")

    words.nth(1).hover()
    np.testing.assert_allclose(lit(), trace.output.source[1], atol=0.001)
    words.nth(2).click()
    words.nth(4).hover()
    np.testing.assert_allclose(lit(), trace.output.source[2], atol=0.001)
    assert words.nth(2).get_attribute("aria-pressed") == "true"


@pytest.mark.slow
def test_steering_examples_mark_what_changed(page):
    saved = json.loads((RELEASED / "control.json").read_text("utf-8"))["control"][0]
    for example, shown in zip(saved["examples"], page.locator("details[open] .example").all(), strict=True):
        source, untouched, *edited = shown.locator("dd").all()
        steered = [] if example["word"] is None else [example["source"].split()[example["word"]]]
        assert source.locator("mark").all_inner_texts() == steered
        assert untouched.locator("mark").count() == 0
        for after, line in zip(example["after"].values(), edited, strict=True):
            new = set(after["translation"].split()) - set(example["before"].split())
            assert new <= set(line.locator("mark").all_inner_texts())
            assert line.locator(".verdict").inner_text().startswith("failure") == (after["outcome"] != "to")
    assert "at most 15% of the other words" in page.locator("main").inner_text()


@pytest.mark.slow
def test_any_script_stays_text_in_its_own_direction(page):
    assert page.evaluate("window.ran") is None
    for text, leftwards in ((ARABIC, True), (CHINESE, False), (MARKUP, False)):
        words = page.locator(".contexts .sentence", has_text=text).first.locator(".word")
        assert words.all_inner_texts() == text.split()
        assert runs_leftwards(words) == leftwards


@pytest.mark.parametrize(
    ("after", "verdict", "good"),
    [
        ({"translation": "Ella vivía aquí.", "faithful": True, "verdict": "clean"}, "clean success: now past", True),
        ({"translation": "Ella vivía allí.", "faithful": True, "verdict": "altered"}, "but other words changed", False),
        ({"translation": "Ella murió aquí.", "faithful": False}, "but it became another word", False),
        ({"translation": "Ella vivía aquí.", "faithful": True}, "success: now past", True),
        ({"translation": "Ella vive aquí.", "outcome": "from"}, "failure: nothing changed", False),
    ],
)
def test_a_steering_example_is_good_only_if_it_has_no_known_flaw(after, verdict, good):
    example = {"source": "She lives here.", "word": 1, "before": "Ella vive aquí."}
    example["after"] = {"learned": {"outcome": "to"} | after}
    sweep = load_result(RELEASED / "control.json")
    conversion = replace(sweep.directions[0], from_value="present", to_value="past", examples=[example])
    ((_, [(source, _, edited)]),) = steering_content(replace(sweep, directions=[conversion]))["groups"]
    assert [word for word, marked in source.words if marked] == ["lives"]
    assert verdict in edited.verdict and edited.good == good


def test_a_kind_that_the_report_has_never_heard_of_is_shown(tmp_path):
    @dataclass(frozen=True)
    class Weather(Result):
        kind = "weather"
        origin: Origin = Origin(edits=["erase neuron 3 of encoder"])
        settings: dict = field(default_factory=dict)

        def findings(self):
            return ["It rained <b>twice</b> as often as by chance."]

        def tables(self):
            return [Table("Rain", [["day", "mm"], ["<i>Monday", "7"]])]

    sections = sections_of(Results([ResultFile("weather", Path("weather.json"), Weather())]), ModelNames())
    write_page(tmp_path / "a.html", "Title", [], sections, ModelNames())
    html = (tmp_path / "a.html").read_text("utf-8")
    assert html.count("It rained &lt;b&gt;twice") == html.count("under an edit: erase neuron 3 of encoder") == 2
    assert "&lt;i&gt;Monday" in html


def test_a_result_says_that_it_was_made_under_edits(model, tmp_path):
    with intervene(model, Erase([3])):
        trace_relevance(model, ["Hello."], tmp_path)
    write_report(tmp_path, tmp_path / "a.html")
    assert "Not the untouched model" in (tmp_path / "a.html").read_text("utf-8")


def test_a_result_says_that_its_text_was_not_checked(tmp_path):
    ranking = load_ranking(RELEASED / "model1.maxcorr.json")
    unchecked = replace(ranking, origin=replace(ranking.origin, settings={"skip_text_checks": True}))
    for result, says in ((ranking, False), (unchecked, True)):
        result.save(tmp_path, overwrite=True)
        write_report(tmp_path, tmp_path / "a.html")
        assert ("--skip-text-checks" in (tmp_path / "a.html").read_text("utf-8")) == says
        assert ("--skip-text-checks" in result._repr_html_()) == says


def test_a_controller_over_its_budget_is_marked(tmp_path):
    controller = load_result(RELEASED / "learned.json")
    over = replace(controller, tuning={"budget": 0.1, "dev": {"collateral": {"value": 0.4}}})
    over.save(tmp_path / "over.json")
    write_report(tmp_path, tmp_path / "a.html")
    assert "budget" in re.findall("<li>(.*?)</li>", (tmp_path / "a.html").read_text("utf-8"), re.S)[0]


def test_an_erasers_folder_raises_no_warning(rankings, tmp_path, capsys):
    fit_eraser(rankings / "model1.store", label_words(rankings / "model1.store", "last-word")[0], tmp_path)
    capsys.readouterr()
    main([str(tmp_path), "--output", str(tmp_path / "a.html")])
    assert list(tmp_path.glob("*.edits.jsonl")) and capsys.readouterr().err == ""


def test_two_language_pairs_of_one_model_get_a_table_each():
    old = load_ranking(RELEASED / "model1.maxcorr.json")
    spanish, french = (replace(old, origin=replace(old.origin, settings={"languages": x})) for x in ("en-es", "en-fr"))
    assert [len(neuron_tables(rankings, [], ModelNames())) for rankings in ([old, spanish], [spanish, french])] == [
        1,
        2,
    ]


def test_rankings_from_two_runs_in_one_folder_are_refused(model, tmp_path, capsys):
    for run, text in (("old", ["The dog is black."]), ("new", ["The cat is white."])):
        rank([extract(model, text, tmp_path / run / "a.store")], tmp_path / run, methods="variance,random")
    write_report([tmp_path / "old", tmp_path / "new"], tmp_path / "a.html")
    titles = re.findall("<h2>(.*)</h2>", (tmp_path / "a.html").read_text("utf-8"))
    assert len(set(titles)) == len(titles) > 0
    shutil.copy(tmp_path / "old" / "a.random.json", tmp_path / "new")
    problem = refusal(main, [tmp_path / "new", "--output", tmp_path / "b.html"], capsys)
    assert "different runs (the store a differs in its text)" in problem


@pytest.mark.parametrize(
    ("kept", "stale", "named"),
    [
        ("erasure.json", "model1.maxcorr.json", "the ranking model1.maxcorr"),
        ("model1.maxcorr.catalogue.json", "model1.maxcorr.json", "the ranking model1.maxcorr"),
        ("control.json", "learned.json", "the controller to-la"),
    ],
)
def test_a_result_beside_another_runs_files_is_refused(kept, stale, named, tmp_path, capsys):
    shutil.copy(RELEASED / kept, tmp_path)
    fields = json.loads((RELEASED / stale).read_text("utf-8"))
    fields["origin"]["model"] = "0" * 16
    write_lines(tmp_path / f"{named.split()[-1]}.json", [json.dumps(fields)])
    assert f"{named} differs in its model" in refusal(main, [tmp_path, "--output", tmp_path / "a.html"], capsys)
    assert len(read_results(tmp_path.iterdir()).files) == 2


def test_every_kind_of_result_can_be_opened():
    declared = set()
    for path in (ROOT / "fairseq_neurons").rglob("*.py"):
        declared.update(
            re.findall(r'^class \w+\(Result\):\n(?:.*\n)*?    kind = "(.+)"', path.read_text("utf-8"), re.M)
        )
    assert declared == set(KINDS)


@pytest.mark.slow
def test_the_transformers_results_open_and_are_shown(transformer, sample, tmp_path):
    texts = [side[:4] for side in sample]
    rank_heads(transformer, *texts, tmp_path)
    made = [
        attention_weights(transformer, texts[0][:1], None, tmp_path, sites="encoder.0.heads"),
        lens(transformer, texts[0][:1], tmp_path, beam=1),
    ]
    write_report(tmp_path, tmp_path / "a.html")
    page = (tmp_path / "a.html").read_text("utf-8")
    assert "<h2>Heads by importance (the Transformer)</h2>" in page
    for result in made:
        assert load_result(tmp_path / result.file_name).tables() == result.tables()
        assert f"<h2>{result.heading} (the Transformer)</h2>" in page and result.tables()[0].title in page


def test_an_omitted_word_is_flagged_though_punctuation_follows_it(model, tmp_path):
    (trace,) = trace_relevance(model, ["Who chose the music for the party?"], tmp_path, method="lrp", beam=1).traces
    write_report(tmp_path, tmp_path / "a.html")
    assert "fiesta" not in " ".join(trace.target)
    assert "omitted: <bdi>party?</bdi>" in (tmp_path / "a.html").read_text("utf-8")


def test_pipes_and_compressed_files_give_the_same_page(tmp_path):
    content = (RELEASED / "model1.maxcorr.catalogue.json").read_bytes()
    (tmp_path / "folder").mkdir()
    (tmp_path / "folder" / "a.json.gz").write_bytes(gzip.compress(content))
    reading, writing = os.pipe()
    os.write(writing, content)
    os.close(writing)
    pages = set()
    for given in (RELEASED / "model1.maxcorr.catalogue.json", tmp_path / "folder", f"/dev/fd/{reading}"):
        write_report(given, tmp_path / "a.html")
        pages.add((tmp_path / "a.html").read_text("utf-8"))
    os.close(reading)
    assert len(pages) == 1


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("model1.maxcorr", "MaxCorr (model 1)"),
        ("Of model1.svcca.model2.", "Of SVCCA with model 2 (model 1)."),
        ("big.encoder.0.probe-linear.plural-nouns", "Linear probe for plural nouns (big, encoder.0)"),
        ("see rankings/model1.maxcorr.json", "see rankings/model1.maxcorr.json"),
        ("at encoder.0 the variance is 0.5", "at encoder.0 the variance is 0.5"),
    ],
)
def test_stems_become_names(text, wanted):
    assert for_people(text) == wanted


def test_bad_input_gets_one_line(tmp_path, capsys):
    output = ["--output", tmp_path / "a.html"]
    assert "no such file" in refusal(main, [tmp_path / "gone.json", *output], capsys)
    foreign = write_lines(tmp_path / "mine.json", ['{"notes": 1}'])
    assert "no results" in refusal(main, [tmp_path, *output], capsys)
    assert "mine.json" in refusal(main, [foreign, *output], capsys)
    write_lines(tmp_path / "b.json", ['{"format": 9, "entries": []}'])
    assert "upgrade" in refusal(main, [tmp_path, *output], capsys)
    assert not (tmp_path / "a.html").exists()
