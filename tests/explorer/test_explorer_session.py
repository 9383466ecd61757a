"""A session in Chromium: whatever the user does, the page shows what is in force, and nothing old as new."""

import json
import re
import shutil

import pytest
from browsing import NARROW, check_look, small_bundle
from exploring import STEERED, UNTOUCHED, serving, settled, type_sentence
from playwright.sync_api import expect

from fairseq_neurons import BUNDLE, extract, rank
from fairseq_neurons.demo import TRANSFORMER, explored
from fairseq_neurons.explorer.given_files import GivenFiles
from fairseq_neurons.runtime.errors import InputError

pytestmark = pytest.mark.slow

PAST = "tense: present → past"


def edits(page):
    return [
        re.sub("[\u2068\u2069]", "", text) for text in settled(page).locator("#edits li > span").all_text_contents()
    ]


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def search(page, text):
    page.locator("#search").fill(text)
    page.keyboard.press("Enter")
    return settled(page)


def set_value(page, value):
    settled(page).locator("#card").get_by_label("exactly").fill(str(value))
    page.keyboard.press("Enter")


def click_word(page, within, text):
    settled(page).locator(f"{within} .word", has_text=text).click()


def holding(page, question):
    """The requests for it, which get no answer until they are let go."""
    held = []
    page.route(f"**/api/{question}", lambda route: held.append(route))
    return held


def is_dimmed(element):
    element.page.wait_for_timeout(500)
    faintest = (
        "e => { let least = 1; for (; e; e = e.parentElement) least *= getComputedStyle(e).opacity; return least }"
    )
    return element.evaluate(faintest) < 0.5


def test_undo_takes_back_the_last_change_after_back_and_after_a_reload(visit):
    page = visit()
    for neuron in (1, 2, 3):
        set_value(search(page, str(neuron)), neuron)
    three = edits(page)
    page.get_by_label("Remove: Set neuron 1 ").click()
    press(page, "Copy")
    page.go_back()
    assert edits(page) == three[1:]
    press(page, "Undo")
    assert edits(page) == three and len(three) == 3

    set_value(page, 7)
    page.reload()
    assert "to 7.00" in edits(page)[2]
    press(page, "Undo")
    assert edits(page) == three
    shared = page.context.new_page()
    shared.goto(page.url)
    assert edits(shared) == three and shared.get_by_role("button", name="Undo").is_disabled()


def test_an_edit_that_does_not_fit_is_idle_and_copy_gives_what_the_page_shows(visit, capsys):
    page = visit(unit=66)
    click_word(page, "#values", "in")
    set_value(page, 1)
    type_sentence(page, "She lives here.")
    click_word(page, "#values", "lives")
    set_value(page, 9)
    assert edits(page) == [
        "Set neuron 66 of encoder to 1.00 at “in” Idle: this sentence has no such word.",
        "Set neuron 66 of encoder to 9.00 at “lives”",
    ]
    assert page.locator("#edited .changed").count() > 0
    press(page, "Copy")
    capsys.readouterr()
    exec(settled(page).locator("#recipe-python pre").inner_text(), {})
    assert capsys.readouterr().out.split() == page.locator("#edited .word").all_inner_texts()
    type_sentence(page, "She lives in Paris.")
    assert "Idle: a later edit takes its place" in edits(page)[0]


def test_an_edit_stays_on_its_word(visit):
    page = visit(view="steer")
    click_word(page, "[data-controller=to-past]", "lives")
    type_sentence(page, "My little sister lives in Paris.")
    assert edits(page)[0].endswith("at “lives”")
    expect(page.locator("#edited .sentence")).to_contain_text("vivía")
    cases = [
        ("the dog sees the cat", "In the morning the dog sees the cat.", [3, 4, 5, 6, 7]),
        ("the dog sees the cat", "the cat", [None, None, None, 0, 1]),
        ("She left today.", "Today she left.", [1, 2, 0]),
        ("a b", "c d", [None, None]),
    ]
    follow = "async ([old, now]) => (await import('./static/anchors.js')).follow(old.split(' '), now.split(' '))"
    assert [page.evaluate(follow, case[:2]) for case in cases] == [case[2] for case in cases]


