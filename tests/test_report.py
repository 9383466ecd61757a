"""The page in a real browser, and heatmaps as SVG."""

from xml.etree import ElementTree

import numpy as np
import pytest
from support import refusal, run, write_lines

from fairseq_neurons import explain, extract, heatmap, label_words, load_ranking, probe, similarity, write_report
from fairseq_neurons.cli.report import main

ARABIC, CHINESE, SCRIPT = "الأمم المتحدة هنا", "联合国 大会", "<script>window.ran=1</script> <img src=x> here"


@pytest.fixture(scope="module")
def report(model, rankings, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    store = extract(model, [ARABIC, CHINESE, SCRIPT], folder / "foreign.store")
    explain(store, rankings / "model1.variance.json", folder, top=12)
    explain(rankings / "model1.store", rankings / "model1.maxcorr.json", folder, top=3)
    probe(rankings / "model1.store", label_words(rankings / "model1.store", "last-word"), folder)
    similarity([rankings / "model1.store", rankings / "model2.store"], folder)
    run("fairseq-neurons-report", folder, rankings, "--output", folder / "report.html", "--title", "<b>mine")
    return folder / "report.html"


def test_the_table_sorts_searches_and_leads_to_cards(open_page, report, rankings):
    page = open_page(report)
    assert page.locator("h1").inner_text() == "<b>mine"
    table = page.locator("details.neurons").first
    first = table.locator("tbody tr:visible").first
    best, widest = (load_ranking(rankings / f"model1.{name}.json").neurons for name in ("maxcorr", "variance"))
    assert first.get_attribute("data-neuron") == str(best[0])
    for wanted in (widest[0], widest[-1]):
        table.get_by_role("button", name="variance").click()
        assert first.get_attribute("data-neuron") == str(wanted)
    table.locator("input").fill(str(best[1]))
    assert table.locator("tbody tr:visible").count() == 1
    first.locator("a").click()
    assert page.locator(".card:target h3").inner_text() == f"Neuron {best[1]}"
    word = page.locator(".card:target .contexts .marked").first
    word.hover()
    assert word.evaluate("e => getComputedStyle(e, '::after').content") == f'"{word.get_attribute("data-value")}"'
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True]


def test_any_script_stays_text_in_its_own_direction(open_page, report):
    page = open_page(report)
    assert page.evaluate("window.ran") is None
    for text, leftwards in ((ARABIC, True), (CHINESE, False), (SCRIPT, False)):
        words = page.locator(".contexts .sentence", has_text=text).first.locator("span")
        assert words.all_inner_texts() == text.split()
        assert (words.nth(1).bounding_box()["x"] < words.nth(0).bounding_box()["x"]) == leftwards


def test_a_heatmap_is_red_above_zero_and_blue_below(tmp_path):
    np.save(tmp_path / "a.npy", [[2.0], [-2], [0], [1], [1], [1]])
    picture = heatmap(tmp_path / "a.npy", 0, text=["up <down> &", ARABIC])
    picture.save(tmp_path / "a.svg")
    assert picture._repr_svg_() == (tmp_path / "a.svg").read_text("utf-8")
    words = ElementTree.parse(tmp_path / "a.svg").findall("{*}g")
    assert [word.find("{*}text").text for word in words] == ["up", "<down>", "&", *ARABIC.split()]
    up, down, zero = (bytes.fromhex(word.find("{*}rect").get("fill")[1:]) for word in words[:3])
    assert up[0] > up[2] and down[0] < down[2] and zero == b"\xff\xff\xff"
    lefts = [float(word.find("{*}rect").get("x")) for word in words[3:]]
    assert lefts == sorted(lefts, reverse=True)


def test_a_store_with_a_ranking_gets_cards(rankings, tmp_path):
    write_report([rankings / "model2.store", rankings / "model2.maxcorr.json"], tmp_path / "a.html")
    assert (tmp_path / "a.html").read_text("utf-8").count('<article class="card"') == 10


def test_bad_input_gets_one_line(tmp_path, capsys):
    output = ["--output", tmp_path / "a.html"]
    assert "no such file" in refusal(main, [tmp_path / "gone.json", *output], capsys)
    assert "no results" in refusal(main, [tmp_path, *output], capsys)
    newer = write_lines(tmp_path / "b.json", ['{"format": 9, "entries": []}'])
    assert "upgrade" in refusal(main, [newer, *output], capsys)
    assert not (tmp_path / "a.html").exists()
