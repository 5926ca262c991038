"""A newcomer's first submission."""

import json
import re

import pytest
from playwright.sync_api import expect

from evaluation import RunRecord, suites
from evaluation.formats.suite import Judge
from evaluation.running.aggregation import score_run
from evaluation.running.planning import plan
from leaderboard.benchmarks.services import definition_of
from tests.support import frontier
from tests.support.fake_api import FakeApi
from tests.support.judges import serving
from tests.support.programs import wait_for
from tests.support.scripted import scripted_run
from tests.support.site import FIXTURES, Site
from tests.support.trial import SUITE

MODEL = "distilbert/distilgpt2"


@pytest.fixture(scope="module")
def endpoint():
    with FakeApi() as endpoint:
        yield endpoint


@pytest.fixture(scope="module")
def site(browser, endpoint, tmp_path_factory):
    """It offers a sample of quick, since the whole takes minutes on one core. It has a judge."""
    folder = tmp_path_factory.mktemp("site")
    scripted_run(suite=SUITE).save(folder / "record")
    with serving(frontier.grading) as judge:
        environment = {
            "SEXTANT_FIXTURES": str(folder / "record"),
            "SEXTANT_JUDGE": "critic",
            "SEXTANT_JUDGE_BASE_URL": judge.url,
            "SEXTANT_ENDPOINT_HOSTS": endpoint.url.removeprefix("http://"),
        }
        with Site(folder, **environment).with_head_start() as site:
            site.sql("UPDATE benchmarks_suiteversion SET status = 'active' WHERE name = 'trial'")
            yield site


def sign_in(page, site):
    page.get_by_role("link", name="Submit a model").first.click()
    page.get_by_label("Username").fill("admin")
    page.get_by_label("Password").fill((site.home / "admin-password").read_text().strip())
    page.get_by_role("button", name="Sign In").click()


def shipped_score():
    """Of the model's shipped run of quick, on that sample."""
    asked = {(item.scenario, item.instance.id) for shard in plan(SUITE) for item in shard}
    shipped = RunRecord.load(f"{FIXTURES}/quick/distilgpt2").predictions
    return score_run(SUITE, [one for one in shipped if (one.scenario, one.instance_id) in asked]).overall


def test_a_newcomer_submits_distilgpt2_and_follows_it_to_its_predictions(open_page, site):
    page = open_page()
    assert MODEL not in site.board("trial")
    sign_in(page, site)
    page.get_by_label("Model", exact=True).fill(MODEL)
    page.get_by_label("Suite").select_option("trial")
    page.get_by_role("button", name="Submit").click()

    expect(page.locator("#stage")).to_contain_text("Evaluating", timeout=300_000)
    expect(page.locator("#percent")).to_have_text(re.compile(r"[1-9]\d%"), timeout=300_000)
    page.get_by_role("link", name="See it on the board").click(timeout=600_000)
    expect(page.locator("#intervals .chart")).to_contain_text("distilgpt2")
    assert site.board("trial")[MODEL]["overall"] == pytest.approx(dict(shipped_score()), abs=1e-3)
    assert "Traceback" not in site.log()

    page.get_by_role("link", name=MODEL).click()
    page.get_by_role("link", name="Open continuation").first.click()
    first = page.locator(".instance").first
    for text in ("Write the next number.", "Output", "Gold:"):
        expect(first).to_contain_text(text)


def cut_frontier_down(site):
    """The site has given the suite its judge by itself. Gives the sample that then stands in for the whole."""
    wait_for(lambda: "frontier v1 is open" in site.log(), 30, site.log)
    [[stored]] = site.sql("SELECT definition FROM benchmarks_suiteversion WHERE name = 'frontier'")
    sample = frontier.sample(2).model_copy(update={"judge": Judge(**json.loads(stored)["judge"])})
    definition = json.dumps(definition_of(sample)).replace("'", "''")
    changes = f"definition = '{definition}', content_hash = '{suites.content_hash(sample)}'"
    site.sql(f"UPDATE benchmarks_suiteversion SET {changes} WHERE name = 'frontier'")
    return sample


@pytest.mark.usefixtures("mirror")
def test_a_strong_endpoint_is_ranked_on_frontier(open_page, site, endpoint):
    endpoint.respond = frontier.StrongAssistant(cut_frontier_down(site)).respond
    page = open_page("/boards/frontier/")
    expect(page.locator("#others")).to_contain_text("MMLU-Pro")
    sign_in(page, site)
    page.get_by_role("link", name="Behind an endpoint").click()
    page.get_by_label("Address", exact=True).fill(f"{endpoint.url}/v1")
    page.get_by_label("Model", exact=True).fill("strong")
    page.get_by_label("Suite").select_option("frontier")
    expect(page.locator("#id_suite option:checked")).to_have_text(re.compile(r"up to \d+ requests"))
    expect(page.locator("option[value=likelihood]")).to_be_disabled()
    page.locator("form details").evaluate("settings => settings.open = true")
    page.get_by_label("Input price").fill("2")
    page.get_by_label("Output price").fill("8")
    page.get_by_role("button", name="Submit").click()

    page.get_by_role("link", name="See it on the board").click(timeout=300_000)
    expect(page.locator("#judge")).to_contain_text("critic")
    [row] = site.http.get("/boards/frontier/", params={"format": "json"}).json()["results"]
    assert (row["rank"], row["question_reasoning"] > 0, row["question_cost"] > 0) == (1, True, True)
    assert site.board("frontier")["openai:strong"]["overall"]["value"] > 0.95
    assert any(message["role"] == "tool" for body in endpoint.bodies for message in body.get("messages", ()))
    assert "Traceback" not in site.log()


def test_the_api_docs_load_from_the_site_itself(open_page):
    page = open_page()
    page.get_by_role("link", name="API", exact=True).click()
    expect(page.get_by_role("heading", name="List the boards")).to_be_visible()


def test_a_double_click_signs_up_once_and_makes_one_token(open_page, site):
    page = open_page()
    network = page.context.new_cdp_session(page)
    network.send("Network.enable")
    conditions = {"offline": False, "latency": 300, "downloadThroughput": -1, "uploadThroughput": -1}
    network.send("Network.emulateNetworkConditions", conditions)

    def click_twice(name):
        page.get_by_role("button", name=name).evaluate("b => { b.click(); setTimeout(() => b.click(), 120); }")

    page.get_by_role("link", name="Sign in").click()
    page.get_by_role("link", name="sign up").click()
    page.get_by_label("Username").fill("hasty")
    for field in page.get_by_label("Password").all():
        field.fill("correct horse battery")
    click_twice("Sign Up")
    page.get_by_role("link", name="Account").click()
    click_twice("Create a token")
    expect(page.locator("#new-token")).to_contain_text("sxt_")
    page.reload()
    expect(page.get_by_role("button", name="Revoke")).to_have_count(1)
    click_twice("Revoke")
    expect(page.get_by_role("status")).to_contain_text("no longer works")
