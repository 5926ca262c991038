"""A newcomer's first submission."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.site import Site

MODEL = "distilbert/distilgpt2"


@pytest.fixture(scope="module")
def site(browser, tmp_path_factory):
    with Site(tmp_path_factory.mktemp("site")) as site:
        yield site


def test_a_newcomer_submits_distilgpt2_and_follows_it_to_its_predictions(open_page, site):
    page = open_page()
    assert MODEL not in site.board()
    page.get_by_role("link", name="Submit a model").click()
    page.get_by_label("Username").fill("admin")
    page.get_by_label("Password").fill((site.home / "admin-password").read_text().strip())
    page.get_by_role("button", name="Sign In").click()
    page.get_by_label("Model", exact=True).fill(MODEL)
    page.get_by_role("button", name="Submit").click()

    expect(page.locator("#stage")).to_contain_text("Evaluating", timeout=300_000)
    expect(page.locator("#percent")).to_have_text(re.compile(r"[1-9]\d%"), timeout=300_000)
    page.get_by_role("link", name="See it on the board").click(timeout=600_000)
    expect(page.locator("#intervals .chart")).to_contain_text("distilgpt2")
    row = site.board()[MODEL]
    assert 0.1 < row["overall"]["low"] < row["overall"]["value"] < row["overall"]["high"] < 0.6
    assert "Traceback" not in site.log()

    page.get_by_role("link", name=MODEL).click()
    page.get_by_role("link", name="Open continuation").first.click()
    first = page.locator(".instance").first
    for text in ("Write the next number.", "Output", "Gold:"):
        expect(first).to_contain_text(text)


def test_the_api_docs_load_from_the_site_itself(open_page):
    page = open_page()
    page.get_by_role("link", name="API", exact=True).click()
    expect(page.locator(".opblock-summary-path").first).to_contain_text("boards")
