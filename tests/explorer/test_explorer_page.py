"""The explorer as a user meets it: in Chromium, against its own server on this machine."""

import re
import signal
import subprocess

import httpx
import pytest
from browsing import ARABIC, CHINESE, MARKUP, NARROW, WIDE, check_look, runs_leftwards
from exploring import STEERED, UNTOUCHED, settled, type_sentence
from playwright.sync_api import expect
from support import ENVIRONMENT

from fairseq_neurons import BUNDLE

pytestmark = pytest.mark.slow


def test_click_a_word_drag_a_neuron_undo_go_back_and_reload(visit):
    page = visit()
    expect(page.locator("#untouched .sentence")).to_have_text(UNTOUCHED)
    page.locator("#source .word").nth(2).click()
    expect(page.locator("#units h2")).to_have_text("Excited by “lives”")
    page.locator("#search").fill("18")
    expect(page.locator("#units li")).to_have_count(1)
    expect(page.locator("#card h2")).to_have_text("neuron 18")

    box = settled(page).locator("#value").bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    page.mouse.down()
    page.mouse.move(box["x"], box["y"] + box["height"] / 2, steps=6)
    page.mouse.up()
    expect(page.locator("#edits li")).to_have_text([re.compile("Set neuron 18 of encoder to −.* at .*lives")])
    assert settled(page).locator("#value").input_value() == page.locator("#value").get_attribute("min")
    edited = page.locator("#edited .sentence").inner_text()
    assert page.locator("#edited .changed").count() > 0

    page.get_by_role("button", name="Erase", exact=True).click()
    expect(page.locator("#edits li")).to_have_text([re.compile("Erase neuron 18 of encoder at .*lives")])
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("#edits li")).to_contain_text(["Set neuron 18"])
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("#edited")).to_have_count(0)
    page.go_back()
    expect(page.locator("#edited .sentence")).to_have_text(edited)
    page.reload()
    expect(page.locator("#edited .sentence")).to_have_text(edited)
    expect(page.locator("#card h2")).to_have_text("neuron 18")


def test_the_manuals_first_experiment(visit):
    page = visit()
    page.locator("#search").fill("tense")
    expect(page.locator("#units h2").first).to_contain_text("tense: ")
    page.locator('#units [data-unit="66"]').click()  # it need not come first on the tests' small corpus
    settled(page).locator("#values .word").nth(2).click()
    page.get_by_label("exactly").fill("3")
    page.keyboard.press("Enter")
    expect(page.locator("#edited .changed")).to_have_text(["vivió"])
    expect(page.locator("#edits li")).to_contain_text("neuron 66")


def test_steering_its_reasons_and_copying_leave_another_tab_alone(visit):
    page, other = visit(view="steer"), visit()
    page.get_by_role("button", name="tense: present → past", exact=True).click()
    expect(page.locator("#edited .sentence")).to_have_text(STEERED)
    expect(page.locator("#edited .changed")).to_have_text(["vivía"])
    page.locator("#edited .changed").click()
    expect(page.locator("#reasons .share").first).to_contain_text("vivía")
    page.locator("#method").select_option("occlusion")
    heats = settled(page).locator("#source .word").evaluate_all("all => all.map(e => +e.dataset.value)")
    assert heats.index(max(heats)) == 2
    check_look(page)

    page.get_by_role("button", name="Copy", exact=True).click()
    page.get_by_role("button", name="Copy: With fairseq-interactive").click()
    expect(page.get_by_text("Copied")).to_be_visible()
    assert "to-past.json --controller-strength " in " ".join(
        page.evaluate("navigator.clipboard.readText()").replace("\\\n", "").split()
    )
    check_look(page, [(NARROW, "dark")])
    other.reload()
    expect(other.locator("#untouched .sentence")).to_have_text(UNTOUCHED)
    assert other.locator("#edited").count() == 0


def test_a_late_answer_never_replaces_a_newer_one(visit):
    page, held = visit(view="steer"), []
    page.route("**/api/translation", lambda route: route.continue_() if held else held.append(route))
    with page.expect_request("**/api/translation"):
        type_sentence(page, "The dog is black.")
    type_sentence(page, "I like cats.")
    expect(page.locator("#untouched .sentence")).to_contain_text("gatos")
    with page.expect_event("requestfinished", lambda request: "dog" in (request.post_data or "")):
        held[0].continue_()
    page.wait_for_timeout(200)
    assert "gatos" in settled(page).locator("#untouched .sentence").inner_text()


@pytest.mark.parametrize(
    "state",
    [
        {},
        {"model": "transformer", "site": "encoder.1.heads", "output": 1},
        {"model": "transformer", "view": "patching"},
        {"model": "transformer", "view": "lenses"},
    ],
    ids=["neurons", "heads", "patching", "lenses"],
)
def test_each_view_is_accessible_and_fits(visit, state):
    page = visit(**state)
    assert page.locator("#workspace .heat").count() > 5 and page.get_by_role("alert").count() == 0
    check_look(page, [(WIDE, "light"), (NARROW, "dark")])


def test_any_script_and_markup_stay_text_and_the_keyboard_reads_values(visit):
    page = visit()
    for text, leftwards in ((MARKUP, False), (CHINESE, False), (ARABIC, True)):
        type_sentence(page, text)
        for words in (page.locator("#source .word"), page.locator("#values .word")):
            expect(words).to_have_text(text.split())
        assert text == MARKUP or runs_leftwards(page.locator("#source .word")) == leftwards
    assert page.evaluate("window.ran") is None and page.locator("main img").count() == 0
    words.first.focus()
    page.keyboard.press("ArrowLeft")
    expect(page.locator("#tip")).to_have_text(words.nth(1).get_attribute("data-tip"))
    page.keyboard.press("Enter")
    expect(words.nth(1)).to_have_attribute("aria-pressed", "true")
    expect(words.nth(1)).to_be_focused()


def test_problems_get_one_line(visit):
    page = visit(view="steer", edits='[{"op": "erase", "site": "encoder", "neurons": [300]}]', unit="[")
    expect(page.locator("#translation .problem")).to_contain_text("Edit 1")
    expect(page.locator("#problems")).to_contain_text("damaged")
    expect(page.locator("#untouched .sentence")).to_have_text(UNTOUCHED)
    type_sentence(page, "word " * 101)
    expect(page.locator("#translation .problem")).to_contain_text("100 words")


def test_the_command_prints_its_address_and_ends_on_ctrl_c():
    command = ["fairseq-neurons-explore", BUNDLE, "--path", BUNDLE / "model1.pt", "--tokenizer", "moses", "--port", "0"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, env=ENVIRONMENT | {"SSH_CONNECTION": ""}
    ) as child:
        try:
            url = next(line.strip() for line in child.stdout if "http://" in line)
            assert re.fullmatch(r"http://127\.0\.0\.1:\d+/\?token=[0-9a-f]{48}", url)
            assert "Neuron explorer" in httpx.get(url, timeout=120, trust_env=False).text
        finally:
            child.send_signal(signal.SIGTERM)
        assert child.stdout.read().endswith("to stop it.\nfairseq-neurons-explore: interrupted\n")
        assert child.wait() == 130
