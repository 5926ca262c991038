"""A real browser, against a real `sextant up`."""

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.programs import require_program

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
# Drawing a chart can take longer than the default five seconds while other tests use the cores.
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    chromium = require_program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def open_page(browser, site):
    """The test fails on any console error, dialog, or request to another host."""
    problems, pages = [], []

    def open_page(url="/", **options):
        pages.append(page := browser.new_page(base_url=site.url, **options))
        page.on("console", lambda message: message.type == "error" and problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(error))
        page.on("dialog", lambda dialog: problems.append(dialog.message) or dialog.dismiss())
        page.on("request", lambda sent: sent.url.startswith((site.url, "data:")) or problems.append(sent.url))
        page.goto(url)
        return page

    open_page.problems = problems
    yield open_page
    for page in pages:
        page.close()
    assert not problems
