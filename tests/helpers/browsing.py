"""A real browser for the report and the explorer, and what every view of either must satisfy."""

import functools
import itertools
import shutil
from contextlib import contextmanager

import pytest

from fairseq_neurons import BUNDLE
from fairseq_neurons.demo.explored import bundled_models
from fairseq_neurons.explorer.given_files import GivenFiles
from fairseq_neurons.text.reading import as_text

ARABIC, CHINESE, MARKUP = "الأمم المتحدة هنا", "联合国 大会", "</script><script>window.ran=1</script> <img src=x> here"
WIDE, NARROW = {"width": 1280, "height": 800}, {"width": 390, "height": 800}
# Contrast is slow to check, and these repeat what comes before them.
_MORE_OF_THE_SAME = "tbody tr:nth-child(n+9), #units li:nth-child(n+9), .cards > :nth-child(n+2), .example ~ .example"


@functools.cache
def small_bundle():
    """The explorer's models, on a corpus that is quick to read."""
    return bundled_models(GivenFiles(corpus=as_text(BUNDLE / "sample.en").keeping(range(250))), ["--cpu"])


@contextmanager
def chromium():
    if not shutil.which("chromium"):
        pytest.skip("chromium is not installed")
    from playwright.sync_api import sync_playwright

    quiet = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)


def check_look(page, looks=None):
    """Wide and narrow, light and dark: axe finds nothing, nothing sticks out, and no zero has a sign."""
    from axe_playwright_python.sync_playwright import Axe

    for size, scheme in looks or itertools.product((WIDE, NARROW), ("light", "dark")):
        page.set_viewport_size(size)
        page.emulate_media(color_scheme=scheme)
        violations = Axe().run(page, {"exclude": [_MORE_OF_THE_SAME]}).response["violations"]
        assert [(each["id"], each["nodes"][0]["html"][:200]) for each in violations] == [], (size, scheme)
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"]
        assert page.evaluate("[...document.querySelectorAll('nav')].every(nav => nav.scrollWidth <= nav.clientWidth)")
    assert not page.evaluate(r"/[-−]0\.0+(?!\d)/.test(document.body.innerText)")
    page.set_viewport_size(WIDE)


def runs_leftwards(words):
    return words.nth(1).bounding_box()["x"] < words.nth(0).bounding_box()["x"]
