"""People correct a score, and a dispute reaches a new version."""

import shutil

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.support import doubles
from tests.support.programs import wait_for
from tests.support.site import FIXTURES, Site


@pytest.fixture(scope="module")
def site(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    shutil.copytree(f"{FIXTURES}/quick/gpt2", folder / "records/gpt2")
    doubles.doubles_run().save(folder / "records/doubles")
    with Site(folder, "--no-worker", SEXTANT_FIXTURES=str(folder / "records")).with_head_start() as site:
        yield site


def as_admin(open_page, site, url):
    page = open_page(url)
    page.get_by_label("Username").fill("admin")
    page.get_by_label("Password").fill((site.home / "admin-password").read_text().strip())
    page.get_by_role("button", name="Sign In").click()
    return page


def as_newcomer(open_page, name, **options):
    page = open_page("/accounts/signup/", **options)
    page.get_by_label("Username").fill(name)
    for field in page.get_by_label("Password").all():
        field.fill("correct horse battery")
    page.get_by_role("button", name="Sign Up").click()
    expect(page.get_by_role("link", name="Account")).to_be_visible()
    return page


def assert_accessible(page):
    assert [violation["id"] for violation in Axe().run(page).response["violations"]] == []


def test_two_people_label_a_sample_by_keyboard_which_corrects_a_score(open_page, site):
    guest, admin = as_newcomer(open_page, "guest", java_script_enabled=False), as_admin(open_page, site, "/labels/")
    admin.get_by_role("link", name="Invite labellers").click()
    admin.get_by_label("Username").fill("guest")
    admin.get_by_role("button", name="Invite").click()
    for page in admin, guest:
        page.goto("/boards/doubles/scenarios/questions/")
        page.get_by_role("link", name="Label some of these replies").click()
    assert_accessible(admin)
    # Even with all of an admin's links, the header is one line.
    assert admin.locator("header.site").bounding_box()["height"] < 60

    for count in range(1, 23):
        admin.wait_for_load_state()
        admin.keyboard.press("3" if doubles.WRONG in admin.locator("#reply").inner_text() else "1")
        expect(admin.locator("#progress")).to_have_text(f"You have labelled {count}.")
    for count in range(1, 4):
        verdict = "3 Wrong" if doubles.WRONG in guest.locator("#reply").inner_text() else "1 Right"
        guest.get_by_role("button", name=verdict).press("Enter")
        expect(guest.locator("#progress")).to_have_text(f"You have labelled {count}.")

    visitor = open_page("/boards/doubles/scenarios/questions/")
    automatic, corrected = (visitor.locator("#table-corrected td a").nth(place) for place in (0, 1))
    expect(automatic).to_contain_text("0.475")
    stated = corrected.evaluate("link => link.firstChild.textContent")
    assert float(stated) > 0.475
    corrected.click()
    expect(visitor.locator("#figure")).to_have_text(stated)
    expect(visitor.locator("#table-differences")).to_contain_text("double-")
    assert_accessible(visitor)


def test_a_dispute_is_carried_through_to_a_new_version_of_a_shipped_suite(open_page, site):
    visitor, before = as_newcomer(open_page, "visitor"), site.board()["openai-community/gpt2"]
    visitor.goto(predictions := f"/runs/{before['run_id']}/predictions/?scenario=continuation")
    key = visitor.locator(".instance code").first.inner_text()
    visitor.get_by_role("link", name="Dispute the mark or the gold").first.click()
    visitor.get_by_label("The gold is wrong").check()
    visitor.get_by_label("Why?").fill("Another rule fits <b>too</b>.")
    assert_accessible(visitor)
    visitor.get_by_role("button", name="Send the dispute").click()
    expect(visitor.get_by_role("status")).to_contain_text("with the moderators")

    admin = as_admin(open_page, site, "/moderation/disputes/")
    admin.get_by_role("link", name=key).click()
    admin.get_by_label("Accept it").check()
    admin.get_by_label("Public reason").fill("The sequence is ambiguous.")
    admin.get_by_role("button", name="Record the decision").click()
    admin.get_by_role("button", name="Open quick v201").click()
    expect(admin.get_by_role("status").last).to_be_visible()
    wait_for(lambda: "leaves out 1 disputed question" in site.http.get("/boards/quick/").text, 120, site.log)
    admin.goto("/moderation/disputes/")
    admin.get_by_role("link", name="See the board").click()
    expect(admin.locator(".title")).to_contain_text("leaves out 1 disputed question")

    after = site.board()["openai-community/gpt2"]
    assert site.http.get("/api/v1/boards/quick/?version=2").json()["results"] == [before]
    counts = [
        site.http.get(f"/api/v1/runs/{row['run_id']}/predictions/?scenario=continuation&original=true").json()["count"]
        for row in (before, after)
    ]
    assert counts == [150, 149]
    visitor.goto(predictions)
    for text in "Another rule fits <b>too</b>.", "Version 201 leaves the question out":
        expect(visitor.locator(".disputed")).to_contain_text(text)
    assert "Traceback" not in site.log()
