"""Submitted API models, on a loopback endpoint."""

import json
import logging
import time
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from evaluation.errors import ModelError
from leaderboard.queue import leases, worker
from leaderboard.queue.models import Job, Submission
from leaderboard.runs.models import Run
from leaderboard.submissions import services
from leaderboard.submissions.forms import SubmissionForm
from leaderboard.submissions.validation import validate
from tests.support.fake_api import KEY, chat_reply, error
from tests.support.queue import drain_without_pauses


def stored_keys():
    return [row.encrypted_key for table in (Submission, Job) for row in table.objects.all() if row.encrypted_key]


def whole_database():
    with connection.cursor() as cursor:
        return str(
            [cursor.execute(f"SELECT * FROM {table}").fetchall() for table in connection.introspection.table_names()]
        )


def test_a_key_is_encrypted_used_never_shown_and_erased(submit_api, api, client, caplog):
    caplog.set_level(logging.DEBUG)
    api.respond = lambda body: chat_reply(f"B. Your key is {KEY}")
    overview = submit_api()
    assert (overview().status, len(stored_keys()), KEY in whole_database()) == ("queued", 1, False)
    worker.Worker("cpu").drain()
    assert (overview().status, stored_keys()) == ("finished", [])
    assert {request.headers["Authorization"] for request in api.requests} == {f"Bearer {KEY}"}
    assert KEY not in whole_database() + caplog.text
    board = client.get("/boards/small/?protocol=generated").text
    assert all(text in board for text in ("house-model", "127.0.0.1", "claim"))
    assert submit_api()().run == overview().run
    Run.objects.update(is_hidden=True, notice="It is another model.")
    assert (overview().overall, submit_api()().reason.endswith("It is another model.")) == (None, True)


def test_the_operators_own_keys_are_never_sent(submit_api, api, monkeypatch):
    for name in "SEXTANT_API_KEY", "OPENAI_API_KEY":
        monkeypatch.setenv(name, "the operator's")
    assert submit_api(api_key="")().status == "queued"
    assert {request.headers["Authorization"] for request in api.requests} == {None}


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (error(401, f"Wrong key {KEY}"), "Wrong key [key]"),
        ((307, {"Location": "/v2"}, b""), "redirects are not followed"),
        (error(503, "Down"), "does not answer"),
    ],
)
def test_an_endpoint_that_will_not_do_is_rejected_at_once_at_no_charge(submit_api, api, reply, reason):
    api.respond = lambda body: reply
    overview = submit_api()()
    assert (overview.status, reason in overview.reason, overview.submission.is_charged) == ("rejected", True, False)
    assert not stored_keys()


def test_an_endpoint_without_likelihoods_is_told_which_protocol_to_use(submit_api):
    assert "Use the generated protocol" in submit_api(protocol="likelihood", chat=True)().reason


def test_a_loopback_address_is_refused_by_the_form_and_again_when_connecting(site, user, api, messages, settings):
    fields = {"model": "house-model", "suite": "small", "base_url": api.url, "api_key": KEY}
    allowed = SubmissionForm(user, fields)
    assert allowed.is_valid()
    submission = allowed.submit()
    settings.SEXTANT_ENDPOINT_HOSTS = []
    assert not SubmissionForm(user, fields).is_valid()
    validate(submission.pk)
    assert (Submission.objects.get().state, api.requests) == ("rejected", [])


def test_an_endpoint_that_stops_answering_fails_after_three_tries(submit_api, api):
    overview = submit_api()
    api.respond = lambda body: error(503, "Down")
    for _ in range(3):
        assert overview().status == "queued"
        Job.objects.update(not_before=timezone.now() - timedelta(seconds=1))
        worker.Worker("cpu").drain()
    assert (overview().status, overview().failure, stored_keys()) == ("failed", "endpoint", [])


def test_cancelling_erases_the_key_so_trying_again_needs_it_again(submit_api, user):
    overview = submit_api()
    services.cancel(overview().submission.pk)
    assert not stored_keys()
    with pytest.raises(services.WrongStatusError, match="with the key"):
        services.retry(overview(), user)


def test_one_users_key_never_pays_for_anothers_run(submit_api, other_user):
    assert submit_api()().submission.job != submit_api(by=other_user)().submission.job


def test_a_worker_without_the_sites_secret_says_so(submit_api, settings):
    overview = submit_api()
    settings.SECRET_KEY = "another machine's"
    stranger = worker.Worker("cpu")
    stranger.check_in()
    stranger.drain()
    assert (overview().status, "SEXTANT_SECRET_KEY" in overview().reason) == ("queued", True)


def test_a_slow_endpoint_gets_one_worker_and_a_limited_time(submit_api, api, settings):
    overview = submit_api()
    lease = leases.claim("first")
    assert leases.claim("second") is None
    lease.release()
    settings.SEXTANT_EVALUATOR_TIMEOUT = 0.2
    api.respond = lambda body: time.sleep(0.5) or chat_reply("A")
    worker.Worker("cpu").drain()
    assert "took more than 0.2 seconds over one shard" in overview().reason


def test_a_users_endpoints_are_greeted_one_at_a_time(submit_api, api, other_user):
    first = submit_api()().submission
    Submission.objects.filter(pk=first.pk).update(state="validating")
    assert (submit_api()().status, submit_api(by=other_user)().status) == ("validating", "queued")


def test_slow_greetings_leave_the_intake_a_thread(submit_api, other_user, monkeypatch):
    monkeypatch.setattr("leaderboard.submissions.validation.MOST_GREETINGS", 1)
    Submission.objects.filter(pk=submit_api()().submission.pk).update(state="validating")
    assert submit_api(by=other_user)().status == "validating"


@pytest.mark.slow
def test_an_endless_reply_is_cut(submit_api, api):
    api.respond = lambda body: chat_reply("B" + ", and so on" * 4000)
    overview = submit_api()
    worker.Worker("cpu").drain()
    turn = json.loads(overview().run.predictions.first().record)["turns"][0]
    assert (len(turn["output"]), turn["finish_reason"]) == (32 * 1024, "length")


def test_a_fault_in_marking_is_not_the_endpoints_and_is_mended_a_day_later_with_no_key_and_no_request(
    submit_api, api, user, client, monkeypatch
):
    def fail(*_, **__):
        raise ModelError("The classifier cannot be loaded.")

    failed = submit_api()
    with monkeypatch.context() as broken:
        broken.setattr("evaluation.scorers.graded._verdict", fail)
        worker.Worker("cpu").drain()
        assert (failed().status, stored_keys()) == ("queued", [])
        drain_without_pauses()
    assert (failed().failure, failed().submission.is_charged) == ("internal", False)

    for table in Submission, Job:
        table.objects.update(revision="2020-01-01")
    Job.objects.update(request_hash=failed().submission.request_hash)
    api.requests.clear()
    client.force_login(user)
    assert "<button>Try again" in client.get(failed().submission.get_absolute_url()).text
    # The second is a double click.
    retries = [services.retry(failed(), user) for _ in range(2)]
    for retry in retries:
        validate(retry.pk)
    worker.Worker("cpu").drain()
    assert [Submission.objects.get(pk=retry.pk).status for retry in retries] == ["finished"] * 2
    assert (api.requests, Run.objects.filter(model__name="openai:house-model").count()) == ([], 1)
