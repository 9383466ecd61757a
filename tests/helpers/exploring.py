"""The explorer's own server on this machine, and what a user does on its page."""

import threading
from contextlib import contextmanager

from browsing import small_bundle
from playwright.sync_api import expect

from fairseq_neurons.explorer.app import make_app
from fairseq_neurons.explorer.serving import Server, listen

expect.set_options(timeout=120_000)  # CI's cores are shared

UNTOUCHED, STEERED = "Mi hermana vive en París.", "Mi hermana vivía en París."


@contextmanager
def serving(models=None, notice=""):
    with listen(0) as listener:
        server = Server(listener)
        thread = threading.Thread(target=server.run, args=[make_app(models or small_bundle(), server.token, notice)])
        thread.start()
        try:
            yield server
        finally:
            server.stop()
            thread.join()


def settled(page):
    page.wait_for_selector("#workspace")
    expect(page.locator("[aria-busy=true]")).to_have_count(0)
    return page


def type_sentence(page, text):
    page.locator("#sentence").fill(text)
    page.keyboard.press("Enter")
