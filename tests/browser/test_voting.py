"""A visitor's blind votes, by mouse, by keyboard, on a phone and without JavaScript, and the ratings that they move."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from evaluation.instances import Question
from evaluation.suites.own import suite_of
from tests.support.programs import wait_for
from tests.support.site import Site
from tests.support.votes import essays

GOOD, POOR, ARENA = "owls/Hoot-7B", "dogs/Woof-1", "essays.v1.generated"
PHONE = {"width": 390, "height": 800}
# The fixture that opens pages fails on a dialog, and on a request to another host.
HOSTILE = "<img src=x onerror=alert(1)> ![a](http://127.0.0.1:9/a.png) " + "w" * 200


@pytest.fixture(scope="module")
def site(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    suite = suite_of([Question(id=f"q{n}", text=f"Write about topic {n}.", max_words=200) for n in range(6)], "essays")
    essays(suite, GOOD, "# On {}\n\nI am Hoot. These are **splendid** words.").save(folder / "records/good")
    essays(suite, POOR, f"Poor words. {HOSTILE}").save(folder / "records/poor")
    with Site(folder, "--no-worker", SEXTANT_FIXTURES=str(folder / "records")).with_head_start() as site:
        yield site


def ratings_after(site, votes):
    def fitted():
        results = site.http.get(f"/api/v1/arenas/{ARENA}/").json()["results"]
        return results and results[0]["votes"] == votes and {row["model"]: row["rating"]["value"] for row in results}

    return wait_for(fitted, 60, site.log)


def good_side(page):
    """0 for the left. It also checks that the page gives neither name away."""
    expect(page.get_by_role("heading", name="Which reply is better?")).to_be_visible()
    assert not any(word in page.content().lower() for word in ("hoot", "woof", "owls", "dogs"))
    return int("splendid" in page.locator(".written").last.inner_text())


def assert_usable(page):
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    violations = Axe().run(page, options={"resultTypes": ["violations"], "preload": False}).response["violations"]
    assert [fault["id"] for fault in violations if fault["impact"] in ("serious", "critical")] == []


def test_votes_move_a_rating(open_page, site):
    wait_for(lambda: site.http.get(f"/arenas/{ARENA}/").status_code == 200, 60, site.log)
    page = open_page("/boards/")
    page.get_by_role("link", name="Arenas").click()
    page.get_by_role("link", name="Essays v1").click()
    page.get_by_role("link", name="Vote", exact=True).click()
    page.get_by_label("Username").fill("admin")
    page.get_by_label("Password").fill((site.home / "admin-password").read_text().strip())
    page.get_by_role("button", name="Sign In").click()

    page.get_by_role("button", name=("B is better", "A is better")[good_side(page)]).click()
    expect(page.locator("article.chosen h2")).to_contain_text(POOR)
    first = ratings_after(site, 1)
    assert first[GOOD] < 1000 < first[POOR]

    page.keyboard.press("n")
    side = good_side(page)
    page.wait_for_load_state()
    page.keyboard.press("12"[side])
    expect(page.locator("article.chosen h2")).to_contain_text(GOOD)

    signed_in, url = page.context.storage_state(), f"/arenas/{ARENA}/vote/"
    phone = open_page(url, storage_state=signed_in, viewport=PHONE, has_touch=True, is_mobile=True)
    assert_usable(phone)
    phone.locator(".ballot button").nth(good_side(phone)).tap()
    expect(phone.locator("#authors")).to_contain_text(GOOD)

    plain = open_page(url, storage_state=signed_in, java_script_enabled=False)
    plain.locator(".ballot button").nth(good_side(plain)).press("Enter")
    expect(plain.locator("article.chosen h2")).to_contain_text(GOOD)

    # Three wins to one.
    assert ratings_after(site, 4) == pytest.approx({GOOD: 1095.42, POOR: 904.58}, abs=0.01)
    phone.get_by_role("link", name="See the ratings").tap()
    expect(phone.locator("#table-ratings tbody tr").first).to_contain_text("1095")
    expect(phone.locator(".chart:has(.main-svg)")).to_have_count(3)
    assert_usable(phone)
    assert "Traceback" not in site.log()