def test_erase_acts_on_the_chosen_neuron_while_the_server_is_busy(visit):
    page = visit()
    for question in ("attribution", "values", "facts"):
        holding(page, question)
    page.locator("#untouched .word").nth(2).click()
    second = page.locator("#units li button").nth(1)
    second.click()
    press(page, "Erase")
    expect(page.locator("#edits li")).to_contain_text([f"Erase neuron {second.get_attribute('data-unit')} of"])
    assert page.locator("#values [data-value]").count() == 0 and is_dimmed(page.locator("#card .facts"))


def test_old_results_are_cleared_or_dimmed(visit):
    page = visit(output=2)
    assert page.locator("#source [data-value]").count() == 5
    holding(page, "attribution")
    page.locator("#method").select_option("lrp")
    assert page.locator("#source [data-value]").count() == 0
    holding(page, "*")
    page.locator("#model").select_option("transformer")
    assert (
        page.locator("#untouched, #units li, #card, #bar mark").count() == 0 and not page.locator("#bar").inner_text()
    )

    with serving() as short_lived:
        page = visit(short_lived.url, view="lenses")
    assert not is_dimmed(page.locator("#untouched"))
    type_sentence(page, "The dog is black.")
    expect(page.get_by_role("alert")).to_contain_text("run fairseq-neurons-explore again")
    assert all(is_dimmed(page.locator(part).first) for part in ("#untouched", "#view-lenses h2", "#bar span"))


def test_the_picked_words_are_shown_and_a_controller_has_one_edit(visit):
    page = visit(view="steer", text="The dog runs in the park.")
    row = page.locator("[data-controller=to-present]")
    row.get_by_role("button", name="tense: past → present", exact=True).click()
    assert "Idle: its rule picks no word here" in edits(page)[0] and "none: click one" in row.inner_text()
    press(page, "Clear")

    type_sentence(page, "My sister lives in Paris.")
    row = page.locator("[data-controller=to-past]")
    press(page, PAST)
    assert [text.partition(", at ")[2] for text in edits(page)] == ["“lives”, by its rule"]
    expect(row.locator(".word[aria-pressed=true]")).to_have_text(["lives"])
    click_word(page, "[data-controller=to-past]", "Paris")
    assert [text.partition(", at ")[2] for text in edits(page)] == ["“Paris.”"]
    expect(row.locator(".word[aria-pressed=true]")).to_have_text(["Paris."])
    press(page, "Use its rule")
    expect(page.locator("#edited .sentence")).to_have_text(STEERED)
    press(page, PAST)
    assert edits(page) == []


def test_a_neuron_has_one_edit_and_its_card_shows_it(visit):
    page = visit(unit=66)
    set_value(page, 3)
    click_word(page, "#values", "lives")
    assert edits(page) == ["Set neuron 66 of encoder to 3.00 at “lives”"]
    search(page, "5")
    search(page, "66")
    expect(page.locator("#values [aria-pressed=true]")).to_have_text(["lives"])
    assert page.locator("#value").input_value() == "3"


def test_patching_says_that_added_words_cannot_be_patched_and_keeps_what_is_typed(visit):
    page = visit(model="transformer", view="patching")
    page.locator("#other").fill("")
    expect(page.locator("#view-patching .grid")).to_have_count(0)
    page.keyboard.type("I do not like it.")
    assert page.locator("#other").input_value() == "I do not like it."
    type_sentence(page, "I like it.")
    expect(settled(page).locator("#view-patching .notice")).to_contain_text("Added words cannot be patched")
    sites = page.locator("#view-patching tbody th").all_inner_texts()
    assert sites and all(site.startswith("decoder") for site in sites)


