from urllib.parse import urlencode

import pytest
from browsing import WIDE
from exploring import serving, settled


@pytest.fixture(scope="module")
def server():
    with serving() as running:
        yield running


@pytest.fixture
def visit(browser, server):
    """Opens a tab at some state. It may raise no error, and may ask nothing of another host."""
    problems = []
    context = browser.new_context(viewport=WIDE, permissions=["clipboard-read", "clipboard-write"])
    context.set_default_timeout(120_000)
    context.on("weberror", lambda error: problems.append(error.error))
    context.on("request", lambda request: request.url.startswith("http://127.0.0.1:") or problems.append(request.url))

    def open_tab(url=server.url, **state):
        page = context.new_page()
        page.goto(f"{url}#{urlencode(state)}")
        return settled(page)

    yield open_tab
    context.close()
    assert problems == []
