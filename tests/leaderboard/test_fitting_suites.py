"""Validation refuses a suite that a model cannot take, and offers those that it can."""

import pytest

from evaluation import suites
from leaderboard.benchmarks.models import SuiteVersion
from leaderboard.benchmarks.services import activate, register_suite
from leaderboard.queue import worker
from leaderboard.queue.models import Job
from leaderboard.queue.protocols import NO_LOGPROBS
from tests.support.fake_api import as_json, error


@pytest.fixture
def whisper(fake_hub, tiny_llama):
    config = {"architectures": ["WhisperForConditionalGeneration"], "model_type": "whisper"}
    fake_hub.add("org/whisper", tiny_llama, {"preprocessor_config.json": b"{}"}, config=config)
    return "org/whisper"


def test_a_recogniser_is_led_from_a_suite_of_text_to_speech(submit, whisper, fake_hub, client, user):
    overview = submit(whisper)()
    assert (overview.status, overview.submission.is_charged, Job.objects.count()) == ("rejected", False, 0)
    assert not fake_hub.downloads()
    page = client.get(overview.submission.get_absolute_url()).text
    assert "only transcribes speech" in page
    assert '<a href="/submit/?model=org%2Fwhisper&amp;suite=speech">speech</a>' in page
    reason = client.get(f"/api/v1/submissions/{overview.submission.pk}/").json()["reason"]
    assert reason.endswith("These suites fit it: speech.")
    client.force_login(user)
    assert "Speech, version 1 (for models that take sound)" in client.get("/submit/").text


def test_a_recogniser_goes_straight_to_the_generated_board_of_a_suite_with_no_protocol(mirror, submit, whisper):
    suite = suites.get("speech").model_copy(update={"name": "heard", "protocol": None})
    activate(register_suite(suite, suites.content_hash(suite)))
    submission = submit(whisper, suite="heard")().submission
    assert (submission.protocol, submission.protocol_note) == ("generated", NO_LOGPROBS)


def test_a_language_model_is_offered_the_public_suites_of_text(submit):
    SuiteVersion.objects.filter(name="small").update(is_private=True)
    reason, _, offered = submit(suite="speech")().reason.partition(" These suites fit it: ")
    assert reason == "org/tiny cannot take the sound in this suite."
    assert offered.startswith("quick, core")
    assert not any(name in offered for name in ("small", "speech", "vision"))


def test_an_endpoint_is_asked_what_it_takes(submit_api, api):
    assert "cannot take the sound" in submit_api(suite="speech")().reason
    api.respond, api.transcribe = lambda body: error(404, "No such route."), lambda fields: as_json({"text": ""})
    assert submit_api()().reason.endswith("These suites fit it: speech.")


@pytest.mark.slow
def test_a_transcription_endpoint_is_ranked(mirror, submit_api, api, client):
    api.respond, api.transcribe = lambda body: error(404, "No such route."), lambda fields: as_json({"text": "Six."})
    overview = submit_api(suite="speech")
    worker.Worker("cpu").drain()
    assert (overview().status, overview().run.unranked_reason) == ("finished", "")
    assert all(text in client.get("/boards/speech/").text for text in ("house-model", "Real-time factor"))