def test_without_the_network_it_says_why_and_uses_and_names_the_results(visit, tmp_path, monkeypatch):
    def unreachable(*_):
        raise InputError("Hugging Face cannot be reached")

    text = small_bundle()[0].corpus.text.keeping(range(60))
    stores = [extract(each.model, text, tmp_path / f"{each.name}.store") for each in small_bundle()[:2]]
    for path in (BUNDLE / "to-past.json", TRANSFORMER / "to-plural.json"):
        shutil.copy(path, tmp_path)
    monkeypatch.setattr(explored, "load_from_arguments", unreachable)
    opening = explored.default_models(GivenFiles.read([tmp_path], None), ["--cpu"])
    with serving(opening.models, opening.notice) as server:
        page = visit(server.url, view="steer")
        assert "bundled models" in page.locator("#notice").inner_text() and "cannot be reached" in opening.notice
        rows = page.locator(".controllers li", has_text=PAST).all_inner_texts()
        assert len(rows) == 2 and "Shipped" in rows[0] and str(tmp_path / "to-past.json") in rows[1]
        press(page, "Neurons")
        assert f"the {stores[0].words:,} words of {stores[0].path}" in settled(page).locator("#corpus").inner_text()
        best = rank(stores, methods="maxcorr")["lstm1.maxcorr"].neurons[0]
        expect(page.locator("#card h2")).to_have_text(f"neuron {best}")
        page.locator("#files summary").click()
        assert (
            "to-plural.json: passed over, since it was made from another model" in page.locator("#files").inner_text()
        )
        check_look(page, [(NARROW, "light")])


def test_a_few_keys_lead_from_the_search_box_to_the_card(visit):
    page = search(visit(), "tense")
    second = page.locator("#units li button").nth(1).get_attribute("data-unit")
    for key in ("Tab", "ArrowDown", "Tab"):
        settled(page).keyboard.press(key)
    expect(page.locator("#card h2")).to_have_text(f"neuron {second}")
    expect(page.locator("#values .word").first).to_be_focused()


def test_a_changed_word_shows_its_share(visit):
    edit = {"op": "set", "site": "encoder", "neurons": [18], "value": -40}
    page = visit(edits=json.dumps([edit]))
    changed = page.locator("#edited .changed").first
    colour = "e => getComputedStyle(e).backgroundColor"
    plain = changed.evaluate(colour)
    page.locator("#edited .word").last.click()
    assert settled(page) and "share" in changed.get_attribute("data-tip") and changed.evaluate(colour) != plain


def test_a_decoder_edit_is_listed_by_its_word(visit):
    page = visit(model="transformer", site="decoder", unit=0, text="Yes, my sister lives in Paris.")
    click_word(page, "#values", "hermana")
    set_value(page, 500)
    assert edits(page) == ["Set neuron 0 of decoder to 500.00 after “hermana” of the translation"]
    assert page.locator("#edited .word").all_inner_texts()[:3] == page.locator("#untouched .word").all_inner_texts()[:3]


def test_a_drag_keeps_the_sliders_range_and_it_and_typing_are_one_step_each(visit):
    page = visit(unit=66)
    set_value(page, 50)
    slider = settled(page).locator("#value")
    box = slider.bounding_box()
    entries = page.evaluate("history.length")
    page.mouse.move(box["x"] + box["width"] - 8, box["y"] + box["height"] / 2)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, steps=4)
    assert slider.get_attribute("max") == "50" and 15 < float(slider.input_value()) < 30
    page.mouse.up()
    page.locator("#sentence").press("End")
    page.locator("#sentence").press_sequentially(" No", delay=400)
    page.keyboard.press("Enter")
    assert page.evaluate("history.length") == entries + 2
    page.go_back()
    expect(page.locator("#untouched .sentence")).to_have_text(UNTOUCHED)
    press(page, "Undo")
    assert "to 50.00" in edits(page)[0]


def test_a_search_understands_a_neurons_name_and_the_other_class(visit):
    page = search(visit(), "neuron 66")
    assert page.locator("#units li strong").all_text_contents() == ["neuron 66"]
    rows = {}
    for tense in ("tense: past", "present"):
        rows[tense] = search(page, tense).locator("#units li").first.locator("strong, .about span").all_text_contents()
    (unit, past, high), (same, present, low) = rows.values()
    assert (
        unit == same and {past[-1], present[-1]} == {"↑", "↓"} and present.startswith("tense: present") and high != low
    )
