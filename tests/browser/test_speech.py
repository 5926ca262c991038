"""A recogniser goes from the form to the board."""

import pytest
from playwright.sync_api import expect

import evaluation
from evaluation import RunRecord, suites
from evaluation.running.aggregation import score_run
from evaluation.running.planning import plan
from tests.support.site import FIXTURES, Site

MODEL, SPEECH = "openai/whisper-tiny", suites.get("speech")
SAMPLE = SPEECH.model_copy(
    update={
        "name": "speech_sample",
        "scenarios": tuple(
            entry.model_copy(update={"instances": 2, "perturbations": entry.perturbations[:1]})
            for entry in SPEECH.scenarios
        ),
    }
)


@pytest.fixture
def site(browser, mirror, tmp_path):
    # A site learns of a suite from a record.
    evaluation.evaluate(evaluation.load_model("baseline:silent"), SAMPLE, out=tmp_path / "record")
    with Site(tmp_path, SEXTANT_FIXTURES=str(tmp_path / "record")).with_head_start() as site:
        site.sql(f"UPDATE benchmarks_suiteversion SET status = 'active' WHERE name = '{SAMPLE.name}'")
        yield site


def shipped_score():
    asked = {(item.scenario, item.instance.id, item.perturbation) for shard in plan(SAMPLE) for item in shard}
    shipped = RunRecord.load(f"{FIXTURES}/speech/whisper-tiny").predictions
    sample = [stored for stored in shipped if (stored.scenario, stored.instance_id, stored.perturbation) in asked]
    return score_run(SAMPLE, sample).overall.value


def test_whisper_is_refused_a_suite_of_text_and_ranked_on_speech(open_page, site):
    page = open_page("/submit/")
    page.get_by_label("Username").fill("admin")
    page.get_by_label("Password").fill((site.home / "admin-password").read_text().strip())
    page.get_by_role("button", name="Sign In").click()
    page.get_by_label("Model", exact=True).fill(MODEL)
    page.get_by_role("button", name="Submit").click()
    expect(page.locator("#reason")).to_contain_text("only transcribes speech", timeout=120_000)

    page.locator("#offers").get_by_role("link", name=SAMPLE.name).click()
    page.get_by_role("button", name="Submit").click()
    page.get_by_role("link", name="See it on the board").click(timeout=600_000)
    expect(page.locator("#intervals .chart")).to_contain_text("whisper-tiny")
    expect(page.get_by_role("columnheader", name="Real-time factor")).to_be_visible()
    assert site.board(SAMPLE.name)[MODEL]["overall"]["value"] == pytest.approx(shipped_score(), abs=0.01)
    assert "Traceback" not in site.log()
