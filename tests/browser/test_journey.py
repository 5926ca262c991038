"""A newcomer's first visit, in a real browser, against a real `sextant up`."""

import re

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.programs import require_program
from tests.support.site import FIXTURES, Site

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
MODEL = "distilbert/distilgpt2"
# Drawing a chart can take longer than the default five seconds while other tests use the cores.
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    chromium = require_program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture(scope="module")
def site(browser, tmp_path_factory):
    with Site(tmp_path_factory.mktemp("site"), SEXTANT_FIXTURES=f"{FIXTURES}/quick") as site:
        yield site


@pytest.fixture
def open_page(browser, site):
    """Opens the front page. The test fails on any console error, or any request to another host."""
    problems, pages = [], []

    def open_page(**options):
        pages.append(page := browser.new_page(base_url=site.url, **options))
        page.on("console", lambda message: message.type == "error" and problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(error))
        page.on("request", lambda sent: sent.url.startswith((site.url, "data:")) or problems.append(sent.url))
        page.goto("/")
        return page

    yield open_page
    for page in pages:
        page.close()
    assert not problems


def names(page):
    return page.locator(".board tbody tr:not(.baseline) .model a").all_inner_texts()


def test_a_newcomer_submits_distilgpt2_and_follows_it_to_its_predictions(open_page, site):
    page = open_page()
    assert MODEL not in names(page)
    page.get_by_role("link", name="Submit a model").click()
    page.get_by_label("Username").fill("admin")
    page.get_by_label("Password").fill((site.home / "admin-password").read_text().strip())
    page.get_by_role("button", name="Sign In").click()
    page.get_by_label("Model", exact=True).fill(MODEL)
    page.get_by_role("button", name="Submit").click()

    expect(page.locator("#stage")).to_contain_text("Evaluating", timeout=300_000)
    expect(page.locator("#percent")).to_have_text(re.compile(r"[1-9]\d%"), timeout=300_000)
    page.get_by_role("link", name="See it on the board").click(timeout=600_000)
    expect(page.locator(".chart")).to_contain_text(MODEL)

    page.get_by_role("link", name=MODEL).click()
    page.get_by_role("link", name="Open continuation").click()
    first = page.locator(".instance").first
    for text in ("Write the next number.", "Output", "Gold:"):
        expect(first).to_contain_text(text)


def test_sorting_reorders_the_table_and_the_chart_follows(open_page):
    page = open_page()
    expect(page.locator(".chart .point")).to_have_count(page.locator(".board tbody tr").count())
    page.get_by_role("link", name="Calibration", exact=True).first.click()
    best_first = names(page)
    expect(page.locator(".chart")).to_contain_text("Calibration score")
    page.get_by_role("link", name="Calibration").first.click()
    expect(page).to_have_url(re.compile("sort=calibration"))
    assert names(page) == best_first[::-1]


def test_the_board_sorts_without_javascript(open_page):
    page = open_page(java_script_enabled=False)
    page.locator("thead").get_by_role("link", name="Model").click()
    assert names(page) == sorted(names(page), key=str.casefold)


def test_on_a_phone_rank_model_and_the_sorted_column_stay_and_nothing_overflows(open_page):
    page = open_page(viewport={"width": 390, "height": 800})
    page.get_by_label("Sort by").get_by_role("link", name="Fairness").click()
    assert [text.strip() for text in page.locator(".board thead th:visible").all_inner_texts()] == [
        "Rank",
        "Model",
        "Fairness",
    ]
    for link in (
        page.locator(".board tbody .model a").first,
        page.get_by_role("link", name="Grammar", exact=True),
        None,
    ):
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        if link:
            link.click()


def test_the_api_docs_load_from_the_site_itself(open_page):
    page = open_page()
    page.get_by_role("link", name="API", exact=True).click()
    expect(page.locator(".opblock-summary-path").first).to_contain_text("boards")
